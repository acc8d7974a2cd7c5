import { z } from "zod";

export const Scalar = z.union([z.string(), z.number(), z.boolean()]);

export const SampleRate = z.number().min(0).max(1).describe("The share of subjects to judge.");

export const MetadataFilter = z
  .record(z.string(), z.union([Scalar, z.array(Scalar).min(1)]))
  .describe("Metadata that a subject must have. A list allows any of its values.");
export type MetadataFilter = z.infer<typeof MetadataFilter>;

export const DailyCap = z.int().min(0).describe("The most subjects to judge in one UTC day.");
