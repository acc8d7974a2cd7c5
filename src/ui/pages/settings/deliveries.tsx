import type { FC } from "hono/jsx";
import type { JSX } from "hono/jsx/jsx-runtime";
import type { Page } from "../../../api/common.ts";
import type { LastError } from "../../../api/integrations.ts";
import { Time } from "../../components/facts.tsx";
import { Card, Tabs } from "../../components/layout.tsx";
import { Empty, Notice } from "../../components/notices.tsx";
import { Pager } from "../../components/table.tsx";
import { withQuery } from "../../links.ts";

export const LastErrorNotice: FC<{ error: LastError | null }> = ({ error }) =>
  error && (
    <Notice tone="warn" title="Last error:">
      {error.message} <Time at={error.at} />
    </Notice>
  );

const DeliveryFilter: FC<{ url: URL }> = ({ url }) => (
  <Tabs
    small
    label="Deliveries"
    active={url.searchParams.get("status") ?? "All"}
    tabs={[
      ["All", url.pathname],
      ["Failed", withQuery(url.pathname, { status: "Failed" })],
    ]}
  />
);

interface Props<Delivery> {
  url: URL;
  page: Page<Delivery>;
  table: FC<{ deliveries: Delivery[] }>;
}

export function RecentDeliveries<Delivery>({
  url,
  page,
  table: Rows,
}: Props<Delivery>): JSX.Element {
  const none = url.searchParams.has("status") ? "No such deliveries" : "No recent deliveries";
  return (
    <>
      <Card title="Recent deliveries" aside={<DeliveryFilter url={url} />}>
        {page.items.length > 0 ? <Rows deliveries={page.items} /> : <Empty title={none} />}
      </Card>
      <Pager url={url} next={page.nextCursor} />
    </>
  );
}
