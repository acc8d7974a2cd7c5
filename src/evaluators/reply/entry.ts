import { defined, looseName, numberFrom } from "../../core/values.ts";
import type { Scale } from "../../rubric/schema.ts";
import type { Leaf } from "../../rubric/tree.ts";
import type { EvaluatorAnswer } from "../contract.ts";
import { type Fields, folded, nameFinder, trimmed, type Value, valuesOf } from "./json.ts";

/** Turns one criterion's entry into what the judge said. A number may still be off the scale. */
export type EntryReader = (leaf: Leaf, entry: Fields) => EvaluatorAnswer;

const DOES_NOT_APPLY = ["false", "no", "n", "0", "n/a", "na", "notapplicable", "inapplicable"];

export const readEntry: EntryReader = (leaf, entry) => {
  const field = (name: string): Value | undefined => valuesOf(entry, name).at(-1);
  const confidence = numberIn(field("confidence"));
  const quotes = [field("quotes")].flat().flatMap((quote) => textIn(quote) ?? []);
  const applies = !DOES_NOT_APPLY.includes(looseName(folded(String(field("applicable")))));
  return defined({
    key: leaf.key,
    ...(applies ? choiceIn(field("answer"), leaf.scale) : { notApplicable: true }),
    rationale: textIn(field("rationale")),
    quotes: quotes.length > 0 ? [...new Set(quotes)] : undefined,
    confidence:
      confidence !== undefined && confidence >= 0 && confidence <= 1 ? confidence : undefined,
  });
};

/** An entry that states its answer twice, differently, holds two verdicts. */
export function contradictsItself(entry: Fields): boolean {
  return ["answer", "applicable"].some(
    (name) => new Set(valuesOf(entry, name).map((value) => folded(String(value)))).size > 1,
  );
}

function choiceIn(value: Value | undefined, scale: Scale): { level?: string; value?: number } {
  if (scale.type === "numeric") return { value: numberIn(value) };
  if (value === undefined || typeof value === "object") return {};
  if (typeof value === "number") {
    // The number 1.0 has lost its spelling, so it means the only label with that value.
    const [level, another] = scale.levels.filter(({ label }) => numberFrom(label) === value);
    return another ? {} : { level: level?.label };
  }
  return { level: nameFinder(scale.levels, (level) => level.label)(String(value))?.label };
}

export function numberIn(value: Value | undefined): number | undefined {
  return numberFrom(typeof value === "string" ? trimmed(value) : value);
}

/** An ellipsis alone is a placeholder that the model copied, and says nothing. */
export function textIn(value: Value | undefined): string | undefined {
  return typeof value === "string" && /[^\s.…]/.test(trimmed(value)) ? value : undefined;
}
