import type { Person } from "../../store/history/labels.ts";
import { keyNames } from "../../store/keys.ts";
import type { Store } from "../../store/store.ts";

const ID_SHOWN = 6;

/**
 * Gives each person a display name that no other of them has. Where two keys use one reviewer's
 * name, the key's name is added, and where the keys' names are alike too, the end of the key's id.
 */
export async function tellApart(
  store: Store,
  people: readonly Person[],
): Promise<(person: Person) => string> {
  const nameOf = ({ rater }: Person): string => rater?.toLowerCase() ?? "";
  const keysByName = new Map<string, string[]>();
  for (const [name, all] of Map.groupBy(people, nameOf)) {
    const keys = new Set(all.map(({ createdBy }) => createdBy));
    if (keys.size > 1) keysByName.set(name, [...keys]);
  }
  const names = keysByName.size > 0 ? await keyNames(store) : undefined;
  const keyName = (id: string): string => names?.get(id) ?? "key";
  return (person) => {
    const { rater, createdBy } = person;
    const keys = keysByName.get(nameOf(person));
    if (!keys) return rater ?? "";
    const own = keyName(createdBy);
    const isShared = keys.some((id) => id !== createdBy && keyName(id) === own);
    return `${rater} (${isShared ? `${own} ${createdBy.slice(-ID_SHOWN)}` : own})`;
  };
}
