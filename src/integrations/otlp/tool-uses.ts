// A call is seen in up to three places: a model's reply, the tool's span and the next prompt.
import { defined, isRecord } from "../../core/values.ts";
import { readTurns, sinceAsked } from "../../subject/conversation/read.ts";
import { type ToolCall, type Turn, toolCall, toolResult } from "../../subject/conversation/turn.ts";
import { parsed } from "./conventions/convention.ts";
import type { Step } from "./steps.ts";
import { callMark, callsOf, latestRound, type Thread } from "./threads.ts";

/** A call that was carried out. */
export interface ToolUse {
  call: ToolCall;
  /** Absent where no span recorded what came back. */
  result?: Turn;
  /** The tool's span, or else that of the model which asked. */
  step: Step;
}

interface Clues {
  id?: string;
  name?: string;
  input?: string;
}

const cluesOf = ({ id, function: { name, arguments: input } }: ToolCall): Clues => ({
  id,
  name,
  input,
});

/** Ways to match a call, surest first. Some instrumentations give no ids, or rewrite arguments. */
const LIKENESSES: ((clues: Clues) => string | undefined)[] = [
  ({ id }) => id || undefined,
  ({ name, input }) => name && input && callMark(name, input),
  ({ name }) => name,
];

/** For each call, the candidate that matches it, if any. Equal calls are matched in order. */
function matched<Item>(
  calls: ToolCall[],
  candidates: Item[],
  about: (item: Item) => Clues,
): (Item | undefined)[] {
  const found: (Item | undefined)[] = calls.map(() => undefined);
  let left = candidates;
  for (const likeness of LIKENESSES) {
    const queues = Map.groupBy(left.toReversed(), (item) => likeness(about(item)));
    for (const [at, call] of calls.entries()) {
      const key = found[at] ? undefined : likeness(cluesOf(call));
      if (key) found[at] = queues.get(key)?.pop();
    }
    const taken = new Set(found);
    left = left.filter((item) => !taken.has(item));
  }
  return found;
}

/** Results that name neither their call nor their tool are taken in order. */
function resultsFor(calls: ToolCall[], turns: Turn[]): (Turn | undefined)[] {
  const results = turns.filter(({ role }) => role === "tool");
  const found = matched(calls, results, ({ tool_call_id: id, name }) => ({ id, name }));
  const taken = new Set(found);
  const left = results.filter((result) => !taken.has(result)).reverse();
  return found.map((result) => result ?? left.pop());
}

