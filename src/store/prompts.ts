import { and, desc, eq } from "drizzle-orm";
import { LRUCache } from "lru-cache";
import { hashOf } from "../core/hash.ts";
import type { Prompt, PromptKind } from "../evaluators/contract.ts";
import { db } from "./connection.ts";
import { getPayload } from "./payloads.ts";
import type { Store } from "./store.ts";
import { prompts } from "./tables/library.ts";

export type PromptRow = typeof prompts.$inferSelect;

export function promptHash({
  template,
  models,
  examples,
}: Pick<PromptRow, "template" | "models" | "examples">): Promise<string> {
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

const loaded = new LRUCache<string, Prompt>({
  maxSize: 8_000_000,
  sizeCalculation: (prompt) => JSON.stringify(prompt).length,
});

/** A pinned revision with the content of its examples, or undefined if any of it is gone. */
export async function loadPrompt(
  store: Store,
  kind: PromptKind,
  pin: Pick<Prompt, "name" | "revision" | "hash">,
): Promise<Prompt | undefined> {
  const key = `${kind} ${pin.revision} ${pin.hash} ${pin.name}`;
  const plain = loaded.get(key);
  if (plain) return plain;
  // Examples can be erased, so they are kept only for as long as the epoch stands.
  const prompt = await store.cached(`loaded ${key}`, () => readPrompt(store, kind, pin));
  if (prompt?.examples.length === 0) loaded.set(key, prompt);
  return prompt;
}

async function readPrompt(
  store: Store,
  kind: PromptKind,
  pin: Pick<Prompt, "name" | "revision" | "hash">,
): Promise<Prompt | undefined> {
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
