import type { Alignment, JudgeCalibration } from "../../api/calibration.ts";
import { count, NO_RANDOM_LABELS } from "../../core/phrases.ts";
import { dollars, rubricLabel } from "../judging/verdict.ts";
import { figure, paint, percent, score, sections, tableOf, wrap } from "../terminal/text.ts";

const CASES_SHOWN = 8;
const STYLES = { better: "green", worse: "red", unclear: "yellow" } as const;

function points(value: number | null | undefined): string {
  return typeof value === "number" ? `${value > 0 ? "+" : ""}${(value * 100).toFixed(1)}` : "–";
}

function cases(label: string, ids: string[]): string[] {
  const more = ids.length > CASES_SHOWN ? `, and ${ids.length - CASES_SHOWN} more` : "";
  return ids.length > 0
    ? [wrap(`${label}: ${ids.slice(0, CASES_SHOWN).join(", ")}${more}`, "  ")]
    : [];
}

function remarks({ examples, tunedOn }: JudgeCalibration, name: string): string[] {
  if (examples + tunedOn === 0) return [];
  const source = tunedOn > 0 ? `, and the ${count(tunedOn, "other label")} not set aside` : "";
  return [wrap(`Left out for ${name}: its own ${count(examples, "example")}${source}.`)];
}

/** `names` says what each batch tried, by its id. */
export function describeAlignment(
  { baseline, candidates }: Alignment,
  names: Map<string, string>,
): string {
  const nameOf = ({ batchId }: { batchId: string }): string =>
    names.get(batchId) ?? "present judge";
  const changed = candidates.filter(({ paired }) => paired.fixed.length + paired.broken.length > 0);
  return sections(
    `${rubricLabel(baseline.rubric)} against people's labels`,
    tableOf([baseline, ...candidates], {
      Judge: nameOf,
      n: (one) => one.n,
      Failed: (one) => one.failed,
      Agreement: (one) =>
        figure({ value: one.agreement, interval: one.intervals.agreement }, percent),
      Kappa: (one) => score(one.kappa),
      Calls: ({ usage }) => usage.calls,
      Tokens: ({ usage }) => usage.inputTokens + usage.outputTokens,
      Cost: ({ usage }) => (usage.cost === null ? null : dollars(usage.cost)),
    }),
    candidates.length > 0 &&
      tableOf(candidates, {
        Candidate: nameOf,
        Paired: ({ paired }) => paired.n,
        Fixed: ({ paired }) => paired.fixed.length,
        Broken: ({ paired }) => paired.broken.length,
        "Change, in points": ({ paired }) => figure(paired.change, points),
        "": ({ paired }) => paint(STYLES[paired.verdict], paired.verdict),
      }),
    ...changed.map(({ paired, batchId }) =>
      [
        nameOf({ batchId }),
        ...cases("Fixed", paired.fixed),
        ...cases("Broken", paired.broken),
      ].join("\n"),
    ),
    [baseline, ...candidates].flatMap((one) => remarks(one, nameOf(one))).join("\n"),
    baseline.basis === "chosen" && wrap(NO_RANDOM_LABELS),
  );
}
