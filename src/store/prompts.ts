import { and, desc, eq, lt, notExists, sql } from "drizzle-orm";
import { alias } from "drizzle-orm/sqlite-core";
import { LRUCache } from "lru-cache";
import type { Page, PageQuery } from "../api/common.ts";
import type { PromptQuery } from "../api/prompts.ts";
import { hashOf } from "../core/hash.ts";
import type { Prompt, PromptKind } from "../evaluators/contract.ts";
import { writeAudited } from "./audit.ts";
import { db } from "./connection.ts";
import { nameCursor, nameIn, numberIn, toPage } from "./paging.ts";
import { getPayload } from "./payloads.ts";
import type { Store, StoreWithCaller } from "./store.ts";
import { prompts } from "./tables/library.ts";

export type PromptRow = typeof prompts.$inferSelect;

type PromptBody = Pick<PromptRow, "template" | "models" | "examples">;
type Pin = Pick<Prompt, "name" | "revision" | "hash">;

export function promptHash({ template, models, examples }: PromptBody): Promise<string> {
  return hashOf({ template, models, examples });
}

/** One revision, or the latest. */
export function findPrompt(
  store: Store,
  kind: PromptKind,
  name: string,
  revision?: number,
): Promise<PromptRow | undefined> {
  const pinned = revision === undefined ? undefined : eq(prompts.revision, revision);
  return db(store)
    .select()
    .from(prompts)
    .where(and(eq(prompts.kind, kind), eq(prompts.name, name), pinned))
    .orderBy(desc(prompts.revision))
    .limit(1)
    .get();
}

export async function promptNamesOf(store: Store, kind: PromptKind): Promise<string[]> {
  const rows = await db(store)
    .selectDistinct({ name: prompts.name })
    .from(prompts)
    .where(eq(prompts.kind, kind));
  return rows.map(({ name }) => name);
}

/** The latest revision of each prompt, by kind and name. */
export async function promptPage(store: Store, query: PromptQuery): Promise<Page<PromptRow>> {
  const { kind, limit, cursor } = query;
  const [afterKind, afterName = ""] = nameIn("prompts", cursor).split("/");
  const next = alias(prompts, "next");
  const isNext = sql`(${next.kind}, ${next.name}, ${next.revision}) = (${prompts.kind}, ${prompts.name}, ${prompts.revision} + 1)`;
  const rows = await db(store)
    .select()
    .from(prompts)
    .where(
      and(
        kind && eq(prompts.kind, kind),
        sql`(${prompts.kind}, ${prompts.name}) > (${afterKind}, ${afterName})`,
        notExists(db(store).select({ revision: next.revision }).from(next).where(isNext)),
      ),
    )
    .orderBy(prompts.kind, prompts.name)
    .limit(limit + 1);
  return toPage(rows, limit, (row) => nameCursor("prompts", `${row.kind}/${row.name}`));
}

/** Newest first. */
export async function revisionPage(
  store: Store,
  kind: PromptKind,
  name: string,
  { limit, cursor }: PageQuery,
): Promise<Page<PromptRow>> {
  const older = lt(prompts.revision, numberIn(cursor) ?? Number.MAX_SAFE_INTEGER);
  const rows = await db(store)
    .select()
    .from(prompts)
    .where(and(eq(prompts.kind, kind), eq(prompts.name, name), older))
    .orderBy(desc(prompts.revision))
    .limit(limit + 1);
  return toPage(rows, limit, (row) => row.revision);
}

/** False when another request took the revision's number first. */
export async function insertPrompt(store: StoreWithCaller, prompt: PromptRow): Promise<boolean> {
  const { kind, name, revision, hash } = prompt;
  try {
    const insert = db(store).insert(prompts).values(prompt);
    await writeAudited(store, insert, "prompt.save", `${kind}/${name}@${revision}`, { hash });
  } catch (error) {
    if (await findPrompt(store, kind, name, revision)) return false;
    throw error;
  }
  return true;
}

const loaded = new LRUCache<string, Prompt>({
  maxSize: 8_000_000,
  sizeCalculation: (prompt) => JSON.stringify(prompt).length,
});

/** A pinned revision with the content of its examples, or undefined if any of it is gone. */
export async function loadPrompt(
  store: Store,
  kind: PromptKind,
  pin: Pin,
): Promise<Prompt | undefined> {
  const key = `${kind} ${pin.revision} ${pin.hash} ${pin.name}`;
  const plain = loaded.get(key);
  if (plain) return plain;
  // Examples can be erased, so they are kept only for as long as the epoch stands.
  const prompt = await store.cached(`loaded ${key}`, () => readPrompt(store, kind, pin));
  if (prompt?.examples.length === 0) loaded.set(key, prompt);
  return prompt;
}

async function readPrompt(store: Store, kind: PromptKind, pin: Pin): Promise<Prompt | undefined> {
  const row = await findPrompt(store, kind, pin.name, pin.revision);
  if (!row) return undefined;
  const prompt: Prompt = { ...pin, kind, template: row.template, models: row.models, examples: [] };
  for (const example of row.examples) {
    // An erased example has no answers, and stays erased if its content is ever stored again.
    const content = example.answers.length > 0 && (await getPayload(store, example.subjectDigest));
    if (!content) return undefined;
    prompt.examples.push({ ...example, content });
  }
  return prompt;
}
