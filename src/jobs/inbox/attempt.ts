import { judgeAgain } from "../../actions/sources/judge-again.ts";
import { type Handled, judgeArrival } from "../../actions/sources/judge-arrival.ts";
import { unpack } from "../../actions/sources/parcels.ts";
import { deliveryErrorOf, nothingToJudge } from "../../actions/sources/triage.ts";
import type { DeliveryError } from "../../api/sources.ts";
import { AssayError } from "../../core/errors.ts";
import { LIMITS } from "../../core/limits.ts";
import { logError } from "../../core/log.ts";
import type { Context } from "../../engine/context.ts";
import type { Span } from "../../integrations/otlp/span.ts";
import { holdsDocuments } from "../../integrations/otlp/trace.ts";
import { OutboundError } from "../../integrations/outbound.ts";
import type { Session } from "../../integrations/sessions.ts";
import { AGENT_FAILED, agentFailed } from "../../integrations/sources/contract.ts";
import type { Arrival } from "../../integrations/sources/events.ts";
import type { SourceRow } from "../../store/sources.ts";
import type { Attempt, DeliveryTable } from "./delivery-table.ts";
import type { DeliveryRow } from "./schema.ts";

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
export async function attemptDelivery(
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
