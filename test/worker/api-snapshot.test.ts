import { describe, expect, it } from "vitest";
import snapshot from "../fixtures/openapi.json";
import { breakingChanges } from "../support/api-snapshot/breaking.ts";
import { ok } from "../support/worker.ts";

/** Each has its upgrade step in CHANGELOG.md. */
const ANNOUNCED = [
  "POST /v1/tests: reply 201.messages[].role: it may now be absent",
  "GET /v1/tests/{}: reply 200.messages[].role: it may now be absent",
];

/** The snapshot describes replies that no release gave, so no program can rest on them. */
const MISDESCRIBED = [
  /^GET (\/v1\/evaluations\/export|\/v1\/batches\/{}\/export|\/mcp): reply 200: it was removed/,
  /^GET \/v1\/runs\/{}\/comparison: reply 200\.\w+\.(path|property|old|new|bump): it was removed/,
];

it("keeps every promise of the API's snapshot", async () => {
  const changes = breakingChanges(snapshot, await ok("GET", "/openapi.json"));
  const real = changes.filter((change) => !MISDESCRIBED.some((pattern) => pattern.test(change)));
  expect(real).toEqual(ANNOUNCED);
});

describe("the check for breaking changes", () => {
  /** What it says of the snapshot after an edit. */
  function changesAfter(edit) {
    const api = structuredClone(snapshot);
    const { post, get } = api.paths["/v1/batches"];
    const { Batch, Settings, Criterion } = api.components.schemas;
    const body = post.requestBody.content["application/json"].schema;
    edit({ api, post, get, body, Batch, Settings, Criterion, fields: body.properties });
    return breakingChanges(snapshot, api).join("\n");
  }
  const set = Object.assign;

  it.each([
    ["POST /v1/batches: it was removed", ({ api }) => delete api.paths["/v1/batches"].post],
    ["body.total: it was removed", ({ fields }) => delete fields.total],
    ["reply 202.failed: it was removed", ({ Batch }) => delete Batch.properties.failed],
    ["criteria[].weight: it was removed", ({ Criterion }) => delete Criterion.properties.weight],
    ["parameters.limit: it was removed", ({ get }) => set(get, { parameters: [] })],
    ["reply 202: it was removed", ({ post }) => delete post.responses[202]],
    ["status: the value Cancelled", ({ Batch }) => Batch.properties.status.enum.pop()],
    ["mode: the value PerCriterion", ({ Settings }) => Settings.properties.mode.enum.pop()],
    ["body.total: it is now required", ({ body }) => body.required.push("total")],
    [
      "parameters.limit: it is now required",
      ({ get }) => set(get.parameters[0], { required: true }),
    ],
    ["body.x: it is now required", ({ get }) => set(get, { requestBody: bodyWith(["x"]) })],
    ["no longer takes number", ({ fields }) => set(fields.passThreshold, { type: "integer" })],
    [
      "body.rubric: it no longer takes",
      ({ fields }) => set(fields, { rubric: { type: "string" } }),
    ],
    ["maximum fell to 8", ({ fields }) => set(fields.concurrency, { maximum: 8 })],
    ["minItems rose to 1", ({ fields }) => set(fields.items, { minItems: 1 })],
    ["it has a new pattern", ({ fields }) => set(fields.evaluator, { pattern: "^a" })],
    ["only some values", ({ fields }) => set(fields.evaluator, { enum: ["LLM"] })],
    ["its default changed", ({ fields }) => set(fields.concurrency, { default: 1 })],
    [
      "id: it may now be null",
      ({ Batch }) => set(Batch.properties.id, { type: ["string", "null"] }),
    ],
    ["id: it may now be absent", ({ Batch }) => Batch.required.shift()],
    ["no longer admits evaluate", ({ post }) => set(post, { security: [{ key: ["admin"] }] })],
    [
      "admits no key",
      ({ api, post }) => set(api.paths["/health"].get, { security: post.security }),
    ],
  ])("finds: %s", (words, edit) => {
    expect(changesAfter(edit)).toContain(words);
  });

  it.each([
    ["a route", ({ api, get }) => set(api.paths, { "/v1/more": { get } })],
    ["an optional field", ({ fields }) => set(fields, { more: { type: "string" } })],
    ["an optional body", ({ get }) => set(get, { requestBody: bodyWith([]) })],
    ["a reply's field", ({ Batch }) => Batch.required.push("more")],
    ["a value", ({ Settings }) => Settings.properties.mode.enum.push("More")],
    ["a scope", ({ post }) => post.security.push({ key: ["review"] })],
    ["a type", ({ fields }) => set(fields.total, { type: ["number", "null"] })],
    ["room", ({ fields }) => set(fields.concurrency, { maximum: 1000 })],
  ])("passes the addition of %s", (_, edit) => {
    expect(changesAfter(edit)).toBe("");
  });
});

function bodyWith(required) {
  const schema = { type: "object", required, additionalProperties: false };
  return { content: { "application/json": { schema } } };
}
