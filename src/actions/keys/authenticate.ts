import { eq } from "drizzle-orm";
import { ADMIN, type Caller, callerOf } from "../../core/caller.ts";
import { AssayError } from "../../core/errors.ts";
import { sha256 } from "../../core/hash.ts";
import { adviceForKey } from "../../core/set-up-advice.ts";
import type { Context } from "../../engine/context.ts";
import { requireLibrary } from "../../engine/library.ts";
import { meterRequest } from "../../engine/rate-limit.ts";
import { readSecret } from "../../models/endpoint.ts";
import { apiKeys } from "../../store/tables/library.ts";

function refuse(code: string, message: string): never {
  throw new AssayError(401, { code, message, hint: "Send `Authorization: Bearer KEY`." });
}

/** Whose key this is. Only hashes are compared, so timing tells nothing of a key. */
export async function authenticate(ctx: Context, key: string | undefined): Promise<Caller> {
  const adminKey = readSecret(ctx.secrets, "ASSAY_ADMIN_KEY");
  if (!adminKey) {
    throw new AssayError(503, {
      code: "admin_key_missing",
      message: "ASSAY_ADMIN_KEY is not set, so every request is refused.",
      hint: adviceForKey("ASSAY_ADMIN_KEY"),
    });
  }
  if (!key) refuse("key_missing", "This needs an API key.");
  const hash = await sha256(key.trim());
  await requireLibrary(ctx);
  if (hash === (await sha256(adminKey))) return ADMIN;
  const row = await ctx.cached(`key ${hash}`, () =>
    ctx.db.select().from(apiKeys).where(eq(apiKeys.hash, hash)).get(),
  );
  if (!row) refuse("key_unknown", "This API key is not known here.");
  if (row.revokedAt) refuse("key_revoked", "This API key has been revoked.");
  await meterRequest(ctx, row);
  return callerOf(row);
}
