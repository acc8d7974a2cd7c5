import type { Child, FC } from "hono/jsx";
import { getRubric, listVersions } from "../../../actions/rubrics.ts";
import type { RubricCheck } from "../../../api/rubrics.ts";
import type { Problem } from "../../../core/errors.ts";
import { parsePath } from "../../../core/shapes.ts";
import { ownAt } from "../../../core/values.ts";
import type { Context } from "../../../engine/context.ts";
import { diffRubrics } from "../../../rubric/diff.ts";
import { checkRubric, parseRubric } from "../../../rubric/parse.ts";
import { BUMP_MEANINGS } from "../../components/changes.tsx";
import { Notice } from "../../components/notices.tsx";
import { clip, plural, words } from "../../format.ts";
import { bodyOf, type Draft } from "./draft.ts";
import { aboutValues } from "./rule-tests.ts";

const MOST_SHOWN = 30;

/** The first leaf that counts, at or under a path. */
function firstLeafAt(draft: unknown, path: string): string {
  const criteria = ownAt(draft, [...parsePath(path), "criteria"]);
  const index = Array.isArray(criteria) ? criteria.findIndex((node) => !node?.advisory) : -1;
  return index < 0 ? path : firstLeafAt(draft, `${path}.criteria[${index}]`);
}

const FIELD_NAMES = new Map([
  ["notApplicablePolicy", "If not applicable"],
  ["levelWhenTrue", "Rule's answer"],
  ["levelWhenFalse", "Rule's answer"],
  ["operator", "Test"],
  ["each", "In a list"],
  ["path", "Rule's field"],
]);

/** A place in a criterion as the form shows it, such as "Tone: Values". Any other keeps its path. */
function placeInForm(path: string, draft: Draft): string {
  const [, holder, rest = ""] = /^((?:\.?criteria\[\d+\])+)\.?(.*)$/s.exec(path) ?? [];
  if (!holder) return path;
  const steps = parsePath(holder);
  const name = ownAt(draft.value, [...steps, "name"]);
  const number = steps.flatMap((step) => (step === "criteria" ? [] : Number(step) + 1)).join(".");
  const criterion =
    typeof name === "string" && name.trim() ? clip(name, 40) : `Criterion ${number}`;
  const field = /^(?:rule\.)?(\w+)/.exec(rest)?.[1];
  return field ? `${criterion}: ${FIELD_NAMES.get(field) ?? words(field)}` : criterion;
}

/** In the form, advice about the policy or a rule's values uses the form's words and leads to its field. */
function asInForm(problem: Problem, draft?: Draft): Problem {
  if (!draft || draft.lineOf) return problem;
  if (problem.path.endsWith(".rule.values"))
    return { ...problem, message: aboutValues(problem.message) };
  if (!problem.message.includes("notApplicablePolicy")) return problem;
  const message = problem.message
    .replace("notApplicablePolicy", "“If not applicable”")
    .replace("NotAllowed", "“Not allowed”")
    .replace("ExcludeAndRedistribute", "“Left out”");
  const gated = /^(.+)\.gate$/.exec(problem.path)?.[1];
  const path = gated ? `${firstLeafAt(draft.value, gated)}.notApplicablePolicy` : problem.path;
  return { path, message };
}

const List: FC<{ problems: Problem[]; draft?: Draft }> = ({ problems, draft }) => (
  <ul>
    {problems.slice(0, MOST_SHOWN).map((problem) => {
      const { path, message } = asInForm(problem, draft);
      const line = draft?.lineOf?.(path);
      const place = draft ? (
        <button type="button" class="link" data-path={path} data-line={line}>
          {line ? `Line ${line}` : placeInForm(path, draft)}
        </button>
      ) : (
        <code>{path}</code>
      );
      return (
        <li>
          {path && place} {message}
        </li>
      );
    })}
  </ul>
);

/** A check's problems and warnings. With the editor's `draft`, each leads to its place. */
export const Findings: FC<{ check: RubricCheck; draft?: Draft }> = ({ check, draft }) => (
  <>
    {!check.valid && (
      <Notice tone="bad" title={`${plural(check.problems.length, "problem")} to fix`}>
        <List problems={check.problems} draft={draft} />
      </Notice>
    )}
    {check.warnings.length > 0 && (
      <Notice tone="warn" title={plural(check.warnings.length, "warning")}>
        <List problems={check.warnings} draft={draft} />
      </Notice>
    )}
  </>
);

async function describeChange(ctx: Context, draft: Draft, editing?: string): Promise<string> {
  const versions = editing ? (await listVersions(ctx, editing, { limit: 2 })).items : [];
  const base = versions.find(({ version }) => version !== null)?.version;
  if (!base) return "It would be published as 1.0.0.";
  const published = bodyOf(await getRubric(ctx, `${editing}@${base}`));
  const edited = parseRubric(draft.value);
  const { bump, changes } = diffRubrics(published, edited);
  if (bump === "None" && edited.name !== published.name)
    return `Only its name differs from ${base}.`;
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
