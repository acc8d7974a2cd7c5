import wording from "../../prompts/parts/doctor.mustache";
import type { Check } from "../api/models.ts";
import { JudgeFailure } from "../core/errors.ts";
import { isRecord } from "../core/values.ts";
import { render } from "../evaluators/prompting/render.ts";
import type { ChatReply, ModelServices } from "../models/calls.ts";
import type { ModelProfile } from "../models/profile.ts";
import type { Candidate, Exchange } from "../models/routing.ts";
import { openSession } from "../models/session.ts";
import type { Context } from "./context.ts";

/** Room for a reasoning model to think before its few words. */
const MAX_TOKENS = 1000;
const LONGEST_QUOTE = 300;

const words = (name: string): string => render(wording, { [name]: true });

/** Makes one small call as an evaluation would, within the model's limits, and stores nothing. */
export async function checkModel(
  { secrets, gates }: Context,
  candidate: Candidate,
  timeoutMs: number,
): Promise<Check> {
  const { profile } = candidate;
  const [chat, decision] = profile.protocol === "chat" ? [[candidate], []] : [[], [candidate]];
  const session = openSession({
    routing: { chat, decision, panel: [] },
    secrets,
    gates,
    timeoutMs,
  });
  const about = { kind: "model", name: profile.id } as const;
  try {
    const reply = await askSum(session.services);
    const { exchanges } = session.report();
    const doubts = doubtsAbout(profile, reply, exchanges);
    const message = [`It answered in ${exchanges.at(-1)?.durationMs} ms.`, ...doubts].join(" ");
    return { ...about, status: doubts.length > 0 ? "Warning" : "Ok", message };
  } catch (error) {
    if (!(error instanceof JudgeFailure)) throw error;
    const message = withProvidersWords(error.message, session.report().exchanges.at(-1));
    return { ...about, status: "Problem", message };
  }
}

/** A decision model gives no chat reply. */
async function askSum({ chat, decide }: ModelServices): Promise<ChatReply | undefined> {
  const [label, question, state] = ["doctor", words("question"), words("state")];
  const labels = [words("no"), words("yes")];
  if (decide) {
    const levels = labels.map((name) => ({ label: name }));
    await decide({ label, state, questions: [{ key: label, instructions: question, levels }] });
    return undefined;
  }
  return chat({
    label,
    messages: [
      { role: "system", content: question },
      { role: "user", content: state },
    ],
    replySchema: {
      type: "object",
      properties: { answer: { type: "string", enum: labels } },
      required: ["answer"],
      additionalProperties: false,
    },
    maxTokens: MAX_TOKENS,
    temperature: 0,
  });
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
      `It did not finish within ${MAX_TOKENS} tokens, so verdicts may be cut off. Have it reason less through the profile's parameters, or use another model.`,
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

/** The call holds no subject, so the provider may be quoted, unless it speaks of the key. */
function withProvidersWords(message: string, last: Exchange | undefined): string {
  if (!last?.status || last.status < 400 || [401, 403].includes(last.status)) return message;
  const error = isRecord(last.response) ? (last.response.error ?? last.response) : last.response;
  const said = JSON.stringify((isRecord(error) && error.message) || error);
  return `${message} It said: ${said.slice(0, LONGEST_QUOTE)}`;
}
