import { DurableObject } from "cloudflare:workers";
import pLimit from "p-limit";
import { type Handled, judgeAgain, judgeArrival } from "../../actions/sources/judge.ts";
import { unpack } from "../../actions/sources/parcels.ts";
import { deliveryErrorOf, nothingToJudge } from "../../actions/sources/triage.ts";
import type { Page } from "../../api/common.ts";
import type { LastError } from "../../api/integrations.ts";
import type { DeliveryError, Receipt, SourceDelivery } from "../../api/sources.ts";
import { SYSTEM } from "../../core/caller.ts";
import { AssayError } from "../../core/errors.ts";
import { now } from "../../core/ids.ts";
import { LIMITS } from "../../core/limits.ts";
import { logError } from "../../core/log.ts";
import type { Context } from "../../engine/context.ts";
import type { ForgottenDeliveries, InboxQuery, Parcel, SourceInbox } from "../../engine/traffic.ts";
import type { Span } from "../../integrations/otlp/span.ts";
import { holdsDocuments } from "../../integrations/otlp/trace.ts";
import { OutboundError } from "../../integrations/outbound.ts";
import type { Session } from "../../integrations/sessions.ts";
import { AGENT_FAILED, agentFailed } from "../../integrations/sources/contract.ts";
import type { Arrival } from "../../integrations/sources/events.ts";
import { findSource, type SourceRow } from "../../store/sources.ts";
import { type Env, openContext } from "../bindings.ts";
import { type Attempt, DeliveryTable } from "./delivery-table.ts";
import { forgetOlder, forgetSubject } from "./forgetting.ts";
import { type DeliveryRow, deliveryView, readParts } from "./schema.ts";

/** Deliveries to an alarm: few enough for its 1,000 queries, even with a source's most rubrics. */
const ROUND_SIZE = 40;
/** An object may have six connections waiting for headers. */
const AT_ONCE = 5;
const WATCHDOG_MS = 2000;

/** One source's deliveries: stored and acknowledged here, then shaped and handed to coordinators. */
export class Inbox extends DurableObject<Env> implements SourceInbox {
  #deliveries = new DeliveryTable(this.ctx.storage.sql);
  readonly #kv = this.ctx.storage.kv;
  #alarmAt: number | undefined;
  #working = false;
  /** The source was changed after the round under way read it. */
  #sourceChanged = false;
  /** The deliveries that are being attempted. */
  readonly #underWay = new Set<number>();

  async accept(sourceId: string, parcels: Parcel[]): Promise<Receipt> {
    const received = this.ctx.storage.transactionSync(() => {
      this.#kv.put("last", { sourceId, receivedAt: now() });
      return parcels.filter((parcel) => this.#deliveries.add(parcel)).length;
    });
    this.#arm();
    return { received, duplicates: parcels.length - received };
  }

  #last(): { sourceId: string; receivedAt: string } | undefined {
    return this.#kv.get("last");
  }

  async noteRefusal(message: string): Promise<void> {
    this.#kv.put<LastError>("error", { message, at: now() });
  }

  async summary(): ReturnType<SourceInbox["summary"]> {
    return {
      counts: this.#deliveries.counts(),
      lastReceivedAt: this.#last()?.receivedAt ?? null,
      lastError: this.#kv.get<LastError>("error") ?? null,
    };
  }

  async list(query: InboxQuery): Promise<Page<SourceDelivery>> {
    return this.#deliveries.list(query);
  }

  async read(id: string): ReturnType<SourceInbox["read"]> {
    const row = this.#deliveries.find(id);
    return (
      row && { delivery: deliveryView(row), parts: await readParts(this.ctx.storage.sql, row.seq) }
    );
  }

