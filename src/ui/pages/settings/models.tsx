import type { FC } from "hono/jsx";
import { doctor } from "../../../actions/models/doctor.ts";
import { listPauses } from "../../../actions/models/pauses.ts";
import { getModel, listModels, removeModel, saveModel } from "../../../actions/models/profiles.ts";
import { PageQuery } from "../../../api/common.ts";
import type { Model } from "../../../api/models.ts";
import { AssayError } from "../../../core/errors.ts";
import { parseOrRefuse } from "../../../core/shapes.ts";
import { defaultModelName, goesFirst } from "../../../models/default-server.ts";
import { ModelProfile } from "../../../models/profile.ts";
import { Input, Outlet, Post, Submit } from "../../components/fields.tsx";
import { Card } from "../../components/layout.tsx";
import { Badge, Notice, PausedNotice, Prose } from "../../components/notices.tsx";
import { Listing, RowLink, Table } from "../../components/table.tsx";
import { money, NONE } from "../../format.ts";
import { at, goTo, page, queryOf, unlessMissing, withQuery } from "../../page.tsx";
import { settingsView } from "./frame.tsx";

const HOME = "/settings/models";
const TONES = { Ok: "good", Warning: "warn", Problem: "bad" } as const;

const ModelTable: FC<{ rows: Model[] }> = ({ rows }) => (
  <Table
    label="Models"
    rows={rows}
    columns={[
      {
        head: "Profile",
        cell: ({ id }) => <RowLink to={withQuery(HOME, { edit: id })}>{id}</RowLink>,
      },
      {
        head: "Model",
        class: "fill",
        cell: ({ model, secretSet }) =>
          secretSet === false ? (
            <Badge tone="bad">Its secret is not set</Badge>
          ) : (
            <span class="clip">{model}</span>
          ),
      },
      {
        head: "Spent today",
        class: "wide number",
        cell: ({ spentToday, dailySpendCap }) =>
          spentToday === null ? NONE : `${money(spentToday)} of ${money(dailySpendCap)}`,
      },
      {
        head: "",
        cell: ({ id }) => (
          <Post to={at`/settings/models/${id}/remove`} confirm={`Remove ${id}?`}>
            Remove
          </Post>
        ),
      },
    ]}
  />
);

const ModelForm: FC<{ model?: Model }> = ({ model }) => (
  <form class="stack tight" method="post" action={HOME}>
    {model && <input type="hidden" name="editing" value={model.id} />}
    <Input label="Profile name" name="id" value={model?.id} readonly={Boolean(model)} required />
    <Input
      label="Model"
      hint="The provider's name for it"
      name="model"
      value={model?.model}
      required
    />
    <Input
      label="Base URL"
      name="baseUrl"
      type="url"
      value={model?.baseUrl}
      placeholder="http://127.0.0.1:11434/v1"
      required
    />
    <Input
      label="Secret"
      hint="Its name, never the key itself"
      name="secretName"
      value={model?.secretName}
      placeholder="ASSAY_SECRET_…"
    />
    <div class="fields">
      <Input label="Price in" hint="per million" name="inputPrice" value={model?.inputPrice} />
      <Input label="Price out" hint="per million" name="outputPrice" value={model?.outputPrice} />
    </div>
    <Input label="Daily spending cap" name="dailySpendCap" value={model?.dailySpendCap} />
    <Outlet />
    <Submit>Save</Submit>
  </form>
);

export const modelPages = [
  page.get(HOME, ["admin"], async ({ ctx, url, http }) => {
    const listed = await listModels(ctx, queryOf(http, PageQuery));
    const edited = listed.items.find(({ id }) => id === url.searchParams.get("edit"));
    const fallback = defaultModelName(ctx.secrets);
    const pauses = await listPauses(ctx);
    const first = goesFirst(ctx.secrets);
    return settingsView(
      "Models",
      <>
        {pauses.items.map((paused) => (
          <PausedNotice paused={paused} />
        ))}
        <Listing url={url} page={listed} table={ModelTable} none="No model profiles">
          {fallback
            ? `${fallback} judges. A profile added here ${first ? "serves when it is named" : "takes its place"}.`
            : "Only rules and people can judge until you add one."}
        </Listing>
        <form class="stack tight" method="post" action={`${HOME}/check`}>
          <div class="row">
            <button type="submit">Check the models</button>
            <span class="muted">
              A few small calls to each.{" "}
              {fallback &&
                listed.items.length > 0 &&
                `${fallback} is the default${first ? "" : " only while no profile can judge"}.`}
            </span>
          </div>
          <Outlet />
        </form>
      </>,
      <Card
        title={edited ? "Edit the profile" : "New profile"}
        aside={edited && <a href={HOME}>Cancel</a>}
      >
        <ModelForm model={edited} />
      </Card>,
    );
  }),
  page.post(HOME, ["admin"], async ({ ctx, form, http }) => {
    // The form has only the common fields, so the others are copied from the stored profile.
    const existing = await unlessMissing(getModel(ctx, form.text("id").trim()));
    if (existing && !form.has("editing")) {
      throw new AssayError(409, {
        code: "model_exists",
        message: `There is a profile "${existing.id}" already.`,
        hint: "Choose another name, or open that profile from the list to change it.",
      });
    }
    const kept = ModelProfile.keyof().options.map((field) => [field, existing?.[field]]);
    const texts = ["id", "model", "baseUrl", "secretName"].map((name) => [
      name,
      form.optional(name),
    ]);
    const prices = ["inputPrice", "outputPrice", "dailySpendCap"].map((name) => [
      name,
      form.number(name),
    ]);
    const typed = Object.fromEntries([...kept, ...texts, ...prices]);
    await saveModel(ctx, parseOrRefuse(ModelProfile, typed, "The profile"));
    return goTo(http, HOME, "saved");
  }),
  page.post("/settings/models/{id}/remove", ["admin"], async ({ ctx, params, http }) => {
    await removeModel(ctx, params.id);
    return goTo(http, HOME, "removed");
  }),
  page.post(`${HOME}/check`, ["admin"], async ({ ctx }) => {
    const { checks } = await doctor(ctx, {});
    const body = (
      <div class="stack tight">
        {checks.map(({ name, status, message }) => (
          <Notice tone={TONES[status]} title={name}>
            <Prose text={message} />
          </Notice>
        ))}
      </div>
    );
    return { title: "Model check", body, part: true };
  }),
];
