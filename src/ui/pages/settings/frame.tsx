import type { Child, FC } from "hono/jsx";
import type { JSX } from "hono/jsx/jsx-runtime";
import type { LastError } from "../../../api/integrations.ts";
import { Time } from "../../components/facts.tsx";
import { Heading, Tabs } from "../../components/layout.tsx";
import { Notice } from "../../components/notices.tsx";
import { Listing, type Paged } from "../../components/table.tsx";
import { type View, withQuery } from "../../page.tsx";

const TABS = ["Models", "Keys", "Sources", "Sinks"] as const;

/** A tab of the settings: what exists, beside the form that adds one more. */
export function settingsView(tab: (typeof TABS)[number], list: Child, form: Child): View {
  const body = (
    <>
      <Heading title="Settings" />
      <Tabs
        label="Settings"
        active={tab}
        tabs={TABS.map((name) => [name, `/settings/${name.toLowerCase()}`])}
      />
      <div class="split major">
        <div class="stack">{list}</div>
        {form}
      </div>
    </>
  );
  return { title: tab, body };
}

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

export function RecentDeliveries<Delivery>(paged: Paged<Delivery>): JSX.Element {
  const none = paged.url.searchParams.has("status") ? "No such deliveries" : "No recent deliveries";
  const filter = <DeliveryFilter url={paged.url} />;
  return <Listing {...paged} none={none} title="Recent deliveries" aside={filter} />;
}
