import { afterEach, beforeEach, expect, it, vi } from "vitest";
import { alongsideStoring } from "../../src/engine/job-content.ts";

beforeEach(() => {
  vi.useFakeTimers();
});
afterEach(() => {
  vi.useRealTimers();
});

it("stores at once after a quick verdict, and leaves no timer behind", async () => {
  const store = vi.fn(async () => {});
  expect(await alongsideStoring(Promise.resolve("verdict"), store)).toBe("verdict");
  expect(store).toHaveBeenCalledOnce();
  expect(vi.getTimerCount()).toBe(0);
});

it("stores while a slow model thinks, and reports a failed write only once the call has ended", async () => {
  const call = Promise.withResolvers();
  const store = vi.fn(() => Promise.reject(new Error("R2 is down.")));
  const failed = vi.fn();
  const both = alongsideStoring(call.promise, store).catch(failed);
  expect(store).not.toHaveBeenCalled();
  await vi.runAllTimersAsync();
  expect(store).toHaveBeenCalledOnce();
  expect(failed).not.toHaveBeenCalled();
  call.resolve("verdict");
  await both;
  expect(failed).toHaveBeenCalledWith(new Error("R2 is down."));
});
