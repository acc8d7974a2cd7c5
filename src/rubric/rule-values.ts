// A rule's values as people type them into a box: one a line.
import { tryParseExact } from "../core/json.ts";
import { isRecord } from "../core/values.ts";
import { referencedPath } from "./rule.ts";
import type { Rule } from "./schema.ts";

const OTHER_FIELD = /^\{\s*path:\s*"?([^\s"}]+)"?\s*\}$/;

function valueIn(line: string, operator: string): unknown {
  const path = OTHER_FIELD.exec(line)?.[1];
  if (path !== undefined) return { path };
  const value = tryParseExact(line);
  if (value === undefined) return line;
  if (typeof value === "string" || referencedPath(value) !== undefined) return value;
  // [1] and 404 are patterns too, and the text 1.50 is not found by looking for 1.5.
  const isReworded = typeof value === "number" && String(value) !== line;
  return operator === "matches" || (operator === "contains" && isReworded) ? line : value;
}

/** A line is text unless it is JSON, or `{path: …}`. One JSON object or list may span lines. */
export function valuesIn(text: string, operator: string): unknown[] {
  const whole = operator !== "matches" && tryParseExact(text);
  const takesSeveral = ["in", "notIn", "between", "lengthBetween"].includes(operator);
  // Read as one value, a list of banned words would ban none of them.
  if (Array.isArray(whole)) return takesSeveral ? whole : [whole];
  if (isRecord(whole)) return [whole];
  const lines = text.split("\n").map((line) => line.trim());
  return lines.filter(Boolean).map((line) => valueIn(line, operator));
}

/** The text from which `valuesIn` reads the same values. */
export function textOfValues({ operator, values = [] }: Rule): string {
  const givesBack = (text: string, wanted: unknown[]): boolean =>
    !/[^\P{Cc}\n]/u.test(text) &&
    JSON.stringify(valuesIn(text, operator)) === JSON.stringify(wanted);
  const lines = values.map((value) => {
    const path = referencedPath(value);
    const plain = path === undefined ? value : `{path: ${path}}`;
    return typeof plain === "string" && givesBack(plain, [value]) ? plain : JSON.stringify(value);
  });
  const text = lines.join("\n");
  return givesBack(text, values) ? text : JSON.stringify(values);
}
