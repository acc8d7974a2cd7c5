import { defined, looseName, numberFrom } from "../../core/values.ts";
import type { Scale } from "../../rubric/schema.ts";
import type { Leaf } from "../../rubric/tree.ts";
import type { EvaluatorAnswer } from "../contract.ts";
import { Fields, folded, nameFinder, trimmed, type Value, valuesOf } from "./json.ts";
import { candidatesInReply, type FoundObject } from "./scan.ts";

export interface ReplyContext {
  /** The leaves that were asked about. */
  leaves: readonly Leaf[];
  /** Every key of the rubric. An entry for one that was not asked is passed over in silence. */
  rubricKeys: readonly string[];
  isRepeat(candidate: FoundObject): boolean;
  readEntry?: EntryReader;
}

/** What a judge said, not yet checked against the scales or the subject. */
export interface ParsedReply {
  answers: Map<string, EvaluatorAnswer>;
  explanation?: string;
  unknownKeys: number;
}

export type NoVerdict = "unreadable" | "conflicting";

/** Each object is compared with the whole subject, so their number is capped. */
const MOST_CANDIDATES = 32;

/** Finds the one verdict in a model's reply, or says why there is none. */
export function readReply(text: string, context: ReplyContext): ParsedReply | NoVerdict {
  const candidates = candidatesInReply(text).filter(({ source }) => source.endsWith("}"));
  const distinct = [...new Map(candidates.map((found) => [found.source, found])).values()];
  if (distinct.length > MOST_CANDIDATES) return "conflicting";

  const whole: ParsedReply[] = [];
  const broken: ParsedReply[] = [];
  for (const candidate of distinct) {
    if (context.isRepeat(candidate)) continue;
    const verdict = verdictIn(candidate, context);
    if (!verdict) return "conflicting";
    // An object with none of the rubric's keys, such as the prompt's example, is not a verdict.
    if (verdict.answers.size > 0) (candidate.complete ? whole : broken).push(verdict);
  }

  const last = whole.at(-1);
  if (!last) return "unreadable";
  const agreed =
    whole.every((other) => agrees(other, last) && agrees(last, other)) &&
    broken.every((other) => agrees(other, last));
  return agreed ? last : "conflicting";
}

/** Undefined when the object answers one criterion in two ways. */
function verdictIn(candidate: FoundObject, context: ReplyContext): ParsedReply | undefined {
  const findKey = nameFinder(context.rubricKeys, (key) => key);
  const asked = new Map(context.leaves.map((leaf) => [leaf.key, leaf]));
  const answers = new Map<string, EvaluatorAnswer>();
  const unknown = new Set<string>();
  for (const [name, entry] of candidate.criteria.flatMap((criteria) => criteria.entries)) {
    const key = findKey(name);
    if (key === undefined) unknown.add(folded(name));
    const leaf = key === undefined ? undefined : asked.get(key);
    if (!leaf || !(entry instanceof Fields)) continue;
    const answer = (context.readEntry ?? readEntry)(leaf, entry);
    const earlier = answers.get(leaf.key) ?? answer;
    if (contradictsItself(entry) || choiceOf(earlier) !== choiceOf(answer)) return undefined;
    answers.set(leaf.key, answer);
  }
  const explanation = textIn(valuesOf(candidate.object, "explanation").at(-1));
  return { answers, explanation, unknownKeys: unknown.size };
}

/** Whether every choice made in `part` is also made in `verdict`. */
function agrees(part: ParsedReply, verdict: ParsedReply): boolean {
  return [...part.answers].every(([key, answer]) => {
    const choice = choiceOf(answer);
    return choice === undefined || choice === choiceOf(verdict.answers.get(key));
  });
}

/** The label or number chosen, `true` for not applicable, undefined for no usable answer. */
export function choiceOf(answer?: EvaluatorAnswer): string | number | true | undefined {
  return answer?.notApplicable || (answer?.level ?? answer?.value ?? undefined);
}

/** Turns one criterion's entry into what the judge said. A number may still be off the scale. */
export type EntryReader = (leaf: Leaf, entry: Fields) => EvaluatorAnswer;

const DOES_NOT_APPLY = ["false", "no", "n", "0", "n/a", "na", "notapplicable", "inapplicable"];

export const readEntry: EntryReader = (leaf, entry) => {
  const field = (name: string): Value | undefined => valuesOf(entry, name).at(-1);
  const confidence = numberIn(field("answerconfidence") ?? field("confidence"));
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
function contradictsItself(entry: Fields): boolean {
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
function textIn(value: Value | undefined): string | undefined {
  return typeof value === "string" && /[^\s.…]/.test(trimmed(value)) ? value : undefined;
}
