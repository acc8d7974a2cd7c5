import type { ExportHeader } from "../../api/transfer.ts";
import { count } from "../../core/phrases.ts";

/** What an import makes of the work that was under way at the export. */
export function describeUnfinished({ unfinished }: ExportHeader): string[] {
  const { evaluations, batches, sourceDeliveries, sinkDeliveries } = unfinished;
  const deliveries = (amount: number): string => count(amount, "delivery", "deliveries");
  const lines = [
    evaluations && `${count(evaluations, "pending evaluation")}: imported as Failed`,
    batches.length &&
      `${count(batches.length, "running batch", "running batches")}: imported as Cancelled`,
    sourceDeliveries && `${deliveries(sourceDeliveries)} from sources, waiting or failed: left out`,
    sinkDeliveries && `${deliveries(sinkDeliveries)} to sinks, unsent: imported as Failed`,
  ].flatMap((line) => (line ? `  ${line}` : []));
  return lines.length > 0 ? ["Some work was unfinished when the export began:", ...lines] : [];
}
