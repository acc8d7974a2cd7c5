import { z } from "zod";
import { LIMITS } from "../core/limits.ts";
import { strict } from "../core/shapes.ts";

export const OFF_SCALE = "A score runs from 0 to 1.";
const Score = z.number().min(0, OFF_SCALE).max(1, OFF_SCALE);

export const CalibrationRequest = strict({
  threshold: Score.optional().describe("The score that passes. Default 0.6."),
  samples: z
    .array(
      z.object({
        id: z.coerce.string().optional(),
        expected: Score.describe("The score that people gave."),
        actual: Score.describe("The score that the judge gave."),
      }),
    )
    .max(LIMITS.calibrationSamples),
  unlabelled: z
    .array(Score)
    .max(LIMITS.unlabelledScores)
    .optional()
    .describe("The judge's scores for the rest of the traffic, for the corrected estimate."),
}).meta({ id: "CalibrationRequest" });
