// Decides whether a run ended by itself. An answer that it never gave cannot be scored.
import { type Turn, textOf } from "../../subject/conversation/turn.ts";
import { howItFailed } from "../agent-errors.ts";
import type { Run } from "./run.ts";
import { type Step, withAncestors } from "./steps.ts";
import { callsOf, lastOf } from "./threads.ts";
import type { ToolUse } from "./tool-uses.ts";

/** What LangChain's and LangGraph's agents return in place of an answer, with no error. */
const GAVE_UP =
  /^(Agent stopped due to (max iterations|iteration limit or time limit)|Sorry, need more steps to process this request)\.$|^Model call limits exceeded:/;
const MODEL_FAILED = /^Model call failed after \d+ attempts?\b/;

const hasFailed = ({ error }: Step): boolean => error !== undefined;
const isAgent = ({ kinds }: Step): boolean => kinds.some((kind) => /^(invoke_)?agent$/.test(kind));

/** The OpenAI Agents SDK marks a turn limit as an error, so any other stop at a tool is meant. */
const marksItsTurnLimit = (step: Step): boolean =>
  isAgent(step) && "graph.node.id" in step.span.attributes;

/**
 * Whether the last reply calls a tool that this trace ran. A call to any other tool is for the
 * caller to carry out, or awaits approval.
 */
function stopsAtTool(reply: Turn[], uses: ToolUse[]): boolean {
  const calls = callsOf(reply.slice(-1));
  const [awaited, names] = [new Set(calls), new Set(calls.map((call) => call.function.name))];
  // A result in the reply itself is from a tool that the provider ran.
  return uses.some(({ call, step }) =>
    awaited.has(call) ? step.role === "tool" : names.has(call.function.name),
  );
}

export function failureAmong(steps: Step[]): string | undefined {
  const failed = steps.filter(hasFailed);
  const [innermost] = failed;
  if (!innermost) return undefined;
  const what = howItFailed(failed.map(({ error = "" }) => error));
  return `The agent ${what}: its span ${innermost.span.spanId} ended in an error.`;
}

/** How a run failed. An error that it recovered from, in a tool or by a retry, is no failure. */
export function failureOf(answer: Step, run: Run, uses: ToolUse[]): string | undefined {
  const { thread, isModelsWords, hasFinalState, turns, data } = run;
  const last = thread && lastOf(thread);
  // The OpenAI Agents SDK marks the agent's span, and leaves the workflow around it as a success.
  const inner = last
    ? withAncestors(last.step).filter((step) => isModelsWords || isAgent(step))
    : [];
  const failure = failureAmong([...inner, ...withAncestors(answer)]);
  if (failure) return failure;
  const endings = [...turns.slice(-1).map(textOf), Object(data).output];
  const endsWith = (notice: RegExp): boolean =>
    endings.some((words) => typeof words === "string" && notice.test(words));
  if (endsWith(GAVE_UP) || endsWith(MODEL_FAILED)) {
    const what = endsWith(GAVE_UP) ? "ran out of turns" : "got no reply from its model";
    return `The agent ${what}, and its framework said so in place of an answer.`;
  }
  if (hasFinalState || data !== undefined || inner.some(marksItsTurnLimit)) return undefined;
  const stopped = isModelsWords
    ? stopsAtTool(last?.reply ?? [], uses)
    : turns.at(-1)?.role === "tool";
  if (!stopped) return undefined;
  return "The agent stopped at a tool and gave no answer, as it does when it runs out of turns.";
}
