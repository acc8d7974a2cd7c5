import type { Alignment, LabelledSubject } from "../api/calibration.ts";

interface Correction {
  subjectDigest: string;
  answers?: LabelledSubject["reviews"][number]["answers"];
  taught: true;
}

/**
 * People's answers on up to `most` of a judge's worst mistakes, as examples for its prompt.
 * Rationales stay out, since a prompt's revision is kept for good and a rationale can be erased.
 */
export function corrections(
  mistakes: Alignment["baseline"]["mistakes"],
  labelled: readonly LabelledSubject[],
  most: number,
): Correction[] {
  const reviews = new Map(
    labelled.flatMap((subject) => subject.reviews.map((one) => [one.evaluationId, one.answers])),
  );
  // Too lenient and too harsh alternate. One kind alone would only shift the judge's bias.
  const byDirection = Map.groupBy(
    mistakes,
    (one) => !one.judgeVeto && (one.peopleVeto || one.actual > one.expected),
  );
  return [...byDirection.values()]
    .flatMap((alike) => alike.map((mistake, rank) => ({ ...mistake, rank })))
    .sort((a, b) => a.rank - b.rank)
    .slice(0, most)
    .map(({ subjectDigest, reviewIds: [id = ""] }) => ({
      subjectDigest,
      answers: reviews.get(id),
      taught: true,
    }));
}
