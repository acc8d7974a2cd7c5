import { Command } from "commander";
import type { Page } from "../../api/common.ts";
import type { AuditEvent } from "../../api/service.ts";
import { LIMITS } from "../../core/limits.ts";
import { action } from "../action.ts";
import { integer } from "../options.ts";
import { minute, table } from "../terminal/table.ts";

type Options = { action?: string; target?: string; limit: number; cursor?: string };

export default new Command("audit-trail")
  .description("List who published, erased or changed what")
  .option("--action <name>", "such as rubric.publish or subject.erase")
  .option("--target <name>", "such as a rubric's key")
  .option("--limit <n>", "how many to show", integer(1, LIMITS.pageSize), 50)
  .option("--cursor <cursor>", "where the last page ended")
  .action(
    action(async (cli, query: Options) => {
      const client = await cli.connect();
      const page = await client.request<Page<AuditEvent>>("GET", "/v1/audit-trail", { query });
      const rows = page.items.map((event) => [
        ...[minute(event.createdAt), event.actorName, event.action, event.target],
        Object.keys(event.details).length > 0 ? JSON.stringify(event.details) : "",
      ]);
      cli.print(page, () =>
        rows.length > 0
          ? table(["When (UTC)", "Who", "Did", "To", "Details"], rows)
          : "Nothing yet.",
      );
      if (page.nextCursor && !cli.json) cli.note(`For more, add --cursor ${page.nextCursor}`);
    }),
  );
