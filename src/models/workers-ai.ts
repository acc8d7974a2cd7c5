import { z } from "zod";
import { defined, isRecord, jsonOr } from "../core/values.ts";
import { written } from "../subject/conversation/turn.ts";
import type { Secrets } from "./endpoint.ts";
import { type ModelProfile, plainProfile } from "./profile.ts";

// The Workers AI binding, made to look like a chat-completions server.

/** Marks a profile as the binding's. No name under .invalid resolves, so a stray fetch goes nowhere. */
export const WORKERS_AI_URL = "https://workers-ai.invalid/v1";

/**
 * From Cloudflare's catalogue, December 2026. docs/deploying.md says why this model.
 * Cloudflare allows it 300 requests a minute by default.
 */
export const WORKERS_AI_MODEL = "@cf/google/gemma-4-26b-a4b-it";
const DEFAULT_MODEL_FACTS = {
  capabilities: ["judge", "reasoning", "vision"],
  contextTokens: 256_000,
  inputPrice: 0.1,
  outputPrice: 0.3,
} satisfies Partial<ModelProfile>;

/** The families that predate Workers AI's use of OpenAI's request format. The list is closed. */
const OLDER_FORMAT =
  /^@cf\/(meta\/llama-[34]|mistralai\/mistral-small-3|qwen\/qwen2|ibm-granite\/granite-4\.0|aisingapore\/gemma-sea-lion-v4)/;
/** Where an older model stops when it is given no cap. */
const OLDER_DEFAULT_CAP = 256;

interface Refusal {
  status: number;
  type: string;
  code: string;
}

const NO_QUOTA = { status: 429, type: "insufficient_quota", code: "insufficient_quota" };
const BUSY = { status: 429, type: "rate_limit_error", code: "rate_limit_exceeded" };
const NO_MODEL = { status: 404, type: "invalid_request_error", code: "model_not_found" };
const TOO_LONG = { status: 400, type: "invalid_request_error", code: "context_length_exceeded" };
const NO_JSON = { status: 400, type: "invalid_request_error", code: "json_mode_not_met" };

/** Cloudflare's codes whose HTTP status does not tell what happened. Others keep their status. */
const REFUSALS: Record<number, Refusal> = {
  3021: BUSY,
  3036: NO_QUOTA,
  3040: BUSY,
  3042: NO_MODEL,
  4006: NO_QUOTA,
  5007: NO_MODEL,
  5021: TOO_LONG,
  5024: NO_JSON,
  // The model has been retired.
  5028: NO_MODEL,
};

const Inputs = z.looseObject({
  messages: z.array(z.looseObject({ content: z.unknown().optional() })),
  max_tokens: z.number().optional(),
  max_completion_tokens: z.number().optional(),
  response_format: z
    .looseObject({ json_schema: z.record(z.string(), z.unknown()).optional() })
    .optional(),
});
type Inputs = z.infer<typeof Inputs>;
const ChatBody = Inputs.extend({ model: z.string() });

const Problem = z.object({ code: z.coerce.number(), message: z.string() });
const StatedProblem = z.union([
  z
    .object({ internalCode: z.number(), description: z.string() })
    .transform(({ internalCode, description }) => ({ code: internalCode, message: description })),
  z.object({ errors: z.tuple([Problem], z.unknown()) }).transform(({ errors }) => errors[0]),
]);

const Called = z.object({ name: z.string(), arguments: z.unknown().optional() });
const OlderReply = z.object({
  /** Text, or the parsed value when the text was JSON. */
  response: z.unknown().optional(),
  tool_calls: z
    .array(
      z.union([
        z.object({ id: z.string().nullish(), function: Called }),
        Called.transform((called) => ({ id: undefined, function: called })),
      ]),
    )
    .nullish(),
  usage: z.looseObject({ completion_tokens: z.number().optional() }).nullish(),
});

/** The part of Cloudflare's `Ai` that is used. Its own type is not known where this runs on Node. */
interface Binding {
  run(
    model: string,
    inputs: Inputs,
    options: { returnRawResponse: true; signal: AbortSignal },
  ): Promise<Response>;
}

interface Answer {
  response: Response;
  /** Parsed if it is JSON, and otherwise the text. */
  body: unknown;
}

/** A model of Workers AI. Only the default comes with its context size, prices and vision. */
export function workersAiProfile(model: string = WORKERS_AI_MODEL): ModelProfile {
  const known = model === WORKERS_AI_MODEL && DEFAULT_MODEL_FACTS;
  return { ...plainProfile(model, WORKERS_AI_URL), ...known };
}