  async replay(ids?: string[]): Promise<number> {
    const queued = this.#deliveries.replay(ids);
    // If the fault stands, these deliveries will report it again.
    if (queued > 0 && this.#deliveries.counts().failed === 0) this.#kv.delete("error");
    this.#arm();
    return queued;
  }

  async sessionKeys(ids: string[]): Promise<string[]> {
    return this.#deliveries.sessions.keysOf(ids);
  }

  async reconsiderSessions(): Promise<void> {
    this.#sourceChanged = true;
    this.#deliveries.sessions.reconsider();
    this.#arm();
  }

  async discard(id: string): Promise<boolean> {
    return this.#deliveries.remove(id);
  }

  async forget(subjectId: string, until: string): Promise<ForgottenDeliveries> {
    return forgetSubject(this.ctx.storage, subjectId, until, this.#underWay);
  }

  async forgetOlder(before: string): Promise<boolean> {
    return forgetOlder(this.ctx.storage, before);
  }

  async empty(): Promise<void> {
    await this.ctx.storage.deleteAll();
    this.#deliveries = new DeliveryTable(this.ctx.storage.sql);
  }

  /** Sets the alarm without waiting: the runtime sends no reply until the write is on disk. */
  #arm(notBefore = Date.now()): void {
    const due = this.#deliveries.nextDue();
    if (this.#working || due === null) return;
    const at = Math.max(due, notBefore);
    if (this.#alarmAt !== undefined && this.#alarmAt <= at) return;
    this.#alarmAt = at;
    void this.ctx.storage.setAlarm(at);
  }

  /** Hands the due deliveries to coordinators, and so never waits for a model itself. */
  override async alarm(): Promise<void> {
    this.#working = true;
    let pause = 0;
    try {
      await this.ctx.storage.setAlarm(Date.now() + WATCHDOG_MS);
      this.#deliveries.removeExpired();
      await this.#round();
    } catch (error) {
      logError("inbox_failed", error);
      pause = WATCHDOG_MS;
    }
    this.#working = false;
    this.#alarmAt = undefined;
    if (this.#deliveries.nextDue() === null) await this.ctx.storage.deleteAlarm();
    else this.#arm(Date.now() + pause);
  }

  async #round(): Promise<void> {
    const ctx = openContext(this.env, this.ctx, SYSTEM);
    this.#sourceChanged = false;
    const source = await findSource(ctx, "id", this.#last()?.sourceId ?? "");
    if (!source) return this.empty();
    const begun = new Set<string>();
    const parts = ({ seq }: DeliveryRow): Promise<Uint8Array[]> =>
      readParts(this.ctx.storage.sql, seq);
    await pLimit(AT_ONCE).map(this.#deliveries.due(ROUND_SIZE), async (id) => {
      const attempt =
        !this.#sourceChanged &&
        this.#deliveries.beginAttempt(id, source.config.sessionIdleMs, begun);
      if (!attempt) return;
      for (const { seq } of attempt.rows) this.#underWay.add(seq);
      try {
        const error = await attemptDelivery(ctx, this.#deliveries, source, attempt, parts);
        if (error) await this.noteRefusal(error.message);
      } finally {
        for (const { seq } of attempt.rows) this.#underWay.delete(seq);
      }
    });
  }
}

const MOST_ATTEMPTS = 25;
const LONGEST_DELAY_MS = 600_000;

const FAULT: DeliveryError = {
  code: "internal_error",
  message: "Handling it failed inside Assay or its storage.",
  hint: "See the server's log. It is tried again for some hours, and can then be replayed.",
};

/** With the longest delay between attempts, a trace waits an hour for its answer. */
const ATTEMPTS_AWAITING_ANSWER = 6;

const ANSWER_AWAITED: DeliveryError = {
  code: "answer_awaited",
  message: "The trace has retrieved documents, and no span to judge yet.",
};

/** Ignoring a trace drops its spans, and a late answer would be judged without its documents. */
function awaitsAnswer({ attempts }: DeliveryRow, source: SourceRow, spans: unknown): boolean {
  const isTrace = source.kind === "otlp" && Array.isArray(spans);
  return isTrace && attempts <= ATTEMPTS_AWAITING_ANSWER && holdsDocuments(spans as Span[]);
}

function requireWithinLimit({ bytes }: DeliveryRow, source: SourceRow): void {
  if (source.kind !== "otlp" || bytes <= LIMITS.traceBytes) return;
  throw new AssayError(413, {
    code: "trace_too_large",
    message: `The trace's spans are over the limit of ${LIMITS.traceBytes / 2 ** 20} MiB.`,
    hint: "Start a new trace for each answer, or record less in its spans.",
  });
}

/** A trace with nothing to judge is Ignored, whatever becomes of its session. */
function outcomeFor({ id }: DeliveryRow, handled: Handled): Handled {
  const reason = handled.leftOut?.get(id);
  if (reason === undefined) return handled;
  if ("ignored" in reason) return { status: "Ignored", error: nothingToJudge(reason.ignored) };
  return handled.status === "Failed"
    ? { ...handled, error: agentFailed(reason.agentFailure) }
    : handled;
}

/** One attempt at a delivery or a session. It is settled, or put off if trying again may help. */
async function attemptDelivery(
  ctx: Context,
  deliveries: DeliveryTable,
  source: SourceRow,
  { rows, session }: Attempt,
  readParts: (row: DeliveryRow) => Promise<Uint8Array[]>,
): Promise<DeliveryError | undefined> {
  const attempts = Math.max(...rows.map((row) => row.attempts));
  async function read(row: DeliveryRow): Promise<Arrival> {
    requireWithinLimit(row, source);
    return unpack(source.kind, row.id, await readParts(row));
  }
  try {
    if (attempts > MOST_ATTEMPTS) throw new AssayError(500, FAULT);
    const traces = rows.map((row) => ({ id: row.id, read: () => read(row) }));
    const arrival: Arrival | Session = session
      ? { id: session.key, subjectId: session.sessionId, traces }
      : await read(rows[0] as DeliveryRow);
    const takePlaceUnderCap = (): boolean =>
      deliveries.takePlaceUnderCap(rows, source.config.dailyCap);
    const handled = arrival.replays
      ? await judgeAgain(ctx, source, arrival.replays)
      : await judgeArrival(ctx, source, arrival, takePlaceUnderCap);
    const awaiting = new Set<DeliveryRow>();
    for (const row of rows.filter((one) => outcomeFor(one, handled).status === "Ignored")) {
      if (awaitsAnswer(row, source, (await read(row)).payload)) awaiting.add(row);
    }
    // This loop awaits nothing, so a session's traces are settled all together or not at all.
    for (const row of rows) {
      const outcome = outcomeFor(row, handled);
      if (awaiting.has(row)) deliveries.putOff(row, LONGEST_DELAY_MS, ANSWER_AWAITED);
      else deliveries.settle(row, outcome);
      if (session && outcome.status === "Ignored") deliveries.sessions.reopen(row.seq);
    }
    // A failure of the traced agent is not reported as the source's last error.
    return handled.status === "Failed" && handled.error?.code !== AGENT_FAILED
      ? handled.error
      : undefined;
  } catch (fault) {
    const reason = deliveryErrorOf(fault);
    if (!reason) logError("delivery_failed", fault, { source: source.name });
    const error = reason ?? FAULT;
    const mayPass = !reason || (fault instanceof OutboundError && fault.mayPass);
    for (const row of rows) {
      if (mayPass && attempts < MOST_ATTEMPTS) {
        deliveries.putOff(row, Math.min(LONGEST_DELAY_MS, 500 * 2 ** attempts), error);
      } else {
        deliveries.settle(row, { status: "Failed", error });
      }
    }
    return error;
  }
}
