import { z } from "zod";
import { Purpose } from "./evaluations.ts";

/** The purposes that are real traffic, as opposed to tests, self-checks and experiments. */
export const TRAFFIC_PURPOSES: readonly Purpose[] = ["Evaluation", "ProductionSampling"];

export const populationFields = {
  purpose: Purpose.optional().describe("Default: Evaluation and ProductionSampling."),
  evaluator: z.string().min(1).optional().describe("Default: any but Human."),
};

export const PopulationShown = z
  .object({
    purposes: z.array(Purpose),
    evaluator: z.string().nullable().describe("Null: any but Human."),
    keptFrom: z
      .string()
      .nullable()
      .describe("Where retention cuts the period short. No figure covers what is older."),
    description: z.string().describe("Who is counted, in plain words."),
  })
  .meta({ id: "Population" });
export type PopulationShown = z.infer<typeof PopulationShown>;
