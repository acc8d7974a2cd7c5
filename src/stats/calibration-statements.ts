import { pairedRateChange } from "./agreement-change.ts";
import type { Statement } from "./calibration-report.ts";
import { type Confusion, countsOf, effectiveCounts, type Table } from "./confusion.ts";

const ENOUGH_LABELS = 30;
const ENOUGH_OF_A_CLASS = 10;
const FEW_CAUGHT = 0.7;

function aboutLabels({ tp, fp, fn, tn }: Confusion): Statement[] {
  const [passes, failures] = [tp + fn, tn + fp];
  const n = passes + failures;
  const [rare, common] = failures <= passes ? ["fail", "pass"] : ["pass", "fail"];
  const fewest = Math.min(passes, failures);
  const statements: Statement[] = [];
  if (n < ENOUGH_LABELS) {
    statements.push({
      code: "too_few_labels",
      message: `Too few labels to rely on these figures: ${n}. Label at least ${ENOUGH_LABELS - n} more.`,
    });
  }
  if (fewest === 0) {
    statements.push({
      code: "one_class",
      message: `People ${common} every labelled subject, so nothing shows that the judge can tell good from bad. Label some that should ${rare}.`,
    });
  } else if (n >= ENOUGH_LABELS && fewest < ENOUGH_OF_A_CLASS) {
    statements.push({
      code: "few_of_one_class",
      message: `People ${rare} only ${fewest} of the ${n} labelled subjects, so little is known of how the judge treats those. Label more that should ${rare}.`,
    });
  }
  return statements;
}

function aboutJudge({ tp, fp, fn, tn }: Confusion): Statement[] {
  const n = tp + fp + fn + tn;
  const mostPass = tp + fn >= tn + fp;
  const [gained, lost] = mostPass ? [tn, fn] : [tp, fp];
  const percent = (count: number): string => `${((100 * count) / n).toFixed(1)}%`;
  const judge = `Agreement (${percent(tp + tn)})`;
  const constant = `always ${mostPass ? "passing" : "failing"} (${percent(Math.max(tp + fn, tn + fp))})`;
  const statements: Statement[] = [];
  if (tp + fp === 0 || tn + fn === 0) {
    statements.push({
      code: "judge_one_class",
      message: `The judge ${tp + fp === 0 ? "fails" : "passes"} every labelled subject.`,
    });
  }
  if (tn + fp >= ENOUGH_OF_A_CLASS && tn < FEW_CAUGHT * (tn + fp) && gained > lost) {
    statements.push({
      code: "misses_failures",
      message: `The judge passes ${((100 * fp) / (tn + fp)).toFixed(0)}% of what people fail, which agreement hides where most subjects pass.`,
    });
  }
  if (gained <= lost) {
    statements.push({
      code: "no_better_than_constant",
      message: `${judge} is no better than ${constant}.`,
    });
  } else if ((pairedRateChange(gained, lost, n).interval?.low ?? 0) <= 0) {
    statements.push({
      code: "not_shown_better_than_constant",
      message: `${judge} may be no better than ${constant}: the gap is within chance.`,
    });
  }
  return statements;
}

/** What a reader must know before trusting the figures, in plain words. */
export function statementsAbout(table: Table): Statement[] {
  const confusion = countsOf(table);
  if (Object.values(confusion).every((count) => count === 0)) {
    const message = "There are no labels, so nothing is known of this judge. Label some subjects.";
    return [{ code: "no_labels", message }];
  }
  return [...aboutLabels(confusion), ...aboutJudge(effectiveCounts(table))];
}
