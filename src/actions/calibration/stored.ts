import type {
  JudgeCalibration,
  Pair,
  PeopleAgreement,
  StoredCalibration,
  StoredCalibrationQuery,
} from "../../api/calibration.ts";
import { AssayError } from "../../core/errors.ts";
import { LIMITS } from "../../core/limits.ts";
import type { Context } from "../../engine/context.ts";
import { planEvaluation } from "../../engine/plan.ts";
import { withoutWithheld } from "../../engine/review/blind.ts";
import { readLabels } from "../../engine/review/labels.ts";
import {
  hasOverall,
  type Matched,
  matchJudge,
  type PeopleScores,
  pairsOf,
  type Scores,
  scorePeople,
  summarise,
  widestFirst,
} from "../../engine/review/pairs.ts";
import { randomSample } from "../../engine/review/random-sample.ts";
import { resolveVersion } from "../../engine/versions.ts";
import { leaves } from "../../rubric/tree.ts";
import { raterAgreement } from "../../stats/agreement.ts";
import { calibrate, DEFAULT_THRESHOLD } from "../../stats/calibration.ts";
import type { CalibrationReport } from "../../stats/calibration-report.ts";
import { oneStratum } from "../../stats/estimate.ts";
import { passAgreement } from "../../stats/people.ts";
import { personOf } from "../../store/labels.ts";
import { readTraffic, readVerdicts } from "../../store/verdicts.ts";

const JUDGES_SHOWN = 50;

type Judge = Matched & { summary: JudgeCalibration };

/** How well a rubric's judge agrees with the labels that people have given, under any version. */
export async function storedCalibration(
  ctx: Context,
  ref: string,
  query: StoredCalibrationQuery = {},
): Promise<StoredCalibration> {
  const { pin, body } = await resolveVersion(ctx, ref);
  const threshold = query.threshold ?? body.passThreshold ?? DEFAULT_THRESHOLD;
  const labels = await readLabels(ctx, pin.id, body);
  const people = scorePeople(body, labels);
  const verdicts = (await readVerdicts(ctx, pin, [...labels.keys()])).filter(
    ({ comparable }) => comparable || query.rescore !== false,
  );
  const judges: Judge[] = [];
  const byJudge = Map.groupBy(verdicts, ({ fingerprint }) => fingerprint);
  for (const own of [...byJudge.values()].slice(0, JUDGES_SHOWN)) {
    const matched = await matchJudge(ctx, body, people, own);
    judges.push({ ...matched, summary: summarise(matched, people, threshold) });
  }
  judges.sort((a, b) => b.matches.length - a.matches.length);

  const present = await presentFingerprint(ctx, ref);
  const judge = chooseJudge(judges, present, query);
  const { matches = [], examples = [], failed = 0 } = judge ?? {};
  const comparable = new Set(
    matches.flatMap(({ verdict }) => (verdict.comparable ? verdict.digest : [])),
  );
  const random = (await randomSample(ctx, pin.id, (one) => labels.has(one))).intersection(
    comparable,
  );
  const traffic =
    judge && random.size > 1
      ? await readTraffic(ctx, pin, judge.summary.fingerprint, [...random, ...examples])
      : undefined;
  const isRandom = ({ subjectDigest }: Pair): boolean => random.has(subjectDigest);
  const report = (pairs: Pair[], threshold: number, unlabelled?: number[]): CalibrationReport => {
    const samples = pairs.map((pair) => ({ ...pair, id: pair.evaluationId }));
    return calibrate({
      threshold,
      samples,
      strata: oneStratum(samples.filter(isRandom), unlabelled),
    });
  };

  const pairs = widestFirst(pairsOf(matches), threshold);
  const judged = matches.filter(hasOverall).length;
  return withoutWithheld(ctx, {
    rubric: pin,
    ...report(pairs, threshold, traffic?.overall),
    failed,
    judge: judge?.summary ?? null,
    isPresentJudge: judge?.summary.fingerprint === present,
    judges: judges.map(({ summary }) => summary),
    labels: {
      subjects: labels.size,
      random: pairs.filter(isRandom).length,
      notJudged: labels.size - judged - (judge?.summary.examples ?? 0),
      partial: judged - pairs.length,
      stranded: [...labels.values()].filter(({ stranded }) => stranded.length > 0).length,
      rescored: pairs.filter(({ subjectDigest }) => !comparable.has(subjectDigest)).length,
    },
    people: ceiling(people, threshold, ({ complete, overall }) => (complete ? overall : null)),
    criteria: leaves(body).map(({ key, name, passScore, gate }) => {
      const passing = passScore ?? (gate?.minimum || threshold);
      return {
        ...{ key, name },
        ...report(pairsOf(matches, key), passing, traffic?.criteria.get(key)),
        people: ceiling(people, passing, ({ byKey }) => byKey.get(key) ?? null),
      };
    }),
    pairs: pairs.slice(0, LIMITS.pairsShown),
  });
}

/** Null where the rubric cannot be judged as it stands, as when no model is configured. */
async function presentFingerprint(ctx: Context, ref: string): Promise<string | null> {
  try {
    return (await planEvaluation(ctx, { rubric: ref })).plan.fingerprint;
  } catch (error) {
    if (error instanceof AssayError) return null;
    throw error;
  }
}

/** The one asked for; else the one that the rubric uses now; else the one with most to go on. */
function chooseJudge(
  judges: Judge[],
  present: string | null,
  { fingerprint, model, judge }: StoredCalibrationQuery,
): Judge | undefined {
  const fitting = judges.filter(({ summary: { prompts, ...own } }) => {
    const names = [prompts.judge?.name, `${prompts.judge?.name}@${prompts.judge?.revision}`];
    const isNamed = judge === undefined || names.includes(judge);
    return (
      isNamed &&
      (model ?? own.model) === own.model &&
      (fingerprint ?? own.fingerprint) === own.fingerprint
    );
  });
  if (fitting.length === 0 && (fingerprint ?? model ?? judge) !== undefined) {
    throw new AssayError(404, {
      code: "judge_not_found",
      message: "No such judge has a verdict on a labelled subject.",
      hint: "Ask without naming one, and the report lists those that have.",
    });
  }
  return fitting.find(({ summary }) => summary.fingerprint === present) ?? fitting[0];
}

function ceiling(
  people: PeopleScores,
  threshold: number,
  scoreOf: (scores: Scores) => number | null,
): PeopleAgreement {
  const ratings = [...people.values()].map((raters) => {
    const given = raters.flatMap((person): [string, number][] => {
      const score = scoreOf(person);
      return score === null ? [] : [[personOf(person.review), score]];
    });
    return new Map(given);
  });
  return { ...raterAgreement(ratings), agreement: passAgreement(ratings, threshold) };
}
