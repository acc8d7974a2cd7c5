// For tests inside workerd: a source, and a platform that posts to it.

import { runInDurableObject } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { expect, vi } from "vitest";
import { SECRET, signed } from "./platforms.ts";
import { ruleRubric } from "./rubrics.ts";
import { api, eventually, ok, publish } from "./worker.ts";

/** Makes a standard source on a rubric of its own, unless `fields` say otherwise. */
export async function makeSource(fields = {}) {
  const name = `source-${crypto.randomUUID()}`;
  const rubric = fields.rubric || fields.rubrics ? undefined : (await publish(ruleRubric())).key;
  const made = await ok("POST", "/v1/sources", {
    name,
    kind: "standard",
    secret: SECRET,
    rubric,
    ...fields,
  });
  const path = `/v1/sources/${name}`;
  return {
    ...made,
    path,
    /** Signed as a Standard Webhooks message, unless `headers` are given. */
    post(id, payload, { headers, ...signing } = {}) {
      const body = typeof payload === "string" ? payload : JSON.stringify(payload);
      return api("POST", made.path, body, {
        key: null,
        headers: headers ?? signed(id, body, signing),
      });
    },
    settled: (counts = {}) => eventually(path, { counts: { waiting: 0, ...counts } }),
    deliveries: async (query = "") => (await ok("GET", `${path}/deliveries?${query}`)).items,
    /** Its evaluations, once this many are finished. */
    evaluations: (count) =>
      vi.waitFor(
        async () => {
          const { items } = await ok("GET", `/v1/evaluations?metadata.source=${name}&limit=200`);
          expect(items.map(({ status }) => status)).toEqual(Array(count).fill("Submitted"));
          return items;
        },
        { timeout: 60_000, interval: 50 },
      ),
    inInbox: (work) =>
      runInDurableObject(env.INBOX.getByName(made.id), (_, { storage }) => work(storage)),
  };
}

export async function subjectOf({ id }) {
  const { text, data } = await ok("GET", `/v1/evaluations/${id}/subject`);
  return { text, data };
}
