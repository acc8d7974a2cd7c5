import { z } from "zod";
import { strict } from "../core/shapes.ts";
import { Label } from "./common.ts";
import { choiceFields, Purpose } from "./evaluations.ts";
import { DailyCap, MetadataFilter, SampleRate } from "./sampling.ts";

const MOST_LINKS = 20;

export const LinkPurpose = Purpose.extract(["Evaluation", "SelfCheck", "ProductionSampling"]);
export type LinkPurpose = z.infer<typeof LinkPurpose>;

const linkFields = {
  purpose: LinkPurpose.default("Evaluation"),
  rubric: z.string().min(1).describe("A ref. Without a suffix, the latest Published at each use."),
  ...choiceFields,
  default: z.boolean().optional().describe("The Evaluation link that tests fall back on."),
  maxRetries: z.int().min(0).max(20).optional().describe("Of a self-check. Default: 2."),
  sampleRate: SampleRate.optional().describe("A sampling link judges nothing without one."),
  filter: MetadataFilter.optional(),
  dailyCap: DailyCap.optional(),
};

export const AgentLink = z
  .object({ ...linkFields, purpose: LinkPurpose, rubricId: z.string() })
  .meta({ id: "AgentLink" });
export type AgentLink = z.infer<typeof AgentLink>;

// Accepts and ignores the fields that a reply adds, so that a reply can be edited and sent back.
export const AgentRequest = strict({
  name: Label.describe("Its evaluations carry this as their `agentId`."),
  description: z.string().max(2000).default(""),
  links: z
    .array(strict({ ...linkFields, rubricId: z.string().optional() }))
    .max(MOST_LINKS)
    .default([]),
  updatedAt: z.string().optional(),
});
export type AgentRequest = z.infer<typeof AgentRequest>;

export const Agent = z
  .object({
    name: z.string(),
    description: z.string(),
    links: z.array(AgentLink),
    updatedAt: z.string(),
  })
  .meta({ id: "Agent" });
export type Agent = z.infer<typeof Agent>;
