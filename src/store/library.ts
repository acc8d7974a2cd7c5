import { and, inArray, isNotNull, sql } from "drizzle-orm";
import { now } from "../core/ids.ts";
import type { Rubric } from "../rubric/schema.ts";
import type { Bump, VersionNumber } from "../rubric/version.ts";
import { db, transact } from "./connection.ts";
import { type PromptRow, promptHash } from "./prompts.ts";
import { withRetries } from "./retry.ts";
import type { Store, Write } from "./store.ts";
import { installation, rubrics, rubricVersions } from "./tables/library.ts";

export interface ShippedVersion extends VersionNumber {
  id: string;
  rubricId: string;
  key: string;
  bump: Bump;
  hash: string;
  body: Rubric;
}
type ShippedPrompt = Pick<PromptRow, "kind" | "name" | "template">;
type ShippedAgent = { name: string; link: { rubric: string } };

/** What a release ships, and the hash that tells it from another release's. */
interface Library {
  hash: string;
  versions: ShippedVersion[];
  prompts: readonly ShippedPrompt[];
  agents: ShippedAgent[];
}

export function readInstallation(
  store: Store,
): Promise<typeof installation.$inferSelect | undefined> {
  return withRetries(() => db(store).select().from(installation).get());
}

/** These rubrics' Published and Retired versions, lowest number first. */
export function numberedVersions(
  store: Store,
  rubricIds: string[],
): Promise<(typeof rubricVersions.$inferSelect)[]> {
  const { rubricId, major, minor, patch } = rubricVersions;
  return withRetries(() =>
    db(store)
      .select()
      .from(rubricVersions)
      .where(and(inArray(rubricId, rubricIds), isNotNull(major)))
      .orderBy(major, minor, patch),
  );
}

/** It can be repeated, as when two isolates start at once. */
export async function installLibrary(store: Store, library: Library): Promise<void> {
  await transact(store, [
    ...library.versions.flatMap((version) => writeVersion(store, version)),
    ...(await Promise.all(library.prompts.map(writePrompt))),
    ...library.agents.map(writeAgent),
    db(store).update(installation).set({ library: library.hash }),
  ]);
}

function writeVersion(store: Store, version: ShippedVersion): Write[] {
  const { id, rubricId, key, major, minor, patch, bump, hash, body } = version;
  const createdAt = now();
  return [
    db(store)
      .insert(rubrics)
      .values({ id: rubricId, key, name: body.name, inline: false, createdAt })
      .onConflictDoNothing(),
    sql`INSERT OR IGNORE INTO rubric_versions
        (id, rubric_id, status, major, minor, patch, bump, hash, created_at, published_at, body)
      SELECT ${id}, id, 'Published', ${major}, ${minor}, ${patch}, ${bump}, ${hash},
        ${createdAt}, ${createdAt}, ${JSON.stringify(body)}
      FROM rubrics WHERE id = ${rubricId}`,
  ];
}

/** New wording becomes the next revision, unless a user has overridden that prompt. */
async function writePrompt({ kind, name, template }: ShippedPrompt): Promise<Write> {
  const hash = await promptHash({ template, models: [], examples: [] });
  return sql`
    INSERT INTO prompts (kind, name, revision, hash, shipped, created_at, models, examples, template)
    SELECT ${kind}, ${name}, count(*) + 1, ${hash}, 1, ${now()}, '[]', '[]', ${template}
    FROM prompts WHERE kind = ${kind} AND name = ${name}
    HAVING total(hash = ${hash} OR NOT shipped) = 0`;
}

/** A name that is taken is left alone. */
function writeAgent({ name, link }: ShippedAgent): Write {
  return sql`
    INSERT OR IGNORE INTO agents (name, description, updated_at, links)
    SELECT ${name}, '', ${now()}, json_array(json_set(${JSON.stringify(link)}, '$.rubricId', id))
    FROM rubrics WHERE key = ${link.rubric}`;
}
