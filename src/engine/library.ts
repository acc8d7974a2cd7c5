import { and, inArray, isNotNull, type SQLWrapper, sql } from "drizzle-orm";
import { hashOf, sha256 } from "../core/hash.ts";
import { now, stableId } from "../core/ids.ts";
import { SHIPPED_JUDGES } from "../library/judges.ts";
import { SHIPPED_PROMPTS } from "../library/prompts.ts";
import { SHIPPED_RUBRICS } from "../library/rubrics.ts";
import { diffRubrics } from "../rubric/diff.ts";
import { parseValidRubric, rubricKey } from "../rubric/parse.ts";
import { nextVersion, type VersionNumber } from "../rubric/version.ts";
import { db, transact } from "../store/connection.ts";
import { promptHash } from "../store/prompts.ts";
import { withRetries } from "../store/retry.ts";
import type { Store } from "../store/store.ts";
import { installation, rubrics, rubricVersions } from "../store/tables/library.ts";

const SHIPPED_AGENTS = SHIPPED_JUDGES.map(({ name, rubric }) => ({
  name,
  link: { purpose: "Evaluation", rubric, settings: { judge: name }, default: true },
}));

let shipped: string | undefined;
let stocked = false;

/** For the requests that read the library's tables directly, and so never ask for the epoch. */
export async function requireLibrary(store: Store): Promise<void> {
  if (!stocked) stocked = await store.cached("library", async () => true);
}

/** The epoch of the configuration, after storing whatever this release ships and the last did not. */
export async function readEpoch(store: Store): Promise<string> {
  shipped ??= await sha256(JSON.stringify([SHIPPED_RUBRICS, SHIPPED_PROMPTS, SHIPPED_AGENTS]));
  const current = await withRetries(() => db(store).select().from(installation).get());
  if (current?.library === shipped) return current.epoch;
  await transact(store, [
    ...(await rubricStatements(store)),
    ...(await promptStatements()),
    ...agentStatements(),
    db(store).update(installation).set({ library: shipped }),
  ]);
  return (await db(store).select().from(installation).get())?.epoch ?? "";
}

/**
 * A changed rubric becomes the next version of the one that was shipped before. A key whose highest
 * version a user has published or retired is left alone.
 */
async function rubricStatements(store: Store): Promise<SQLWrapper[]> {
  const { parse } = await import("yaml");
  const bodies = SHIPPED_RUBRICS.map((text) => parseValidRubric(parse(text)));
  const { rubricId, major, minor, patch } = rubricVersions;
  const ids = bodies.map((body) => stableId(rubricKey(body)));
  const numbered = await withRetries(() =>
    db(store)
      .select()
      .from(rubricVersions)
      .where(and(inArray(rubricId, ids), isNotNull(major)))
      .orderBy(major, minor, patch),
  );
  const statements: SQLWrapper[] = [];
  for (const body of bodies) {
    const key = rubricKey(body);
    const [id, hash, createdAt] = [stableId(key), await hashOf(body), now()];
    const base = numbered.findLast((version) => version.rubricId === id);
    if (base && (base.id !== stableId(`${key}@${base.hash}`) || base.status === "Retired"))
      continue;
    const bump = base ? diffRubrics(base.body, body).bump : "Major";
    if (bump === "None") continue;
    const next = nextVersion(base as VersionNumber | undefined, bump);
    statements.push(
      db(store)
        .insert(rubrics)
        .values({ id, key, name: body.name, inline: false, createdAt })
        .onConflictDoNothing(),
      sql`INSERT OR IGNORE INTO rubric_versions
            (id, rubric_id, status, major, minor, patch, bump, hash, created_at, published_at, body)
          SELECT ${stableId(`${key}@${hash}`)}, id, 'Published', ${next.major}, ${next.minor},
            ${next.patch}, ${bump}, ${hash}, ${createdAt}, ${createdAt}, ${JSON.stringify(body)}
          FROM rubrics WHERE id = ${id}`,
    );
  }
  return statements;
}

/** New wording becomes the next revision, unless a user has overridden that prompt. */
function promptStatements(): Promise<SQLWrapper[]> {
  return Promise.all(
    SHIPPED_PROMPTS.map(async ({ kind, name, template }) => {
      const hash = await promptHash({ template, models: [], examples: [] });
      return sql`
        INSERT INTO prompts (kind, name, revision, hash, shipped, created_at, models, examples, template)
        SELECT ${kind}, ${name}, count(*) + 1, ${hash}, 1, ${now()}, '[]', '[]', ${template}
        FROM prompts WHERE kind = ${kind} AND name = ${name}
        HAVING total(hash = ${hash} OR NOT shipped) = 0`;
    }),
  );
}

/** A name that is taken is left alone. */
function agentStatements(): SQLWrapper[] {
  return SHIPPED_AGENTS.map(
    ({ name, link }) => sql`
      INSERT OR IGNORE INTO agents (name, description, updated_at, links)
      SELECT ${name}, '', ${now()}, json_array(json_set(${JSON.stringify(link)}, '$.rubricId', id))
      FROM rubrics WHERE key = ${link.rubric}`,
  );
}
