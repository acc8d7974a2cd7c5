import { env } from "cloudflare:workers";
import { expect, it, onTestFinished, vi } from "vitest";
import { ruleRubric } from "../support/rubrics.ts";
import { api, eventually, ok, scripted } from "../support/worker.ts";

const ABANDONED = { status: "Cancelled", abandoned: true };
const item = { subject: { output: "Yes, please." } };

const fallSilent = (id) =>
  env.DB.prepare("UPDATE batches SET awaited_until = '2020-01-01T00:00:00.000Z' WHERE id = ?")
    .bind(id)
    .run();

it("ends a batch whose upload stops, and takes it up again without judging twice", async () => {
  const body = { rubric: ruleRubric(), items: [item], total: 3 };
  const start = () => ok("POST", "/v1/batches", body, { headers: { "Idempotency-Key": "slow" } });
  const { id } = await start();
  const path = `/v1/batches/${id}`;
  await eventually(path, { status: "Running", submitted: 1 });
  await fallSilent(id);
  expect(await ok("GET", path)).toMatchObject(ABANDONED);
  expect((await ok("GET", "/v1/batches")).items).toMatchObject([ABANDONED]);

  expect(await start()).toMatchObject({ id, status: "Running", received: 1 });
  await fallSilent(id);
  await ok("POST", `${path}/items`, { offset: 1, items: [item] });
  await eventually(path, { status: "Running", submitted: 2 });
  await ok("POST", `${path}/items`, { offset: 2, items: [item] });
  await fallSilent(id);
  expect(await eventually(path, { status: "Done", submitted: 3 })).not.toHaveProperty("abandoned");
});

it("goes on with the items that it has accepted", async () => {
  const model = await scripted({ hang: true });
  const rubric = { name: "Kind", criteria: [{ id: "kind", description: "Is kind" }] };
  const body = { rubric, settings: { model: model.name }, items: [item], total: 2 };
  const { id } = await ok("POST", "/v1/batches", body);
  await fallSilent(id);
  expect((await ok("GET", `/v1/batches/${id}`)).status).toBe("Running");
  await ok("POST", `/v1/batches/${id}/cancel`);
});

it("ends a run that misses its own deadline, and keeps all its batches alive together", async () => {
  const cases = [{ name: "a" }, { name: "b", rubric: ruleRubric() }];
  const definition = { name: "s", rubric: ruleRubric(), cases };
  const { id, judgings } = await ok("POST", "/v1/runs", { definition, sendOutputs: true });
  expect(judgings).toHaveLength(2);
  const path = `/v1/runs/${id}`;
  await ok("POST", `${path}/outputs`, { offset: 0, outputs: [], nextWithinSeconds: 1 });
  await eventually(path, { ...ABANDONED, result: null });
  expect((await ok("GET", `${path}/cases`)).items[0].status).toBe("Unjudged");
  const first = await ok("POST", `${path}/outputs`, { offset: 0, outputs: [item] });
  expect(first.status).toBe("Running");

  await ok("POST", `${path}/cancel`);
  expect(await ok("GET", path)).not.toHaveProperty("abandoned");
  expect((await api("POST", `${path}/outputs`, { offset: 1, outputs: [item] })).status).toBe(409);
});

it("lets retention have the verdicts of an abandoned batch", async () => {
  const { id } = await ok("POST", "/v1/batches", { rubric: ruleRubric(), items: [item], total: 2 });
  await eventually(`/v1/batches/${id}`, { submitted: 1 });
  await ok("PUT", "/v1/retention", { eraseAfterDays: 1, removeAfterDays: 1 });
  vi.setSystemTime(Date.now() + 2 * 86_400_000);
  onTestFinished(() => vi.useRealTimers());
  const kept = async () => {
    await ok("POST", "/v1/retention/run");
    return (await ok("GET", `/v1/evaluations?batch=${id}`)).items.length;
  };
  expect(await kept()).toBe(1);
  await fallSilent(id);
  expect(await kept()).toBe(0);
});
