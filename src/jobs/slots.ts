import type { Slot } from "../models/attempt.ts";
import { relayedFetch } from "./relay.ts";

/** Cloudflare lets an object have six connections waiting for headers. */
const CALLS_PER_RELAY = 5;
const RELAYS = 40;
/** Kept free for callers who are waiting, however much background work there is. */
const RESERVED_CALLS = 50;
/** Each call holds a copy of its subject, and an isolate has 128 MB. */
const MOST_CHARACTERS_IN_FLIGHT = 16_000_000;

/** Spreads a coordinator's model calls over its own relays, filling the lowest first. */
export class Slots {
  readonly #relay: (index: number) => Fetcher;
  readonly #calls: number[] = Array(RELAYS).fill(0);
  readonly #queues = { urgent: [] as Waiter[], patient: [] as Waiter[] };
  #inFlight = 0;
  #characters = 0;

  constructor(relay: (index: number) => Fetcher) {
    this.#relay = relay;
  }

  lend(urgent: boolean, characters: number, timeoutMs: number | undefined): Slot {
    return async (send) => {
      const index = await new Promise<number>((admit) => {
        this.#queues[urgent ? "urgent" : "patient"].push({ characters, admit });
        this.#admit();
      });
      try {
        return await send(relayedFetch(this.#relay(index), timeoutMs));
      } finally {
        this.#count(index, -1, characters);
        this.#admit();
      }
    };
  }

  #admit(): void {
    for (;;) {
      const { urgent, patient } = this.#queues;
      const queue = urgent.length > 0 ? urgent : patient;
      const room = RELAYS * CALLS_PER_RELAY - (queue === urgent ? 0 : RESERVED_CALLS);
      if (this.#inFlight >= room || this.#characters > MOST_CHARACTERS_IN_FLIGHT) return;
      const waiter = queue.shift();
      if (!waiter) return;
      const index = this.#calls.findIndex((calls) => calls < CALLS_PER_RELAY);
      this.#count(index, 1, waiter.characters);
      waiter.admit(index);
    }
  }

  #count(index: number, calls: 1 | -1, characters: number): void {
    this.#calls[index] = (this.#calls[index] ?? 0) + calls;
    this.#inFlight += calls;
    this.#characters += calls * characters;
  }
}

interface Waiter {
  characters: number;
  admit(relay: number): void;
}
