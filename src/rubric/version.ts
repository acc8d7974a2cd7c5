import { z } from "zod";
import { hashOf } from "../core/hash.ts";
import type { Rubric } from "./schema.ts";

export const Bump = z.enum(["None", "Patch", "Minor", "Major"]).meta({ id: "Bump" });
export type Bump = z.infer<typeof Bump>;

export interface VersionNumber {
  major: number;
  minor: number;
  patch: number;
}

/** Null for a draft, which has no number yet. */
export function majorOf(version: string | null): number | null {
  return version === null ? null : Number.parseInt(version, 10);
}

export function higherBump(a: Bump, b: Bump): Bump {
  return Bump.options.indexOf(a) >= Bump.options.indexOf(b) ? a : b;
}

export function nextVersion(previous: VersionNumber | undefined, bump: Bump): VersionNumber {
  if (!previous) return { major: 1, minor: 0, patch: 0 };
  const { major, minor, patch } = previous;
  if (bump === "Major") return { major: major + 1, minor: 0, patch: 0 };
  if (bump === "Minor") return { major, minor: minor + 1, patch: 0 };
  return { major, minor, patch: bump === "Patch" ? patch + 1 : patch };
}

/** Equal for two rubrics with the same content, whatever their keys and names. */
export async function contentHash({ key: _key, name: _name, ...content }: Rubric): Promise<string> {
  return (await hashOf(content)).slice(0, 16);
}
