import type { Slot } from "../../models/attempt.ts";
import { relayedFetch } from "./relay.ts";

/** Cloudflare lets an object have six connections waiting for headers. */
const CALLS_PER_RELAY = 5;
const RELAYS = 40;
/** Each call holds a copy of its subject, and an isolate has 128 MB. */
const MOST_CHARACTERS = 16_000_000;
/**
 * A background queue may use this many times what it leaves free: two thirds when it is alone.
 * So a queue whose model hangs always leaves room for the next, and for callers who are waiting.
 */
const USED_TO_FREE = 2;

interface Usage {
  calls: number;
  characters: number;
}

interface Queue extends Usage {
  hasCaller: boolean;
  waiting: { characters: number; admit(relay: number): void }[];
}

/** Spreads a coordinator's model calls over its own relays, filling the first relay first. */
export class Slots {
  readonly #relay: (index: number) => Fetcher;
  readonly #callsByRelay: number[] = Array(RELAYS).fill(0);
  readonly #queues = new Map<string, Queue>();
  readonly #free: Usage = { calls: RELAYS * CALLS_PER_RELAY, characters: MOST_CHARACTERS };

  constructor(relay: (index: number) => Fetcher) {
    this.#relay = relay;
  }

  slotFor(name: string, hasCaller: boolean, characters: number): Slot {
    return async (send) => {
      const queue = this.#queues.get(name) ?? { hasCaller, calls: 0, characters: 0, waiting: [] };
      this.#queues.set(name, queue);
      const index = await new Promise<number>((admit) => {
        queue.waiting.push({ characters, admit });
        this.#admit();
      });
      try {
        return await send((timeoutMs) => relayedFetch(this.#relay(index), timeoutMs));
      } finally {
        this.#count(queue, index, -1, characters);
        if (queue.calls === 0 && queue.waiting.length === 0) this.#queues.delete(name);
        this.#admit();
      }
    };
  }

  #admit(): void {
    for (;;) {
      const [queue] = [...this.#queues.values()]
        .filter((one) => this.#hasRoom(one))
        .sort((a, b) => Number(b.hasCaller) - Number(a.hasCaller) || a.calls - b.calls);
      const next = queue?.waiting.shift();
      if (!queue || !next) return;
      const index = this.#callsByRelay.findIndex((calls) => calls < CALLS_PER_RELAY);
      this.#count(queue, index, 1, next.characters);
      next.admit(index);
    }
  }

  #hasRoom({ hasCaller, calls, characters, waiting: [next] }: Queue): boolean {
    const free = this.#free;
    if (!next) return false;
    if (hasCaller) return free.calls > 0 && free.characters > 0;
    return (
      calls < USED_TO_FREE * (free.calls - 1) &&
      characters < USED_TO_FREE * (free.characters - next.characters)
    );
  }

  #count(queue: Queue, index: number, calls: 1 | -1, characters: number): void {
    this.#callsByRelay[index] = (this.#callsByRelay[index] ?? 0) + calls;
    queue.calls += calls;
    queue.characters += calls * characters;
    this.#free.calls -= calls;
    this.#free.characters -= calls * characters;
  }
}
