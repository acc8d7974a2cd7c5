import type { Problem } from "../core/errors.ts";
import { toHex } from "../core/hash.ts";
import { LIMITS } from "../core/limits.ts";
import { formatPath } from "../core/shapes.ts";
import { isRecord } from "../core/values.ts";
import type { Path } from "./findings.ts";
import type { Rubric } from "./schema.ts";

const MADE_KEY_LENGTH = 60;

/** Lowercase words of any script, joined by hyphens. Empty when the text has no word. */
export function slug(text: string): string {
  const words = text
    .slice(0, 10 * LIMITS.keyLength) // normalising a long run of accents is quadratic
    .normalize("NFKC")
    .toLowerCase()
    .match(/[\p{L}\p{N}][\p{L}\p{M}\p{N}]*/gu);
  return [...(words ?? []).join("-")].slice(0, LIMITS.keyLength).join("").replace(/-$/, "");
}

/** Makes keys from names, and never the same key twice. */
export function keyMaker(): (name: string) => string {
  const taken = new Set<string>();
  return (name) => {
    const stem = slug([...name].slice(0, MADE_KEY_LENGTH).join("")) || "criterion";
    let key = stem;
    for (let nth = 2; taken.has(key); nth++) key = `${stem}-${nth}`;
    taken.add(key);
    return key;
  };
}

export function rubricKey({ key, name }: Pick<Rubric, "key" | "name">): string {
  // A name of symbols alone has no slug, yet two such names must not share a key.
  const spelledOut = (): string => `rubric-${toHex(new TextEncoder().encode(name))}`;
  return key ?? (slug(name) || slug(spelledOut()));
}

/** Why a key is unusable. A key must work as a ref, and in a URL. */
function rubricKeyProblem(key: string): string | undefined {
  if (key.trim() === "") return "The key is empty. Leave it out to use a slug of the name.";
  if ([...key].length > LIMITS.keyLength) return `The key is over ${LIMITS.keyLength} characters.`;
  if (/[@/]/.test(key)) return 'A key cannot contain "@" or "/", which have a meaning in a ref.';
  if (key.startsWith("inline:")) return 'Keys that start with "inline:" are made by Assay alone.';
  if (key === "." || key === "..") return "A key needs more than dots, to be usable in a URL.";
  return undefined;
}

// The checks below read the input as it was written, so that they apply to drafts too.

const RESERVED = "__proto__";

export function namingProblems({ key, name }: Record<string, unknown>, keyPath: string): Problem[] {
  const keyProblem = typeof key === "string" && rubricKeyProblem(key);
  const isBlank = typeof name === "string" && name.trim() === "";
  return [
    ...(keyProblem ? [{ path: keyPath, message: keyProblem }] : []),
    ...(isBlank ? [{ path: "name", message: "The name is empty." }] : []),
  ];
}

/** Parsing would silently drop a scale or an anchor named `__proto__`. */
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
