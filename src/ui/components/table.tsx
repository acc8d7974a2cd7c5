import type { Child, FC, PropsWithChildren } from "hono/jsx";
import type { JSX } from "hono/jsx/jsx-runtime";
import type { Page } from "../../api/common.ts";
import { withQuery } from "../page.tsx";
import { Time } from "./facts.tsx";
import { ButtonLink } from "./fields.tsx";
import { Card } from "./layout.tsx";
import { Empty } from "./notices.tsx";

export interface Column<Row> {
  head: string;
  cell(row: Row): Child;
  /** `number` aligns right, `wide` is left out on a phone, `fill` takes the spare width. */
  class?: string;
}

interface Props<Row> {
  label: string;
  rows: readonly Row[];
  columns: (Column<Row> | false)[];
}

export function Table<Row>({ label, rows, columns }: Props<Row>): JSX.Element {
  const shown = columns.filter((column) => column !== false);
  return (
    <section class="table" aria-label={`${label} table`} tabindex={0}>
      <table>
        <thead>
          <tr>
            {shown.map((column) => (
              <th scope="col" class={column.class}>
                {column.head || <span class="unseen">Actions</span>}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr>
              {shown.map((column) => (
                <td class={column.class}>{column.cell(row)}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </section>
  );
}

/** The link that names a row, and leads to its page. */
export const RowLink: FC<PropsWithChildren<{ to: string }>> = ({ to, children }) => (
  <a class="clip main" href={to}>
    {children}
  </a>
);

export function timeColumn<Row>(head: string, time: (row: Row) => string | null): Column<Row> {
  const cell = (row: Row): Child => {
    const at = time(row);
    return at && <Time at={at} />;
  };
  return { head, class: "wide number", cell };
}

/** A line of explanation, cut to the spare width. */
export function remarkColumn<Row>(head: string, remark: (row: Row) => Child): Column<Row> {
  return { head, class: "wide fill", cell: (row) => <span class="clip muted">{remark(row)}</span> };
}

export interface Paged<Row> {
  url: URL;
  page: Page<Row>;
  table: FC<{ rows: Row[] }>;
}

/** One page of a list as a table. An empty list shows the title `none` and the children. */
export function Listing<Row>({
  url,
  page,
  table: Rows,
  none,
  children,
  ...card
}: PropsWithChildren<Paged<Row> & { none: string; title?: string; aside?: Child }>): JSX.Element {
  return (
    <>
      <Card {...card}>
        {page.items.length > 0 ? (
          <Rows rows={page.items} />
        ) : (
          <Empty title={none}>{children}</Empty>
        )}
      </Card>
      <Pager url={url} next={page.nextCursor} />
    </>
  );
}

export const Pager: FC<{ url: URL; next: string | null }> = ({ url, next }) => {
  const isLater = url.searchParams.has("cursor");
  if (!next && !isLater) return null;
  return (
    <nav class="row end" aria-label="Pages">
      {isLater && <ButtonLink to={withQuery(url, { cursor: null })}>First page</ButtonLink>}
      {next && (
        <a class="button" rel="next" href={withQuery(url, { cursor: next })}>
          Next page
        </a>
      )}
    </nav>
  );
};