/** LangChain's tools return a whole message, which has the call's id. */
function resultOf({ output, error, callId }: Step): Turn | undefined {
  const value = parsed(output);
  const turns = readTurns(isRecord(value) ? (value.output ?? value) : undefined);
  const [message] = turns?.length === 1 && turns[0]?.role === "tool" ? turns : [];
  if (error === undefined)
    return message ?? (output === undefined ? undefined : toolResult(callId, output));
  // What follows an error's first line is its stack.
  const cause = error.split(/\n|Traceback \(/)[0];
  return { ...(message ?? toolResult(callId, output ?? cause)), is_error: true };
}

const nameOf = ({ toolName, span }: Step): string =>
  toolName ?? span.name.replace(/^execute_tool /, "");

function useOf(step: Step): ToolUse {
  const result = resultOf(step);
  return {
    call: toolCall(step.callId ?? result?.tool_call_id, nameOf(step), step.input),
    result,
    step,
  };
}

/** Prefers the result that the model was shown. Only the tool's span may know that it failed. */
function merged(shown: Turn | undefined, recorded: Turn | undefined): Turn | undefined {
  return shown && recorded?.is_error ? { ...shown, is_error: true } : (shown ?? recorded);
}

/** Drops the extra spans of a tool that paused for approval, or that a framework tried again. */
function withoutAttempts(run: ToolUse[], asked: ToolUse[]): ToolUse[] {
  const toolOf = ({ call }: ToolUse): string => call.function.name;
  const markOf = ({ call }: ToolUse): string =>
    callMark(call.function.name, call.function.arguments);
  const calls = Map.groupBy(asked, toolOf);
  const lastOfKind = new Map(run.map((use) => [markOf(use), use]));
  const attempts = [...Map.groupBy(run, toolOf)].flatMap(([name, uses]) => {
    const surplus = uses.length - (calls.get(name)?.length ?? uses.length);
    return uses
      .filter((use) => (!use.result || use.result.is_error) && lastOfKind.get(markOf(use)) !== use)
      .slice(0, Math.max(surplus, 0));
  });
  const dropped = new Set(attempts);
  return run.filter((use) => !dropped.has(use));
}

/** Every call that was carried out, once, in order. */
export function toolUsesIn(steps: Step[], threads: Thread[]): ToolUse[] {
  const asked = threads
    .flatMap((thread) =>
      thread.flatMap(({ step, reply }, at): ToolUse[] => {
        const calls = callsOf(reply);
        const results = resultsFor(calls, [...reply, ...latestRound(thread[at + 1]?.sent ?? [])]);
        return calls.map((call, nth) => ({ call, result: results[nth], step }));
      }),
    )
    .sort((a, b) => a.step.endedAt - b.step.endedAt);
  // A tool may be recorded twice, as by a framework and by the MCP client within it.
  const isRepeat = (step: Step): boolean =>
    step.parent?.role === "tool" && nameOf(step.parent) === nameOf(step);
  const byStart = (a: ToolUse, b: ToolUse): number => a.step.startedAt - b.step.startedAt;
  const tools = steps.filter((step) => step.role === "tool" && !isRepeat(step));
  const run = withoutAttempts(tools.map(useOf).sort(byStart), asked);
  const spans = matched(
    asked.map(({ call }) => call),
    run,
    ({ call }) => cluesOf(call),
  );
  const taken = new Set(spans);
  // A call with neither result nor span only asked for structured output, or has yet to be made.
  const carriedOut = asked.flatMap(({ call, result, step }, at): ToolUse[] => {
    const span = spans[at];
    return span || result
      ? [{ call, result: merged(result, span?.result), step: span?.step ?? step }]
      : [];
  });
  return [...carriedOut, ...run.filter((use) => !taken.has(use))].sort(byStart);
}

function resultTurn({ id, function: { name } }: ToolCall, result: Turn | undefined): Turn[] {
  if (!result) return [];
  const { tool_call_id: _id, name: _name, ...fields } = result;
  return [{ ...fields, ...defined(id ? { tool_call_id: id } : { name }) }];
}

/** Each turn that is no result, with the results that follow it. */
function roundsOf(turns: Turn[]): Turn[][] {
  const rounds: Turn[][] = [];
  for (const turn of turns) {
    const open = rounds.at(-1);
    if (turn.role === "tool" && open?.[0]?.tool_calls) open.push(turn);
    else rounds.push([turn]);
  }
  return rounds;
}

/**
 * The turns with a result after each call. A call that the turns lack, such as an inner agent's, is
 * inserted after the call that was made before it.
 */
export function withToolUses(turns: Turn[], uses: ToolUse[]): Turn[] {
  const found = matched(callsOf(turns), uses, ({ call }) => cluesOf(call)).reverse();
  const places = new Map<ToolUse | undefined, number>();
  const rounds = roundsOf(turns).map(([turn, ...given], at): Turn[] => {
    const calls = callsOf([turn as Turn]);
    const shown = resultsFor(calls, given);
    const results = calls.flatMap((call, nth) => {
      const use = found.pop();
      places.set(use, at + 1);
      return resultTurn(call, merged(shown[nth], use?.result));
    });
    const placed = new Set(shown);
    return [turn as Turn, ...results, ...given.filter((result) => !placed.has(result))];
  });
  const slots: Turn[][] = [[], ...rounds];
  let latest = 0;
  for (const use of uses) {
    const { call, result } = use;
    latest = Math.max(latest, places.get(use) ?? 0);
    if (places.has(use)) continue;
    slots[latest]?.push(
      { role: "assistant", content: null, tool_calls: [call] },
      ...resultTurn(call, result),
    );
  }
  return slots.flat();
}

/**
 * A resumed run begins by carrying out the calls that its history ends with. Gives that history
 * with the results added, and the remaining uses.
 */
export function resumed(history: Turn[], uses: ToolUse[], firstCall: Step): [Turn[], ToolUse[]] {
  const from = history.findLastIndex(({ tool_calls }) => tool_calls);
  if (from < history.length - sinceAsked(history).length) return [history, uses];
  const round = history.slice(from);
  const early = uses.filter(
    ({ step }) => step.role === "tool" && step.startedAt < firstCall.startedAt,
  );
  const found = matched(callsOf(round), early, ({ call }) => cluesOf(call));
  const own = new Set(found.filter((use) => use !== undefined));
  if (own.size === 0) return [history, uses];
  const answered = [...history.slice(0, from), ...withToolUses(round, [...own])];
  return [answered, uses.filter((use) => !own.has(use))];
}
