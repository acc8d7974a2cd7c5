import { z } from "zod";
import { strict } from "../core/shapes.ts";

const Share = z.number().min(0).max(1);

export const ModelProfile = strict({
  id: z.string().min(1).max(200).describe("The name that settings and evaluations use."),
  model: z.string().min(1).describe("The provider's name for the model."),
  baseUrl: z.url({ protocol: /^https?$/ }),
  protocol: z.enum(["chat", "systemOne", "openaiDecisions"]).default("chat"),
  secretName: z
    .string()
    .regex(/^ASSAY_SECRET_\w+$/, "Name a Worker secret that starts with ASSAY_SECRET_.")
    .optional(),
  capabilities: z.array(z.string()).default(["judge"]).describe("judge, reasoning, vision."),
  tier: z.string().optional(),
  structuredOutput: Share.default(0.5),
  reasoning: Share.default(0.5),
  inputPrice: z.number().nonnegative().optional().describe("For a million tokens."),
  outputPrice: z.number().nonnegative().optional().describe("For a million tokens."),
  contextTokens: z.int().positive().optional(),
  maxConcurrency: z.int().positive().optional(),
  requestsPerMinute: z.int().positive().optional(),
  dailySpendCap: z.number().nonnegative().optional(),
}).meta({ id: "ModelProfile" });
export type ModelProfile = z.infer<typeof ModelProfile>;
