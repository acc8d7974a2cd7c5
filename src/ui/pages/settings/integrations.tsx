// What the pages of a source and of a sink have in common.
import type { FC, PropsWithChildren } from "hono/jsx";
import type { JSX } from "hono/jsx/jsx-runtime";
import { type Changes, type LastError, newSecretFor } from "../../../api/integrations.ts";
import { canonicalJson } from "../../../core/hash.ts";
import { Code, Time } from "../../components/facts.tsx";
import { ButtonLink, Input } from "../../components/fields.tsx";
import { Card, Heading, Tabs } from "../../components/layout.tsx";
import { Notice } from "../../components/notices.tsx";
import { Listing, type Paged } from "../../components/table.tsx";
import { type Form, type View, withQuery } from "../../page.tsx";

/** A secret for a form that gave none, where it is the user's to choose. */
export function secretFor(noun: "source" | "sink", form: Form): string | undefined {
  return form.optional("secret") ? undefined : newSecretFor(noun, form.text("kind"));
}

export function madeSecretView(name: string, secret: string, next: string): View {
  const body = (
    <div class="medium stack">
      <Heading title={name} />
      <Notice tone="good" title="Its secret.">
        Copy it to the other side now: it is not shown again.
        <Code value={secret} />
      </Notice>
      <div class="row">
        <ButtonLink to={next}>Go on</ButtonLink>
      </div>
    </div>
  );
  return { title: name, body };
}

export const NewSecretField: FC = () => (
  <Input label="New secret" hint="Empty keeps the present one" name="secret" type="password" />
);

export const SettingsCard: FC<PropsWithChildren<{ isOpen?: boolean }>> = ({ isOpen, children }) => (
  <Card>
    <details open={isOpen}>
      <summary>Edit the settings</summary>
      {children}
    </details>
  </Card>
);

/**
 * Only what differs from the form's field `before`, so that another's change to another field stands.
 */
export function changedFields(form: Form, after: Changes): Changes {
  const before = form.fields("before", "The form");
  const changed = Object.keys({ ...before, ...after })
    .filter((field) => canonicalJson(before[field] ?? null) !== canonicalJson(after[field] ?? null))
    .map((field) => [field, after[field] ?? null]);
  return Object.fromEntries(changed);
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
