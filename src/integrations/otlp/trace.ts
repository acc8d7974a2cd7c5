import type { SpanChoice } from "../../api/sources.ts";
import { canonicalJson } from "../../core/hash.ts";
import { defined } from "../../core/values.ts";
import { readConversation } from "../../subject/conversation/read.ts";
import { plainly } from "../../subject/conversation/turn.ts";
import { type Scalars, scalarsOf } from "../json.ts";
import type { Redact } from "../redaction.ts";
import { type Ignored, type Shaped, unshapeable } from "../sources/contract.ts";
import { chosenStep, findAnswer, isChoosing, onlyNamesChat } from "./answer.ts";
import { isAboutModels, readSpan } from "./conventions/registry.ts";
import { failureAmong, failureOf, type Run, runOf } from "./run.ts";
import { SESSION_ATTRIBUTES, type Span, sessionNamedIn } from "./span.ts";
import { byEnd, isWithin, type Step, stepsOf, withAncestors } from "./steps.ts";
import { lastOf, threadsOf } from "./threads.ts";
import { resumed, toolUsesIn, withToolUses } from "./tool-uses.ts";

/**
 * Trims a span that is not about models, such as an HTTP or database call, to what is needed: its
 * place in the tree, whether it failed, and what the source chooses spans by.
 */
export function trimmed(span: Span, choice: SpanChoice = {}): Span {
  if (isAboutModels(span)) return span;
  const needed = [...SESSION_ATTRIBUTES, ...Object.keys(choice.attributes ?? {})];
  return {
    ...span,
    name: span.name === choice.name ? span.name : "",
    error: span.error === undefined ? undefined : "",
    attributes: Object.fromEntries(
      Object.entries(span.attributes).filter(([key]) => needed.includes(key)),
    ),
  };
}

export function redactSpan(span: Span, redact: Redact): Span {
  const { name, error, attributes } = span;
  return { ...span, name: redact(name), error: redact(error), attributes: redact(attributes) };
}

export function holdsDocuments(spans: Span[]): boolean {
  return spans.some((span) => readSpan(span).documents !== undefined);
}

function distinct(items: unknown[]): unknown[] | undefined {
  const byContent = new Map(items.map((item) => [canonicalJson(item), item]));
  return byContent.size > 0 ? [...byContent.values()] : undefined;
}

function cutShort(what: string): Error {
  return unshapeable(
    `A limit in the OpenTelemetry SDK cut the ${what} of this trace's model call, so it cannot be judged whole.`,
    "In the application, raise OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT (128 by default), and OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT if it is set.",
  );
}

function noOutput(): Error {
  return unshapeable(
    "No span that could be judged in this trace has an output.",
    'Turn on content capture into spans or their events (log records are not read), or choose another "span" and replay.',
  );
}

function requireWhole(answer: Step, { input, turns, data, thread, isModelsWords }: Run): void {
  const models = thread?.map(({ step }) => step) ?? [];
  const lost = isModelsWords
    ? models.find((step) => (step.output ?? step.error) === undefined)
    : undefined;
  if (lost) throw lost.isOutputCut || lost.span.isCut ? cutShort("reply") : noOutput();
  if (data === undefined && !turns.some(({ role }) => role === "assistant")) throw noOutput();
  const isCut = [answer, ...models].some(({ cutInput, span }) => cutInput || span.isCut);
  if (input === undefined && isCut) throw cutShort("prompt");
}

/** The answer's own span outranks the others. */
function metadataOf(steps: Step[], judged: Step, model: Step | undefined): Scalars {
  const { name, attributes } = judged.span;
  const inOrder = [...steps.toSorted(byEnd), model ?? judged, judged];
  const found = Object.fromEntries(inOrder.flatMap(({ metadata }) => Object.entries(metadata)));
  // These keys come first, since an evaluation keeps only so many.
  return scalarsOf({
    spanName: name || undefined,
    model: found.model,
    agentName: found.agentName,
    service: attributes["service.name"],
    environment:
      attributes["langfuse.environment"] ??
      attributes["deployment.environment.name"] ??
      attributes["deployment.environment"],
    sessionId: sessionNamedIn(steps.map(({ span }) => span))?.id,
    ...found,
  });
}

function withoutAnswer(steps: Step[], all: Step[], top: Step | undefined): Shaped | Ignored {
  const wrappers = steps.filter(
    (step) => step === top || (step.role === "wrapper" && isAboutModels(step.span)),
  );
  const [first] = wrappers;
  if (!first) {
    return {
      ignored:
        "No span of this trace records a model or an agent. If one took part, check that it is instrumented.",
    };
  }
  const agentFailure = failureAmong([...wrappers, ...withAncestors(first)]);
  if (agentFailure)
    return { subject: {}, agentFailure, metadata: metadataOf(all, first, undefined) };
  throw wrappers.some(({ isOutputCut }) => isOutputCut) ? cutShort("reply") : noOutput();
}

/** One subject for a whole trace, whatever order its spans came in. */
export function shapeTrace(spans: Span[], choice: SpanChoice = {}): Shaped | Ignored {
  const all = stepsOf(spans);
  const isChosen = isChoosing(choice) && spans.some(isAboutModels);
  const top = isChosen ? chosenStep(all, threadsOf(all), choice) : undefined;
  if (isChosen && !top) {
    return {
      ignored: 'No span of this trace is the one that the source chooses. Check its "span".',
    };
  }
  const steps = top ? all.slice(top.first, top.last + 1) : all;
  const threads = threadsOf(steps);
  const { answer, sideCalls } = findAnswer(steps, threads, top);
  if (!answer) return withoutAnswer(steps, all, top);

  const { step } = answer;
  const run = runOf(answer);
  const aside = new Set(sideCalls.flatMap(({ step }) => all.slice(step.first, step.last + 1)));
  const model = run.thread && lastOf(run.thread).step;
  // A tool that ran after the answer, and that the answer did not call, is left out.
  const awaited = new Set(run.turns.flatMap(({ tool_calls = [] }) => tool_calls));
  const uses = toolUsesIn(
    steps.filter((one) => one !== top),
    threads,
  ).filter(
    ({ call, step: one }) =>
      awaited.has(call) ||
      (!aside.has(one) && (isWithin(one, step) || one.startedAt < step.endedAt)),
  );
  const ids = { spanId: step.span.spanId };
  const metadata = metadataOf(
    all.filter((one) => !aside.has(one)),
    step,
    model,
  );
  const agentFailure = failureOf(step, run, uses);
  if (agentFailure) return { subject: {}, agentFailure, ids, metadata };
  requireWhole(step, run);

  const { turns: sent, rest = {} } = readConversation(run.input) ?? {};
  const isChat = sent && Object.keys(rest).length === 0;
  const [history, own] =
    isChat && run.thread ? resumed(sent, uses, run.thread[0].step) : [sent, uses];
  const turns = withToolUses(run.turns, own);
  const subject = defined({
    input: isChat && history ? plainly(history, "user") : run.input,
    ...(run.data === undefined
      ? { output: plainly(turns, "assistant") }
      : { messages: turns.length > 0 ? turns : undefined, output: run.data }),
    context: distinct(all.toSorted(byEnd).flatMap(({ documents = [] }) => documents)),
    tools: distinct(
      [step, ...(run.thread ?? []).map((one) => one.step)].flatMap(({ tools = [] }) => tools),
    ),
  });
  return { subject, ids, metadata, isChore: !top && onlyNamesChat(answer) };
}
