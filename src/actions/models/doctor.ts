import type { ChatCompletionFunctionTool } from "openai/resources";
import pLimit from "p-limit";
import wording from "../../../prompts/parts/doctor.mustache";
import type { Check, DoctorReport, DoctorRequest } from "../../api/models.ts";
import { AssayError, JudgeFailure } from "../../core/errors.ts";
import { isRecord } from "../../core/values.ts";
import type { Context } from "../../engine/context.ts";
import { toolRequest } from "../../evaluators/ask.ts";
import { render } from "../../evaluators/prompting/render.ts";
import type { ChatMessage, ChatReply, ChatRequest, ModelServices } from "../../models/calls.ts";
import { type ModelClient, openModelClient } from "../../models/client.ts";
import { defaultModelName } from "../../models/default-server.ts";
import { readSecret } from "../../models/endpoint.ts";
import type { ModelProfile } from "../../models/profile.ts";
import { type Catalog, requireNamed, route } from "../../models/router.ts";
import type { Candidate, Exchange } from "../../models/routing.ts";
import { modelProfiles } from "../../store/models.ts";
import { OK, probeParts, storageWarning } from "../health.ts";

const TIMEOUT_MS = 30_000;
/** A request may have six connections waiting for headers. */
const CALLS_AT_ONCE = 5;

/** Checks the configuration, and each model with a few small calls. */
export async function doctor(ctx: Context, request: DoctorRequest): Promise<DoctorReport> {
  const catalog = { profiles: await modelProfiles(ctx), secrets: ctx.secrets };
  const defaultModel = defaultModelName(ctx.secrets);
  const names =
    request.models ?? [...catalog.profiles.map(({ id }) => id), defaultModel ?? []].flat();
  const configuration = await configurationChecks(ctx, catalog);
  const models = await pLimit(CALLS_AT_ONCE).map(new Set(names), async (name) => {
    try {
      const candidate = requireNamed(catalog, name, "Checked by the doctor.");
      return await checkModel(ctx, candidate, request.timeoutMs ?? TIMEOUT_MS);
    } catch (error) {
      if (!(error instanceof AssayError)) throw error;
      return { kind: "model", name, status: "Problem", message: error.message } as const;
    }
  });
  const checks = [...configuration, ...models];
  return { ok: checks.every(({ status }) => status !== "Problem"), checks };
}

const SHORTEST_KEY = 24;

/** What an installation needs besides a model that answers. */
async function configurationChecks(ctx: Context, catalog: Catalog): Promise<Check[]> {
  const findings: Record<string, Finding> = {
    Storage: await storage(ctx),
    "Admin key": secret(ctx, "ASSAY_ADMIN_KEY"),
    "Encryption key": secret(ctx, "ASSAY_ENCRYPTION_KEY", "Sources and sinks need it."),
    Routing: routing(catalog),
  };
  return Object.entries(findings).map(([name, found]) => ({
    kind: "configuration",
    name,
    ...found,
  }));
}

async function storage(ctx: Context): Promise<Finding> {
  const faults = Object.values(await probeParts(ctx)).filter((result) => result !== OK);
  if (faults.length > 0) return { status: "Problem", message: [...new Set(faults)].join(" ") };
  const warning = await storageWarning(ctx);
  return warning
    ? { status: "Warning", message: warning }
    : { status: "Ok", message: "D1, R2 and Durable Objects answer." };
}

function secret({ secrets }: Context, name: string, use = ""): Finding {
  const value = readSecret(secrets, name);
  const advice = "Make one with `openssl rand -hex 32`.";
  if (!value) return { status: "Warning", message: `${name} is not set. ${use} ${advice}` };
  return value.length < SHORTEST_KEY
    ? { status: "Warning", message: `${name} is short enough to guess. ${advice}` }
    : { status: "Ok", message: `${name} is set.` };
}

function routing(catalog: Catalog): Finding {
  try {
    const { chat } = route({ ...catalog, need: "chat", settings: {}, judgeModels: [] });
    const order = chat.map(({ profile }) => profile.id).join(", then ");
    return { status: "Ok", message: `An evaluation that names no model goes to ${order}.` };
  } catch (error) {
    if (!(error instanceof AssayError)) throw error;
    const { message, hint } = error.details;
    if (catalog.profiles.length === 0 || readSecret(catalog.secrets, "ASSAY_MODEL")) {
      return { status: "Problem", message: `${message} ${hint}` };
    }
    return {
      status: "Warning",
      message:
        "No chat profile has the capability judge or reasoning, and ASSAY_MODEL is not set, so every evaluation must name its model.",
    };
  }
}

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
async function checkModel(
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
