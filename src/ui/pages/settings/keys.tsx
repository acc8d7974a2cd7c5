import type { FC } from "hono/jsx";
import { createKey, listKeys, revokeKey } from "../../../actions/keys.ts";
import { PageQuery } from "../../../api/common.ts";
import { type ApiKey, KeyRequest, type NewApiKey, type Scope } from "../../../api/keys.ts";
import { AssayError } from "../../../core/errors.ts";
import { parseOrRefuse } from "../../../core/shapes.ts";
import { Code } from "../../components/facts.tsx";
import { Check, Input, Outlet, Post, Select, Submit } from "../../components/fields.tsx";
import { Card } from "../../components/layout.tsx";
import { Badge, Notice } from "../../components/notices.tsx";
import { Listing, Table, timeColumn } from "../../components/table.tsx";
import { at, goTo, type PageInput, page, queryOf, type View } from "../../page.tsx";
import { settingsView } from "./frame.tsx";

const SCOPES: Record<Scope, string> = {
  read: "See rubrics, evaluations and statistics",
  evaluate: "Judge subjects, and see its own results",
  review: "Work through the review queue",
  admin: "Everything",
};

const KeyTable: FC<{ rows: ApiKey[] }> = ({ rows }) => (
  <Table<ApiKey>
    label="Keys"
    rows={rows}
    columns={[
      { head: "Name", cell: ({ name }) => <strong class="clip">{name}</strong> },
      { head: "Key", class: "wide", cell: ({ prefix }) => <code>{prefix}…</code> },
      { head: "Scopes", class: "fill", cell: ({ scopes }) => scopes.join(", ") },
      timeColumn("Made", ({ createdAt }) => createdAt),
      {
        head: "",
        class: "number",
        cell: ({ id, name, revokedAt }) =>
          revokedAt ? (
            <Badge>Revoked</Badge>
          ) : (
            <Post to={at`/settings/keys/${id}/revoke`} confirm={`Revoke the key of ${name}?`}>
              Revoke
            </Post>
          ),
      },
    ]}
  />
);

async function keysView({ ctx, url, http }: PageInput, made?: NewApiKey): Promise<View> {
  const listed = await listKeys(ctx, queryOf(http, PageQuery));
  return settingsView(
    "Keys",
    <>
      {made && (
        <Notice tone="good" title={`The key for ${made.name}.`}>
          Copy it now: it is not shown again.
          <Code value={made.key} />
        </Notice>
      )}
      <Listing url={url} page={listed} table={KeyTable} none="No keys but the admin key">
        Give each person and program a key of their own, so that one can be revoked alone.
      </Listing>
    </>,
    <Card title="New key">
      <form class="stack tight" method="post" action="/settings/keys">
        <Input label="Name" hint="Who or what will use it" name="name" required />
        <fieldset class="stack tight">
          <legend>Scopes</legend>
          {Object.entries(SCOPES).map(([scope, hint]) => (
            <Check label={scope} hint={hint} name="scopes" value={scope} />
          ))}
        </fieldset>
        {listed.items.length > 0 && (
          <Select
            label="Replaces"
            name="replaces"
            options={[
              ["", "No key"],
              ...listed.items.map(({ id, name, prefix }): [string, string] => [
                id,
                `${name} (${prefix}…)`,
              ]),
            ]}
          />
        )}
        <Outlet />
        <Submit>Make the key</Submit>
      </form>
    </Card>,
  );
}

export const keyPages = [
  page.get("/settings/keys", ["admin"], (input) => keysView(input)),
  page.post("/settings/keys", ["admin"], async (input) => {
    const typed = {
      name: input.form.optional("name"),
      scopes: input.form.all("scopes"),
      replaces: input.form.optional("replaces"),
    };
    if (typed.scopes.length === 0) {
      throw new AssayError(400, { code: "invalid_request", message: "Tick at least one scope." });
    }
    const request = parseOrRefuse(KeyRequest, typed, "The key");
    return keysView(input, await createKey(input.ctx, request));
  }),
  page.post("/settings/keys/{id}/revoke", ["admin"], async ({ ctx, params, http }) => {
    await revokeKey(ctx, params.id);
    return goTo(http, "/settings/keys", "revoked");
  }),
];
