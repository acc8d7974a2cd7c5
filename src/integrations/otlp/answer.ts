// Which span of a trace holds the answer.
import type { SpanChoice } from "../../api/source-options.ts";
import { type Turn, textOf } from "../../subject/conversation/turn.ts";
import { asTurns } from "../state.ts";
import { type Candidate, sideCallsAmong } from "./side-calls.ts";
import { byEnd, isWithin, outermost, type Step } from "./steps.ts";
import { callsOf, lastOf, type Thread } from "./threads.ts";

/** An outermost span with an output, or the last call of a thread that is under no such span. */
export interface AnswerSpan extends Candidate {
  /** The threads that end within the span and do not work for a tool, in order of ending. */
  threads: Thread[];
}

function lastWords(turns: Turn[]): string {
  return (
    turns
      .filter(({ role }) => role === "assistant")
      .map(textOf)
      .findLast(Boolean) ?? ""
  );
}

function answerAt(step: Step, threads: Thread[]): AnswerSpan {
  const thread = threads.at(-1);
  const reply = asTurns(step.output ?? (thread && lastOf(thread).step.output), "assistant");
  return {
    step,
    threads,
    sent: thread?.[0].sent ?? asTurns(step.input, "user"),
    said: lastWords(reply),
    hasTools: (thread ?? []).some((one) => one.step.tools || callsOf(one.reply).length > 0),
  };
}

/** The answer is the candidate that ends last and is not a side call. */
function lastAnswer(candidates: AnswerSpan[]): { answer?: AnswerSpan; sideCalls: AnswerSpan[] } {
  const side = sideCallsAmong(candidates);
  const answers = candidates.filter((one) => !side.has(one)).sort((a, b) => byEnd(a.step, b.step));
  return { answer: answers.at(-1), sideCalls: [...side] };
}

/** Chooses among the threads of one span as `lastAnswer` does among spans. */
export function mainThread(threads: Thread[]): Thread | undefined {
  return lastAnswer(threads.map((thread) => answerAt(lastOf(thread).step, [thread]))).answer
    ?.threads[0];
}

/** Each step with the threads that end within it. None of the steps may lie under another. */
function answersAt(steps: Step[], threads: Thread[]): AnswerSpan[] {
  const holders = new Map<number, Step>();
  for (const step of steps) for (let at = step.first; at <= step.last; at++) holders.set(at, step);
  const held = Map.groupBy(threads, (thread) => holders.get(lastOf(thread).step.first));
  return steps.map((step) => answerAt(step, held.get(step) ?? []));
}

/** `top` is a span that the source chose. It may be a tool, whose inner working is then judged. */
export function findAnswer(
  steps: Step[],
  threads: Thread[],
  top?: Step,
): { answer?: AnswerSpan; sideCalls: AnswerSpan[] } {
  const mayAnswer = (step: Step): boolean =>
    step === top || !step.enclosingTool || (top !== undefined && isWithin(top, step.enclosingTool));
  const own = threads.filter((thread) => mayAnswer(lastOf(thread).step));
  const ends = new Set(own.map((thread) => lastOf(thread).step));
  const speaks = (step: Step): boolean =>
    step.output !== undefined && (step === top || (step.role === "wrapper" && mayAnswer(step)));
  const candidates = answersAt(
    outermost(steps.filter((step) => ends.has(step) || speaks(step))),
    own,
  );
  // If some candidates called a model, the others are routers, parsers or the like.
  const withModel = candidates.filter((one) => one.threads.length > 0);
  return lastAnswer(withModel.length > 0 ? withModel : candidates);
}

export function isChoosing({ name, kind, attributes = {} }: SpanChoice): boolean {
  return (name ?? kind ?? Object.keys(attributes)[0]) !== undefined;
}

function isChosen({ span, kinds, metadata }: Step, choice: SpanChoice): boolean {
  const { name = span.name, kind, attributes = {} } = choice;
  const has = ([key, wanted]: [string, unknown]): boolean => {
    // OpenInference keeps all the metadata in one attribute, as JSON.
    const value =
      span.attributes[key] ?? (key.startsWith("metadata.") ? metadata[key.slice(9)] : undefined);
    return [value ?? []].flat().some((item) => String(item) === String(wanted));
  };
  const isOfKind = kind === undefined || kinds.includes(kind.toLowerCase());
  return name === span.name && isOfKind && Object.entries(attributes).every(has);
}

/** Of the outermost spans that a source chooses, the last that has something to judge. */
export function chosenStep(steps: Step[], threads: Thread[], choice: SpanChoice): Step | undefined {
  const chosen = answersAt(outermost(steps.filter((step) => isChosen(step, choice))), threads);
  const withContent = chosen.filter(({ step }) =>
    steps.slice(step.first, step.last + 1).some((one) => (one.output ?? one.error) !== undefined),
  );
  return lastAnswer(withContent.length > 0 ? withContent : chosen).answer?.step;
}
