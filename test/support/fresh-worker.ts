// Runs before each test file in workerd. Starting a runtime costs more than most files' tests, so
// files take turns in one. Each still gets empty storage, and a Worker with nothing in its memory.
import { createExecutionContext, reset } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { afterAll, vi } from "vitest";

const bindings = { ...env };
vi.resetModules();

// What a request leaves running would otherwise meet the next file's storage.
const leftRunning: Promise<unknown>[] = [];
const contexts = Object.getPrototypeOf(createExecutionContext());
const { waitUntil } = contexts;
contexts.waitUntil = function (work) {
  leftRunning.push(work);
  waitUntil.call(this, work);
};

afterAll(async () => {
  vi.useRealTimers();
  // One by one, since each may add more.
  for (const work of leftRunning) await Promise.allSettled([work]);
  contexts.waitUntil = waitUntil;
  // D1 and R2 are Durable Objects here, so this empties them too.
  await reset();
  for (const name of Object.keys(env)) if (!(name in bindings)) delete env[name];
  Object.assign(env, bindings);
});
