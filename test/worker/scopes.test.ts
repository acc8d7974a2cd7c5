import { expect, it } from "vitest";
import { api, keyWith, ok } from "../support/worker.ts";

const SCOPES = ["read", "evaluate", "review"];

const { paths } = await ok("GET", "/openapi.json");
const operations = Object.entries(paths).flatMap(([path, methods]) =>
  Object.entries(methods).map(([method, { security }]) => ({
    name: `${method.toUpperCase()} ${path}`,
    admits: security.flatMap(({ key }) => key),
    call: (key) =>
      api(method.toUpperCase(), path.replace(/\{\w+\}/g, "absent"), undefined, { key }),
  })),
);
const guarded = operations.filter(({ admits }) => admits.length > 0);

it("leaves only health and signed deliveries open", () => {
  const open = operations.filter((one) => !guarded.includes(one)).map(({ name }) => name);
  expect(open.filter((name) => name !== "POST /v1/hooks/{name}")).toEqual(["GET /health"]);
});

it("refuses every other route with no key, or an unknown one", async () => {
  expect(guarded.length).toBeGreaterThan(30);
  for (const { name, call } of guarded) {
    expect([(await call(null)).status, (await call("guess")).status], name).toEqual([401, 401]);
  }
});

it.each(SCOPES)("admits a %s key exactly where the description says", async (scope) => {
  const key = await keyWith(scope);
  for (const { name, admits, call } of guarded) {
    const { status } = await call(key);
    expect(status === 403, name).toBe(!admits.includes(scope));
    expect(status, name).toBeLessThan(500);
  }
});

it("keeps keys, URLs and publishing to admins", () => {
  const sensitive =
    /\/v1\/(keys|sources|sinks|audit-trail)|^(POST|PUT|PATCH|DELETE) \/v1\/models|\/publish$/;
  for (const { name, admits } of guarded.filter(({ name }) => sensitive.test(name))) {
    expect(admits, name).toEqual(["admin"]);
  }
});
