import type { Child } from "hono/jsx";
import { getRubric, listVersions } from "../../../actions/rubrics/rubrics.ts";
import type { Context } from "../../../engine/context.ts";
import { diffRubrics } from "../../../rubric/diff.ts";
import { checkRubric, parseRubric } from "../../../rubric/parse.ts";
import { BUMP_MEANINGS } from "../../components/changes.tsx";
import { Notice } from "../../components/notices.tsx";
import { plural } from "../../format.ts";
import { bodyOf, type Draft } from "./draft.ts";
import { Findings } from "./findings.tsx";

async function describeChange(ctx: Context, draft: Draft, editing?: string): Promise<string> {
  const versions = editing ? (await listVersions(ctx, editing, { limit: 2 })).items : [];
  const base = versions.find(({ version }) => version !== null)?.version;
  if (!base) return "It would be published as 1.0.0.";
  const published = bodyOf(await getRubric(ctx, `${editing}@${base}`));
  const { bump, changes } = diffRubrics(published, parseRubric(draft.value));
  if (bump === "None") return `It does not differ from ${base}.`;
  return `${plural(changes.length, "change")} since ${base}: a ${bump} bump. ${BUMP_MEANINGS[bump]}`;
}

/** What is wrong with the draft, or else what publishing it would mean. */
export async function checkOf(ctx: Context, draft: Draft, editing?: string): Promise<Child> {
  const check = checkRubric(draft.value);
  return (
    <div class="stack tight">
      {check.valid && (
        <Notice tone="good" title="Valid.">
          {await describeChange(ctx, draft, editing)}
        </Notice>
      )}
      <Findings check={check} draft={draft} />
    </div>
  );
}
