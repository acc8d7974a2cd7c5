import {
  Measures,
  type PeopleAgreement,
  type ReportOnLabels,
  type StoredCalibration,
  type StoredCalibrationQuery,
} from "../../api/calibration.ts";
import { LIMITS } from "../../core/limits.ts";
import { NO_RANDOM_LABELS } from "../../core/phrases.ts";
import type { Context } from "../../engine/context.ts";
import { resolveVersion, type Version } from "../../engine/versions.ts";
import { wordingOf } from "../../evaluators/wording.ts";
import { VETOES } from "../../rubric/result.ts";
import { leaves } from "../../rubric/tree.ts";
import { passAgreement, raterAgreement } from "../../stats/agreement.ts";
import { calibrate, type Passing } from "../../stats/calibration.ts";
import type { Statement } from "../../stats/calibration-report.ts";
import { worstDisagreements } from "../../stats/calibration-views.ts";
import { type JudgeScore, peoplePass } from "../../stats/confusion.ts";
import { personOf } from "../../store/history/labels.ts";
import { readScores, readVerdicts } from "../../store/history/verdicts.ts";
import { withoutWithheld } from "../evaluations/blind.ts";
import { showFrame } from "../statistics/cohorts.ts";
import {
  byJudge,
  chooseJudge,
  fingerprintNow,
  type Judge,
  latestChoices,
  namesJudge,
  summariseJudge,
} from "./judges.ts";
import { readLabels } from "./labels.ts";
import {
  bothAt,
  hasOverall,
  matchJudge,
  NO_MATCHES,
  type PeopleScores,
  pairsOf,
  passingUnder,
  type Scores,
  scorePeople,
  widestFirst,
} from "./pairs.ts";
import { readSamplingDesign, type SamplingDesign } from "./random-sample.ts";
import { readTunings } from "./tuning.ts";
import { type Weighed, weigh, withTraffic } from "./weighing.ts";

const JUDGES_SHOWN = 50;

/** How well a rubric's judge agrees with the labels that people have given, under any version. */
export async function storedCalibration(
  ctx: Context,
  ref: string,
  query: StoredCalibrationQuery = {},
): Promise<StoredCalibration> {
  const version = await resolveVersion(ctx, ref);
  const { pin, body } = version;
  // The cutoff is this version's, whatever it was when a verdict was given.
  const whole = query.threshold === undefined ? passingUnder(body) : bothAt(query.threshold);
  const labels = await readLabels(ctx, pin.id, body);
  const people = scorePeople(body, labels);
  const design = await readSamplingDesign(ctx, pin, (digest) => labels.get(digest)?.newest.id);
  const verdicts = (await readVerdicts(ctx, pin, [...labels.keys()])).filter(
    ({ comparable }) => comparable || query.rescore !== false,
  );
  const tuningOf = await readTunings(ctx, pin.id, people, whole.cutoff);
  const judges: Judge[] = [];
  for (const own of (await byJudge(ctx, verdicts)).slice(0, JUDGES_SHOWN)) {
    const matched = await matchJudge(ctx, body, people, own, tuningOf);
    const evidence = { design, people, matched };
    const summary = summariseJudge(evidence, weigh(evidence), whole);
    const hasWording = summary.wording === (await wordingOf(body, summary.evaluator));
    judges.push({ matched, summary, hasWording });
  }
  judges.sort((a, b) => b.matched.matches.length - a.matched.matches.length);

  const present = await fingerprintNow(ctx, { rubric: ref });
  const asLastAsked = { rubric: ref, ...(await latestChoices(ctx, pin.id)) };
  const inUse = [present, await fingerprintNow(ctx, asLastAsked)];
  const judge = chooseJudge(judges, inUse, query);
  const matched = judge?.matched ?? NO_MATCHES;
  const evidence = { design, people, matched };
  const isKnown = (one: string | null): boolean =>
    judges.some(({ hasWording, summary }) => hasWording && summary.fingerprint === one);
  const isInUse = isKnown(inUse[1] ?? present) && inUse.includes(judge?.summary.fingerprint ?? "");
  const unproven = judge ? judgeCaveats(judge, namesJudge(query) || isInUse) : [];
  const scoreOf = await trafficScores(ctx, version, design, judge);

  const report = (weighed: Weighed, passing: Passing, key?: string): ReportOnLabels => {
    const { basis, samples, others } = weighed;
    const caveats = [...unproven, ...samplingCaveats(weighed)];
    const traffic = withTraffic(evidence, weighed, (digest) => scoreOf(digest, key), key);
    const all = widestFirst(pairsOf(matched.matches, key), passing);
    return {
      ...calibrate({ ...passing, samples, caveats, ...traffic }),
      basis,
      chosen: others.length > 0 ? Measures.parse(calibrate({ ...passing, samples: others })) : null,
      // A mistake is worth reading, however its subject came to be labelled.
      disagreements: worstDisagreements(
        all.map((pair) => ({ ...pair, id: pair.evaluationId })),
        passing.threshold,
        passing.cutoff,
      ),
      people: agreementAmongPeople(people, passing.threshold, key),
    };
  };

  const overall = weigh(evidence);
  const { basis, samples, unanswered } = overall;
  const pairs = widestFirst(pairsOf(matched.matches), whole);
  const scored = matched.matches.filter(hasOverall);
  const rescored = new Set(scored.flatMap(({ verdict }) => (verdict.comparable ? [] : verdict.id)));
  const { examples = 0, tunedOn = 0 } = judge?.summary ?? {};
  return withoutWithheld(ctx, {
    rubric: pin,
    population: showFrame(design.frame),
    ...report(overall, whole),
    failed: matched.failed,
    judge: judge?.summary ?? null,
    isPresentJudge: judge?.hasWording === true && judge.summary.fingerprint === present,
    judges: judges.map(({ summary }) => summary),
    labels: {
      subjects: labels.size,
      random: basis === "chosen" ? 0 : samples.length,
      skipped: unanswered.size,
      notJudged: labels.size - scored.length - examples - tunedOn,
      partial: scored.length - pairs.length,
      stranded: [...labels.values()].filter(({ stranded }) => stranded.length > 0).length,
      rescored: pairs.filter(({ evaluationId }) => rescored.has(evaluationId)).length,
    },
    criteria: leaves(body).map(({ key, name, passScore, gate }) => ({
      key,
      name,
      ...report(weigh(evidence, key), bothAt(passScore ?? (gate?.minimum || whole.threshold)), key),
    })),
    pairs: pairs.slice(0, LIMITS.pairsShown),
  });
}

