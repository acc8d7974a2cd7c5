import type { Child } from "hono/jsx";
import { Heading, Tabs } from "../../components/layout.tsx";
import type { View } from "../../page.tsx";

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
