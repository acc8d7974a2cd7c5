import { env } from "cloudflare:workers";
import { afterEach, describe, expect, it, vi } from "vitest";
import { ruleRubric } from "../support/rubrics.ts";
import { api, keyWith, ok, publish } from "../support/worker.ts";

afterEach(() => vi.restoreAllMocks());

describe("/health", () => {
  const health = (overrides = {}) =>
    api("GET", "/health", undefined, { key: null, env: overrides });

  it("is ok when every part answers", async () => {
    expect(await health()).toMatchObject({ status: 200, body: { status: "ok" } });
  });

  it.each([
    ["payloads", { PAYLOADS: undefined }],
    ["coordinator", { COORDINATOR: undefined }],
    ["adminKey", { ASSAY_ADMIN_KEY: "" }],
  ])("names %s when it fails", async (part, overrides) => {
    const { status, body } = await health(overrides);
    expect(status).toBe(503);
    expect(Object.keys(body.checks).filter((name) => body.checks[name] !== "ok")).toEqual([part]);
  });

  it("says when the schema is behind the code", async () => {
    await env.DB.exec("UPDATE d1_migrations SET name = '-' || name");
    expect((await health()).body.checks.schema).toContain("npm run deploy");
    await env.DB.exec("UPDATE d1_migrations SET name = substr(name, 2)");
  });
});

describe("a rate limit", () => {
  const statuses = async (count, options) => {
    const calls = Array.from({ length: count }, () =>
      api("GET", "/v1/rubrics", undefined, options),
    );
    return (await Promise.all(calls)).map(({ status }) => status).sort();
  };

  it("holds for its own key alone, and says when to come back", async () => {
    const { key } = await ok("POST", "/v1/keys", { scopes: ["read"], requestsPerMinute: 3 });
    expect(await statuses(5, { key })).toEqual([200, 200, 200, 429, 429]);
    const { headers, body } = await api("GET", "/v1/rubrics", undefined, { key });
    expect(Number(headers.get("Retry-After"))).toBe(body.error.retryAfterSeconds);
    expect(await statuses(5, { key: await keyWith("read") })).not.toContain(429);
  });

  it("comes from ASSAY_RATE_LIMIT for a key with none, and never stops the admin key", async () => {
    const limited = { env: { ASSAY_RATE_LIMIT: "1" } };
    expect(await statuses(2, { ...limited, key: await keyWith("read") })).toEqual([200, 429]);
    expect(await statuses(2, limited)).toEqual([200, 200]);
  });
});

it("keeps a trail of who changed what", async () => {
  const { id, key } = await ok("POST", "/v1/keys", { name: "release bot", scopes: ["admin"] });
  await publish(ruleRubric({ key: "audited" }));
  await ok("POST", "/v1/rubrics/audited/retire", undefined, { key });
  const { items } = await ok("GET", "/v1/audit-trail?target=audited");
  expect(items).toMatchObject([
    {
      action: "rubric.retire",
      actorId: id,
      actorName: "release bot",
      details: { version: "1.0.0" },
    },
    { action: "rubric.publish", actorId: "admin" },
    { action: "rubric.draft" },
  ]);
});

it("logs each request by its id, with no subject text, key or SQL parameter", async () => {
  const lines = [];
  for (const level of ["log", "error"])
    vi.spyOn(console, level).mockImplementation((line) => lines.push(line));
  await env.DB.exec(
    "CREATE TRIGGER outage BEFORE INSERT ON subjects BEGIN SELECT RAISE(ABORT, 'down'); END",
  );
  const key = await keyWith("evaluate");
  const options = { key, env: { ASSAY_LOG: undefined } };
  const { status, body } = await api(
    "PUT",
    "/v1/subjects/note/private-id",
    { text: "private words" },
    options,
  );
  expect(status).toBe(500);
  const { requestId } = body.error;
  expect(lines.map((line) => JSON.parse(line))).toMatchObject([
    { event: "request_failed", requestId, message: expect.stringContaining("down") },
    { event: "request", requestId, route: "/v1/subjects/:type/:id", status: 500 },
  ]);
  expect(lines + JSON.stringify(body)).not.toMatch(new RegExp(`private|${key}`));
});
