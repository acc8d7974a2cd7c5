import { z } from "zod";
import { strict } from "../core/shapes.ts";
import { Label } from "./common.ts";

export const Scope = z.enum(["read", "evaluate", "review", "admin"]);
export type Scope = z.infer<typeof Scope>;

export const KeyRequest = strict({
  name: Label.default("unnamed").describe("Who or what uses it. The audit trail shows this."),
  scopes: z.array(Scope).min(1),
  requestsPerMinute: z.int().positive().optional().describe("Default: ASSAY_RATE_LIMIT, or none."),
  replaces: z
    .string()
    .optional()
    .describe("The id of a key whose records, tasks and labels this one takes as its own."),
});
export type KeyRequest = z.infer<typeof KeyRequest>;

export const ApiKey = z
  .object({
    id: z.string(),
    name: z.string(),
    prefix: z.string().describe("The key's first characters, to tell it by."),
    scopes: z.array(Scope),
    requestsPerMinute: z.int().nullable(),
    actsAs: z.string().nullable().describe("The first key of the line that this one replaces."),
    createdAt: z.string(),
    revokedAt: z.string().nullable(),
  })
  .meta({ id: "ApiKey" });
export type ApiKey = z.infer<typeof ApiKey>;

export const NewApiKey = z.object({
  ...ApiKey.shape,
  key: z.string().describe("Shown this once. Only its hash is stored."),
});
export type NewApiKey = z.infer<typeof NewApiKey>;

export const SignInLink = z.object({
  url: z.string().describe("Signs one browser in, once, with the scopes of the key that asked."),
  expiresAt: z.string(),
});
export type SignInLink = z.infer<typeof SignInLink>;
