import { env } from "cloudflare:workers";
import { expect, it } from "vitest";
import { api } from "../support/worker.ts";

function failingWrites(message) {
  const batch = () => Promise.reject(new Error(message));
  return { prepare: (sql) => env.DB.prepare(sql), batch };
}
const disk = (isFull) => ({ fetch: async () => Response.json(isFull) });
const write = (bindings) =>
  api("POST", "/v1/keys", { name: "k", scopes: ["read"] }, { env: bindings });

it.each([
  ["D1_ERROR: Exceeded maximum DB size", undefined, "size limit"],
  ["D1_ERROR: Your account has exceeded D1's maximum account storage limit", undefined, "account"],
  ["database or disk is full: SQLITE_FULL", undefined, "disk is full"],
  ["internal error; reference = 1", disk(true), "disk is full"],
])("names full storage behind %s", async (message, LOCAL_DISK, cause) => {
  expect(await write({ DB: failingWrites(message), LOCAL_DISK })).toMatchObject({
    status: 503,
    body: { error: { code: "storage_full", message: expect.stringContaining(cause) } },
  });
});

it("does not blame a disk that has room, nor believe a query's parameters", async () => {
  const DB = failingWrites("Failed query: INSERT\nparams: Exceeded maximum DB size");
  expect((await write({ DB, LOCAL_DISK: disk(false) })).body.error.code).toBe("internal_error");
});

it("has the health check and the doctor blame the disk, and no binding", async () => {
  const options = { env: { PAYLOADS: undefined, LOCAL_DISK: disk(true) } };
  const health = await api("GET", "/health", undefined, options);
  const doctor = await api("POST", "/v1/doctor", {}, options);
  expect(health.status).toBe(503);
  for (const said of [JSON.stringify(health.body), doctor.body.checks[0].message]) {
    expect(said).toContain("The disk is full.");
    expect(said).not.toContain("binding");
  }
});
