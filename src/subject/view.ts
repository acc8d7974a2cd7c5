// The view of a subject that rules read. It is derived on reading, so stored digests never change.
import { defined, isRecord } from "../core/values.ts";
import type { Content } from "./content.ts";
import { callsIn, callsWithin, type MadeCall, turnsOfSteps } from "./conversation/calls.ts";
import {
  readConversation,
  readMessages,
  readTurns,
  sinceAsked,
  withoutHistory,
} from "./conversation/read.ts";
import { isAssistant, isUser, otherFields, type Turn, textOf } from "./conversation/turn.ts";

export { readCalls } from "./conversation/calls.ts";

/** A field is undefined where the subject does not show it. */
export interface View {
  output?: unknown;
  lastReply?: unknown;
  toolCalls?: MadeCall[];
  /** Every turn, where some part of the subject is a conversation. */
  messages?: Turn[];
  /** An output's fields beside its turns, as in a graph's state. Unsaid, yet they can leak. */
  besideOutput?: unknown[];
}

const views = new WeakMap<Content, View>();

/** Undefined if any call could not be read, since that call may be the one that a rule bans. */
function callsKnownIn(turns: Turn[]): MadeCall[] | undefined {
  return turns.some(({ unread_calls }) => unread_calls) ? undefined : callsIn(turns);
}

/** A turn with only unknown fields may have its words in any of them. */
function isUnread(turn: Turn): boolean {
  const isBare = turn.content === null && !turn.tool_calls && !turn.reasoning;
  return isBare && otherFields(turn).length > 0;
}

/** What the assistant said and did. Unknown speech is left undefined, and not taken for silence. */
function spokenIn(turns: Turn[]): View {
  const own = turns.filter(isAssistant);
  if (own.length === 0) return {};
  const toolCalls = callsKnownIn(turns);
  if (own.some(isUnread)) return { toolCalls };
  const replies = own.map(textOf).filter((text) => text.trim() !== "");
  return { output: replies.join("\n\n"), lastReply: replies.at(-1) ?? "", toolCalls };
}

/** An output as a conversation. An output with no assistant turn is ordinary data. */
export function replyIn(output: unknown): ReturnType<typeof readConversation> {
  const conversation = readConversation(output);
  return conversation?.turns.some(isAssistant) ? conversation : undefined;
}

function derive({ text, data }: Content): View {
  const fields = isRecord(data) ? data : {};
  const history = Array.isArray(fields.messages) ? readMessages(fields.messages) : undefined;
  const given = [fields.output, fields.actualOutput].find((value) => value !== undefined);
  if (given === undefined && history) return { ...spokenIn(history), messages: history };

  const output = given === undefined ? (text ?? fields.message) : given;
  const reply = replyIn(output);
  // Messages with no user turn follow the input, as a trace's do before a structured answer.
  const asked = history?.some(isUser) ? undefined : readTurns(fields.input);
  const before = (history ?? asked) && [...(asked ?? []), ...(history ?? [])];
  const own = reply && before ? withoutHistory(reply.turns, before) : reply?.turns;
  const steps = turnsOfSteps(fields.steps);
  const listed = callsWithin({ toolCalls: fields.toolCalls ?? fields.tool_calls });
  // An output of data or text is left as it is, but the calls inside it still count.
  const inOutput = own?.some(({ tool_calls }) => tool_calls)
    ? []
    : callsWithin(reply?.rest ?? output);
  const behind = [...sinceAsked(before ?? []), ...(steps ?? []), ...listed, ...inOutput];
  const isRun = output !== undefined || fields.steps !== undefined;
  const toolCalls = isRun && steps ? callsKnownIn([...behind, ...(own ?? [])]) : undefined;
  const after = own ?? readMessages([{ role: "assistant", content: output }]) ?? [];
  const messages = (before ?? own) && [...(before ?? []), ...after];
  if (!reply || !own) return { output, lastReply: output, toolCalls, messages };
  const unsaid = isRecord(output) && "role" in output ? own.flatMap(otherFields) : [];
  const besideOutput = [...Object.values(reply.rest), ...unsaid];
  return { ...spokenIn(own), toolCalls, messages, besideOutput };
}

export function viewOf(content: Content): View {
  const view = views.get(content) ?? defined(derive(content));
  views.set(content, view);
  return view;
}

/**
 * Where a rule's path is looked up, in order. The data as given comes before the view, except for
 * `output` (what was said, however it was wrapped) and the fields of `toolCalls` (one shape for
 * all).
 */
export function rootsOf(content: Content, path: string): unknown[] {
  const { besideOutput: _, ...view } = viewOf(content);
  const derived = defined({ text: content.text, ...view });
  const isDerivedFirst = /^output(\.|$)|^toolCalls\.[^.]+\./.test(path);
  return isDerivedFirst ? [derived, content.data] : [content.data, derived];
}
