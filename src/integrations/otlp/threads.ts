// An agent's loop leaves one span for each call to its model. A thread joins those calls.
import { canonicalJson } from "../../core/hash.ts";
import { type ToolCall, type Turn, textOf } from "../../subject/conversation/turn.ts";
import { asTurns } from "../state.ts";
import { parsed } from "./conventions/convention.ts";
import { byEnd, type Step } from "./steps.ts";

/** One call to a model. */
interface ModelStep {
  step: Step;
  sent: Turn[];
  reply: Turn[];
}

/** Each call after the first was sent the results of the tool calls in the one before. */
export type Thread = [ModelStep, ...ModelStep[]];

export const lastOf = (thread: Thread): ModelStep => thread.at(-1) as ModelStep;

export function callsOf(turns: Turn[]): ToolCall[] {
  return turns.flatMap(({ role, tool_calls = [] }) => (role === "assistant" ? tool_calls : []));
}

export function callMark(name: string, input: unknown): string {
  return canonicalJson([name, parsed(input) ?? null]);
}

/** Words in a form that two instrumentations agree on, however each spaced them or their JSON. */
export function wordsMark(words: unknown): string {
  const structure = parsed(words);
  return (typeof structure === "string" ? structure : canonicalJson(structure ?? "")).replace(
    /\s/g,
    "",
  );
}

export function speechOf(turns: Turn[]): string[] {
  return turns.flatMap((turn) => (turn.role === "assistant" && wordsMark(textOf(turn))) || []);
}

/** The results that end a prompt, with the turns that made their calls. */
export function latestRound(sent: Turn[]): Turn[] {
  const end = sent.findLastIndex(({ role }) => role === "tool") + 1;
  const isLatest = sent.slice(end).every(({ role }) => role !== "assistant");
  const start = sent.findLastIndex(({ role }, at) => at < end && role === "assistant");
  return isLatest ? sent.slice(Math.max(start, 0), end) : [];
}

function marksOf(turns: Turn[]): string[] {
  return [
    ...turns.flatMap(({ tool_call_id }) => tool_call_id || []),
    ...callsOf(turns).flatMap(({ id, function: call }) =>
      [id || [], callMark(call.name, call.arguments)].flat(),
    ),
  ];
}

/** Two instrumentations, such as a framework's and a provider's, may each record the same call. */
function repeats(exchange: ModelStep, earlier: ModelStep | undefined): boolean {
  const { startedAt } = exchange.step;
  if (!earlier || startedAt > earlier.step.startedAt || startedAt >= earlier.step.endedAt)
    return false;
  const gist = ({ reply }: ModelStep): string =>
    canonicalJson([speechOf(reply), callsOf(reply).map(({ function: { name } }) => name)]);
  return gist(exchange) === gist(earlier);
}

/** The threads of a trace, in the order that they ended. */
export function threadsOf(steps: Step[]): Thread[] {
  const exchanges = steps
    .filter(({ role }) => role === "model")
    .sort(byEnd)
    .map((step) => ({
      step,
      sent: asTurns(step.input, "user"),
      reply: asTurns(step.output, "assistant"),
    }))
    .filter((exchange, at, all) => !repeats(exchange, all[at - 1]));
  const threads: Thread[] = [];
  /** The threads that await results, by the mark of each call and by their enclosing tool. */
  const waiting = new Map<string | Step | undefined, Thread>();
  const isOpen = (thread: Thread | undefined): thread is Thread => {
    const last = thread && lastOf(thread);
    return (
      last !== undefined && (last.reply.length === 0 || callsOf(last.reply.slice(-1)).length > 0)
    );
  };
  for (const exchange of exchanges) {
    const { step, sent, reply } = exchange;
    const round = latestRound(sent);
    // If the prompt or the previous reply was not recorded, only order links two calls.
    const previous = waiting.get(step.enclosingTool);
    const isBlind =
      sent.length === 0 || (round.length > 0 && previous && lastOf(previous).reply.length === 0);
    const marked = marksOf(round).map((mark) => waiting.get(mark));
    const continued = (isBlind ? [previous] : marked).find(isOpen);
    const thread = continued ?? [exchange];
    if (continued) continued.push(exchange);
    else threads.push(thread);
    for (const key of [step.enclosingTool, ...marksOf(reply)]) waiting.set(key, thread);
  }
  return threads.sort((a, b) => byEnd(lastOf(a).step, lastOf(b).step));
}
