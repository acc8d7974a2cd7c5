import { canonicalJson } from "../../core/hash.ts";
import { isRecord } from "../../core/values.ts";
import type { Fields } from "../../subject/conversation/parts.ts";
import { readTurns } from "../../subject/conversation/read.ts";
import { isUser, type Turn, textOf } from "../../subject/conversation/turn.ts";
import { howItFailed } from "../agent-errors.ts";
import { asTurns, placeOf, readState } from "../state.ts";
import { type AnswerSpan, mainThread } from "./answer.ts";
import { type Step, withAncestors } from "./steps.ts";
import { callsOf, lastOf, speechOf, type Thread, wordsMark } from "./threads.ts";
import type { ToolUse } from "./tool-uses.ts";

// What an agent was asked, and what it then said and did.

export interface Run {
  /** The turns before the run, or plain data. Undefined where no span has all of the input. */
  input: unknown;
  /** The run's own turns, as yet without the results of their calls. */
  turns: Turn[];
  /** An answer that is a list or an object, and not speech. It follows the turns. */
  data?: unknown;
  /** The calls to a model that led to the answer. */
  thread?: Thread;
  /** Whether the turns are the thread's replies, and not the outer span's output. */
  isModelsWords: boolean;
  /** The output is a graph's final state, which shows a normal ending even after a tool. */
  hasFinalState: boolean;
}

/** What an outer span gives as its output. */
interface Account {
  history?: Turn[];
  turns: Turn[];
  data?: unknown;
}

const ANSWER_FIELD = /^(final_?)?(answer|response|reply|generation|output)$/i;

const isSystem = ({ role }: Turn): boolean => role === "system";
const repliesOf = (thread: Thread): Turn[] => thread.flatMap(({ reply }) => reply);

/** The one field of a state that holds a model's last words, and was not in the input. */
function wordsIn(state: Fields, given: Set<string>, threads: Thread[]): string | undefined {
  const spoken = new Set(threads.flatMap((thread) => speechOf(lastOf(thread).reply)));
  const said = Object.entries(state)
    .filter((field): field is [string, string] => typeof field[1] === "string")
    .filter(([, text]) => !given.has(canonicalJson(text)) && spoken.has(wordsMark(text)));
  // The state may also hold the words of a router or a grader.
  const answers = said.length > 1 ? said.filter(([name]) => ANSWER_FIELD.test(name)) : said;
  return answers.length === 1 ? answers[0]?.[1] : undefined;
}

function accountOf({ step: { input, output }, threads }: AnswerSpan): Account {
  if (typeof output === "string") return { turns: asTurns(output, "assistant") };
  const given = new Set(
    (isRecord(input) ? Object.values(input) : [input ?? ""]).map(canonicalJson),
  );
  const state = readState(input, output);
  if (!state) {
    // A chain's output often repeats its input, with the answer in one more field.
    const values = isRecord(output) ? Object.values(output) : [];
    const isState = values.length === 1 || values.some((value) => given.has(canonicalJson(value)));
    const words = isState ? wordsIn(Object(output), given, threads) : undefined;
    return words ? { turns: asTurns(words, "assistant") } : { turns: [], data: output };
  }
  const { history, turns, rest } = state;
  const data = rest.structuredResponse ?? rest.structured_response ?? undefined;
  const isAnswered = data !== undefined || turns.some(({ role }) => role === "assistant");
  if (isAnswered || Object.keys(rest).length === 0) return { history, turns, data };
  const words = wordsIn(rest, given, threads);
  return {
    history,
    turns: [...turns, ...asTurns(words, "assistant")],
    data: words ? undefined : rest,
  };
}

/**
 * Whether a thread said all that the outer span reports. The thread is then the better source: it
 * has the order and the reasoning.
 */
function bearsOut(thread: Thread, told: string[], inOne: string): boolean {
  if (thread.some(({ step }) => step.output === undefined && step.error === undefined))
    return false;
  const spoken = speechOf(repliesOf(thread));
  const known = new Set(spoken);
  return (
    inOne === spoken.join("") ||
    (told.at(-1) === spoken.at(-1) && told.every((words) => known.has(words)))
  );
}

/** Prefers the model's own prompt, which has the instructions and the application's history. */
function inputOf(given: unknown, thread: Thread | undefined, isModelsWords: boolean): unknown {
  if (!thread) return given;
  const [{ sent, step }] = thread;
  if (given === undefined) return step.input === undefined ? undefined : sent;
  const asked = asTurns(given, "user");
  const question = asked.findLast(isUser);
  const depthIn = (turns: Turn[]): number =>
    placeOf(
      question,
      turns.filter((turn) => !isSystem(turn)),
    );
  if (question && depthIn(sent) >= depthIn(asked)) {
    return isModelsWords ? sent : sent.slice(0, placeOf(question, sent) + 1);
  }
  if (!readTurns(given) || asked.some(isSystem)) return given;
  return [...(readTurns(step.cutInput) ?? sent).filter(isSystem), ...asked];
}

function runOfModel(step: Step, thread: Thread): Run {
  const [{ step: first, sent }] = thread;
  // A prompt that was cut may be whole on a span around it.
  const around = withAncestors(first).findLast(({ input }) => input !== undefined)?.input;
  const prompt = readTurns(first.input) ? sent : first.input;
  const isData = typeof step.output === "object" && !readTurns(step.output);
  const turns = repliesOf(thread);
  return {
    input: prompt ?? inputOf(around, thread, true),
    ...(isData ? { turns: turns.slice(0, -1), data: step.output } : { turns }),
    thread,
    isModelsWords: true,
    hasFinalState: false,
  };
}

export function runOf(answer: AnswerSpan): Run {
  const { step, threads } = answer;
  if (step.role === "model" && threads[0]) return runOfModel(step, threads[0]);
  const { history, turns, data } = accountOf(answer);
  const told = data === undefined ? speechOf(turns) : [wordsMark(data)];
  const inOne = told.join("");
  const teller = mainThread(threads.filter((thread) => bearsOut(thread, told, inOne)));
  const thread = teller ?? mainThread(threads);
  const given = history ?? step.input;
  const own = teller ? repliesOf(teller) : turns;
  // Structured output is the model's last words, parsed.
  const repeatsData = data !== undefined && speechOf(own.slice(-1))[0] === wordsMark(data);
  return {
    input: inputOf(given, thread, teller !== undefined),
    turns: repeatsData ? own.slice(0, -1) : own,
    data,
    thread,
    isModelsWords: teller !== undefined,
    hasFinalState: history !== undefined,
  };
}

// Decides whether a run ended by itself. An answer that it never gave cannot be scored.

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
