import { z } from "zod";
import { LIMITS } from "../core/limits.ts";
import { strict } from "../core/shapes.ts";
import { Rubric } from "../rubric/schema.ts";
import { Subject } from "../subject/content.ts";
import { Label, Time } from "./common.ts";
import { Usage } from "./evaluations.ts";

export const Mark = z.enum(["good", "bad"]);
export type Mark = z.infer<typeof Mark>;

export const MarkedOutput = strict({
  id: Label.optional(),
  subject: Subject,
  mark: Mark.optional().describe("An output without one is passed over."),
  note: z.string().max(LIMITS.noteLength).optional().describe("What is wrong with it, or right."),
}).meta({ id: "MarkedOutput" });
export type MarkedOutput = z.infer<typeof MarkedOutput>;

export const RecentQuery = strict({
  rubric: z.string().optional().describe("Take only what this rubric has judged."),
  to: Time.optional().describe("Take only what came before this time."),
  limit: z.coerce.number().int().min(1).max(LIMITS.markedOutputs).default(50),
});
export type RecentQuery = z.infer<typeof RecentQuery>;

export const RecentOutputs = z.object({ items: z.array(MarkedOutput) });
export type RecentOutputs = z.infer<typeof RecentOutputs>;

const RubricName = z.string().trim().min(1, "Name the rubric.").max(LIMITS.labelLength);

export const ProposalRequest = strict({
  name: RubricName,
  outputs: z.array(MarkedOutput).max(LIMITS.markedOutputs),
  model: Label.optional().describe("A profile, or a model on the default server."),
});
export type ProposalRequest = z.infer<typeof ProposalRequest>;

const Places = z.array(z.int());

export const FailureMode = z
  .object({
    name: z.string(),
    criterion: z.string().describe("The key of the criterion that looks for it."),
    count: z.int(),
    outputs: Places.describe("Those whose notes show it, by their index in the request."),
  })
  .meta({ id: "FailureMode" });
export type FailureMode = z.infer<typeof FailureMode>;

export const Proposal = z
  .object({
    marked: z.object({ good: z.int(), bad: z.int() }),
    failureModes: z.array(FailureMode).describe("The commonest first. A note may be in several."),
    ungrouped: Places.describe("The bad outputs that have no note, or whose note fits no mode."),
    rubric: Rubric,
    model: z.string().nullable(),
    usage: Usage,
  })
  .meta({ id: "Proposal" });
export type Proposal = z.infer<typeof Proposal>;

export const ImportRequest = strict({
  name: RubricName,
  table: z.string().max(LIMITS.rubricBytes).describe("CSV or TSV: criteria down, levels across."),
  columns: z
    .record(z.string(), z.string())
    .optional()
    .describe("From best, worst, weight, criterion, description, group or gate to its header."),
});
export type ImportRequest = z.infer<typeof ImportRequest>;

export const ImportedRubric = z.object({
  rubric: Rubric,
  notes: z.array(z.string()).describe("What was decided for the table, or left out of it."),
});
export type ImportedRubric = z.infer<typeof ImportedRubric>;
