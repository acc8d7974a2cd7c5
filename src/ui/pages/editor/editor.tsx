import { listEvaluations } from "../../../actions/evaluations/evaluations.ts";
import { getRubric, listVersions, newestVersionId, saveDraft } from "../../../actions/rubrics.ts";
import { AssayError } from "../../../core/errors.ts";
import type { Context } from "../../../engine/context.ts";
import { parseRubric, rubricKey } from "../../../rubric/parse.ts";
import type { Rubric } from "../../../rubric/schema.ts";
import { nodes } from "../../../rubric/tree.ts";
import { NewTab, Outlet, TextArea } from "../../components/fields.tsx";
import { Card, Heading } from "../../components/layout.tsx";
import { Notice } from "../../components/notices.tsx";
import { wordsFor } from "../../components/subject-link.tsx";
import { WaitingTemplates } from "../../components/waiting.tsx";
import { at, goTo, isScripted, page, type View, withQuery } from "../../page.tsx";
import { readYaml, yamlOf } from "../../yaml.ts";
import { checkOf } from "./check.tsx";
import { bodyOf, draftFrom } from "./draft.ts";
import { Command, RubricFields } from "./fields.tsx";
import { rearrange } from "./rearrange.ts";
import { Trial } from "./trial.tsx";

const STARTER: Rubric = {
  name: "Untitled rubric",
  passThreshold: 0.7,
  notApplicablePolicy: "NotAllowed",
  scales: {
    quality: {
      type: "levels",
      levels: [
        { label: "Miss", value: 0 },
        { label: "Partial", value: 0.5 },
        { label: "Meets", value: 1 },
      ],
    },
  },
  criteria: [{ key: "answers-the-question", name: "Answers the question", scale: "quality" }],
};

const PAST_SUBJECTS = 20;

interface State {
  rubric: Rubric;
  /** The key of the rubric being edited. A new one has none. */
  editing?: string;
  /** The version that the edit began from, which alone a save may replace. */
  replaces?: string;
  asYaml: boolean;
  focus?: string;
  /** Where the draft that has just been saved is edited. */
  savedAt?: string;
}

async function editorView(ctx: Context, state: State): Promise<View> {
  const { rubric, editing, replaces, asYaml, focus, savedAt } = state;
  const past = await listEvaluations(ctx, { rubric: editing, limit: PAST_SUBJECTS });
  const title = editing ? `Edit ${rubric.name}` : "New rubric";
  const body = (
    <form
      class="stack"
      method="post"
      action="/editor/save"
      id="editor"
      data-focus={focus}
      data-saved-at={savedAt}
    >
      {replaces && <input type="hidden" name="replaces" value={replaces} />}
      {editing && <input type="hidden" name="editing" value={editing} />}
      {nodes(rubric.criteria).map(
        ({ key, gate }) => gate && <input type="hidden" name="gated" value={key} />,
      )}
      <Heading
        title={title}
        under={editing ? [rubric.name, at`/rubrics/${editing}`] : ["Rubrics", "/rubrics"]}
      />
      <div class="toolbar row">
        <button type="submit" data-outlet="refusal">
          Save draft
        </button>
        <button type="submit" class="primary" name="then" value="publish" data-outlet="refusal">
          Publish…
        </button>
        {savedAt && (
          <span class="note" id="saved" role="status">
            Saved.
          </span>
        )}
        <Command run={asYaml ? "form" : "yaml"} class="quiet push">
          {asYaml ? "Edit as a form" : "Edit as YAML"}
        </Command>
      </div>
      <Outlet id="refusal" />
      <WaitingTemplates />
      <div class="split editor">
        <div class="stack" id="draft">
          {asYaml ? (
            <TextArea
              label="Rubric"
              hint="YAML or JSON, in the full form or the flat shorthand"
              name="source"
              text={yamlOf(rubric)}
              class="mono source"
              spellcheck={false}
            />
          ) : (
            <RubricFields rubric={rubric} isNew={!editing} />
          )}
        </div>
        <div class="stack pinned">
          <Outlet id="check">
            {await checkOf(ctx, asYaml ? readYaml(yamlOf(rubric)) : { value: rubric }, editing)}
          </Outlet>
          <Card title="Try it">
            <Trial past={past.items} excerpts={await wordsFor(ctx, past.items)} />
          </Card>
          <Outlet id="trial" />
        </div>
      </div>
    </form>
  );
  return { title, body, script: "editor.js" };
}

