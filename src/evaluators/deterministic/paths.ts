import { tryParseExact } from "../../core/json.ts";
import { isRecord } from "../../core/values.ts";
import type { Content } from "../../subject/content.ts";
import { rootsOf, viewOf } from "../../subject/view.ts";

/** What a path leads to. */
export interface Field {
  path: string;
  /** Undefined where the path is absent. */
  value: unknown;
  /** Elements that a `*` passed over because they lack the rest of the path. */
  lacking: number;
  /** Elements that a `*` passed over because they cannot be entered, as plain text cannot. */
  closed: number;
  /** How many of the path's steps were there. */
  depth: number;
  /** Where an absent path stopped: the values in which its next step was not found. */
  ends: unknown[];
}

type Enter = (value: unknown) => unknown;

/** Enters strings that hold JSON, parsing each once. */
function entering(): Enter {
  const parsed = new Map<string, unknown>();
  return (value) => {
    if (typeof value !== "string") return value;
    if (!parsed.has(value)) parsed.set(value, tryParseExact(value) ?? value);
    return parsed.get(value);
  };
}

/** What one step finds in a value, or undefined where it finds nothing. */
function children(parent: unknown, step: string): unknown[] | undefined {
  if (step === "*") return Array.isArray(parent) ? parent : undefined;
  let child: unknown;
  if (Array.isArray(parent)) child = /^-?\d+$/.test(step) ? parent.at(+step) : undefined;
  else if (isRecord(parent) && Object.hasOwn(parent, step)) child = parent[step];
  return child === undefined ? undefined : [child];
}

/** Whether the step cannot look into a value of this kind, which may then hide what is sought. */
function isClosed(parent: unknown, step: string): boolean {
  if (parent === null || parent === "") return false;
  if (Array.isArray(parent)) return !/^-?\d+$/.test(step);
  return step === "*" || !isRecord(parent);
}

function walk(root: unknown, path: string, enter: Enter): Field {
  const steps = path.split(".");
  const field: Field = { path, value: undefined, lacking: 0, closed: 0, depth: 0, ends: [] };
  let found = [root];
  for (const step of steps) {
    const parents = found.map(enter);
    const reached = parents.map((parent) => children(parent, step));
    const missed = parents.filter((_, index) => reached[index] === undefined);
    // An empty list has nothing to gather. A list in which no element has the field is a wrong path.
    if (missed.length > 0 && missed.length === parents.length) return { ...field, ends: parents };
    for (const parent of missed) field[isClosed(parent, step) ? "closed" : "lacking"]++;
    found = reached.flatMap((items) => items ?? []);
    field.depth++;
  }
  return { ...field, value: steps.includes("*") ? found : found[0] };
}

/** Turns without calls omit `tool_calls`, so its absence from all of them is no wrong path. */
function asksForCallsNotMade({ path, depth, ends }: Field, content: Content): boolean {
  const steps = path.split(".");
  const at = steps.indexOf("tool_calls");
  if (at < 0 || steps[at + 1] !== "*" || (depth !== at && depth !== at + 1)) return false;
  const areTurns = ends.every((end) => end === null || (isRecord(end) && "role" in end));
  return areTurns && viewOf(content).toolCalls?.length === 0;
}

const sizeOf = ({ value }: Field): number => [value].flat().filter((item) => item !== null).length;

/** Reads a rule's dotted paths out of one subject. */
export function fieldReader(content: Content): (path: string) => Field {
  const enter = entering();
  return (path) => {
    const tried: Field[] = [];
    let partial: Field | undefined;
    for (const root of rootsOf(content, path)) {
      const field = walk(root, path, enter);
      // Messages in another format may lack the field as given, and have it in the view.
      if (field.value === undefined) tried.push(field);
      else if (partial) return sizeOf(field) > sizeOf(partial) ? field : partial;
      else if (field.lacking > 0 && path.startsWith("messages.*.")) partial = field;
      else return field;
    }
    if (partial) return partial;
    const depth = Math.max(...tried.map((field) => field.depth));
    const ends = tried.flatMap((field) => (field.depth === depth ? field.ends : []));
    const absent: Field = { path, value: undefined, lacking: 0, closed: 0, depth, ends };
    return asksForCallsNotMade(absent, content) ? { ...absent, value: [] } : absent;
  };
}

/** As `fieldReader`, for the value alone. An absent path gives undefined. */
export function pathReader(content: Content): (path: string) => unknown {
  const read = fieldReader(content);
  return (path) => read(path).value;
}

/** Reads a dotted path out of any value, which is not taken for a subject. */
export function valueAt(root: unknown, path: string): unknown {
  return walk(root, path, entering()).value;
}
