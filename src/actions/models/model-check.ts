import type { ChatCompletionFunctionTool } from "openai/resources";
import wording from "../../../prompts/parts/doctor.mustache";
import type { Check } from "../../api/models.ts";
import { JudgeFailure } from "../../core/errors.ts";
import { isRecord } from "../../core/values.ts";
import type { Context } from "../../engine/context.ts";
import { toolRequest } from "../../evaluators/ask.ts";
import { render } from "../../evaluators/prompting/render.ts";
import type { ChatMessage, ChatReply, ChatRequest, ModelServices } from "../../models/calls.ts";
import { type ModelClient, openModelClient } from "../../models/client.ts";
import type { ModelProfile } from "../../models/profile.ts";
import type { Candidate, Exchange } from "../../models/routing.ts";

const words = (name: string): string => render(wording, { [name]: true });

const LONGEST_QUOTE = 300;
const LABELS = [words("no"), words("yes")];
const SUM: ChatRequest = {
  label: "doctor",
  messages: [
    { role: "system", content: words("question") },
    { role: "user", content: words("state") },
  ],
  replySchema: {
    type: "object",
    properties: { answer: { type: "string", enum: LABELS } },
    required: ["answer"],
    additionalProperties: false,
  },
  maxTokens: 1000,
  temperature: 0,
};

type Finding = Pick<Check, "status" | "message">;

/**
 * Makes a few small calls as an evaluation would, within the model's limits, and stores nothing.
 */
export async function checkModel(
  { secrets, limiters }: Context,
  candidate: Candidate,
  timeoutMs: number,
): Promise<Check> {
  const { profile } = candidate;
  const [chat, decision] = profile.protocol === "chat" ? [[candidate], []] : [[], [candidate]];
  const client = openModelClient({
    routing: { chat, decision, panel: [] },
    secrets,
    limiters,
    settings: { timeoutMs },
  });
  const about = { kind: "model", name: profile.id } as const;
  try {
    const reply = await askSum(client.services);
    const { exchanges } = client.report();
    const doubts = doubtsAbout(profile, reply, exchanges);
    const tools = reply && (await checkTools(client));
    const said = [`It answered in ${exchanges.at(-1)?.durationMs} ms.`, ...doubts, tools?.message];
    const status = doubts.length > 0 ? "Warning" : (tools?.status ?? "Ok");
    return { ...about, status, message: said.filter(Boolean).join(" ") };
  } catch (error) {
    return { ...about, status: "Problem", message: explained(error, client) };
  }
}

/** A decision model gives no chat reply. */
async function askSum({ chat, decide }: ModelServices): Promise<ChatReply | undefined> {
  if (decide) {
    const levels = LABELS.map((label) => ({ label }));
    const questions = [{ key: SUM.label, instructions: words("question"), levels }];
    await decide({ label: SUM.label, state: words("state"), questions });
    return undefined;
  }
  const reply = await chat(SUM);
  // A model that has been seen to reason gets room for it from then on.
  return reply.truncated && reply.reasoned ? chat(SUM) : reply;
}

async function checkTools(client: ModelClient): Promise<Finding> {
  try {
    const message = (await tryTools(client.services, SUM))
      ? "It calls tools."
      : "It takes tools, but called none when asked, so it may make a poor Agent.";
    return { status: "Ok", message };
  } catch (error) {
    const message = `It fails with tools, which only the Agent evaluator needs. ${explained(error, client)}`;
    return { status: "Warning", message };
  }
}

/**
 * Takes a model through what the Agent evaluator asks of it: tools alone, then its own request sent
 * back with the result, tools and a schema. Says whether it called the tool.
 */
async function tryTools(
  { chat }: ModelServices,
  { replySchema, ...request }: ChatRequest,
): Promise<boolean> {
  const parameters = { type: "object", properties: {} };
  const tools: ChatCompletionFunctionTool[] = [
    {
      type: "function",
      function: { name: "get_sum", description: words("tool"), parameters },
    },
  ];
  const messages: ChatMessage[] = [{ role: "user", content: words("errand") }];
  const reply = await chat({ ...request, label: "tools", messages, tools });
  const results = reply.toolCalls.map(
    ({ id }): ChatMessage => ({ role: "tool", tool_call_id: id, content: words("state") }),
  );
  const later = results.length > 0 ? [...messages, toolRequest(reply), ...results] : messages;
  await chat({ ...request, label: "tools/schema", messages: later, tools, replySchema });
  return results.length > 0;
}

function doubtsAbout(
  { inputPrice, outputPrice }: ModelProfile,
  reply: ChatReply | undefined,
  exchanges: Exchange[],
): string[] {
  const priced = (inputPrice ?? outputPrice) !== undefined;
  const outage = exchanges.find(({ status, error }) => error && status !== 400 && status !== 422);
  return [
    outage && `An attempt failed first: ${outage.error}.`,
    reply?.truncated &&
      `It did not finish within ${reply.budget?.tokens} tokens, so verdicts may be cut off. Raise maxTokens, have it reason less through the profile's parameters, or use another model.`,
    reply?.truncated === false &&
      !followsSchema(reply.text) &&
      "It does not hold to a JSON schema. It can still judge, but more replies will need repair: prefer a server with structured output.",
    priced &&
      exchanges.at(-1)?.cost === null &&
      "It reports no token usage, so costs are unknown and a spending cap counts each call at its most.",
  ].filter((doubt) => typeof doubt === "string");
}

function followsSchema(text: string): boolean {
  try {
    return typeof JSON.parse(text.split("</think>").at(-1) ?? "").answer === "string";
  } catch {
    return false;
  }
}

/**
 * The call holds no subject, so the provider's error is quoted, unless that could repeat the key.
 */
function explained(failure: unknown, client: ModelClient): string {
  if (!(failure instanceof JudgeFailure)) throw failure;
  const { message } = failure;
  const last = client.report().exchanges.at(-1);
  if (!last?.status || last.status < 400 || [401, 403].includes(last.status)) return message;
  const error = isRecord(last.response) ? (last.response.error ?? last.response) : last.response;
  const said = JSON.stringify((isRecord(error) && error.message) || error);
  return `${message} It said: ${said.slice(0, LONGEST_QUOTE)}`;
}
