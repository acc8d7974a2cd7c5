import { listDurableObjectIds, runInDurableObject } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { unpackSegment } from "../../src/store/history/archive/segments.ts";

// For tests inside workerd: everything that D1, R2 and the Durable Objects hold.

const TABLES = `SELECT name FROM sqlite_master
  WHERE type = 'table' AND name NOT GLOB '_cf_*' AND name NOT GLOB 'sqlite_*'`;

export async function allRows() {
  const { results } = await env.DB.prepare(TABLES).all();
  const replies = await env.DB.batch(
    results.map(({ name }) => env.DB.prepare(`SELECT * FROM ${name}`)),
  );
  return Object.fromEntries(results.map(({ name }, index) => [name, replies[index].results]));
}

export async function allObjects() {
  const objects = {};
  for (let startAfter; ; ) {
    const page = await env.PAYLOADS.list({ startAfter });
    for (const { key } of page.objects) {
      const object = await env.PAYLOADS.get(key);
      objects[key] = key.endsWith(".gz")
        ? JSON.stringify(await unpackSegment(await object.bytes()))
        : await object.text();
    }
    if (!page.truncated) return objects;
    startAfter = page.objects.at(-1).key;
  }
}

const asText = (value) =>
  JSON.stringify(value, (_, item) =>
    item instanceof ArrayBuffer ? new TextDecoder().decode(item) : item,
  );

async function allDurableStorage() {
  const found = {};
  for (const [binding, namespace] of Object.entries(env)) {
    if (!namespace?.idFromName || binding.startsWith("__")) continue;
    for (const id of await listDurableObjectIds(namespace)) {
      await runInDurableObject(namespace.get(id), (_, { storage: { sql, kv } }) => {
        found[`${binding} ${id} keys`] = [...kv.list()];
        for (const { name } of sql.exec(TABLES).toArray()) {
          found[`${binding} ${id} ${name}`] = sql.exec(`SELECT * FROM ${name}`).toArray();
        }
      });
    }
  }
  return found;
}

/** All that is stored, as text by table or object. */
export async function everythingStored() {
  const all = { ...(await allRows()), ...(await allObjects()), ...(await allDurableStorage()) };
  return Object.entries(all).map(([place, held]) => ({ place, text: place + asText(held) }));
}

/** The tables and objects that hold a text. */
export async function placesHolding(wanted) {
  const all = await everythingStored();
  return all.filter(({ text }) => text.includes(wanted)).map(({ place }) => place);
}
