import type { RefOrRubric } from "../../api/rubrics.ts";
import type { Store } from "../../store/store.ts";
import { findRubric } from "../refs.ts";
import { keepVersion, resolveVersion } from "../versions.ts";

/** The ref to store for a rubric: by key, as a name may change, and for a whole one by content. */
export async function refToKeep(store: Store, choice?: RefOrRubric): Promise<string | undefined> {
  if (choice === undefined) return undefined;
  if (typeof choice === "string") {
    const { rubric, suffix } = await findRubric(store, choice);
    return suffix === undefined ? rubric.key : `${rubric.key}@${suffix}`;
  }
  const version = await resolveVersion(store, choice);
  await keepVersion(store, version);
  return version.pin.key;
}
