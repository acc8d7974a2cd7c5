import type { Fields, Value } from "./json.ts";

/** `trim` knows every Unicode space but U+0085. */
export function trimmed(text: string): string {
  return text.replaceAll("\u0085", " ").trim();
}

export function folded(text: string): string {
  return trimmed(text).normalize().toLowerCase();
}

/** The values of a field, in any letter case. `name` is lower case. */
export function valuesOf(object: Fields, name: string): Value[] {
  return object.entries.filter(([field]) => folded(field) === name).map(([, value]) => value);
}

/** Finds an item by its name as written, or else in another case where only one item fits. */
export function nameFinder<Item>(
  items: readonly Item[],
  nameOf: (item: Item) => string,
): (name: string) => Item | undefined {
  const byFoldedName = Map.groupBy(items, (item) => folded(nameOf(item)));
  return (name) => {
    const near = byFoldedName.get(folded(name)) ?? [];
    if (near.length === 1) return near[0];
    return (
      near.find((item) => nameOf(item) === name) ??
      near.find((item) => nameOf(item) === trimmed(name))
    );
  };
}
