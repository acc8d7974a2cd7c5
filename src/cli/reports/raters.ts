import type { RubricAgreement, RubricDiagnostics, SubjectConsensus } from "../../api/statistics.ts";
import { count } from "../../core/phrases.ts";
import { FEWEST_RATED_SUBJECTS } from "../../stats/agreement.ts";
import {
  fields,
  figure,
  percent,
  range,
  score,
  sections,
  table,
  tableOf,
} from "../terminal/format.ts";
import { wrap } from "../terminal/text.ts";
import { cohortName } from "./stats.ts";

function leftOut(failed: number): string | false {
  return failed > 0 && `Left out: ${count(failed, "evaluation")} that could not be judged.`;
}

export function describeConsensus(consensus: SubjectConsensus): string {
  const { rubric, method, humanMean, aiMean, raters, criteria } = consensus;
  if (raters.length === 0) {
    return sections(
      `Nobody has scored this subject on ${cohortName(rubric)}. Check --record, --entity and --context-id.`,
      leftOut(consensus.failed),
    );
  }
  return sections(
    fields({
      Consensus: `${score(consensus.score)}, the ${method} of ${count(raters.length, "rater")} on ${cohortName(rubric)}`,
      "Mean's 95% interval": range(consensus.interval),
      Spread: `standard deviation ${score(consensus.stdDev)}, range ${score(consensus.range)}`,
      People: humanMean === null ? undefined : score(humanMean),
      Automated: aiMean === null ? undefined : score(aiMean),
    }),
    table(
      ["Rater", "Score", "Evaluation"],
      raters.map((one) => [one.shownAs, score(one.score), one.evaluationId]),
    ),
    table(
      ["Criterion", "Raters", "Mean"],
      criteria.map((one) => [one.key, one.count, score(one.mean)]),
    ),
    leftOut(consensus.failed),
  );
}

export function describeAgreement(agreement: RubricAgreement): string {
  const { rubric, n, raters, criteria } = agreement;
  return sections(
    `${cohortName(rubric)}: ${count(n, "subject")} with several raters, ${count(raters, "rater")} in all`,
    n < FEWEST_RATED_SUBJECTS
      ? `Agreement is withheld until there are ${FEWEST_RATED_SUBJECTS} such subjects.`
      : tableOf([{ ...agreement, key: "Overall" }, ...criteria], {
          "": (one) => one.key,
          n: (one) => one.n,
          "Weighted kappa": (one) => figure(one.kappa),
          "Alpha, ordinal": (one) => figure(one.alphaOrdinal),
          "Alpha, interval": (one) => figure(one.alphaInterval),
        }),
    leftOut(agreement.failed),
  );
}

export function describeDiagnostics({
  rubric,
  population,
  n,
  failed,
  criteria,
}: RubricDiagnostics): string {
  return sections(
    `${cohortName(rubric)}, from its newest ${count(n, "verdict")}`,
    table(
      ["Criterion", "n", "Mean", "N/A", "r with the rest", "Flags"],
      criteria.map(({ key, n, mean, notApplicable, discrimination, correlatedWith, flags }) => [
        key,
        n,
        figure(mean),
        percent(notApplicable.value),
        score(discrimination),
        flags
          .map((flag) =>
            flag === "HighCorrelation"
              ? `${flag} (${correlatedWith.map((twin) => twin.key).join(", ")})`
              : flag,
          )
          .join(", "),
      ]),
    ),
    leftOut(failed),
    wrap(population.description),
  );
}