/** The judge's score for any subject of a design, overall or on one criterion. */
async function trafficScores(
  ctx: Context,
  { pin }: Version,
  { layers }: SamplingDesign,
  judge: Judge | undefined,
): Promise<(digest: string, key?: string) => JudgeScore | undefined> {
  const sampled = layers.filter(({ drawn }) => drawn.length > 0);
  const digests = new Set(sampled.flatMap(({ drawn, undrawn }) => [...drawn, ...undrawn]));
  if (!judge || digests.size === 0) return () => undefined;
  const comparable = judge.matched.matches.filter(({ verdict }) => verdict.comparable);
  const versions = new Set(comparable.map(({ verdict }) => verdict.versionId));
  if (judge.hasWording) versions.add(pin.versionId);
  const whose = {
    rubricId: pin.id,
    fingerprint: judge.summary.fingerprint,
    versionIds: [...versions],
  };
  const rows = new Map(
    (await readScores(ctx, whose, [...digests])).map((row) => [row.digest, row]),
  );
  return (digest, key) => {
    const row = rows.get(digest);
    const actual = key === undefined ? row?.score : row?.criteria[key];
    if (!row || typeof actual !== "number") return undefined;
    return { actual, judgeVeto: key === undefined && VETOES.includes(row.outcome) };
  };
}

function agreementAmongPeople(
  people: PeopleScores,
  threshold: number,
  key?: string,
): PeopleAgreement {
  const scoreOf = ({ complete, overall, byKey }: Scores): number | null =>
    key === undefined ? (complete ? overall : null) : (byKey.get(key) ?? null);
  const ratingsBy = (rate: (person: Scores, score: number) => number): Map<string, number>[] =>
    [...people.values()].map((raters) => {
      const given = raters.flatMap((person): [string, number][] => {
        const score = scoreOf(person);
        return score === null ? [] : [[personOf(person.review), rate(person, score)]];
      });
      return new Map(given);
    });
  const passes = ratingsBy(({ veto }, expected) =>
    Number(peoplePass({ expected, peopleVeto: key === undefined && veto }, threshold)),
  );
  return { ...raterAgreement(ratingsBy((_, score) => score)), agreement: passAgreement(passes, 1) };
}

const MOSTLY_UNREACHED = 0.5;

/** Why a judge's figures say nothing of the judge that is in use, if they do not. */
function judgeCaveats({ hasWording, summary }: Judge, isWanted: boolean): Statement[] {
  if (hasWording && isWanted) return [];
  const other = hasWording
    ? "another model, prompt or setting"
    : `the wording or rules of ${summary.version ?? "a draft"}`;
  const message = `The judge in use is unproven: these figures are of a judge with ${other}. Judge the labelled subjects again.`;
  return [{ code: "other_judge", message }];
}

function samplingCaveats(weighed: Weighed): Statement[] {
  const { basis, samples, unanswered, unjudged, unreached } = weighed;
  const size = samples.length + unanswered.size + unjudged.size;
  const whole = `the ${size} subjects ${basis === "all" ? "in the traffic by then" : "drawn"}`;
  const statements: (Statement | false)[] = [
    basis === "chosen" &&
      samples.length > 0 && {
        code: "chosen_labels",
        message: `${NO_RANDOM_LABELS} Label the random lane of the review queue.`,
      },
    unanswered.size > 0 && {
      code: "labels_missing",
      message: `Skipped, or left without a label to use: ${unanswered.size} of ${whole}. The intervals allow for any answer on those.`,
    },
    unjudged.size > 0 && {
      code: "verdicts_missing",
      message: `Labelled, with no verdict from this judge: ${unjudged.size} of ${whole}. The intervals allow for any verdict on those. Judge them to narrow the intervals.`,
    },
    unreached > MOSTLY_UNREACHED && {
      code: "traffic_unreached",
      message: `These figures say nothing of ${(100 * unreached).toFixed(0)}% of the traffic, ${basis === "all" ? "which came after the labels. Label the random lane of the review queue" : "from which no label has been drawn. Fill the review queue again"}.`,
    },
  ];
  return statements.filter((statement) => statement !== false);
}
