// What setting up a source and a sink have in common.

import type { z } from "zod";
import type { Changes, LastError, Rotation } from "../api/integrations.ts";
import { AssayError, invalid, type Problem } from "../core/errors.ts";
import { now } from "../core/ids.ts";
import { HOUR_MS } from "../core/periods.ts";
import { parseOrRefuse } from "../core/shapes.ts";
import type { Context } from "../engine/context.ts";
import { type Credentials, seal, unseal } from "../integrations/secrets.ts";
import { readSecret } from "../models/endpoint.ts";

/** The columns that hold a source's or sink's secrets. */
interface Sealed {
  secrets: string | null;
  previousSecretUntil: string | null;
}

const keyOf = (ctx: Context): string | undefined => readSecret(ctx.secrets, "ASSAY_ENCRYPTION_KEY");

/** When the previous secret expires, or null if it has. */
export function rotationEnd({ previousSecretUntil: until }: Sealed): string | null {
  return until !== null && until > now() ? until : null;
}

export async function openSecrets(ctx: Context, row: Sealed): Promise<Credentials> {
  if (row.secrets === null) return {};
  const { previousSecret, ...current } = await unseal(row.secrets, keyOf(ctx));
  return rotationEnd(row) ? { ...current, previousSecret } : current;
}

/** As `openSecrets`, but a lost encryption key gives none, so that they can be set again. */
export function secretsToKeep(ctx: Context, row: Sealed): Promise<Credentials> {
  return openSecrets(ctx, row).catch(() => ({}));
}

/** A secret that is replaced outright ends any rotation. */
export async function sealSecrets(
  ctx: Context,
  secrets: Credentials,
  before?: { row: Sealed; secrets: Credentials },
): Promise<Sealed> {
  if (secrets.secret === undefined) return { secrets: null, previousSecretUntil: null };
  const same = before?.secrets.secret === secrets.secret ? before : undefined;
  return {
    secrets: await seal({ ...secrets, previousSecret: same?.secrets.previousSecret }, keyOf(ctx)),
    previousSecretUntil: same?.row.previousSecretUntil ?? null,
  };
}

export async function rotateSecrets(
  ctx: Context,
  row: Sealed,
  { secret, graceHours }: Rotation,
): Promise<Sealed> {
  const old = await openSecrets(ctx, row);
  // Repeating a rotation must not replace the old secret with the new one.
  const previousSecret = old.secret === secret ? old.previousSecret : old.secret;
  const until = new Date(Date.now() + graceHours * HOUR_MS).toISOString();
  return {
    secrets: await seal({ ...old, secret, previousSecret }, keyOf(ctx)),
    previousSecretUntil: previousSecret ? until : null,
  };
}

/** The last error, unless nothing is left failed and a delivery has got through since. */
export function standingError(
  error: LastError | null,
  failed: number,
  lastSuccessAt: string | null,
): LastError | null {
  return error && (failed > 0 || error.at >= (lastSuccessAt ?? "")) ? error : null;
}

/**
 * The request that would make the record as it is, with the changes. `secretField` names the field
 * that is kept sealed, if the record cannot do without it.
 */
export function withChanges<Schema extends z.ZodObject>(
  schema: Schema,
  current: Changes,
  changes: Changes,
  secretField: string | undefined,
): z.output<Schema> {
  const problems: Problem[] = (["name", "kind"] as const)
    .filter((field) => field in changes && changes[field] !== current[field])
    .map((path) => ({ path, message: "It cannot be changed. Make a new one." }));
  if (secretField && current[secretField] === undefined && !(secretField in changes)) {
    const message = `It was lost in an import or with ASSAY_ENCRYPTION_KEY. Give it again with this change (--${secretField}).`;
    problems.push({ path: secretField, message });
  }
  if (problems.length > 0) throw invalid("invalid_request", "The request", problems);
  // A misspelt field is kept, to be refused.
  const kept = Object.entries({ ...current, ...changes }).filter(
    ([field, value]) => value !== null || !Object.hasOwn(schema.shape, field),
  );
  return parseOrRefuse(schema, Object.fromEntries(kept), "The request");
}

/** Sending a stored key to a new address would reveal the key to whoever changed the address. */
export function requireKeyAgain(changes: Changes, path: string): void {
  if (path in changes) return;
  const message = "Give it again when the address that it is sent to changes.";
  throw invalid("invalid_request", "The request", [{ path, message }]);
}

/** Options that the kind needs and lacks, and those given that only other kinds take. */
export function optionProblems<Request extends { kind: string }>(
  request: Request,
  everyOption: string[],
  { options, required = [] }: { options: readonly string[]; required?: readonly string[] },
): Problem[] {
  return everyOption.flatMap((path) => {
    if (Reflect.get(request, path) === undefined) {
      return required.includes(path) ? { path, message: `The kind ${request.kind} needs it.` } : [];
    }
    return options.includes(path) ? [] : { path, message: `The kind ${request.kind} takes none.` };
  });
}

export function nameTaken(noun: "source" | "sink", name: string): AssayError {
  return new AssayError(409, {
    code: `${noun}_exists`,
    message: `There is a ${noun} "${name}" already.`,
    hint: `Change it with \`assay ${noun}s update ${name}\`, or choose another name.`,
  });
}
