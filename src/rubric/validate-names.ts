import type { Problem } from "../core/errors.ts";
import { formatPath } from "../core/shapes.ts";
import { isRecord } from "../core/values.ts";
import type { Path } from "./findings.ts";
import { rubricKeyProblem } from "./key.ts";

// These read the input as it was written, so that a draft is held to them too.

const RESERVED = "__proto__";

export function namingProblems({ key, name }: Record<string, unknown>, keyPath: string): Problem[] {
  const keyProblem = typeof key === "string" && rubricKeyProblem(key);
  const isBlank = typeof name === "string" && name.trim() === "";
  return [
    ...(keyProblem ? [{ path: keyPath, message: keyProblem }] : []),
    ...(isBlank ? [{ path: "name", message: "The name is empty." }] : []),
  ];
}

/** Parsing would drop a scale or an anchor of this name without a word. */
export function reservedNameProblems(node: unknown, at: Path = []): Problem[] {
  if (!isRecord(node)) return [];
  const field = at.length === 0 ? "scales" : "anchors";
  const named = node[field];
  const path = formatPath([...at, field, RESERVED]);
  const message = `The name "${RESERVED}" is reserved. Choose another.`;
  const children: unknown[] = Array.isArray(node.criteria) ? node.criteria : [];
  return [
    ...(isRecord(named) && Object.hasOwn(named, RESERVED) ? [{ path, message }] : []),
    ...children.flatMap((child, index) => reservedNameProblems(child, [...at, "criteria", index])),
  ];
}
