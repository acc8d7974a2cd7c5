import { isRecord } from "../core/values.ts";

/** The path that a rule's value stands for, when it is written `{path}`. */
export function referencedPath(value: unknown): string | undefined {
  const isReference = isRecord(value) && Object.keys(value).length === 1;
  return isReference && typeof value.path === "string" ? value.path : undefined;
}
