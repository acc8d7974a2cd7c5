// A trace as a tree of steps, each with the part that it plays in a run.
import { isControlFlow, isReaderGone } from "../agent-errors.ts";
import { readSpan, type SpanReading } from "./conventions/registry.ts";
import type { Span } from "./span.ts";

/** A `wrapper` is an agent, a chain or any span around others. An `aside` gives no answer. */
type Role = "model" | "tool" | "aside" | "wrapper";

export interface Step extends SpanReading {
  span: Span;
  role: Role;
  startedAt: number;
  endedAt: number;
  parent?: Step;
  /** The nearest tool or aside that this step is part of. */
  enclosingTool?: Step;
  /** The step's place in a walk of the tree, and the last place among its descendants. */
  first: number;
  last: number;
}

const ROLES: [Role, RegExp][] = [
  ["tool", /^(execute_)?tool$/],
  [
    "aside",
    /^(retriev(er|al)|vector_db_retrieve|rerank(er)?|embeddings?|guardrail|evaluator|prompt|create_agent|event|handoff)$/,
  ],
  ["model", /^(llm|chat|(text_)?completion|generate_content|generation)$/],
];

function roleOf({ kinds, metadata }: SpanReading): Role {
  const [role] = ROLES.find(([, names]) => kinds.some((kind) => names.test(kind))) ?? [];
  return role ?? (kinds.length === 0 && "model" in metadata ? "model" : "wrapper");
}

function stepOf(span: Span, parent: Step | undefined, place: number): Step {
  const reading = readSpan(span);
  const error = span.error ?? reading.error;
  const role = roleOf(reading);
  const isNoFault =
    isControlFlow(`${span.error} ${reading.error}`) ||
    (role === "wrapper" && [span.error, reading.error].some((one) => one && isReaderGone(one)));
  return {
    ...reading,
    span,
    parent,
    role,
    error: isNoFault ? undefined : error,
    startedAt: span.startedAt ?? span.endedAt,
    endedAt: span.endedAt,
    enclosingTool:
      parent?.role === "tool" || parent?.role === "aside" ? parent : parent?.enclosingTool,
    first: place,
    last: place,
  };
}

/** The steps in tree order, whatever order the spans came in. Spans in a cycle are left out. */
export function stepsOf(spans: Span[]): Step[] {
  const ids = new Set(spans.map(({ spanId }) => spanId));
  const latestFirst = spans.toSorted(
    (a, b) => b.endedAt - a.endedAt || b.spanId.localeCompare(a.spanId),
  );
  const children = Map.groupBy(latestFirst, ({ parentId }) =>
    parentId && ids.has(parentId) ? parentId : null,
  );
  const steps: Step[] = [];
  const waiting = (children.get(null) ?? []).map((span): [Span, Step?] => [span]);
  for (let next = waiting.pop(); next; next = waiting.pop()) {
    const step = stepOf(next[0], next[1], steps.length);
    steps.push(step);
    for (const child of children.get(step.span.spanId) ?? []) waiting.push([child, step]);
    children.delete(step.span.spanId);
  }
  const aroundWork = new Set<Step>();
  for (const step of steps.toReversed()) {
    const { parent, role } = step;
    // A framework's span for a model may hold the provider's own, or a whole loop of calls.
    if (role === "model" && aroundWork.has(step)) step.role = "wrapper";
    if (!parent) continue;
    parent.last = Math.max(parent.last, step.last);
    const isWork = role === "tool" || (role === "model" && step.output !== undefined);
    if (isWork || aroundWork.has(step)) aroundWork.add(parent);
  }
  return steps;
}

/** Whether a step is the outer one, or lies under it. */
export function isWithin(step: Step, outer: Step): boolean {
  return outer.first <= step.first && step.first <= outer.last;
}

export function withAncestors(step: Step): Step[] {
  const line: Step[] = [];
  for (let one: Step | undefined = step; one; one = one.parent) line.push(one);
  return line;
}

/** The steps that lie under no other. `steps` must be in tree order. */
export function outermost(steps: Step[]): Step[] {
  const found: Step[] = [];
  for (const step of steps) if (step.first > (found.at(-1)?.last ?? -1)) found.push(step);
  return found;
}

export function byEnd(a: Step, b: Step): number {
  return a.endedAt - b.endedAt || a.first - b.first;
}
