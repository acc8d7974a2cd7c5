import type { Page } from "../../api/common.ts";
import type { AuditEvent } from "../../api/service.ts";
import { LIMITS } from "../../core/limits.ts";
import { Command } from "../command.ts";
import { integer } from "../options.ts";
import { minute, tableOf } from "../terminal/text.ts";

type Options = { action?: string; target?: string; limit: number; cursor?: string };

export default new Command("audit-trail")
  .description("List who published, erased or changed what")
  .option("--action <name>", "such as rubric.publish or subject.erase")
  .option("--target <name>", "such as a rubric's key")
  .option("--limit <n>", "how many to show", integer(1, LIMITS.pageSize), 50)
  .option("--cursor <cursor>", "where the last page ended")
  .handle(async (cli, query: Options) => {
    const page = await cli.request<Page<AuditEvent>>("GET", "/v1/audit-trail", { query });
    cli.print(page, () => describeEvents(page.items));
    if (page.nextCursor && !cli.json) cli.note(`For more, add --cursor ${page.nextCursor}`);
  });

function describeEvents(events: AuditEvent[]): string {
  if (events.length === 0) return "Nothing yet.";
  return tableOf(events, {
    "When (UTC)": (one) => minute(one.createdAt),
    Who: (one) => one.actorName,
    Did: (one) => one.action,
    To: (one) => one.target,
    Details: ({ details }) => (Object.keys(details).length > 0 ? JSON.stringify(details) : ""),
  });
}
