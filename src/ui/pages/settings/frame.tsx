import type { Child } from "hono/jsx";
import { Heading, Tabs } from "../../components/layout.tsx";
import type { View } from "../../page.ts";

const TABS = ["Models", "Keys", "Sources", "Sinks"] as const;

export function settingsView(tab: (typeof TABS)[number], content: Child): View {
  const body = (
    <>
      <Heading title="Settings" />
      <Tabs
        label="Settings"
        active={tab}
        tabs={TABS.map((name) => [name, `/settings/${name.toLowerCase()}`])}
      />
      {content}
    </>
  );
  return { title: tab, body };
}