/** Saving replaces a key's open draft, so a key other than the one being edited must be unused. */
async function requireOwnKey(ctx: Context, key: string, editing?: string): Promise<void> {
  if (key === editing || !(await newestVersionId(ctx, key))) return;
  throw new AssayError(409, {
    code: "rubric_key_taken",
    message: `Another rubric has the key "${key}".`,
    hint: "Give this one a different key.",
  });
}

/** A key is for good, so it is not made from a name that nobody chose. */
function requireChosenName({ key, name }: Rubric): void {
  if (key !== undefined || name !== STARTER.name) return;
  throw new AssayError(400, {
    code: "rubric_unnamed",
    message: "Name the rubric before you save it.",
    hint: "Its key is made from that first name, and cannot be changed later.",
  });
}

/** The form keeps what was typed. Its author decides, having seen the other edit. */
async function conflictView(ctx: Context, key: string): Promise<View> {
  const body = (
    <Notice tone="bad" title="Not saved: this rubric was changed after you opened it.">
      What you typed is still here.{" "}
      <NewTab to={withQuery("/editor", { rubric: key })}>Open the newer one in another tab</NewTab>{" "}
      to carry your changes over.{" "}
      <button
        type="submit"
        name="over"
        value={await newestVersionId(ctx, key)}
        data-outlet="refusal"
      >
        Save mine over it
      </button>
    </Notice>
  );
  return { title: "Not saved", body, status: 409, part: true };
}

async function editorOn(
  ctx: Context,
  ref: string,
  view: Pick<State, "asYaml" | "savedAt">,
): Promise<View> {
  const [newest] = (await listVersions(ctx, ref, { limit: 1 })).items;
  const version = await getRubric(ctx, newest ? `${newest.id}@${newest.versionId}` : ref);
  const { key: editing, versionId: replaces } = version;
  return editorView(ctx, { rubric: bodyOf(version), editing, replaces, ...view });
}

export const editorPages = [
  page.get("/editor", ["admin"], ({ ctx, http }) => {
    const { rubric: ref, as } = http.req.query();
    const asYaml = as === "yaml";
    return ref ? editorOn(ctx, ref, { asYaml }) : editorView(ctx, { rubric: STARTER, asYaml });
  }),
  page.post("/editor", ["admin"], ({ ctx, form }) => {
    const rubric = parseRubric(draftFrom(form).value);
    const command = form.text("run");
    const focus = rearrange(rubric, command);
    const opened = form.pick("editing", "replaces");
    return editorView(ctx, { rubric, ...opened, asYaml: command === "yaml", focus });
  }),
  page.post("/editor/check", ["admin"], async ({ ctx, form }) => {
    const body = await checkOf(ctx, draftFrom(form), form.optional("editing"));
    return { title: "Check", body, part: true };
  }),
  page.post("/editor/save", ["admin"], async ({ ctx, form, http }) => {
    const { value } = draftFrom(form);
    const rubric = parseRubric(value);
    const key = rubricKey(rubric);
    requireChosenName(rubric);
    await requireOwnKey(ctx, key, form.optional("editing"));
    // A new rubric replaces nothing, should another be saved under its key at the same moment.
    const replaces = form.optional("over") ?? form.text("replaces");
    try {
      await saveDraft(ctx, value, { replaces });
    } catch (error) {
      if (!(error instanceof AssayError) || error.details.code !== "draft_changed") throw error;
      return conflictView(ctx, key);
    }
    if (form.has("then")) return goTo(http, at`/rubrics/${key}/publish`);
    const asYaml = form.has("source");
    const savedAt = withQuery("/editor", { rubric: key, as: asYaml ? "yaml" : null });
    // Drawn in place, since loading the page anew would lose the trial.
    return isScripted(http)
      ? editorOn(ctx, key, { asYaml, savedAt })
      : goTo(http, savedAt, "saved");
  }),
];
