import { RE2JS } from "re2js";
import type { Redaction } from "../api/sources.ts";
import { AssayError } from "../core/errors.ts";
import { LIMITS } from "../core/limits.ts";
import { isRecord, nestsDeeperThan } from "../core/values.ts";
import { unpacked } from "./json.ts";

export const MARK = "[redacted]";

export type Redact = <T>(value: T) => T;

/** List positions are no part of a path, so one rule covers every element. */
function namesIn(path: string): string[] {
  return path
    .toLowerCase()
    .split(".")
    .filter((name) => !/^\d+$/.test(name));
}

function endsWith(path: string[], end: number, field: string[]): boolean {
  const start = end - field.length;
  return start >= 0 && field.every((name, index) => name === "*" || name === path[start + index]);
}

function tooDeep(): AssayError {
  return new AssayError(400, {
    code: "payload_too_deep",
    message: `The payload is nested more than ${LIMITS.jsonDepth} levels deep.`,
    hint: "Send a flatter payload.",
  });
}

/** Copies a JSON value without what the rules name. It also refuses a value nested too deep. */
export function redactor(rules: Redaction = {}): Redact {
  const fields = (rules.fields ?? []).map(namesIn).filter((field) => field.length > 0);
  const patterns = (rules.patterns ?? []).map((pattern) => RE2JS.compile(pattern));
  const longest = Math.max(1, ...fields.map((field) => field.length));

  const scrub = (text: string): string =>
    patterns.reduce((rest, pattern) => pattern.matcher(rest).replaceAll(MARK), text);

  // Tool arguments and span attributes are JSON inside a string, where escapes would hide a match.
  function visitText(text: string, path: string[], depth: number): string {
    const inner = fields.length + patterns.length > 0 ? unpacked(text) : text;
    if (inner === text) return scrub(text);
    // JSON that is too deep to search is hidden whole, so that it cannot fail the whole payload.
    if (nestsDeeperThan(inner, Math.max(0, LIMITS.jsonDepth - depth - 1))) return MARK;
    const cleaned = JSON.stringify(visit(inner, path, depth + 1));
    return scrub(cleaned === JSON.stringify(inner) ? text : cleaned);
  }

  // A key may itself be dotted, as `user.email` is in a span.
  function visitField(key: string, value: unknown, parent: string[], depth: number): unknown {
    const names = namesIn(key);
    const path = [...parent, ...names];
    const named = names.some((_, index) =>
      fields.some((field) => endsWith(path, parent.length + index + 1, field)),
    );
    return named ? MARK : visit(value, path.slice(-longest), depth + 1);
  }

  function visit(value: unknown, path: string[], depth: number): unknown {
    if (depth > LIMITS.jsonDepth) throw tooDeep();
    if (typeof value === "string") return visitText(value, path, depth);
    if (typeof value === "number") return scrub(String(value)) === String(value) ? value : MARK;
    if (Array.isArray(value)) return value.map((item) => visit(item, path, depth + 1));
    if (!isRecord(value)) return value;
    return Object.fromEntries(
      Object.entries(value).map(([key, item]) => [key, visitField(key, item, path, depth)]),
    );
  }

  return <T>(value: T): T => visit(value, [], 0) as T;
}
