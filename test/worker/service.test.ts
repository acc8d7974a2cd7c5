import { describe, expect, it } from "vitest";
import { LIMITS } from "../../src/core/limits.ts";
import { ruleRubric } from "../support/rubrics.ts";
import { api, keyWith, ok } from "../support/worker.ts";

const request = { rubric: ruleRubric(), subject: { output: "please" } };

describe("keys", () => {
  it("are shown once, work by scope, and end when revoked", async () => {
    const { id, key } = await ok("POST", "/v1/keys", { name: "dashboard", scopes: ["read"] });
    expect(JSON.stringify(await ok("GET", "/v1/keys"))).not.toMatch(new RegExp(`${key}|hash`));
    expect((await api("GET", "/v1/rubrics", undefined, { key })).status).toBe(200);
    const refused = await api("POST", "/v1/evaluations", request, { key });
    expect([refused.status, refused.body.error.code]).toEqual([403, "scope_missing"]);
    await ok("DELETE", `/v1/keys/${id}`);
    const revoked = await api("GET", "/v1/rubrics", undefined, { key });
    expect([revoked.status, revoked.body.error.code]).toEqual([401, "key_revoked"]);
  });

  it("let an evaluate key read what it made, and nothing else", async () => {
    const [mine, theirs] = [await keyWith("evaluate"), await keyWith("evaluate")];
    const headers = { "Idempotency-Key": "1" };
    const made = await ok("POST", "/v1/evaluations", request, { key: mine, headers });
    const other = await ok("POST", "/v1/evaluations", request, { key: theirs, headers });
    const read = (path) => api("GET", path, undefined, { key: mine });
    expect((await read("/v1/evaluations")).body.items).toEqual([made]);
    for (const part of ["", "/calls", "/subject"]) {
      expect((await read(`/v1/evaluations/${made.id}${part}`)).status).toBe(200);
      expect((await read(`/v1/evaluations/${other.id}${part}`)).status).toBe(404);
    }
  });

  it("are all refused while no admin key is set", async () => {
    const options = { key: await keyWith("admin"), env: { ASSAY_ADMIN_KEY: "" } };
    const { status, body } = await api("GET", "/v1/rubrics", undefined, options);
    expect([status, body.error.message]).toEqual([503, expect.stringContaining("ASSAY_ADMIN_KEY")]);
  });
});

describe("the error envelope", () => {
  it.each(
    [
      ["GET", "/v1/nothing", undefined, 404, "route_not_found"],
      ["POST", "/v1/score", '{"rubric": "secret words', 400, "invalid_json"],
      ["POST", "/v1/score", "[".repeat(100_000) + "]".repeat(100_000), 400, "too_deep"],
      ["POST", "/v1/score", " ".repeat(LIMITS.requestBytes + 1), 413, "request_too_large"],
      ["GET", "/v1/evaluations?limit=201", undefined, 400, "invalid_request"],
    ].map(([method, path, body, status, code]) => ({ method, path, body, status, code })),
  )("carries $code", async ({ method, path, body, status, code }) => {
    const reply = await api(method, path, body);
    expect(reply.status).toBe(status);
    expect(reply.body.error).toMatchObject({ code, requestId: reply.headers.get("X-Request-Id") });
    expect(reply.body.error.message).not.toContain("secret");
  });

  it("suggests the near name of a filter, rather than ignore it", async () => {
    const { body } = await api("GET", "/v1/evaluations?subjectid=1");
    expect(body.error.message).toContain('Did you mean "subjectId"?');
  });
});

it("describes its API, with no key", async () => {
  const { paths, components } = await ok("GET", "/openapi.json", undefined, { key: null });
  const { post } = paths["/v1/evaluations"];
  expect(Object.keys(post.responses)).toEqual(["201", "202", "424", "default"]);
  expect(post.security).toEqual([{ key: ["evaluate"] }]);
  expect(components.schemas.Criterion.properties.criteria.items.$ref).toMatch(/Criterion$/);
  expect(paths["/v1/evaluations"].get.parameters.map(({ name }) => name)).toContain("outcome");
});

it("describes a named shape as itself, and says null where it is used", async () => {
  const { schemas } = (await ok("GET", "/openapi.json")).components;
  const nullable = Object.keys(schemas).filter((name) =>
    [schemas[name], ...(schemas[name].anyOf ?? [])].flatMap(({ type }) => type).includes("null"),
  );
  expect(nullable).toEqual([]);
  expect(schemas.VersionSummary.properties.bump.anyOf).toEqual([
    { $ref: "#/components/schemas/Bump" },
    { type: "null" },
  ]);
});

it("says which routes need a body, and which headers they read", async () => {
  const { paths } = await ok("GET", "/openapi.json");
  const { requestBody, parameters } = paths["/v1/evaluations"].post;
  expect(requestBody.required).toBe(true);
  expect(paths["/v1/doctor"].post.requestBody.required).toBe(false);
  expect(parameters.map(({ name }) => name)).toEqual(["Idempotency-Key", "Prefer"]);
});
