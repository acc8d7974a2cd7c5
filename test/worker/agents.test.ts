import { expect, it } from "vitest";
import { api, keyWith, ok } from "../support/worker.ts";

const save = (...links) => api("POST", "/v1/agents", { name: "helper", links });
const rubric = "assistant-reply";

it("ships an agent for each specialist judge, linked to its rubric", async () => {
  const first = await ok("GET", "/v1/agents?limit=10");
  const rest = await ok("GET", `/v1/agents?cursor=${first.nextCursor}`);
  expect(first.items.length + rest.items.length).toBe(15);
  const { id } = await ok("GET", "/v1/rubrics/query-answer");
  expect((await ok("GET", "/v1/agents/sql-author")).links).toEqual([
    {
      purpose: "Evaluation",
      rubric: "query-answer",
      rubricId: id,
      settings: { judge: "sql-author" },
      default: true,
    },
  ]);
});

it("shows a change at the next request, and takes back what it gave", async () => {
  await save({ rubric });
  expect((await ok("GET", "/v1/agents/helper")).links).toHaveLength(1);
  await save({ rubric }, { rubric, purpose: "ProductionSampling", sampleRate: 0, dailyCap: 5 });
  const agent = await ok("GET", "/v1/agents/helper");
  expect(agent.links[1]).toMatchObject({ sampleRate: 0, dailyCap: 5 });
  expect((await ok("POST", "/v1/agents", agent)).links).toEqual(agent.links);
  await ok("DELETE", "/v1/agents/helper");
  expect((await api("GET", "/v1/agents/helper")).status).toBe(404);
});

it.each([
  [[{ rubric: "nothing-like-it" }], "no rubric"],
  [[{ rubric, evaluator: "Human" }], "Human"],
  [[{ rubric, settings: { judge: "nobody" } }], "nobody"],
  [[{ rubric }, { rubric }], "already"],
  [[{ rubric, sampleRate: 1 }], "ProductionSampling"],
  [[{ rubric, purpose: "SelfCheck", default: true }], "Only an Evaluation link"],
  [
    [
      { rubric, default: true },
      { rubric: "query-answer", default: true },
    ],
    "Another link",
  ],
])("refuses links that could not work: %j", async (links, cause) => {
  expect((await save(...links)).body.error.message).toContain(cause);
});

it("lets only an admin change an agent", async () => {
  const key = await keyWith("read", "evaluate");
  expect((await api("POST", "/v1/agents", { name: "x" }, { key })).status).toBe(403);
});
