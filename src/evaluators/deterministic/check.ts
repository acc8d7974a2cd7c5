import { JudgeFailure } from "../../core/errors.ts";
import { isRecord } from "../../core/values.ts";
import type { Rule } from "../../rubric/schema.ts";

/** What an operator found. `holds` is undefined where it could not read the value. */
export interface Check {
  holds: boolean | undefined;
  detail?: string;
}

export type Checker = (value: unknown, operands: unknown[], rule: Rule) => Check;

export const unreadable = (detail: string): Check => ({ holds: undefined, detail });

export const ruleFailure = (message: string): JudgeFailure =>
  new JudgeFailure("rule_failed", message);

// A rule's rationale and its error describe the subject without repeating the subject's text.

const NAMES_SHOWN = 20;

/** The name of a field or tool, or "…" if it looks like content: an address or a long number. */
export function shownName(name: string): string {
  return /^[\p{L}\p{N}_$ -]{1,48}$/u.test(name) && !/(\d[ -]?){7}/.test(name) ? name : "…";
}

export function shownPath(steps: readonly string[]): string {
  const shown = steps.slice(0, NAMES_SHOWN).map(shownName).join(".");
  return steps.length > NAMES_SHOWN ? `${shown}…` : shown;
}

export function shownNames(names: Iterable<string>): string {
  const all = [...new Set(Array.from(names, shownName))];
  return [...all.slice(0, NAMES_SHOWN), ...(all.length > NAMES_SHOWN ? ["…"] : [])].join(", ");
}

export function kindOf(value: unknown): string {
  if (value == null) return value === null ? "null" : "absent";
  if (Array.isArray(value)) return "a list";
  if (isRecord(value)) return "an object";
  return typeof value === "string" ? "text" : `a ${typeof value}`;
}
