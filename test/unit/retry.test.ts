import { afterEach, beforeEach, expect, it, vi } from "vitest";
import { retry } from "../../src/core/retry.ts";
import { readAtMost } from "../../src/core/streams.ts";

beforeEach(() => vi.useFakeTimers({ now: 0 }));
afterEach(() => vi.useRealTimers());

/** The times of the attempts at something that always fails, and the error that ends them. */
async function attemptsUnder(policy) {
  const times = [];
  const attempt = async () => {
    throw new Error(`failure ${times.push(Date.now())}`);
  };
  const ended = retry(attempt, { retries: 2, minTimeout: 100, ...policy }).catch((error) => error);
  await vi.runAllTimersAsync();
  return { times, message: (await ended).message };
}

it.each([
  [{}, [0, 100, 300]],
  [{ askedMs: () => 150 }, [0, 150, 350]],
  [{ askedMs: () => 5000 }, [0, 5000, 10_000]],
  [{ when: ({ message }) => message === "failure 1" }, [0, 100]],
])("waits the longer of the back-off and what was asked: %#", async (policy, times) => {
  expect(await attemptsUnder(policy)).toEqual({ times, message: `failure ${times.length}` });
});

it("ends a wait that was asked for as soon as it is aborted", async () => {
  const stop = new AbortController();
  setTimeout(() => stop.abort(new Error("stopped")), 10);
  const outcome = await attemptsUnder({ askedMs: () => 5000, signal: stop.signal });
  expect([outcome, Date.now()]).toEqual([{ times: [0], message: "stopped" }, 10]);
});

it("reads a stream of exactly the limit, and stops reading one that passes it", async () => {
  let read = 0;
  async function* pairs(count) {
    for (read = 1; read <= count; read++) yield Uint8Array.of(read, read);
  }
  expect(await readAtMost(pairs(2), 4)).toEqual(Uint8Array.of(1, 1, 2, 2));
  expect([await readAtMost(pairs(100), 4), read]).toEqual([null, 3]);
});
