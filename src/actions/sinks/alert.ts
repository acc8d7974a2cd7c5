import type { AlertReport } from "../../api/sinks.ts";
import { now } from "../../core/ids.ts";
import { HOUR_MS } from "../../core/periods.ts";
import type { Context } from "../../engine/context.ts";
import { COUNTED } from "../../integrations/tallies.ts";
import { countMarks, siftMarks, tallyMarks, turnAlert } from "../../store/history/alerts.ts";
import type { SinkRow } from "../../store/sinks.ts";

/**
 * A firing alert looks back ten minutes further. Otherwise a rate that stays near the limit would
 * clear it and fire it again with each failure.
 */
const WHILE_FIRING_MS = HOUR_MS + 600_000;

/**
 * Fires or clears the sink's alert if its count has crossed the limit, and says whether it did. All
 * that it goes by is in D1, so a crash can neither lose a message nor add one.
 */
export async function checkAlert(ctx: Context, sink: SinkRow): Promise<boolean> {
  if (!sink.config.alert) return false;
  const { id, alertSince } = sink;
  const { moreThan, counting = "both" } = sink.config.alert;
  const at = Date.now();
  await siftMarks(ctx, id, at - WHILE_FIRING_MS);
  const lastHour = { sinkId: id, standings: COUNTED[counting], since: at - HOUR_MS };
  const watched = alertSince ? { ...lastHour, since: at - WHILE_FIRING_MS } : lastHour;
  const isOver = (await countMarks(ctx, watched, moreThan + 1)) > moreThan;
  if (isOver === (alertSince !== null)) return false;
  const report: AlertReport = {
    moreThan,
    counting,
    firedAt: alertSince ?? now(),
    clearedAt: isOver ? null : now(),
    tallies: await tallyMarks(ctx, lastHour),
  };
  await turnAlert(ctx, sink, report);
  return true;
}
