import { FEWEST_RATED_SUBJECTS, type Ratings } from "./agreement.ts";
import { type Figure, meanFigure } from "./intervals.ts";
import { reaches } from "./numbers.ts";

/** The chance that two raters of one subject agree on pass or fail. Withheld on few subjects. */
export function passAgreement(subjects: readonly Ratings[], threshold: number): Figure {
  const shares = subjects
    .filter(({ size }) => size > 1)
    .map((ratings) => {
      const passing = [...ratings.values()].filter((score) => reaches(score, threshold)).length;
      const { size } = ratings;
      return 1 - (2 * passing * (size - passing)) / (size * (size - 1));
    });
  const n = shares.length;
  return n < FEWEST_RATED_SUBJECTS ? { value: null, n, interval: null } : meanFigure(shares);
}
