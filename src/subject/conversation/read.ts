import { isRecord } from "../../core/values.ts";
import { roleOf, withRole } from "./dialects.ts";
import { BODY, readMessage } from "./message.ts";
import { type Fields, first, without } from "./parts.ts";
import { isAssistant, isUser, type Turn, textOf, written } from "./turn.ts";

// The one reader of conversations. Whatever comes after it knows only turns.

export interface Conversation {
  turns: Turn[];
  /** The fields beside the turns, as in a graph's state, without a provider's ids and counts. */
  rest: Fields;
}

const LISTS = ["messages", "conversations", "contents"];
const SYSTEM_PROMPTS = ["system", "systemInstruction", "system_instruction"];

const hasOnly = (turn: Turn, field: string): boolean =>
  turn.content === null && field in turn && Object.keys(turn).length === 3;

/** Joins a turn's reasoning, words and calls, which some formats give as separate items. */
function joined(turns: Turn[]): Turn[] {
  const all: Turn[] = [];
  for (const turn of turns) {
    const last = all.at(-1);
    if (last?.role !== "assistant" || turn.role !== "assistant") all.push(turn);
    else if (hasOnly(last, "reasoning") && !turn.reasoning) Object.assign(last, turn);
    else if (hasOnly(turn, "tool_calls")) {
      last.tool_calls ??= [];
      for (const call of turn.tool_calls ?? []) last.tool_calls.push(call);
    } else all.push(turn);
  }
  return all;
}

/** Reads a list that is known to be a conversation, and so accepts any speaker. */
export function readMessages(messages: unknown[]): Turn[] | undefined {
  const read = messages.map(readMessage);
  return read.every((turns) => turns !== undefined) ? joined(read.flat()) : undefined;
}

/** Reads a list only if it looks like messages: ordinary data, such as staff, has roles too. */
function readIfMessages(values: unknown[]): Turn[] | undefined {
  const messages = values.map(withRole);
  const allSpeak = messages.every((one) => !one || BODY.some((name) => name in one));
  const isKnown = messages.some((one, at) => {
    const item = values[at];
    return one ? roleOf(one.role) : isRecord(item) && first(item, ["call_id", "callId", "id"]);
  });
  return allSpeak && isKnown ? readMessages(values) : undefined;
}

/** LangChain takes a message as a pair of its speaker and its text. */
function fromPair(message: unknown): unknown {
  const isPair = Array.isArray(message) && message.length === 2 && typeof message[0] === "string";
  return isPair ? { role: message[0], content: message[1] } : message;
}

function fromResponsesRequest({ input, instructions, ...rest }: Fields): Fields | undefined {
  if (typeof rest.model !== "string" || input == null) return undefined;
  const messages = typeof input === "string" ? [{ role: "user", content: input }] : input;
  const isRequest = Array.isArray(input) || typeof instructions === "string";
  return isRequest ? { ...rest, messages, system: instructions } : undefined;
}

/** A request's body or a graph's state. Some formats keep the system prompt beside the turns. */
function readHolder(body: Fields): Conversation | undefined {
  const holder = fromResponsesRequest(body) ?? body;
  const list = LISTS.find((name) => Array.isArray(holder[name])) ?? "";
  const given = [holder[list] ?? []].flat();
  // LangChain sends a chat model a batch of one conversation.
  const [batch] = given;
  const isBatch = given.length === 1 && Array.isArray(batch) && batch.every(isRecord);
  const turns = readIfMessages((isBatch ? batch : given).map(fromPair));
  if (!turns) return undefined;
  const prompt = first(holder, SYSTEM_PROMPTS);
  const content = isRecord(prompt) ? (prompt.parts ?? prompt) : prompt;
  const system = content ? (readMessage({ role: "system", content }) ?? []) : [];
  return { turns: [...system, ...turns], rest: without(holder, [list, ...SYSTEM_PROMPTS]) };
}

/** The alternatives in a provider's reply, each as a list of messages. */
function repliesIn(reply: Fields): unknown[][] {
  const { choices, candidates, generations, output, message } = reply;
  if (reply.object === "response" && Array.isArray(output)) return [output];
  if ("stopReason" in reply && isRecord(output)) return [[output.message]];
  if ("done" in reply && "model" in reply) return [[message]];
  const alternatives = [choices ?? candidates ?? generations ?? []].flat(2).filter(isRecord);
  if (reply.object === "text_completion")
    return alternatives.map(({ text }) => [{ role: "assistant", content: text }]);
  return alternatives.map((one) => [one.message ?? one.content]);
}

export function readConversation(value: unknown): Conversation | undefined {
  const turns = readIfMessages([value].flat());
  if (turns) return { turns, rest: {} };
  if (!isRecord(value)) return undefined;
  const [chosen = [], ...otherReplies] = repliesIn(value);
  const replied = readIfMessages(chosen);
  if (!replied) return readHolder(value);
  return { turns: replied, rest: otherReplies.length > 0 ? { otherReplies } : {} };
}

/** The turns in a message, a list of them, a request or a reply. Undefined for anything else. */
export function readTurns(value: unknown): Turn[] | undefined {
  return readConversation(value)?.turns;
}

const replies = (turns: Turn[]): number => turns.filter(isAssistant).length;

/** A run's own turns, without the history that it was sent, which an agent's state may repeat. */
export function withoutHistory(turns: Turn[], asked: unknown): Turn[] {
  const sent = readTurns(asked) ?? [{ role: "user", content: written(asked) }];
  const questions = sent.filter(isUser).map(textOf);
  const echoed = turns.filter(isUser)[questions.length - 1];
  if (!echoed || !textOf(echoed).includes(questions.at(-1) ?? "")) return turns;
  const start = turns.indexOf(echoed) + 1;
  return replies(turns.slice(0, start)) > replies(sent) ? turns : turns.slice(start);
}

/** The turns after the last question. A user turn right after a tool's result is no question. */
export function sinceAsked(turns: Turn[]): Turn[] {
  const asking = turns.findLastIndex((turn, at) => isUser(turn) && turns[at - 1]?.role !== "tool");
  return turns.slice(asking + 1);
}
