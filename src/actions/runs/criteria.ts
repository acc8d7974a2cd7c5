import type { CaseDefinition, InlineJudge, Oracle } from "../../api/tests.ts";
import { LIMITS } from "../../core/limits.ts";
import { defined } from "../../core/values.ts";
import { slug } from "../../rubric/names.ts";
import type { Criterion, Rubric } from "../../rubric/schema.ts";

const DEFAULT_THRESHOLD = 0.7;
const LEVELS = [
  { label: "Not met", value: 0 },
  { label: "Met", value: 1 },
];
/** Leaves room for a suffix, in characters that may each take two code units. */
const KEY_LENGTH = LIMITS.keyLength - 10;

export function oracleOf<Type extends Oracle["type"]>(
  { oracles = [] }: CaseDefinition,
  type: Type,
): Extract<Oracle, { type: Type }>["config"] | undefined {
  return oracles.find((oracle) => oracle.type === type)?.config as never;
}

/** A test's inline criteria as a rubric. A run judges by it, and promoting stores it. */
export function rubricOfCriteria(name: string, judge: InlineJudge): Rubric {
  const taken = new Set<string>();
  const criteria = judge.criteria.map((given) => {
    const { description, weight } =
      typeof given === "string" ? { description: given, weight: undefined } : given;
    const stem = slug([...slug(description)].slice(0, KEY_LENGTH).join("")) || "criterion";
    let key = stem;
    for (let nth = 2; taken.has(key); nth++) key = `${stem}-${nth}`;
    taken.add(key);
    const gate = judge.strict ? { minimum: 1 } : undefined;
    return defined<Criterion>({ key, name: description, scale: "met", weight, gate });
  });
  return defined<Rubric>({
    name,
    passThreshold: judge.passThreshold ?? DEFAULT_THRESHOLD,
    notApplicablePolicy: "NotAllowed",
    scales: { met: { type: "levels", levels: LEVELS } },
    criteria,
    evaluator: judge.evaluator,
    settings: judge.settings,
  });
}
