import type { Leaf } from "../../rubric/tree.ts";
import type { EvaluatorAnswer } from "../contract.ts";
import { contradictsItself, type EntryReader, readEntry, textIn } from "./entry.ts";
import { Fields, folded, nameFinder, valuesOf } from "./json.ts";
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
