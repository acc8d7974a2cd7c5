// The ways to judge the workload that are Assay's own, and the floor that they are held against.
import assert from "node:assert/strict";
import pLimit from "p-limit";
import type { Evaluation, Settings } from "../../src/client/index.ts";
import type { Model, Stage } from "./stage.ts";
import { freshSubjects, IN_FLIGHT, RUBRIC, type Subject } from "./workload.ts";

/** Judges every subject on every criterion, and throws unless each got its score. */
export type Contestant = (subjects: Subject[]) => Promise<unknown>;

export function eachInFlight(judge: (subject: Subject) => Promise<unknown>): Contestant {
  return (subjects) => pLimit(IN_FLIGHT).map(subjects, judge);
}

async function post(url: string, key: string, body: object): Promise<unknown> {
  const headers = { Authorization: `Bearer ${key}`, "Content-Type": "application/json" };
  const response = await fetch(url, { method: "POST", headers, body: JSON.stringify(body) });
  assert(response.ok, `${url} answered ${response.status}.`);
  return response.json();
}

/** Assay's own request, sent straight to the model with `fetch`. Nothing is checked or stored. */
export async function direct(stage: Stage, model: Model): Promise<Contestant> {
  const [request] = await stage.recording(() => single(stage, { model })(freshSubjects(1)));
  return eachInFlight(({ input, output }) => {
    const messages = [request?.messages[0], { role: "user", content: `${input}\n${output}` }];
    return post(`${stage.modelUrl}/chat/completions`, "unused", { ...request, messages });
  });
}

/** Plain HTTP, with no Idempotency-Key. */
export function single({ server, key }: Stage, settings: Settings): Contestant {
  return eachInFlight(async (subject) => {
    const request = { rubric: RUBRIC.name, subject, settings };
    const { score } = (await post(`${server.url}/v1/evaluations`, key, request)) as Evaluation;
    assert.equal(score, 1);
  });
}

/** The typed client, which sends an Idempotency-Key so that it can retry. */
export function keyed({ assay }: Stage, settings: Settings): Contestant {
  return eachInFlight(async (subject) => {
    const { score } = await assay.evaluations.create({ rubric: RUBRIC.name, subject, settings });
    assert.equal(score, 1);
  });
}

/** From the first byte sent until the typed client has seen that every verdict is stored. */
export function batch({ assay }: Stage, settings: Settings): Contestant {
  return async (subjects) => {
    const items = subjects.map((subject) => ({ subject }));
    const request = { rubric: RUBRIC.name, items, settings, concurrency: IN_FLIGHT };
    const { id } = await assay.batches.create(request);
    const { submitted } = await assay.batches.wait(id);
    assert.equal(submitted, subjects.length);
  };
}
