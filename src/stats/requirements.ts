import type { CalibrationReport } from "./calibration-report.ts";

/** The least that CI accepts of a judge. */
export interface Requirements {
  minAgreement?: number;
  minKappa?: number;
  minFailureRecall?: number;
}

const REQUIREMENTS = [
  { field: "minAgreement", measure: "agreement", name: "agreement" },
  { field: "minKappa", measure: "kappa", name: "kappa" },
  { field: "minFailureRecall", measure: "failureRecall", name: "failure recall" },
] as const;

export function hasRequirements(requirements: Requirements): boolean {
  return REQUIREMENTS.some(({ field }) => requirements[field] !== undefined);
}

interface RequirementCheck {
  name: string;
  least: number;
  /** The lower end of the measure's interval, where the labels give one. */
  low?: number;
  met: boolean;
  /** The measure itself is above the requirement, and only its interval falls short. */
  needsMoreLabels: boolean;
}

/** A requirement is met only when the lower end of its measure's interval reaches it. */
export function checkRequirements(
  report: CalibrationReport,
  requirements: Requirements,
): RequirementCheck[] {
  return REQUIREMENTS.flatMap(({ field, measure, name }) => {
    const least = requirements[field];
    if (least === undefined) return [];
    const low = report.intervals[measure]?.low;
    const met = low !== undefined && low >= least;
    return { name, least, low, met, needsMoreLabels: !met && (report[measure] ?? -1) > least };
  });
}
