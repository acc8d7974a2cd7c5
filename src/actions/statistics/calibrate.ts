import { CalibrationRequest, OFF_SCALE } from "../../api/calibration-request.ts";
import { invalid } from "../../core/errors.ts";
import { check, problemsOf } from "../../core/shapes.ts";
import { calibrate } from "../../stats/calibration.ts";
import type { CalibrationReport } from "../../stats/calibration-report.ts";

const PROBLEMS_LISTED = 100;

export function calibrateSamples(request: unknown): CalibrationReport {
  const parsed = check(CalibrationRequest, request);
  if (parsed.success) return calibrate(parsed.data);
  const problems = problemsOf(parsed.error);
  const error = invalid("invalid_request", "The request", problems);
  error.details.problems = problems.slice(0, PROBLEMS_LISTED);
  if (problems.some(({ message }) => message === OFF_SCALE)) {
    error.details.hint =
      "Convert each grade from its scale as (grade − min) / (max − min), or state the scale to `assay calibrate FILE --scale 1-5`.";
  }
  throw error;
}
