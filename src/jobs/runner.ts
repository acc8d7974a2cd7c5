import { sql } from "drizzle-orm";
import pLimit from "p-limit";
import type { Context } from "../engine/context.ts";
import type { Job } from "../engine/job.ts";
import { alongsideStoring, storeContent } from "../engine/job-content.ts";
import { type Judged, judge } from "../engine/judge.ts";
import { failedRow, pendingRow } from "../engine/rows.ts";
import { findEvaluation } from "../store/evaluations.ts";
import type { EvaluationRow } from "../store/tables/evaluations.ts";
import type { Committer } from "./committer.ts";
import { CurrentLimits } from "./current-limits.ts";
import type { Entry, Ledger } from "./ledger.ts";
import type { Slots } from "./slots.ts";

/** High enough that a job which merely met many restarts still finishes. */
const MOST_ATTEMPTS = 25;
const LONGEST_DELAY_MS = 10_000;
/** Of the object's six connections, one is left for the commit. */
const PAYLOAD_WRITES_AT_ONCE = 5;

export interface Tools {
  ledger: Ledger;
  committer: Committer;
  slots: Slots;
  open(): Context;
}

/** Takes one attempt at a job, from its ledger entry to its committed row. */
export class Runner {
  readonly #tools: Tools;
  readonly #limits = new CurrentLimits();
  readonly #payloadWrites = pLimit(PAYLOAD_WRITES_AT_ONCE);

  constructor(tools: Tools) {
    this.#tools = tools;
  }

  /** Calls `judged` when the models are done with. If it throws, the job will be tried again. */
  async run(entry: Entry, job: Job, urgent: boolean, judged: () => void): Promise<EvaluationRow> {
    const { committer, open } = this.#tools;
    const ctx = open();
    const resumed = entry.attempts > 1;
    const stored = resumed ? await findEvaluation(ctx, job.occasion.id) : undefined;
    if (stored && stored.status !== "Pending") return stored;
    const current = urgent && !resumed ? job : await this.#limits.applyTo(ctx, job);
    const verdict =
      entry.attempts > MOST_ATTEMPTS
        ? await givenUp(ctx, job)
        : await this.#judge(ctx, entry, current, urgent);
    judged();
    return committer.commit(verdict, resumed ? "alone" : urgent ? "now" : "soon");
  }

  #judge(ctx: Context, { seq, nonce, body }: Entry, job: Job, urgent: boolean): Promise<Judged> {
    const { ledger, slots } = this.#tools;
    const characters = body.length + (job.storedBytes ?? 0);
    const slot = slots.lend(urgent, characters, job.plan.evaluator.settings.timeoutMs);
    return alongsideStoring(
      judge(ctx, job, { nonce, slot, journal: ledger.journalOf(seq), background: !urgent }),
      this.#payloadWrites(() => storeContent(ctx, job)),
    );
  }

  /** An attempt that failed while storage was down says nothing about the job, and is not counted. */
  async putOff({ seq, attempts }: Entry): Promise<void> {
    const { db, bucket } = this.#tools.open();
    const probes = await Promise.allSettled([db.run(sql`SELECT 1`), bucket.head("probe")]);
    const outage = probes.some(({ status }) => status === "rejected");
    const delayMs = Math.min(LONGEST_DELAY_MS, 250 * 2 ** attempts);
    this.#tools.ledger.putOff(seq, delayMs, outage ? Math.max(1, attempts - 1) : attempts);
  }
}

async function givenUp(ctx: Context, job: Job): Promise<Judged> {
  const row = failedRow(pendingRow(job), {
    code: "attempts_exhausted",
    message: `Judging was cut off ${MOST_ATTEMPTS} times, and has been given up. See the server's log, then try again.`,
  });
  const subjectDigest = await storeContent(ctx, job).then(
    () => row.subjectDigest,
    () => null,
  );
  return { row: { ...row, subjectDigest }, exchanges: [], replaces: job.replaces };
}
