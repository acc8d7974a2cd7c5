import type { SinkEvent, SinkOptions } from "../../api/sinks.ts";
import type { Credentials } from "../secrets.ts";

interface Message {
  /** The same on every attempt. */
  id: string;
  type: SinkEvent;
  timestamp: string;
  /** An evaluation, a batch or a drift report, as the API shows them. */
  data: object;
}

export interface SinkKind {
  options: readonly (keyof SinkOptions)[];
  required?: readonly (keyof SinkOptions)[];
  /** Set where the sink takes scores: the metadata key that says what to attach one to. */
  targetKey?: string;
  /** Why this text cannot be a secret of this kind. */
  checkSecret?(secret: string): string | undefined;
  /**
   * The requests that carry a message, in the same order on every attempt. Each throws an
   * `OutboundError` unless the receiver has it, and a repeat must do no harm.
   */
  requests(message: Message, options: SinkOptions & Credentials): (() => Promise<void>)[];
}
