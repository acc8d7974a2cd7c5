import { DurableObject } from "cloudflare:workers";
import pLimit from "p-limit";
import type { Page } from "../../api/common.ts";
import type { LastError } from "../../api/integrations.ts";
import type { Receipt, SourceDelivery } from "../../api/sources.ts";
import { SYSTEM } from "../../core/caller.ts";
import { now } from "../../core/ids.ts";
import { logError } from "../../core/log.ts";
import type { ForgottenDeliveries, InboxQuery, Parcel, SourceInbox } from "../../engine/traffic.ts";
import { findSource } from "../../store/sources.ts";
import { type Env, openContext } from "../bindings.ts";
import { attemptDelivery } from "./attempt.ts";
import { DeliveryTable } from "./delivery-table.ts";
import { forgetOlder, forgetSubject } from "./forgetting.ts";
import { readParts } from "./pieces.ts";
import { type DeliveryRow, deliveryView } from "./schema.ts";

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
