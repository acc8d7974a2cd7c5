// Simulated traffic whose truth is known. A subject carries the rule judge's verdict in its data.

import { setTimeout as delay } from "node:timers/promises";
import pLimit from "p-limit";
import { shuffle } from "simple-statistics";
import { expect, vi } from "vitest";
import { seededRandom } from "../../src/stats/random.ts";
import { isTrueAt, YES_NO } from "./rubrics.ts";

export const ruled = (key, more = {}) => ({
  key,
  name: key,
  scale: "yesNo",
  rule: isTrueAt(key),
  ...more,
});
export const yesNo = (yes) => (yes ? "Yes" : "No");

/** Exactly so many of each kind, in a seeded order: `mix("a", [90, {good: true}], [10, …])`. */
export function mix(name, ...kinds) {
  const all = kinds.flatMap(([count, kind]) => Array(count).fill(kind));
  return shuffle(all, seededRandom(name)).map((kind, n) => ({ id: `${name}-${n}`, ...kind }));
}

export function holds({ low, high }, truth) {
  expect(low, `${low} to ${high}`).toBeLessThanOrEqual(truth);
  expect(high, `${low} to ${high}`).toBeGreaterThanOrEqual(truth);
}

/** A time after all that has been judged, and before all that will be. */
export async function moment() {
  await delay(5);
  const time = new Date().toISOString();
  await delay(5);
  return time;
}

export async function simulation(server, key, changes = {}) {
  async function ok(method, path, body?) {
    const reply = await server.api(method, path, body);
    expect(reply.status, JSON.stringify(reply.body)).toBeLessThan(300);
    return reply.body;
  }
  const publish = async (more) => {
    const rubric = {
      key,
      name: key,
      passThreshold: 0.6,
      scales: { yesNo: YES_NO },
    };
    const judged = { evaluator: "Deterministic", criteria: [ruled("good")] };
    await ok("POST", "/v1/rubrics", { ...rubric, ...judged, ...changes, ...more });
    return ok("POST", `/v1/rubrics/${key}/publish`);
  };
  await publish({});
  const get = (what, query = {}) =>
    ok("GET", `/v1/rubrics/${key}/${what}?${new URLSearchParams(query)}`);
  const known = new Map();
  const answersFor = ({ truth }) =>
    Object.entries(truth).map(([key, yes]) => ({ key, level: yesNo(yes) }));
  return {
    ok,
    get,
    publish,
    async send(items, rest = {}) {
      const { id } = await ok("POST", "/v1/batches", { rubric: key, items, ...rest });
      const done = async () => expect((await ok("GET", `/v1/batches/${id}`)).status).toBe("Done");
      await vi.waitFor(done, { timeout: 120_000, interval: 100 });
    },
    /** Each is `{id, judge, truth}`: what the judge is to say, and what people will. */
    judge(subjects, rest = {}) {
      for (const one of subjects) known.set(one.id, one);
      const items = subjects.map(({ id, content = id, judge }) => ({
        subjectId: id,
        subject: { data: { content, ...judge } },
      }));
      return this.send(items, rest);
    },
    label(subjects, random = false) {
      const labels = subjects.map((one) => ({
        subjectId: one.id,
        reviewer: "sheet",
        answers: answersFor(one),
      }));
      return ok("POST", "/v1/reviews/import", { rubric: key, labels, random });
    },
    /** Fills the queue and works through it. A subject that is `hard` is skipped. */
    async review(request) {
      await ok("POST", `/v1/rubrics/${key}/queue`, request);
      const { items } = await ok("GET", `/v1/tasks?rubric=${key}&status=Open&limit=200`);
      await pLimit(4).map(items, ({ id, subjectId }) =>
        known.get(subjectId).hard
          ? ok("POST", `/v1/tasks/${id}/skip`, {})
          : ok("POST", `/v1/tasks/${id}/submit`, { answers: answersFor(known.get(subjectId)) }),
      );
      return items.map(({ subjectId }) => known.get(subjectId));
    },
  };
}

export const GOOD = { judge: { good: true }, truth: { good: true } };
export const BAD = { judge: { good: false }, truth: { good: false } };
/** A failure that the judge passes. */
export const MISSED = { judge: { good: true }, truth: { good: false } };
