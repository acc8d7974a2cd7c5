// The lines of an export file, which are also the bodies of the routes. A stored format.
import { z } from "zod";
import { strict } from "../core/shapes.ts";

export const EXPORT_FORMAT = "assay-export";
export const EXPORT_VERSION = 1;

export const ExportHeader = z
  .object({
    format: z.literal(EXPORT_FORMAT),
    version: z.literal(EXPORT_VERSION),
    createdAt: z.string(),
    migrations: z.array(z.string()).describe("The schema that the rows were read from."),
    library: z.string().nullable().describe("A hash of the rubrics and prompts that had shipped."),
    unfinished: z
      .object({
        evaluations: z.int(),
        batches: z.array(z.string()),
        sourceDeliveries: z.int(),
        sinkDeliveries: z.int(),
      })
      .describe("Work that was under way, which an import does not take up."),
  })
  .meta({ id: "ExportHeader" });
export type ExportHeader = z.infer<typeof ExportHeader>;

const RowsPart = z.object({
  table: z.string(),
  columns: z.array(z.string()).min(1),
  rows: z.array(z.array(z.union([z.string(), z.number(), z.null()]))),
});
export type RowsPart = z.infer<typeof RowsPart>;

const ObjectPiece = z.object({
  key: z.string(),
  size: z.int().describe("Of the whole object."),
  offset: z.int(),
  base64: z.string(),
});
export type ObjectPiece = z.infer<typeof ObjectPiece>;

export const ExportPart = z
  .union([RowsPart, z.object({ objects: z.array(ObjectPiece) })])
  .meta({ id: "ExportPart" });
export type ExportPart = z.infer<typeof ExportPart>;

export const ExportStart = z.object({ header: ExportHeader, cursor: z.string() });
export type ExportStart = z.infer<typeof ExportStart>;

export const ExportPageRequest = strict({ cursor: z.string() });

export const ExportPage = z.object({
  part: ExportPart.nullable().describe("Null for an empty table."),
  nextCursor: z.string().nullable(),
});
export type ExportPage = z.infer<typeof ExportPage>;

export const ImportProgress = z
  .object({
    id: z.string(),
    status: z.enum(["Running", "Done"]),
    received: z.int().describe("The number of parts stored, and so that of the next to send."),
    needSecrets: z.object({ sources: z.array(z.string()), sinks: z.array(z.string()) }),
  })
  .meta({ id: "ImportProgress" });
export type ImportProgress = z.infer<typeof ImportProgress>;

export const ImportEnd = strict({ header: ExportHeader, parts: z.int().min(0) });
export type ImportEnd = z.infer<typeof ImportEnd>;
