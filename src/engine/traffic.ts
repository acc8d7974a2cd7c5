import type { Page } from "../api/common.ts";
import type {
  DeliveryError,
  Receipt,
  Source,
  SourceDelivery,
  SourceDeliveryQuery,
} from "../api/sources.ts";

/** What some of a trace's spans tell of it. */
export interface TraceFacts {
  /** Whether its root is among them, and how long the trace then waits for more. */
  rooted: boolean;
  settleMs: number;
  /** By the sender's clock, in milliseconds. */
  beganAt: number;
  /** Only where the source judges whole sessions. */
  sessionId?: string;
}

/** A webhook's event, or some of a trace's spans, redacted and ready to be stored. */
export interface Parcel {
  id: string;
  type?: string;
  subjectId?: string;
  /** UTF-8 JSON by name: the whole event, or each span. None when there is nothing to judge. */
  parts: Record<string, Uint8Array>;
  /** Why there are no parts. */
  reason?: DeliveryError;
  /** For a trace, which may grow. */
  trace?: TraceFacts;
}

export interface ForgottenDeliveries {
  /** One is being handled just now, and was left for another look. */
  running: boolean;
  /** No evaluation of them began after this. Empty if none began. */
  lastBegunAt: string;
}

export type InboxQuery = Omit<SourceDeliveryQuery, "cursor"> & { before?: number };

/** Where one source's deliveries wait. What it has accepted it finishes, even across a crash. */
export interface SourceInbox {
  accept(sourceId: string, parcels: Parcel[]): Promise<Receipt>;
  noteRefusal(message: string): Promise<void>;
  summary(): Promise<Pick<Source, "counts" | "lastReceivedAt" | "lastError">>;
  list(query: InboxQuery): Promise<Page<SourceDelivery>>;
  read(id: string): Promise<{ delivery: SourceDelivery; parts: Uint8Array[] } | undefined>;
  /** Queues Failed deliveries again, and gives how many. */
  replay(ids?: string[]): Promise<number>;
  /** The keys under which these deliveries were judged as parts of a session. */
  sessionKeys(ids: string[]): Promise<string[]>;
  /** Looks again at the sessions that wait, after the source's `sessionIdleMs` has changed. */
  reconsiderSessions(): Promise<void>;
  /** Deletes a delivery with its payload, and says whether there was one. */
  discard(id: string): Promise<boolean>;
  /** Deletes the deliveries that still hold this subject's text, and erases the log of the rest. */
  forget(subjectId: string, until: string): Promise<ForgottenDeliveries>;
  /** Erases older deliveries of any subject, except Waiting ones. Says whether more are left. */
  forgetOlder(before: string): Promise<boolean>;
  empty(): Promise<void>;
}

export interface Traffic {
  inbox(sourceId: string): SourceInbox;
  /** Has a sink's courier look for work now, and keep looking for as long as the sink is enabled. */
  wakeCourier(sinkId: string): Promise<void>;
}
