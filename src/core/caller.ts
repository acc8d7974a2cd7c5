// The rules of access. A route's scopes admit a key, and these rules say what the key may reach.
import type { Scope } from "../api/keys.ts";
import { AssayError, notFound } from "./errors.ts";

/** Who is asking: an API key, the admin key, or Assay itself. */
export interface Caller {
  /** The id stored on what the caller makes. A key that replaces another takes that key's id. */
  id: string;
  /** The id of the key in use, for the audit trail, the log and sign-ins. */
  keyId: string;
  name: string;
  scopes: Scope[];
}

export const ADMIN: Caller = { id: "admin", keyId: "admin", name: "admin", scopes: ["admin"] };
export const SYSTEM: Caller = { id: "system", keyId: "system", name: "Assay", scopes: ["admin"] };
export const NOBODY: Caller = { id: "nobody", keyId: "nobody", name: "nobody", scopes: [] };

export function callerOf(key: Omit<Caller, "keyId"> & { actsAs: string | null }): Caller {
  return { id: key.actsAs ?? key.id, keyId: key.id, name: key.name, scopes: key.scopes };
}

/** Whether the caller has any one of the scopes. */
export function may(caller: Caller, ...scopes: Scope[]): boolean {
  return caller.scopes.some((scope) => scope === "admin" || scopes.includes(scope));
}

export function requireScope(caller: Caller, ...scopes: Scope[]): void {
  if (may(caller, ...scopes)) return;
  throw new AssayError(403, {
    code: "scope_missing",
    message: `This needs the scope ${scopes.join(" or ")}, and the key has ${caller.scopes.join(", ")}.`,
    hint: "Use another key, or have an admin make one with `assay keys create`.",
  });
}

/** Without `read`, a key sees only what it made. Undefined when the caller sees everything. */
export function onlyMadeBy(caller: Caller): string | undefined {
  return may(caller, "read") ? undefined : caller.id;
}

export function maySee(caller: Caller, { createdBy }: { createdBy: string }): boolean {
  return (onlyMadeBy(caller) ?? createdBy) === createdBy;
}

export type Intent = "see" | "change";

/**
 * Gives the record that an id named, if the caller may reach it. A record that the key may not see
 * is refused as if it did not exist, and only its maker or an admin may change one.
 */
export function reach<Made extends { createdBy: string }>(
  caller: Caller,
  intent: Intent,
  made: Made | undefined,
  { kind, id, hint }: { kind: string; id: string; hint?: string },
): Made {
  if (!made || !maySee(caller, made)) throw notFound(kind, id.slice(0, 200), hint);
  if (intent === "see" || made.createdBy === caller.id || may(caller, "admin")) return made;
  throw new AssayError(403, {
    code: "made_by_another_key",
    message: `Another key made this ${kind}, so this one can read it and cannot change it.`,
    hint: "Use the key that made it, or an admin key.",
  });
}
