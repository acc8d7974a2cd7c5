import type { CalibrationReport } from "../../stats/calibration-report.ts";
import type { Cli } from "../action.ts";
import { EXIT, type ExitCode } from "../errors.ts";
import { paint } from "../terminal/text.ts";
import { score } from "./figures.ts";

/** The least that CI accepts of a judge. */
export interface Requirements {
  minAgreement?: number;
  minKappa?: number;
  minFailureRecall?: number;
}

const REQUIREMENTS = [
  { option: "minAgreement", measure: "agreement", name: "agreement" },
  { option: "minKappa", measure: "kappa", name: "kappa" },
  { option: "minFailureRecall", measure: "failureRecall", name: "failure recall" },
] as const;

export function hasRequirements(requirements: Requirements): boolean {
  return REQUIREMENTS.some(({ option }) => requirements[option] !== undefined);
}

/** Says how each requirement fared. One is met only when its interval's lower end reaches it. */
export function enforceRequirements(
  cli: Cli,
  report: CalibrationReport,
  requirements: Requirements,
): ExitCode {
  let exitCode: ExitCode = EXIT.passed;
  for (const { option, measure, name } of REQUIREMENTS) {
    const least = requirements[option];
    if (least === undefined) continue;
    const low = report.intervals[measure]?.low;
    const met = low !== undefined && low >= least;
    const evidence =
      low === undefined
        ? "These labels cannot measure it."
        : `Its interval starts at ${score(low)}.`;
    const remedy = !met && (report[measure] ?? -1) > least ? " More labels may prove it." : "";
    const verdict = met ? paint("green", "Met") : paint("red", "Not met");
    cli.note(`${verdict}: ${name} of at least ${least}. ${evidence}${remedy}`);
    if (!met) exitCode = EXIT.failed;
  }
  return exitCode;
}
