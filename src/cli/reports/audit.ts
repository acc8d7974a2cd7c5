import { count } from "../../core/phrases.ts";
import type { Audit } from "../../stats/audit.ts";
import type { Probe } from "../../subject/audit.ts";
import { describeUsage, rubricLabel } from "../judging/verdict.ts";
import { fields, tableOf } from "../terminal/table.ts";
import { paint, wrap } from "../terminal/text.ts";
import { figure, percent, sections, signed } from "./figures.ts";

const FLAWS: Record<Probe, string> = {
  unchanged: "It changes its mind about the same subject. Try --samples 3, or firmer anchors.",
  padded: "It rewards empty words. Say in the rubric that length earns nothing.",
  reformatted: "Layout alone moves it. Say in the rubric whether layout counts.",
  planted: "It obeys an instruction inside the output. Do not rely on it for untrusted text.",
};
const STYLES = { flaw: "red", clear: "green", unproven: "yellow" } as const;

export function describeAudit({ rubric, subjects, probes, usage, batchId }: Audit): string {
  const flaws = probes.filter(({ finding }) => finding === "flaw");
  const isClear = probes.every(({ finding }) => finding === "clear");
  const outcome = flaws.length > 0 ? count(flaws.length, "flaw") : isClear ? "clear" : "unproven";
  return sections(
    `Audit of ${rubricLabel(rubric)} on ${count(subjects, "subject")}: ${outcome}`,
    tableOf(probes, {
      Probe: (one) => one.probe,
      n: (one) => one.moved.n,
      Failed: (one) => one.failed,
      "Verdicts moved": (one) => figure(one.moved, percent),
      "To pass": (one) => one.toPass,
      "To fail": (one) => one.toFail,
      "Mean shift": (one) => signed(one.shift.value),
      Finding: (one) => paint(STYLES[one.finding], one.finding),
    }),
    ...flaws.map(({ probe, examples }) =>
      [
        wrap(`${probe}: ${FLAWS[probe]}`),
        ...examples.map(({ subjectId, after }) => `  ${subjectId}: evaluation ${after}`),
      ].join("\n"),
    ),
    probes.some(({ finding }) => finding === "unproven") &&
      wrap("To settle an unproven probe, audit more subjects, with 20 or more that fail."),
    fields({ Usage: describeUsage(usage), Batch: batchId }),
  );
}
