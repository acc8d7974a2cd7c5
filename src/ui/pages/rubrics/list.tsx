import { listRubrics } from "../../../actions/rubrics.ts";
import { PageQuery } from "../../../api/common.ts";
import type { RubricSummary } from "../../../api/rubrics.ts";
import { may } from "../../../core/caller.ts";
import { ButtonLink } from "../../components/fields.tsx";
import { Card, Heading } from "../../components/layout.tsx";
import { Badge } from "../../components/notices.tsx";
import { Pager, RowLink, Table, timeColumn } from "../../components/table.tsx";
import { NONE } from "../../format.ts";
import { at, page, queryOf } from "../../page.tsx";
import { StatusBadge } from "./frame.tsx";

export const rubricListPage = page.get("/rubrics", ["read"], async ({ ctx, url, http }) => {
  const { items, nextCursor } = await listRubrics(ctx, queryOf(http, PageQuery));
  const body = (
    <>
      <Heading title="Rubrics" lead="What good looks like. A published version never changes.">
        {may(ctx.caller, "admin") && (
          <>
            <ButtonLink to="/editor/start">Start from outputs</ButtonLink>
            <ButtonLink to="/editor/import">Import a spreadsheet</ButtonLink>
            <a class="button primary" href="/editor">
              New rubric
            </a>
          </>
        )}
      </Heading>
      <Card>
        <Table<RubricSummary>
          label="Rubrics"
          rows={items}
          columns={[
            {
              head: "Name",
              cell: ({ key, name }) => <RowLink to={at`/rubrics/${key}`}>{name}</RowLink>,
            },
            {
              head: "Key",
              class: "wide fill",
              cell: ({ key }) => <span class="clip mono muted">{key}</span>,
            },
            { head: "Version", cell: ({ version }) => version ?? NONE },
            {
              head: "Status",
              cell: ({ status, hasDraft }) => (
                <>
                  <StatusBadge status={status} />{" "}
                  {hasDraft && status !== "Draft" && <Badge tone="info">Draft</Badge>}
                </>
              ),
            },
            timeColumn("Changed", ({ publishedAt, createdAt }) => publishedAt ?? createdAt),
          ]}
        />
      </Card>
      <Pager url={url} next={nextCursor} />
    </>
  );
  return { title: "Rubrics", body };
});
