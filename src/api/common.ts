import { z } from "zod";
import { LIMITS } from "../core/limits.ts";
import { byteLength } from "../core/values.ts";

/** A name or id that the caller chooses. */
export const Label = z
  .string()
  .min(1)
  .max(LIMITS.labelLength)
  // Not `.regex`, which would put into JSON schemas a pattern that many validators cannot read.
  .refine((text) => !/[\p{Cc}\p{Cs}]/u.test(text), "It cannot hold control characters.");

export const Metadata = z
  .record(z.string(), z.unknown())
  .refine(
    (metadata) => Object.keys(metadata).length <= LIMITS.metadataKeys,
    `Metadata has more keys than the limit of ${LIMITS.metadataKeys}.`,
  )
  .refine(
    (metadata) => byteLength(JSON.stringify(metadata)) <= LIMITS.metadataBytes,
    `Metadata is over the limit of ${LIMITS.metadataBytes} bytes.`,
  )
  .describe("Your own tags. History can be filtered by any that is text, a number or a boolean.");
export type Metadata = z.infer<typeof Metadata>;

export const Share = z.number().min(0).max(1);

export const Time = z.union([z.iso.datetime({ offset: true }), z.iso.date()], {
  error: "Give a date such as 2026-03-01, or a time such as 2026-03-01T09:00:00Z.",
});

export const pageFields = {
  limit: z.coerce.number().int().min(1).max(LIMITS.pageSize).default(50),
  cursor: z.string().max(1000).optional().describe("The previous page's nextCursor."),
};
export const PageQuery = z.object(pageFields);
export type PageQuery = z.infer<typeof PageQuery>;

export interface Page<Item> {
  items: Item[];
  nextCursor: string | null;
}

export function pageOf<Item extends z.ZodType>(item: Item): z.ZodType<Page<z.output<Item>>> {
  return z.object({ items: z.array(item), nextCursor: z.string().nullable() });
}

export const ErrorDetails = z
  .object({
    code: z.string(),
    message: z.string(),
    hint: z.string().optional(),
    problems: z.array(z.object({ path: z.string(), message: z.string() })).optional(),
    retryAfterSeconds: z.int().optional(),
    requestId: z.string().optional(),
  })
  .meta({ id: "ErrorDetails" });

export const ErrorReply = z.object({ error: ErrorDetails }).meta({ id: "Error" });
