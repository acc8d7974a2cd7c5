// The bodies that the scripted model answers with. They are valid, and judge nothing.

const tokensIn = (value) => Math.ceil(JSON.stringify(value ?? "").length / 4);

/** A value that fits the schema: the last label of an enum, 1 for a number, empty lists. */
function fitting(schema, name?) {
  if (schema.anyOf) return fitting(schema.anyOf[0], name);
  if (schema.enum) return schema.enum.findLast((label) => label !== null);
  switch ([schema.type].flat()[0]) {
    case "object":
      return Object.fromEntries(
        Object.entries(schema.properties ?? {}).map(([key, inner]) => [key, fitting(inner, key)]),
      );
    case "array":
      return [];
    case "boolean":
      return true;
    case "string":
      return `A scripted ${name}.`;
    default:
      return name === "answerConfidence" ? 0.9 : 1;
  }
}

function defaultContent(request) {
  const schema = request.response_format?.json_schema?.schema;
  return schema ? JSON.stringify(fitting(schema)) : "A scripted reply.";
}

export function logprobsOf(tokens) {
  const entry = ([token, probability]) => ({
    token,
    logprob: Math.log(probability),
    bytes: [...new TextEncoder().encode(token)],
  });
  const content = tokens.map(([token, probability = 1, others = {}]) => ({
    ...entry([token, probability]),
    top_logprobs: [[token, probability], ...Object.entries(others)].map(entry),
  }));
  return { content };
}

function completion(request, reply) {
  const toolCalls = reply.toolCalls?.map(({ name, arguments: input = {} }, index) => ({
    id: `call_${request.messages.length}_${index}`,
    type: "function",
    function: { name, arguments: typeof input === "string" ? input : JSON.stringify(input) },
  }));
  const spelledOut = reply.tokens?.map(([text]) => text).join("");
  const { content = toolCalls ? null : (spelledOut ?? defaultContent(request)) } = reply;
  return {
    // LangGraph takes a message with a known id as a correction of the earlier one.
    id: `scripted-${request.messages?.length}`,
    object: "chat.completion",
    model: request.model,
    choices: [
      {
        index: 0,
        finish_reason: reply.finish_reason ?? (toolCalls ? "tool_calls" : "stop"),
        message: { role: "assistant", content, tool_calls: toolCalls, ...reply.message },
        ...(request.logprobs && reply.tokens && { logprobs: logprobsOf(reply.tokens) }),
      },
    ],
    usage: reply.usage ?? {
      prompt_tokens: tokensIn(request.messages),
      completion_tokens: tokensIn(content),
    },
  };
}

function probabilitiesFor(reply, question, levels) {
  const scripted = reply.probabilities?.[question];
  if (scripted !== undefined) return scripted;
  return levels.map((_, index) => (index === levels.length - 1 ? 0.9 : 0.1 / (levels.length - 1)));
}

const scoreOf = (probabilities) => ({
  type: "score",
  score: probabilities.reduce((sum, probability, index) => sum + probability * index, 0),
  confidence: Math.max(...probabilities),
});

function systemOneAnswers(request, reply) {
  const answers = Object.entries(request.questions).map(([id, { criteria }], index) => {
    const given = probabilitiesFor(reply, index, criteria);
    if (!given) return [id, { type: "refusal" }];
    return [id, { ...scoreOf(given), legend: { ...criteria }, probabilities: { ...given } }];
  });
  return Object.fromEntries(answers);
}

function openaiAnswers(request, reply) {
  return request.questions.map(({ name, levels }, index) => {
    const given = probabilitiesFor(reply, index, levels);
    if (!given) return { type: "refusal", name };
    const probabilities = given.map((probability, value) => ({
      value,
      label: levels[value]?.label,
      probability,
    }));
    return { ...scoreOf(given), name, probabilities };
  });
}

/** Answers in the request's own format. Cloudflare's `/ai/run/` route wraps its result. */
export function bodyFor(path, request, reply) {
  if (!request.questions) return completion(request, reply);
  const answers = Array.isArray(request.questions) ? openaiAnswers : systemOneAnswers;
  const result = {
    model: request.model,
    answers: answers(request, reply),
    usage: reply.usage ?? { input_tokens: tokensIn(request), output_tokens: 0 },
  };
  return path.includes("/ai/run/") ? { result, success: true, errors: [] } : result;
}
