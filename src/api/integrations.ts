// What sources and sinks have in common.
import { z } from "zod";
import { randomHex } from "../core/hash.ts";
import { strict } from "../core/shapes.ts";

export const IntegrationName = z
  .string()
  .regex(
    /^[A-Za-z0-9][\w.-]{0,99}$/,
    "Use up to 100 letters, digits, dots, hyphens or underscores.",
  );

export const Secret = z
  .string()
  .trim()
  .min(1)
  .max(1000)
  .regex(/^[ -~]*$/, "A secret is one line of ASCII.")
  .describe("Stored encrypted, and never returned.");

export const Rotation = strict({
  secret: Secret,
  graceHours: z.number().min(0).max(720).default(24).describe("How long the old secret holds."),
});
export type Rotation = z.infer<typeof Rotation>;

/** Changes are checked once they are merged with the settings that stay. */
export const Changes = z.record(z.string(), z.unknown());
export type Changes = z.infer<typeof Changes>;

/** For the API description: the fields of the request that makes one, each optional or null. */
export function changesTo(request: z.ZodObject, id: string): z.ZodObject {
  const { name: _name, kind: _kind, ...fields } = request.shape;
  const changes = Object.entries<z.ZodType>(fields).map(([name, field]) => {
    // A default would have a generated client reset every setting that it was not given.
    const isWrapped = field instanceof z.ZodOptional || field instanceof z.ZodDefault;
    const bare = (isWrapped ? field.unwrap() : field) as z.ZodType;
    const change = z.union([bare, z.null()]).optional();
    return [name, field.description ? change.describe(field.description) : change];
  });
  const description =
    "Each field replaces its old value, and null removes it. A field that is left out stays as it is, and an unknown one is refused.";
  return z.object(Object.fromEntries(changes)).meta({ id, description });
}

export const LastError = z.object({ message: z.string(), at: z.string() });
export type LastError = z.infer<typeof LastError>;

export const integrationFields = {
  id: z.string(),
  name: z.string(),
  previousSecretUntil: z.string().nullable().describe("Set while a rotation is under way."),
  lastError: LastError.nullable().describe(
    "Null once a later delivery has got through and none is left Failed.",
  ),
  createdAt: z.string(),
  updatedAt: z.string(),
};

export const Requeue = strict({
  ids: z.array(z.string()).min(1).max(1000).optional().describe("Default: all that can be."),
});
export type Requeue = z.infer<typeof Requeue>;

export const Requeued = z.object({ queued: z.int() });
export type Requeued = z.infer<typeof Requeued>;

export const Removed = z.object({ id: z.string(), deleted: z.literal(true) });
export type Removed = z.infer<typeof Removed>;

const ISSUERS = {
  source: ["svix", "openai", "elevenlabs", "retell"],
  sink: ["langfuse", "langsmith"],
};

/** Whether the platform issues a secret of its own, which a new one would never match. */
export function isIssuedBy(noun: keyof typeof ISSUERS, kind: string): boolean {
  return ISSUERS[noun].includes(kind);
}

/** In the form of Standard Webhooks. Hex is base64 too, and needs no escaping in a URL. */
export function newSecret(): string {
  return `whsec_${randomHex(32)}`;
}

/** A new secret for a kind that has one, where it is the user's to choose. */
export function newSecretFor(noun: keyof typeof ISSUERS, kind: string): string | undefined {
  return ["otlp", "slack"].includes(kind) || isIssuedBy(noun, kind) ? undefined : newSecret();
}
