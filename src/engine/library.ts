import { hashOf, sha256 } from "../core/hash.ts";
import { stableId } from "../core/ids.ts";
import { SHIPPED_JUDGES, SHIPPED_PROMPTS } from "../library/prompts.ts";
import { SHIPPED_RUBRICS } from "../library/rubrics.ts";
import { diffRubrics } from "../rubric/diff.ts";
import { parseValidRubric, rubricKey } from "../rubric/parse.ts";
import { nextVersion, type VersionNumber } from "../rubric/version.ts";
import {
  installLibrary,
  numberedVersions,
  readInstallation,
  type ShippedVersion,
} from "../store/library.ts";
import type { Store } from "../store/store.ts";

const SHIPPED_AGENTS = SHIPPED_JUDGES.map(({ name, rubric }) => ({
  name,
  link: { purpose: "Evaluation", rubric, settings: { judge: name }, default: true },
}));

let shipped: string | undefined;
let installed = false;

/** Reading the epoch installs the library. This does so for requests that use no cached read. */
export async function requireLibrary(store: Store): Promise<void> {
  if (!installed) installed = await store.cached("library", async () => true);
}

/**
 * The epoch of the configuration, after storing whatever this release ships and the last did not.
 */
export async function readEpoch(store: Store): Promise<string> {
  shipped ??= await sha256(JSON.stringify([SHIPPED_RUBRICS, SHIPPED_PROMPTS, SHIPPED_AGENTS]));
  const current = await readInstallation(store);
  if (current?.library === shipped) return current.epoch;
  const versions = await versionsToPublish(store);
  await installLibrary(store, {
    hash: shipped,
    versions,
    prompts: SHIPPED_PROMPTS,
    agents: SHIPPED_AGENTS,
  });
  return (await readInstallation(store))?.epoch ?? "";
}

/**
 * A changed rubric becomes the next version of the one that was shipped before. A key whose highest
 * version a user has published or retired is left alone.
 */
async function versionsToPublish(store: Store): Promise<ShippedVersion[]> {
  const { parse } = await import("yaml");
  const bodies = SHIPPED_RUBRICS.map((text) => parseValidRubric(parse(text)));
  const ids = bodies.map((body) => stableId(rubricKey(body)));
  const numbered = await numberedVersions(store, ids);
  const versions: ShippedVersion[] = [];
  for (const body of bodies) {
    const key = rubricKey(body);
    const [rubricId, hash] = [stableId(key), await hashOf(body)];
    const base = numbered.findLast((version) => version.rubricId === rubricId);
    const isUsers =
      base && (base.id !== stableId(`${key}@${base.hash}`) || base.status === "Retired");
    if (isUsers) continue;
    const bump = base ? diffRubrics(base.body, body).bump : "Major";
    if (bump === "None") continue;
    const number = nextVersion(base as VersionNumber | undefined, bump);
    versions.push({ id: stableId(`${key}@${hash}`), rubricId, key, ...number, bump, hash, body });
  }
  return versions;
}
