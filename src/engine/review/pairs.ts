import { mean } from "simple-statistics";
import { JudgeCalibration, type Pair } from "../../api/calibration.ts";
import type { Answer } from "../../rubric/result.ts";
import type { Rubric } from "../../rubric/schema.ts";
import { score } from "../../rubric/score.ts";
import { leaves } from "../../rubric/tree.ts";
import { calibrate } from "../../stats/calibration.ts";
import { reaches, round } from "../../stats/numbers.ts";
import type { ReviewRow } from "../../store/labels.ts";
import { findPrompt } from "../../store/prompts.ts";
import type { Store } from "../../store/store.ts";
import type { VerdictRow } from "../../store/verdicts.ts";
import { restater, type SubjectLabels } from "./labels.ts";

/** Answers as one version scores them. */
export interface Scores {
  overall: number | null;
  byKey: Map<string, number | null>;
  /** The counted criteria that were answered. */
  answered: string[];
  complete: boolean;
}

/** Each person's scores, by subject digest. */
export type PeopleScores = Map<string, (Scores & { review: ReviewRow })[]>;

/** A labelled subject that a judge has scored. */
export interface Match {
  verdict: VerdictRow;
  judge: Scores;
  people: (Scores & { review: ReviewRow })[];
}

/** One judge configuration beside people. */
export interface Matched {
  newest: VerdictRow;
  matches: Match[];
  failed: number;
  /** The digests of the subjects that the judge is shown as examples. */
  examples: Set<string>;
}

function scorer(rubric: Rubric): (answers: Answer[]) => Scores {
  const counted = new Set(leaves(rubric).flatMap(({ key, advisory }) => (advisory ? [] : key)));
  return (answers) => {
    const result = score(rubric, answers);
    const answered = answers.map(({ key }) => key).filter((key) => counted.has(key));
    const byKey = new Map(result.criteria.map((one) => [one.key, one.score]));
    return { overall: result.score, byKey, answered, complete: answered.length === counted.size };
  };
}

export function scorePeople(rubric: Rubric, labels: Map<string, SubjectLabels>): PeopleScores {
  const scoresOf = scorer(rubric);
  return new Map(
    [...labels].map(([digest, { people }]) => [
      digest,
      people.map(({ review, answers }) => ({ review, ...scoresOf(answers) })),
    ]),
  );
}

/** `verdicts` are one configuration's, newest first, and there is at least one. */
export async function matchJudge(
  store: Store,
  rubric: Rubric,
  people: PeopleScores,
  verdicts: VerdictRow[],
): Promise<Matched> {
  const newest = (verdicts.find(({ scored }) => scored) ?? verdicts[0]) as VerdictRow;
  const pin = newest.prompts.judge;
  const prompt = pin && (await findPrompt(store, "judge", pin.name, pin.revision));
  const examples = new Set(prompt?.examples.map(({ subjectDigest }) => subjectDigest));
  const [restate, scoresOf] = [await restater(store, verdicts, rubric), scorer(rubric)];
  const matches: Match[] = [];
  let failed = 0;
  for (const [digest, own] of Map.groupBy(verdicts, (verdict) => verdict.digest)) {
    const raters = people.get(digest);
    if (!raters || examples.has(digest)) continue;
    for (const { scored, count } of own) failed += scored ? 0 : count;
    const scored = own.filter((verdict) => verdict.scored);
    const verdict = scored.find(({ comparable }) => comparable) ?? scored[0];
    if (verdict) matches.push({ verdict, judge: scoresOf(restate(verdict)), people: raters });
  }
  // So that ties and cross-validation folds do not hang on the order of judging.
  matches.sort((a, b) => (a.verdict.digest < b.verdict.digest ? -1 : 1));
  return { newest, matches, failed, examples };
}

/** An older verdict that misses a criterion of this version has no overall score under it. */
export function hasOverall({ verdict, judge }: Match): boolean {
  return judge.overall !== null && (verdict.comparable || judge.complete);
}

/**
 * The pairs for one criterion, or without a key for the overall score. That counts only people who
 * answered all that the judge did: a part of a rubric says little about the whole.
 */
export function pairsOf(matches: Match[], key?: string): Pair[] {
  const scoreOf = (scores: Scores): number | null =>
    key === undefined ? scores.overall : (scores.byKey.get(key) ?? null);
  return matches.flatMap((match) => {
    const { verdict, judge, people } = match;
    const covers = ({ answered }: Scores): boolean =>
      key !== undefined || new Set(answered).isSupersetOf(new Set(judge.answered));
    const given = people.filter(covers).flatMap((person) => {
      const value = scoreOf(person);
      return value === null ? [] : { value, review: person.review };
    });
    const actual = key === undefined && !hasOverall(match) ? null : scoreOf(judge);
    if (actual === null || !given[0]) return [];
    const { subjectType, subjectId } = given[0].review;
    const expected = round(mean(given.map(({ value }) => value)));
    const reviewIds = given
      .sort((a, b) => Math.abs(a.value - expected) - Math.abs(b.value - expected))
      .map(({ review }) => review.id);
    const subject = { subjectType, subjectId, subjectDigest: verdict.digest };
    return { ...subject, expected, actual, evaluationId: verdict.id, reviewIds };
  });
}

export function agrees({ expected, actual }: Pair, threshold: number): boolean {
  return reaches(expected, threshold) === reaches(actual, threshold);
}

/** Those that cross the threshold come first. */
export function widestFirst(pairs: Pair[], threshold: number): Pair[] {
  const gap = (pair: Pair): number =>
    Number(!agrees(pair, threshold)) + Math.abs(pair.actual - pair.expected);
  return pairs.toSorted((a, b) => gap(b) - gap(a));
}

export function summarise(
  { newest, matches, failed, examples }: Matched,
  people: PeopleScores,
  threshold: number,
): JudgeCalibration {
  const { evaluator, model, prompts, fingerprint } = newest;
  return JudgeCalibration.parse({
    ...calibrate({ threshold, samples: pairsOf(matches) }),
    ...{ evaluator, model, prompts, fingerprint, failed },
    examples: [...examples].filter((digest) => people.has(digest)).length,
  });
}
