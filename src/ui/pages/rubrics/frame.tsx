import type { Child, FC, PropsWithChildren } from "hono/jsx";
import { getRubric, listVersions } from "../../../actions/rubrics.ts";
import type { RubricVersion, VersionStatus, VersionSummary } from "../../../api/rubrics.ts";
import { may } from "../../../core/caller.ts";
import { LIMITS } from "../../../core/limits.ts";
import type { Context } from "../../../engine/context.ts";
import { CRITERIA_FIELD } from "../../../rubric/checklist.ts";
import { describeRequirements } from "../../../rubric/schema.ts";
import { Facts } from "../../components/facts.tsx";
import { ButtonLink } from "../../components/fields.tsx";
import { Card, Heading, Tabs } from "../../components/layout.tsx";
import { Badge, Notice, type Tone } from "../../components/notices.tsx";
import { RubricTree } from "../../components/rubric-tree.tsx";
import { asText, decimal, percent, words } from "../../format.ts";
import { at, page, type View, withQuery } from "../../page.tsx";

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
  /** Whether this is another version than the key alone stands for. */
  isChosen: boolean;
}

/** The version asked for, or else the latest Published, or else whatever the rubric has. */
export async function openRubric(ctx: Context, key: string, version?: string): Promise<Opened> {
  const { items } = await listVersions(ctx, key, { limit: LIMITS.pageSize });
  const usual = items.find(({ status }) => status === "Published") ?? items[0];
  const chosen = version ?? usual?.versionId;
  const rubric = await getRubric(ctx, chosen ? `${key}@${chosen}` : key);
  return {
    rubric,
    draft: items.find(({ status }) => status === "Draft"),
    isChosen: rubric.versionId !== usual?.versionId,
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

const Frame: FC<Props> = ({ ctx, rubric, draft, isChosen, tab, children }) => {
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
        <ButtonLink to={withQuery("/evaluations", { rubric: key, show: isInline ? "all" : null })}>
          Evaluations
        </ButtonLink>
        {status === "Published" && may(ctx.caller, "evaluate") && (
          <ButtonLink to={withQuery("/evaluate", { rubric: isChosen ? `${key}@${version}` : key })}>
            Evaluate
          </ButtonLink>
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

export const criteriaPage = page.get(
  "/rubrics/{key}",
  ["read"],
  async ({ ctx, params: { key }, http }) => {
    const opened = await openRubric(ctx, key, http.req.query("version"));
    const { rubric, draft } = opened;
    const { passThreshold, minimumCompleteness: least, bands, settings } = rubric;
    const bandList = bands?.map(({ label, min, max }) => (
      <div>{`${label}: ${decimal(min)} to ${decimal(max)}`}</div>
    ));
    return rubricView(
      ctx,
      opened,
      "Criteria",
      <>
        {draft && rubric.version && (
          <Notice tone="info">
            There is an unpublished draft.{" "}
            <a href={at`/rubrics/${key}/diff`}>See what it changes</a>
          </Notice>
        )}
        <div class="split major">
          <Card title="Criteria">
            <RubricTree rubric={rubric} />
            {rubric.requires?.includes(CRITERIA_FIELD) && (
              <p class="muted">Each subject brings criteria of its own, with points.</p>
            )}
          </Card>
          <div class="stack">
            <Card title="Scoring">
              <Facts
                facts={[
                  [
                    "Passes at",
                    passThreshold === undefined ? "No threshold" : decimal(passThreshold),
                  ],
                  ["Requires", rubric.requires && describeRequirements(rubric.requires)],
                  ["Must answer", least !== undefined && percent(least)],
                  ["Not applicable", words(rubric.notApplicablePolicy ?? "ExcludeAndRedistribute")],
                  ["Evaluator", rubric.evaluator ?? "LLM"],
                  ["Settings", settings && <code>{asText(settings, 0)}</code>],
                  ["Bands", bandList],
                ]}
              />
            </Card>
            {rubric.instructions && (
              <Card title="Instructions">
                <p class="text">{rubric.instructions}</p>
              </Card>
            )}
          </div>
        </div>
      </>,
    );
  },
);
