// For tests inside workerd. Each test file has storage of its own.
import { applyD1Migrations, createExecutionContext } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { expect, inject, vi } from "vitest";
import { SYSTEM } from "../../src/core/caller.ts";
import worker from "../../src/index.ts";
import { openContext } from "../../src/jobs/bindings.ts";
import { modelRequests, scriptModel } from "./scripted-control.ts";

await applyD1Migrations(env.DB, env.MIGRATIONS);

export const ADMIN_KEY = env.ASSAY_ADMIN_KEY;
export const modelUrl = inject("modelUrl");

/**
 * Calls the Worker, and gives `{status, body, headers}`. `key: null` sends none. `env` overrides
 * bindings and secrets for the Worker alone, not for its Durable Objects.
 */
export async function api(method, path, body?, { key = ADMIN_KEY, headers = {}, ...rest } = {}) {
  const raw = typeof body === "string" || body instanceof Uint8Array;
  const request = new Request(`http://assay.test${path}`, {
    method,
    headers: { ...(key && { Authorization: `Bearer ${key}` }), ...headers },
    body: raw ? body : JSON.stringify(body),
  });
  const bindings = { ...env, OPENAI_BASE_URL: modelUrl, ...rest.env };
  const response = await worker.fetch(request, bindings, createExecutionContext());
  const isJson = /^application\/json\b/.test(response.headers.get("Content-Type"));
  const text = new TextDecoder("utf-8", { ignoreBOM: true }).decode(await response.arrayBuffer());
  return {
    status: response.status,
    body: isJson ? JSON.parse(text) : text,
    headers: response.headers,
  };
}

/** The body of a call that must succeed. */
export async function ok(method, path, body?, options?) {
  const reply = await api(method, path, body, options);
  expect(reply.status, JSON.stringify(reply.body)).toBeLessThan(300);
  return reply.body;
}

/** For calling the engine and the store directly. */
export function context(overrides = {}) {
  const bindings = { ...env, OPENAI_BASE_URL: modelUrl, ...overrides };
  return openContext(bindings, createExecutionContext(), SYSTEM);
}

/** A scripted model with a name of its own, for `settings.model`. */
export async function scripted(...replies) {
  const name = `scripted-${crypto.randomUUID()}`;
  const script = (...next) => scriptModel(modelUrl, name, next);
  await script(...replies);
  return { name, script, requests: () => modelRequests(modelUrl, name) };
}

export async function publish(rubric) {
  const { id } = await ok("POST", "/v1/rubrics", rubric);
  return ok("POST", `/v1/rubrics/${id}/publish`);
}

export async function keyWith(...scopes) {
  return (await ok("POST", "/v1/keys", { name: scopes.join("+"), scopes })).key;
}

/** Polls a route until its body has these fields, and gives that body. */
export function eventually(path, expected) {
  const check = async () => {
    const body = await ok("GET", path);
    expect(body).toMatchObject(expected);
    return body;
  };
  return vi.waitFor(check, { timeout: 90_000, interval: 50 });
}
