// What rules read. It is derived as content is read, so no stored payload or digest changes.
import { defined, isRecord } from "../core/values.ts";
import type { Content } from "./content.ts";
import { callsIn, type MadeCall } from "./conversation/calls.ts";
import {
  readConversation,
  readMessages,
  readTurns,
  sinceAsked,
  withoutHistory,
} from "./conversation/read.ts";
import { isAssistant, isUser, otherFields, type Turn, textOf } from "./conversation/turn.ts";
import { actsWithin, turnsOfSteps } from "./conversation/within.ts";

export { readCalls } from "./conversation/calls.ts";

/** A field is undefined where the subject does not show it. */
export interface View {
  output?: unknown;
  lastReply?: unknown;
  toolCalls?: MadeCall[];
  /** Every turn, where some part of the subject is a conversation. */
  messages?: Turn[];
  /** What an output holds beside its turns, as a graph's state does. It was not said, yet can leak. */
  besideOutput?: unknown[];
}

const views = new WeakMap<Content, View>();

/** With one call unread, no list of calls can be trusted to lack the one that a rule bans. */
function callsKnownIn(turns: Turn[]): MadeCall[] | undefined {
  return turns.some(({ unread_calls }) => unread_calls) ? undefined : callsIn(turns);
}

/** A turn with nothing but fields of no known format may have its words in any of them. */
function isUnread(turn: Turn): boolean {
  const isBare = turn.content === null && !turn.tool_calls && !turn.reasoning;
  return isBare && otherFields(turn).length > 0;
}

/** Where it is unknown who is judged, or what they said, that is not the same as silence. */
function spokenIn(turns: Turn[]): View {
  const own = turns.filter(isAssistant);
  if (own.length === 0) return {};
  const toolCalls = callsKnownIn(turns);
  if (own.some(isUnread)) return { toolCalls };
  const replies = own.map(textOf).filter((text) => text.trim() !== "");
  return { output: replies.join("\n\n"), lastReply: replies.at(-1) ?? "", toolCalls };
}

/** An output's own turns. An output in which the assistant has none is data like any other. */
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
  // Turns in which nobody asks anything follow the input, as a trace's do before a structured answer.
  const asked = history?.some(isUser) ? undefined : readTurns(fields.input);
  const before = (history ?? asked) && [...(asked ?? []), ...(history ?? [])];
  const own = reply && before ? withoutHistory(reply.turns, before) : reply?.turns;
  const steps = turnsOfSteps(fields.steps);
  const listed = actsWithin({ toolCalls: fields.toolCalls ?? fields.tool_calls });
  // Data and text stay the output as they were given, but the calls in them must not go unseen.
  const inOutput = own?.some(({ tool_calls }) => tool_calls)
    ? []
    : actsWithin(reply?.rest ?? output);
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
 * Where a rule's path is looked up, in order. The data as it was given comes first, except for
 * `output`, which is what was said however it was wrapped, and a call's fields, which have one shape.
 */
export function rootsOf(content: Content, path: string): unknown[] {
  const { besideOutput: _, ...view } = viewOf(content);
  const derived = defined({ text: content.text, ...view });
  const isDerivedFirst = /^output(\.|$)|^toolCalls\.[^.]+\./.test(path);
  return isDerivedFirst ? [derived, content.data] : [content.data, derived];
}
