import { runInDurableObject } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { describe, expect, it } from "vitest";
import { LIMITS } from "../../src/core/limits.ts";
import { startBatch } from "../../src/engine/batches.ts";
import { Backlog } from "../../src/jobs/coordinator/backlog.ts";
import { BatchTable } from "../../src/jobs/coordinator/batch-table.ts";
import { Dispatcher } from "../../src/jobs/coordinator/dispatcher.ts";
import { JobTable } from "../../src/jobs/coordinator/job-table.ts";
import { PausedQueues } from "../../src/jobs/coordinator/paused-queues.ts";
import { findBatch } from "../../src/store/batches.ts";
import { modelRubric, ruleRubric } from "../support/rubrics.ts";
import { api, context, eventually, ok, scripted } from "../support/worker.ts";

/** Runs in a Durable Object's storage that nothing else uses. */
const inStorage = (work) =>
  runInDurableObject(env.RELAY.getByName(crypto.randomUUID()), (_, { storage }) =>
    work(new JobTable(storage.sql), storage),
  );

const itemsOf = (...outputs) => outputs.map((output) => ({ subject: { output } }));

describe("the table of jobs", () => {
  it("never lets a finished job's late reply answer for the next job", () =>
    inStorage((jobs) => {
      jobs.add("queue", {});
      const first = jobs.take("queue");
      const late = jobs.journalOf(first);
      jobs.finish(first.seq);
      jobs.add("queue", {});
      const second = jobs.take("queue");
      late.write("judge", "the first job's verdict");
      expect(second.seq).toBe(first.seq);
      expect(jobs.journalOf(second).read("judge")).toBeUndefined();
    }));
});

describe("a queue", () => {
  const dispatcherOf = (jobs, runner) =>
    new Dispatcher(
      {
        jobs,
        runner,
        paused: new PausedQueues(),
        batches: { concurrencyOf: () => 1 },
        backlog: { loadNext() {} },
      },
      () => {},
    );

  it("puts off a job that cannot even be read, and goes on to the next", () =>
    inStorage(async (jobs) => {
      const putOff = [];
      const runner = { putOff: async ({ seq }) => putOff.push(seq) };
      const added = [jobs.add("a batch that is gone", {}), jobs.add("a batch that is gone", {})];
      dispatcherOf(jobs, runner).fill("a batch that is gone");
      await scheduler.wait(10);
      expect(putOff).toEqual(added);
    }));

  it("reads few stored subjects at once, until it knows that they are small", () =>
    inStorage((jobs) => {
      const started = [];
      const run = (...call) => new Promise(() => started.push(call[3]));
      for (let job = 0; job < 30; job++) jobs.add("background", { header: {} });
      dispatcherOf(jobs, { run }).fill("background");
      expect(started).toHaveLength(5);
      for (const progress of started.slice(0, 2)) progress.loaded(LIMITS.subjectBytes);
      for (const progress of started.slice(2)) progress.loaded(100);
      expect(started).toHaveLength(5);
      for (const progress of started) progress.loaded(100);
      expect(started).toHaveLength(30);
    }));
});

describe("a batch", () => {
  it("does not retry an item again whose retry ends while the failures are being read", async () => {
    const model = await scripted({ status: 400 });
    const request = { rubric: modelRubric(), items: itemsOf("a"), settings: { model: model.name } };
    const { id } = await ok("POST", "/v1/batches", request);
    await eventually(`/v1/batches/${id}`, { status: "Done", failed: 1 });
    await inStorage(async (jobs, storage) => {
      const book = new BatchTable(storage, jobs, new Backlog(storage, jobs, context, () => {}));
      const batch = await findBatch(context(), id);
      await book.retry(context(), batch);
      const again = book.retry(context(), batch);
      jobs.finish(jobs.take(id).seq);
      expect((await again).retriesAsked).toBe(1);
      expect(jobs.queues()).toEqual([]);
    });
  });

  it("takes the rest of its items when a request that died between two parts is repeated", async () => {
    const items = itemsOf(...Array.from({ length: 40 }, (_, at) => `${at}`.padEnd(200_000, "x")));
    const request = { rubric: ruleRubric(), items, concurrency: 20 };
    const options = { idempotency: { idempotencyKey: "parts", requestHash: "same" } };
    const ctx = context();
    const addItems = (batch, offset, part) =>
      offset === 0 ? ctx.jobs.addItems(batch, 0, part) : Promise.reject(new Error("Died."));
    await expect(startBatch({ ...ctx, jobs: { addItems } }, request, options)).rejects.toThrow();
    const { id, received } = await startBatch(ctx, request, options);
    expect(received).toBe(40);
    await eventually(`/v1/batches/${id}`, { status: "Done", submitted: 40 });
  });
});

describe("a verdict is stored or Failed, never stuck,", () => {
  const judged = async (reply) => {
    const { name } = await scripted(reply);
    const request = {
      rubric: modelRubric(),
      subject: { output: "Hi" },
      settings: { model: name, samples: 2 },
    };
    return api("POST", "/v1/evaluations", request);
  };

  it("when the model reports impossible token counts", async () => {
    const { body } = await judged({ usage: { prompt_tokens: 1e308, completion_tokens: 0.5 } });
    expect(body).toMatchObject({ status: "Submitted", usage: { inputTokens: 0, outputTokens: 0 } });
  });

  it("when the model's answer nests 100,000 deep", async () => {
    const { body } = await judged({ status: 400, body: "[".repeat(1e5) + "]".repeat(1e5) });
    expect(body.evaluation).toMatchObject({ score: null, error: { code: "model_rejected" } });
  });

  it("when its figures alone are too large for a row", async () => {
    const levels = [0, 1].map((value) => ({ label: `${value}`.padEnd(1900, "字"), value }));
    const criteria = Array.from({ length: 400 }, (_, at) => ({
      key: `c${at}`,
      name: "C",
      scale: "long",
    }));
    const rubric = modelRubric({ criteria, scales: { long: { type: "levels", levels } } });
    const { name } = await scripted({});
    const settings = { model: name, mode: "PerCriterion" };
    const { body } = await api("POST", "/v1/evaluations", {
      rubric,
      subject: { output: "Hi" },
      settings,
    });
    expect(body.evaluation).toMatchObject({ score: null, error: { code: "verdict_too_large" } });
  });
});
