import { z } from "zod";
import { canonicalJson } from "../core/hash.ts";
import { Bump } from "./semver.ts";

export const Change = z
  .object({
    path: z.string().describe("`rubric`, `criteria.KEY`, `scales.NAME` or `bands.LABEL`."),
    property: z.string().describe("A field, or `added` or `removed`."),
    old: z.unknown().describe("Null where it was unset."),
    new: z.unknown(),
    bump: Bump,
  })
  .meta({ id: "Change" });
export type Change = z.infer<typeof Change>;

/** One change for each property whose two values differ. */
export function changesIn<T extends object>(
  path: string,
  [base, draft]: [T, T],
  bump: Bump,
  properties: readonly (keyof T & string)[],
): Change[] {
  return properties
    .map((property) => ({
      path,
      property,
      old: base[property] ?? null,
      new: draft[property] ?? null,
      bump,
    }))
    .filter((change) => canonicalJson(change.old) !== canonicalJson(change.new));
}

export function added(path: string, value: unknown, bump: Bump): Change {
  return { path, property: "added", old: null, new: value, bump };
}

export function removed(path: string, value: unknown, bump: Bump): Change {
  return { path, property: "removed", old: value, new: null, bump };
}

/** A change when the names on both sides come in another order. Arrivals and exits are not one. */
export function reordering(path: string, base: string[], draft: string[]): Change[] {
  const shared = (names: string[], others: Set<string>): { order: string[] } => ({
    order: names.filter((name) => others.has(name)),
  });
  const sides = [shared(base, new Set(draft)), shared(draft, new Set(base))] as const;
  return changesIn(path, [...sides], "Patch", ["order"]);
}
