import { z } from "zod";
import { strict } from "../core/shapes.ts";
import { pageFields, Time } from "./common.ts";

export const Health = z
  .object({
    status: z.enum(["ok", "failing"]),
    checks: z.record(z.string(), z.string()).describe("For each part, `ok` or what to do."),
    warnings: z.array(z.string()).optional().describe("What works now and soon may not."),
  })
  .meta({ id: "Health" });
export type Health = z.infer<typeof Health>;

export const Storage = z
  .object({
    databaseBytes: z.int(),
    live: z.int().describe("Evaluations in the database."),
    archived: z.int().describe("Evaluations that have moved to R2."),
  })
  .meta({ id: "Storage" });
export type Storage = z.infer<typeof Storage>;

export const AuditEvent = z
  .object({
    id: z.string(),
    actorId: z.string().describe("The key's id, `admin` or `system`."),
    actorName: z.string(),
    action: z.string().describe("Such as `rubric.publish` or `subject.erase`."),
    target: z.string(),
    details: z.record(z.string(), z.unknown()).describe("Its fields depend on the action."),
    createdAt: z.string(),
  })
  .meta({ id: "AuditEvent" });
export type AuditEvent = z.infer<typeof AuditEvent>;

export const AuditQuery = strict({
  action: z.string().optional(),
  target: z.string().optional(),
  actorId: z.string().optional(),
  from: Time.optional(),
  ...pageFields,
});
export type AuditQuery = z.infer<typeof AuditQuery>;
