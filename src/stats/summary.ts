import { z } from "zod";
import { count, percentage } from "../core/phrases.ts";
import type { Estimate } from "./estimate.ts";
import { Interval, meanFromSums, pluck, rateFromSums, shareFigure } from "./intervals.ts";
import { round } from "./numbers.ts";
import { failedIn, headline, measured, missingShare, type Tally } from "./tally.ts";

/** Costs are totalled in thousandths, since one call can cost less than a score's sixth decimal. */
export const COST_SCALE = 1000;

export const Summary = z
  .object({
    count: z.number().describe("Records that were judged in full."),
    failed: z.number().describe("Could not be judged, and so left out of every mean."),
    unjudged: z.number().describe("Of `failed`, those with a score that does not count."),
    reused: z.number().describe("Of `count`, those with a reused verdict."),
    capped: z
      .number()
      .describe("Left unjudged by a daily cap. Under a filter, all that may fit it."),
    missingShare: z.number().describe("The failed and capped, by which the intervals are widened."),
    agentFailed: z.number().describe("Runs that crashed or ran out of turns, and left no reply."),
    repeats: z.number().describe("Later evaluations of a record. They add to the cost alone."),
    unnamedRepeats: z.number().describe("Of `repeats`, those known only by their content."),
    meanScore: z.number().nullable(),
    passRate: z.number().nullable().describe("Among verdicts that are a pass or a fail."),
    failedShare: z.number().nullable(),
    n: z.object({ meanScore: z.number(), passRate: z.number(), failedShare: z.number() }),
    intervals: z.record(z.enum(["meanScore", "passRate", "failedShare"]), Interval.nullable()),
    cost: z.number().nullable().describe("Where the price is known. Null when it never is."),
    withheld: z
      .literal(true)
      .optional()
      .describe("Figures of very few records are left out, as this key is reviewing one of them."),
  })
  .meta({ id: "Summary" });
export type Summary = z.infer<typeof Summary>;

export function summarise(tally: Tally | undefined): Summary {
  const judged = measured(tally, "judged");
  const failed = failedIn(tally);
  const cost = measured(tally, "cost");
  // Rules and people cost 0. A total of 0 is no known price if some model's price is unknown.
  const priced = cost.sum > 0 || cost.n >= Math.max(1, judged.n + failed);
  const figures = {
    meanScore: headline(tally, "score", meanFromSums),
    passRate: headline(tally, "pass", rateFromSums),
    failedShare: shareFigure(failed, judged.n + failed),
  };
  return {
    count: judged.n,
    failed,
    unjudged: measured(tally, "unjudged").n,
    reused: judged.sum,
    capped: measured(tally, "capped").n,
    missingShare: round(missingShare(tally)),
    agentFailed: measured(tally, "agentFailed").n,
    repeats: measured(tally, "repeats").n,
    unnamedRepeats: measured(tally, "unnamed").n,
    ...pluck(figures, "value"),
    n: pluck(figures, "n"),
    intervals: pluck(figures, "interval"),
    cost: priced ? Number((cost.sum / COST_SCALE).toFixed(9)) : null,
    ...(measured(tally, "withheld").n > 0 && { withheld: true }),
  };
}

/** Who is missing from a summary, and what to do about it, for a terminal, a page or an alert. */
export function leftOutOf(summary: Summary): string[] {
  const { failed, capped, missingShare, agentFailed, repeats, unnamedRepeats } = summary;
  const missing = [
    failed > 0 && `${count(failed, "subject")} could not be judged`,
    capped > 0 && `a daily cap passed over ${count(capped, "subject")}`,
  ].filter(Boolean);
  return [
    summary.withheld &&
      "Figures on so few subjects are withheld while you have a review task open on one of them.",
    missing.length > 0 &&
      `${percentage(missingShare)} have no verdict: ${missing.join(", and ")}. The figures are of the rest, and the intervals allow for any verdict on these.`,
    capped > 0 &&
      "A cap keeps each day's first arrivals. For a fair sample, lower the sample rate until the cap is not reached.",
    agentFailed > 0 && `${count(agentFailed, "run")} ended with no reply to judge.`,
    repeats > 0 &&
      `Not counted: ${count(repeats, "later evaluation")} of the same records. To see another judge's verdicts, group by model or version.`,
    unnamedRepeats > 0 &&
      `${count(unnamedRepeats, "of them was", "of them were")} known by content alone and may be other customers', which the intervals allow for. Give each subject a subjectId.`,
  ].filter((sentence) => typeof sentence === "string");
}

export function aboutUnreached({ missingShare }: Estimate): string {
  return `No label speaks for ${percentage(missingShare)} of them: those that came after the last labelled draw, those that a cap passed over, and those like the ones that were skipped or never drawn. The corrected interval allows for any answer on these. Draw and label more to narrow it.`;
}
