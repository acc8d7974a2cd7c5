// What a target said and did, out of whatever it sent back.
import { createParser } from "eventsource-parser";
import { structureOf } from "../../../core/json.ts";
import { isRecord } from "../../../core/values.ts";
import { valueAt } from "../../../evaluators/deterministic/paths.ts";
import { callsWithin } from "../../../subject/conversation/calls.ts";
import { endingOf, whyUnfinished } from "../../../subject/conversation/ending.ts";
import { withoutHistory } from "../../../subject/conversation/read.ts";
import { assemble, isErrorEvent } from "../../../subject/conversation/stream.ts";
import { splitThinking } from "../../../subject/conversation/thinking.ts";
import { isAssistant, plainly, written } from "../../../subject/conversation/turn.ts";
import { replyIn } from "../../../subject/view.ts";
import type { Target } from "../schema.ts";
import { asText, DETAIL_LENGTH, type Reply, TargetFailure } from "./call.ts";

export interface Answer {
  output: unknown;
  /** What the target retrieved. */
  context?: unknown;
}

const DONE = "[DONE]";
const OPENS_WITH_EVENT = /^\s*(:.*\s+|(event|id|retry):.*\s+)*data: ?[{[]/;

function fail(what: string, reply: unknown): never {
  throw new TargetFailure(`The target's reply ${what}.`, asText(reply).slice(0, DETAIL_LENGTH));
}

function requireWhole(ending: string | undefined, reply: unknown): void {
  const cause = whyUnfinished(ending);
  if (cause) fail(cause, reply);
}

function required(path: string, reply: unknown): unknown {
  return valueAt(reply, path) ?? fail(`has nothing at ${path}`, reply);
}

/** A model's events as JSON lines or as one JSON list. */
function jsonEventsIn(text: string): unknown[] | undefined {
  const whole = structureOf(text);
  if (Array.isArray(whole)) return whole.every(isProvidersEvent) && whole[0] ? whole : undefined;
  if (isRecord(whole)) return whole.done === false && "model" in whole ? [whole] : undefined;
  const events = /^\s*\{/.test(text) ? text.trim().split("\n").map(structureOf) : [];
  return assemble(events) && events.slice(0, -1).every(isRecord) ? events : undefined;
}

const isProvidersEvent = (event: unknown): boolean => assemble([event])?.isProviders ?? false;

/** Undefined for a reply in one piece. */
function eventsIn({ text, mediaType }: Reply): unknown[] | undefined {
  if (!mediaType.includes("event-stream") && !OPENS_WITH_EVENT.test(text))
    return jsonEventsIn(text);
  const events: unknown[] = [];
  createParser({
    onEvent({ event, data }) {
      if (event === "error") fail("reports an error", data);
      events.push(structureOf(data));
    },
  }).feed(`${text}\n\n`);
  return events;
}

/** Picking the text out of a reply must not hide the reply's tool calls. */
function withToolCalls(picked: unknown, whole: unknown, asked: unknown): unknown {
  const reply = replyIn(whole);
  const calls = callsWithin(reply ? [withoutHistory(reply.turns, asked), reply.rest] : whole);
  if (calls.length <= callsWithin(picked).length) return picked;
  const said = replyIn(picked)?.turns.filter(
    ({ role, content }) => role === "assistant" && content,
  );
  const words = said?.map(({ tool_calls: _, ...turn }) => turn);
  return [...calls, ...(words ?? [{ role: "assistant", content: written(picked) }])];
}

function streamedAnswer(given: unknown[], target: Target, asked: unknown): Answer {
  const events = given.filter((event) => event !== DONE);
  const error = events.find(isErrorEvent);
  if (error) fail("reports an error", error);
  const valuesAt = (path: string): unknown[] =>
    events.map((event) => valueAt(event, path)).filter((value) => value != null);
  const contexts = valuesAt(target.context ?? "context").filter(isRetrieved);
  if (target.context !== undefined && contexts.length === 0)
    fail(`has nothing at ${target.context}`, events);
  const context = contexts.length > 1 ? contexts.flat() : contexts[0];
  const streamed = assemble(events);
  const ending = streamed?.ending ?? (given.at(-1) === DONE ? "stop" : undefined);
  if (streamed && (streamed.ending || streamed.isProviders || target.output === undefined)) {
    requireWhole(ending ?? fail("ended before its stream did", events.at(-1)), events.at(-1));
    return { output: streamed.reply, context };
  }
  const pieces = target.output === undefined ? events : valuesAt(target.output);
  const isText = pieces.length > 0 && pieces.every((piece) => typeof piece === "string");
  if (isText || (target.output !== undefined && pieces.length === 1)) {
    return { output: withToolCalls(isText ? pieces.join("") : pieces[0], events, asked), context };
  }
  return fail(
    "is a stream of unknown events. Set `output` to the path of the text in each",
    events,
  );
}

/** Ollama's `context` is a list of token numbers. */
function isRetrieved(context: unknown): boolean {
  return context != null && !(Array.isArray(context) && typeof context[0] === "number");
}

function wholeAnswer({ text, mediaType }: Reply, target: Target, asked: unknown): Answer {
  const body = structureOf(text);
  if (body === text && /\bjson\b/.test(mediaType) && /^\s*[[{]/.test(text))
    fail("is JSON that breaks off or is malformed", text);
  const fields = isRecord(body) ? body : {};
  const isOnlyError = Object.keys(fields).every((name) => name === "error" || name === "type");
  if (target.command === undefined && fields.error && isOnlyError) fail("reports an error", body);
  requireWhole(endingOf(body), body);
  const reply = replyIn(body);
  // A command's JSON may well be the output itself, unless it has both `output` and `context`.
  const isWrapper = "output" in fields && (target.command === undefined || "context" in fields);
  const isProviders = reply !== undefined && !("output" in reply.rest);
  const path = target.output ?? (isWrapper && !isProviders ? "output" : undefined);
  const beside = path !== undefined || reply ? fields.context : undefined;
  const context = target.context === undefined ? beside : required(target.context, body);
  const answer = (output: unknown): Answer => ({
    output,
    context: isRetrieved(context) ? context : undefined,
  });
  if (path === undefined) {
    if (!reply) return target.model ? fail("is no chat completion", text) : answer(text);
    const { context: _, ...rest } = reply.rest;
    return answer(target.model || Object.keys(rest).length === 0 ? reply.turns : body);
  }
  const picked = valueAt(body, path);
  // A path into a provider's reply leads to some of its words, and the reply has them in order.
  const isInReply = reply && Object.keys(reply.rest).length === 0 && !isRecord(picked);
  if (isInReply && reply.turns.some(({ tool_calls }) => tool_calls) && !Array.isArray(picked))
    return answer(reply.turns);
  requireWhole(replyIn(picked) && endingOf(picked), body);
  return answer(withToolCalls(required(path, body), body, asked));
}

function ownTurns(output: unknown, asked: unknown): unknown {
  const hasTags =
    typeof output === "string" &&
    (splitThinking(output).thoughts.length > 0 || output.includes("</tool_call>"));
  const reply = replyIn(hasTags ? { role: "assistant", content: output } : output);
  if (!reply) return output;
  const turns = withoutHistory(reply.turns, asked);
  if (!turns.some(isAssistant)) fail("only repeats what it was sent", output);
  const acted = turns.some(({ content, tool_calls }) => content !== null || tool_calls);
  if (!acted && turns.some(({ reasoning }) => reasoning))
    fail("ended within its reasoning", output);
  if (Object.keys(reply.rest).length > 0) return { ...reply.rest, messages: turns };
  return plainly(turns, "assistant");
}

/** Throws a TargetFailure for a reply that is not whole, since part of an answer is no answer. */
export function answerIn(reply: Reply, target: Target, asked: unknown): Answer {
  const events = eventsIn(reply);
  const { output, context } = events
    ? streamedAnswer(events, target, asked)
    : wholeAnswer(reply, target, asked);
  return { output: ownTurns(output, asked), context };
}
