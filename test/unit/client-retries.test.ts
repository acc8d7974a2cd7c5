import { afterEach, beforeEach, expect, it, vi } from "vitest";
import { AssayClient } from "../../src/client/index.ts";

beforeEach(() => vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] }));
afterEach(() => vi.useRealTimers());

function turnedAwayOnce() {
  const fetch = vi.fn(async () => Response.json({ live: 1 }));
  fetch.mockResolvedValueOnce(new Response("", { status: 429, headers: { "Retry-After": "30" } }));
  return { fetch, assay: new AssayClient({ url: "https://assay", apiKey: "key", fetch }) };
}

it("the client waits for as long as the server asks", async () => {
  const { fetch, assay } = turnedAwayOnce();
  const reply = assay.storage();
  await vi.advanceTimersByTimeAsync(29_000);
  expect(fetch).toHaveBeenCalledTimes(1);
  await vi.advanceTimersByTimeAsync(2000);
  expect(await reply).toEqual({ live: 1 });
});

it("the client stops waiting when its signal aborts", async () => {
  const { fetch, assay } = turnedAwayOnce();
  const stop = new AbortController();
  const reply = assay.request("GET", "/v1/storage", { signal: stop.signal });
  await vi.advanceTimersByTimeAsync(1000);
  expect(vi.getTimerCount()).toBe(1);
  stop.abort(new Error("Enough."));
  await expect(reply).rejects.toThrow("Enough.");
  expect([fetch.mock.calls.length, vi.getTimerCount()]).toEqual([1, 0]);
});
