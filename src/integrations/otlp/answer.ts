import type { SpanChoice } from "../../api/sources.ts";
import { type Turn, textOf } from "../../subject/conversation/turn.ts";
import { asTurns } from "../state.ts";
import { parsed } from "./conventions/convention.ts";
import { byEnd, isWithin, outermost, type Step } from "./steps.ts";
import { callsOf, lastOf, type Thread, wordsMark } from "./threads.ts";

// Which span of a trace holds the answer.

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

// Recognises side calls: applications also call a model for chores, such as naming a chat, and no
// convention marks such a call.

/** A span that might hold the answer. */
interface Candidate {
  step: Step;
  sent: Turn[];
  /** The span's last words. */
  said: string;
  /** Whether its model was offered tools, or called any. */
  hasTools: boolean;
}

const CHAT = "(chat|conversation|thread|history)";
const CHORE_NAME = new RegExp(
  `\\b(title[sr]?|moderation|guardrails?|(extract|update|save) memor(y|ies)|memory (extraction|update)|suggestions|(suggested|follow ?up|related) (questions|replies|prompts)|follow ?ups|${CHAT} (summary|name)|(summari[sz]e|name|rename) ${CHAT})\\b`,
);
const TITLE = /\b(title|titel|titre|t[ií]tulo|titolo)\b|заголов|标题|標題|タイトル|제목/i;
const OF_A_CHAT =
  /chat|convers|thread|session|dialog|exchange|message|unterhaltung|gespräch|чат|диалог|对话|對話|聊天|会話|チャット|대화/i;
const ASKS_FOR_CHORE = new RegExp(
  `^\\W*(please )?((suggest|generate|write|propose|list)\\b[^.\\n]{0,60}\\b(follow-?up|related) questions|(summari[sz]e|name) (the|this) (\\w+ )?${CHAT}|you are an? (\\w+ ){0,2}(guardrail|moderator))`,
  "i",
);
const LONGEST_TITLE = 100;
const SENTENCE_END = /[.!?。！？](\s|$)/;

function hasChoreName({ span, metadata }: Step): boolean {
  // A span's name often ends in its model's, which says nothing of the job.
  const name = span.name.replace(String(metadata.model), "");
  const words = [name, metadata.agentName, metadata.langgraph_node].join(" / ");
  return CHORE_NAME.test(
    words
      .replace(/([a-z])([A-Z])/g, "$1 $2")
      .replace(/[_.-]/g, " ")
      .toLowerCase(),
  );
}

function questionIn(sent: Turn[]): string {
  const asked = sent.findLast(({ role }) => role === "user");
  return asked ? textOf(asked) : "";
}

const isShort = (said: string): boolean =>
  said.length <= LONGEST_TITLE && !said.trim().includes("\n");

const instructionsIn = (sent: Turn[]): string[] =>
  sent.filter(({ role }) => role === "system").map(textOf);

function writesTitle(orders: string[], said: string): boolean {
  const sentences = orders.flatMap((order) => order.split(/[.\n。]/));
  const asksForTitle = sentences.some((one) => TITLE.test(one) && OF_A_CHAT.test(one));
  return asksForTitle && (isShort(said) || /^\s*\{\s*"title"\s*:/.test(said));
}

/** `asked` groups the candidates by question. A shared question is the user's, and no order. */
function isToldToDoChore({ sent, said }: Candidate, asked: Map<string, Candidate[]>): boolean {
  const question = questionIn(sent);
  const isOwnPrompt = asked.get(wordsMark(question))?.length === 1;
  const orders = [...instructionsIn(sent), isOwnPrompt ? question : ""];
  return writesTitle(orders, said) || orders.some((order) => ASKS_FOR_CHORE.test(order));
}

/** Whether the system prompt orders a chat's title: enough to drop a trace from a session. */
export function onlyNamesChat({ sent, said, hasTools }: Candidate): boolean {
  return !hasTools && !SENTENCE_END.test(said) && writesTitle(instructionsIn(sent), said);
}

/** The texts in a reply that is only a label, JSON or a list of questions. Undefined for speech. */
function remarksIn({ said, hasTools }: Candidate): string[] | undefined {
  if (hasTools || said === "") return undefined;
  const structure = parsed(said);
  if (structure !== said) {
    const values = Object.values(Object(structure)).flat();
    return values.filter((value) => typeof value === "string");
  }
  const lines = said.split("\n").filter((line) => line.trim());
  if (lines.length > 1) return lines.every((line) => /[?？]\W*$/.test(line)) ? lines : undefined;
  const isLabel = !/\s/.test(said.trim()) || (isShort(said) && !SENTENCE_END.test(said));
  return isLabel ? [said] : undefined;
}

const bare = (text: string): string =>
  ` ${text
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]+/gu, " ")
    .trim()} `;

/**
 * Recognises, in any language, a call that only remarks on the answer or on its question. A step
 * that extracts the result from a longer answer is no remark: the answer has its words.
 */
function remarkerOn(answer: Candidate): (candidate: Candidate) => boolean {
  const [question, words] = [wordsMark(questionIn(answer.sent)), bare(answer.said)];
  const given = wordsMark(answer.said);
  return (candidate) => {
    const remarks = remarksIn(candidate);
    if (!remarks) return false;
    const shown = candidate.sent.map((turn) => wordsMark(textOf(turn))).join("");
    if (!shown.includes(given)) return question !== "" && shown.includes(question);
    return !remarks.some((remark) => words.includes(bare(remark)));
  };
}

/** The candidates that do a chore beside the answer. If all of them do, none is a side call. */
function sideCallsAmong<One extends Candidate>(candidates: One[]): Set<One> {
  if (candidates.length < 2) return new Set();
  const inTree = candidates.map(({ step }) => step).sort((a, b) => a.first - b.first);
  const holdsAll = (step: Step): boolean =>
    [inTree[0], inTree.at(-1)].every((one) => one && isWithin(one, step));
  const named = new Map<Step, boolean>();
  function isNamedAsChore(step: Step): boolean {
    const unknown: Step[] = [];
    let at: Step | undefined = step;
    for (; at && !named.has(at) && !holdsAll(at); at = at.parent) unknown.push(at);
    let isNamed = (at && named.get(at)) ?? false;
    for (const one of unknown.reverse()) {
      isNamed ||= hasChoreName(one);
      named.set(one, isNamed);
    }
    return isNamed;
  }
  const asked = Map.groupBy(candidates, ({ sent }) => wordsMark(questionIn(sent)));
  const side = new Set(
    candidates.filter((one) => isNamedAsChore(one.step) || isToldToDoChore(one, asked)),
  );
  // A lone question with no tools behind it may be a query, rewritten for the step that answers.
  const answer = candidates
    .filter((one) => !side.has(one) && one.said !== "" && !remarksIn(one))
    .filter(({ said, hasTools }) => hasTools || !/^[^.!。！]*[?？]\s*$/.test(said))
    .sort((a, b) => byEnd(a.step, b.step))
    .at(-1);
  for (const one of answer ? candidates.filter(remarkerOn(answer)) : []) side.add(one);
  return side.size < candidates.length ? side : new Set();
}
