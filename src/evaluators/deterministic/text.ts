import { structureOf } from "../../core/exact-json.ts";
import { isRecord } from "../../core/values.ts";
import { testPattern } from "../../rubric/pattern.ts";
import { includesText } from "../../subject/search.ts";
import { type Check, type Checker, kindOf, ruleFailure, unreadable } from "./check.ts";
import { isAmong, isSame, isStructured } from "./equality.ts";

/**
 * Searches each text and number inside a structure, and inside any JSON that a text holds, where an
 * escape could hide a match. A match only in a field's name decides nothing: the name was not said,
 * yet it can leak as well as a value can.
 */
function searchInside(value: unknown, isFoundIn: (text: string) => boolean): Check {
  const names = new Set<string>();
  const pending = [value];
  for (const part of pending) {
    if (isStructured(part)) {
      if (isRecord(part)) for (const name of Object.keys(part)) names.add(name);
      for (const item of Object.values(part)) pending.push(item);
    } else if (typeof part === "string" || typeof part === "number") {
      const text = String(part);
      if (isFoundIn(text)) return { holds: true };
      const held = structureOf(text);
      if (held !== text) pending.push(held);
    }
  }
  return [...names].some(isFoundIn)
    ? unreadable("it is found only in the name of a field")
    : { holds: false };
}

function search(value: unknown, isFoundIn: (text: string) => boolean): Check {
  if (typeof value === "string") return { holds: isFoundIn(value) };
  if (isStructured(value)) return searchInside(value, isFoundIn);
  return unreadable(`it is ${kindOf(value)}, not text`);
}

export const matches: Checker = (value, [source]) => {
  if (source === "") return unreadable("the pattern is empty");
  return search(value, (text) => {
    const found = testPattern(source, text);
    if (found !== undefined) return found;
    // A pattern from the subject has not been validated, and the error must not quote it.
    throw ruleFailure("It takes its pattern from a field that holds no usable RE2 pattern.");
  });
};

/** A list contains its elements. A match inside an element is unclear, and is no absence. */
function listContains(list: unknown[], sought: unknown): Check {
  if (isAmong(sought, list)) return { holds: true };
  if (isRecord(sought) && list.some((item) => isSame(item, sought, { subset: true })))
    return unreadable(
      "an element has those fields among others, and contains asks for a whole one",
    );
  if (typeof sought !== "string" || sought === "") return { holds: false };
  // A one-word element is a name or a tag, so "refund_status" does not contain "refund".
  const longer = list.filter((item) => isStructured(item) || /\s/.test(String(item)));
  return searchInside(longer, (text) => includesText(text, sought)).holds
    ? unreadable("it is a list with that text inside an element, which each: any would search")
    : { holds: false };
}

export const contains: Checker = (value, [sought]) => {
  if (Array.isArray(value)) return listContains(value, sought);
  if (typeof sought !== "string" && typeof sought !== "number") {
    return unreadable(`only a list can contain ${kindOf(sought)}`);
  }
  if (sought === "") return unreadable("the text to look for is empty");
  return search(value, (text) => includesText(text, String(sought)));
};
