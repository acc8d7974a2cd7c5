import type { Child, FC, PropsWithChildren } from "hono/jsx";
import { getRubric, listVersions } from "../../../actions/rubrics/rubrics.ts";
import type { RubricVersion, VersionStatus, VersionSummary } from "../../../api/rubrics.ts";
import { may } from "../../../core/caller.ts";
import { LIMITS } from "../../../core/limits.ts";
import type { Context } from "../../../engine/context.ts";
import { ButtonLink } from "../../components/fields.tsx";
import { Heading, Tabs } from "../../components/layout.tsx";
import { Badge, type Tone } from "../../components/notices.tsx";
import { at, withQuery } from "../../links.ts";
import type { View } from "../../page.ts";

const TONES: Record<VersionStatus, Tone> = {
  Published: "good",
  Draft: "info",
  Retired: "plain",
  Discarded: "plain",
};

export const StatusBadge: FC<{ status: VersionStatus }> = ({ status }) => (
  <Badge tone={TONES[status]}>{status}</Badge>
);

export const versionName = ({ version }: VersionSummary): string => version ?? "Draft";

interface Opened {
  rubric: RubricVersion;
  draft?: VersionSummary;
}

/** The version asked for, or else the latest Published, or else whatever the rubric has. */
export async function openRubric(ctx: Context, key: string, version?: string): Promise<Opened> {
  const { items } = await listVersions(ctx, key, { limit: LIMITS.pageSize });
  const usual = items.find(({ status }) => status === "Published") ?? items[0];
  const chosen = version ?? usual?.versionId;
  return {
    rubric: await getRubric(ctx, chosen ? `${key}@${chosen}` : key),
    draft: items.find(({ status }) => status === "Draft"),
  };
}

const TABS = {
  Criteria: "",
  Trend: "/trend",
  Change: "/change",
  Calibration: "/calibration",
  Versions: "/versions",
};

type Props = PropsWithChildren<Opened & { ctx: Context; tab: keyof typeof TABS }>;

const Frame: FC<Props> = ({ ctx, rubric, draft, tab, children }) => {
  const { key, name, version, status } = rubric;
  const home = at`/rubrics/${key}`;
  const isInline = key.startsWith("inline:");
  const lead = (
    <>
      <code>{key}</code> {version} <StatusBadge status={status} />
    </>
  );
  return (
    <>
      <Heading
        title={name}
        lead={isInline ? "Sent with a request" : lead}
        under={["Rubrics", "/rubrics"]}
      >
        <ButtonLink to={withQuery("/evaluations", { rubric: key })}>Evaluations</ButtonLink>
        {status === "Published" && may(ctx.caller, "evaluate") && (
          <ButtonLink to={withQuery("/evaluate", { rubric: key })}>Evaluate</ButtonLink>
        )}
        {!isInline && may(ctx.caller, "admin") && (
          <a class="button primary" href={withQuery("/editor", { rubric: key })}>
            {draft ? "Edit the draft" : "Edit"}
          </a>
        )}
      </Heading>
      <Tabs
        label="Rubric"
        active={tab}
        tabs={Object.entries(TABS).map(([name, path]) => [name, home + path])}
      />
      {children}
    </>
  );
};

/** One of a rubric's tabs, under the heading that they share. */
export function rubricView(ctx: Context, opened: Opened, tab: Props["tab"], content: Child): View {
  const body = (
    <Frame ctx={ctx} tab={tab} {...opened}>
      {content}
    </Frame>
  );
  return { title: `${opened.rubric.name}: ${tab}`, body };
}
