import { z } from "zod";
import { Label, Metadata } from "./common.ts";
import { Evaluation } from "./evaluations.ts";
import { DeliveryError, DeliveryStatus } from "./sources.ts";
import { StoredSubject } from "./subjects.ts";

/** Loose, since the agent-run provider reads the record and knows its other spellings. */
export const AgentRunRequest = z.looseObject({
  id: Label.optional().describe("Unique among all agents' runs. Default: made from its content."),
  input: z.unknown().optional(),
  message: z.unknown().optional().describe("The agent's final message."),
  finalPayload: z.unknown().optional(),
  steps: z.unknown().optional(),
  metadata: Metadata.default({}),
});
export type AgentRunRequest = z.infer<typeof AgentRunRequest>;

export const LinkSampling = z.object({
  rubric: z.string(),
  status: DeliveryStatus.exclude(["Waiting", "Ignored"]),
  evaluationId: Evaluation.shape.id.nullable(),
  error: DeliveryError.nullable(),
});
export type LinkSampling = z.infer<typeof LinkSampling>;

export const StoredAgentRun = z.object({
  ...StoredSubject.shape,
  sampling: z.array(LinkSampling).describe("One for each ProductionSampling link."),
});
export type StoredAgentRun = z.infer<typeof StoredAgentRun>;
