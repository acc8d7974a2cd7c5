import type { FC } from "hono/jsx";
import type { LastError } from "../../../api/integrations.ts";
import { Time } from "../../components/facts.tsx";
import { Tabs } from "../../components/layout.tsx";
import { Notice } from "../../components/notices.tsx";
import { withQuery } from "../../links.ts";

export const LastErrorNotice: FC<{ error: LastError | null }> = ({ error }) =>
  error && (
    <Notice tone="warn" title="Last error:">
      {error.message} <Time at={error.at} />
    </Notice>
  );

export const DeliveryFilter: FC<{ url: URL }> = ({ url }) => (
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
