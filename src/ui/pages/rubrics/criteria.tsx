import { describeRequirements } from "../../../rubric/schema.ts";
import { Facts } from "../../components/facts.tsx";
import { Card } from "../../components/layout.tsx";
import { Notice } from "../../components/notices.tsx";
import { RubricTree } from "../../components/rubric-tree.tsx";
import { asText, decimal, percent, words } from "../../format.ts";
import { at } from "../../links.ts";
import { page } from "../../page.ts";
import { openRubric, rubricView } from "./frame.tsx";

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