/** Answers chat-completions requests from the binding `AI`. Undefined where there is no binding. */
export function workersAiFetch(secrets: Secrets): typeof fetch | undefined {
  const binding = secrets.AI;
  if (!isBinding(binding)) return undefined;
  return async (input, init) => {
    const request = new Request(input, init);
    const signal = init?.signal ?? request.signal;
    const { model, ...given } = ChatBody.parse(await request.json());
    const run = async (inputs: Inputs): Promise<Answer> => {
      signal.throwIfAborted();
      // Without the raw response, an error arrives as a message that has lost its HTTP status.
      const response = await binding.run(model, inputs, { returnRawResponse: true, signal });
      const text = await response.text();
      return { response, body: jsonOr(text, text) };
    };

    let inputs = OLDER_FORMAT.test(model) ? inOlderFormat(given) : given;
    let answer = await run(inputs);
    const fitted = withCapThatFits(inputs, answer);
    if (fitted) {
      inputs = fitted;
      answer = await run(inputs);
    }
    return answer.response.ok
      ? Response.json(asCompletion(answer.body, model, inputs))
      : asError(answer);
  };
}

function isBinding(value: unknown): value is Binding {
  return isRecord(value) && typeof value.run === "function";
}

/** The older models take a schema with no envelope, one name for the cap, and no null content. */
function inOlderFormat({ max_completion_tokens, ...inputs }: Inputs): Inputs {
  const schema = inputs.response_format?.json_schema?.schema;
  return defined({
    ...inputs,
    messages: inputs.messages.map((message) => ({ ...message, content: message.content ?? "" })),
    max_tokens: inputs.max_tokens ?? max_completion_tokens,
    ...(isRecord(schema) && { response_format: { type: "json_schema", json_schema: schema } }),
  });
}

/**
 * Workers AI refuses a call whose prompt and cap together exceed the context, and states both
 * figures. If the prompt alone fits, the call is sent again with the cap that is left.
 */
function withCapThatFits(inputs: Inputs, { response, body }: Answer): Inputs | undefined {
  const problem = response.ok ? undefined : StatedProblem.safeParse(body).data;
  if (!problem || REFUSALS[problem.code] !== TOO_LONG) return undefined;
  const [, asked, context] = /output tokens \((\d+)\).*limit \((\d+)\)/.exec(problem.message) ?? [];
  const capName = inputs.max_tokens === undefined ? "max_completion_tokens" : "max_tokens";
  const room = (inputs[capName] ?? 0) - (Number(asked) - Number(context));
  return room > 0 ? { ...inputs, [capName]: room } : undefined;
}

/** Converts a reply of the older format. Any other is passed on, to be read or refused. */
function asCompletion(body: unknown, model: string, inputs: Inputs): unknown {
  const isOlder =
    isRecord(body) && !("choices" in body) && ("response" in body || "tool_calls" in body);
  const reply = isOlder ? OlderReply.safeParse(body).data : undefined;
  if (!reply) return body;
  const { response = null, usage } = reply;
  const toolCalls = (reply.tool_calls ?? []).map(({ id, function: called }, index) => ({
    id: id ?? `call_${index}`,
    type: "function",
    function: { name: called.name, arguments: written(called.arguments ?? {}) },
  }));
  // This format gives no finish reason, so a reply that used its whole cap counts as cut off.
  const cap = inputs.max_tokens ?? inputs.max_completion_tokens ?? OLDER_DEFAULT_CAP;
  const cutOff = (usage?.completion_tokens ?? 0) >= cap;
  const finished = toolCalls.length > 0 ? "tool_calls" : "stop";
  const message = {
    role: "assistant",
    content: response === null ? null : written(response),
    ...(toolCalls.length > 0 && { tool_calls: toolCalls }),
  };
  return {
    object: "chat.completion",
    model,
    choices: [{ index: 0, message, finish_reason: cutOff ? "length" : finished }],
    ...(usage && { usage }),
  };
}

function asError({ response, body }: Answer): Response {
  const problem = StatedProblem.safeParse(body).data;
  const { status, type, code } = (problem && REFUSALS[problem.code]) ?? {
    status: response.status,
    type: response.status >= 500 ? "server_error" : "invalid_request_error",
    code: null,
  };
  const message = problem ? `${problem.code}: ${problem.message}` : written(body);
  const wait = response.headers.get("retry-after");
  return Response.json(
    { error: { message, type, param: null, code } },
    { status, headers: wait === null ? {} : { "retry-after": wait } },
  );
}
