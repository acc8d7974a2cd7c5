import type { Scope } from "../api/keys.ts";
import { AssayError } from "./errors.ts";

/** Who is asking: an API key, the admin key, or Assay itself. */
export interface Caller {
  id: string;
  name: string;
  scopes: Scope[];
}

export const ADMIN: Caller = { id: "admin", name: "admin", scopes: ["admin"] };
export const SYSTEM: Caller = { id: "system", name: "Assay", scopes: ["admin"] };
export const NOBODY: Caller = { id: "nobody", name: "nobody", scopes: [] };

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
