import { logError } from "../core/log.ts";
import { waitAtMost } from "../core/values.ts";
import type { Job } from "../engine/job.ts";
import { Postponed } from "../models/ask.ts";
import type { EvaluationRow } from "../store/history/evaluations.ts";
import type { BatchBook } from "./batch-book.ts";
import type { Holds } from "./holds.ts";
import { fixedRoom, WAITED_LANE } from "./lanes.ts";
import type { Entry, Ledger } from "./ledger.ts";
import { isUnweighed, type Progress, type Runner } from "./runner.ts";

/** Bounds on what a lane holds in memory while its commits lag behind its judging. */
const MOST_UNCOMMITTED = 200;
const MOST_CHARACTERS = 8_000_000;
/** What a stored subject counts for until it has been read, so that only a few are read at once. */
const UNWEIGHED_BYTES = 1_600_000;

interface Load {
  judging: number;
  held: number;
  characters: number;
  room: number;
  /** Told when the lane holds nothing more. */
  watchers: Set<() => void>;
}

/** Null once the job's lane is waiting for a model. */
type Awaited = PromiseWithResolvers<EvaluationRow | null> & { lane: string };

function emptyLoad(): Load {
  return { judging: 0, held: 0, characters: 0, room: 0, watchers: new Set() };
}

/** Starts jobs as their lanes have room. Lanes are apart, so no batch holds up anything else. */
export class Dispatcher {
  readonly #ledger: Ledger;
  readonly #batches: BatchBook;
  readonly #runner: Runner;
  readonly #holds: Holds;
  readonly #keepAlive: (work: Promise<unknown>) => void;
  readonly #loads = new Map<string, Load>();
  readonly #awaited = new Map<number, Awaited>();

  constructor(
    parts: { ledger: Ledger; batches: BatchBook; runner: Runner; holds: Holds },
    keepAlive: (work: Promise<unknown>) => void,
  ) {
    this.#ledger = parts.ledger;
    this.#batches = parts.batches;
    this.#runner = parts.runner;
    this.#holds = parts.holds;
    this.#keepAlive = keepAlive;
  }

  /** Settles with the job's next attempt, or with null as soon as its lane is held. */
  async outcomeOf(seq: number, lane: string): Promise<EvaluationRow | null> {
    if (this.#holds.pauseOf(lane)) return null;
    const awaited = this.#awaited.get(seq) ?? { ...Promise.withResolvers(), lane };
    this.#awaited.set(seq, awaited);
    return awaited.promise;
  }

  fill(lane: string): void {
    const room = this.#holds.narrow(lane, fixedRoom(lane) ?? this.#batches.concurrencyOf(lane));
    const load = this.#loads.get(lane) ?? emptyLoad();
    load.room = room;
    this.#loads.set(lane, load);
    while (
      load.judging < room &&
      load.held < room + MOST_UNCOMMITTED &&
      load.characters < MOST_CHARACTERS
    ) {
      const entry = this.#ledger.take(lane, this.#holds.othersMayPass(lane));
      if (!entry) break;
      this.#keepAlive(this.#attempt(entry, load));
    }
    if (load.held > 0) return;
    this.#loads.delete(lane);
    for (const tell of load.watchers) tell();
  }

  /** Settles once nothing is running in the lane, or the time is up. */
  async quiet(lane: string, waitMs: number): Promise<void> {
    const watchers = this.#loads.get(lane)?.watchers;
    if (!watchers) return;
    const { promise, resolve } = Promise.withResolvers<void>();
    watchers.add(resolve);
    await waitAtMost(waitMs, promise);
    watchers.delete(resolve);
  }

  async #attempt(entry: Entry, load: Load): Promise<void> {
    const { seq, lane, body } = entry;
    const startedAt = Date.now();
    let characters = 0;
    let judging = true;
    const weigh = (contentBytes: number): void => {
      load.characters += body.length + contentBytes - characters;
      characters = body.length + contentBytes;
    };
    const progress: Progress = {
      loaded: (contentBytes) => {
        weigh(contentBytes);
        this.fill(lane);
      },
      judged: () => {
        if (judging) load.judging--;
        judging = false;
        this.fill(lane);
        if (load.judging === 0) return "last";
        return load.judging < load.room ? "soon" : "later";
      },
    };
    load.judging++;
    load.held++;
    let job: Job | undefined;
    try {
      job = fixedRoom(lane) ? (JSON.parse(body) as Job) : this.#batches.jobOf(lane, body);
      weigh(isUnweighed(job) ? UNWEIGHED_BYTES : (job.storedBytes ?? 0));
      const row = await this.#runner.run(entry, job, lane === WAITED_LANE, progress);
      this.#ledger.finish(seq);
      this.#holds.release(lane, startedAt);
      this.#awaited.get(seq)?.resolve(row);
    } catch (error) {
      if (error instanceof Postponed) {
        this.#postpone(entry, error);
      } else {
        logError("job_failed", error, { evaluationId: job?.occasion.id, attempt: entry.attempts });
        await this.#runner.putOff(entry);
        this.#awaited.get(seq)?.reject(new Error("The job has been put off."));
      }
    }
    this.#awaited.delete(seq);
    load.held--;
    load.characters -= characters;
    progress.judged();
  }

  /** Meeting a pause says nothing about the job, so the attempt is not counted. */
  #postpone({ seq, lane, attempts }: Entry, postponed: Postponed): void {
    this.#ledger.putOff(seq, this.#holds.add(lane, postponed), attempts - 1);
    for (const awaited of this.#awaited.values()) if (awaited.lane === lane) awaited.resolve(null);
  }
}
