import { labelStoreOf } from "../../../actions/reviews/label-store.ts";
import { getRubric } from "../../../actions/rubrics.ts";
import type { RubricVersion } from "../../../api/rubrics.ts";
import { requireScope } from "../../../core/caller.ts";
import type { Context } from "../../../engine/context.ts";
import { importSheet } from "../../../files/labels/import.ts";
import { labelColumns } from "../../../files/labels/sheet.ts";
import { leaves } from "../../../rubric/tree.ts";
import { Check, Input } from "../../components/fields.tsx";
import { Heading } from "../../components/layout.tsx";
import { count } from "../../format.ts";
import { at, type Form, goTo, page, type View } from "../../page.tsx";
import { sealOf, wasShown } from "../../uploads/confirm.tsx";
import { UploadForm } from "../../uploads/form.tsx";
import { UPLOAD_LABELS } from "../../uploads/limits.ts";
import { readUpload, refusalIn } from "../../uploads/read.ts";
import { type Labels, LabelsPreview } from "./labels-preview.tsx";

const TITLE = "Upload labels";
const USUAL_TYPE = "content";

export const labelsPath = (key: string): string => at`/rubrics/${key}/labels`;

/** As with `assay labels import`, the key also needs `read`: the preview shows the rubric and looks subjects up. */
function readableRubric(ctx: Context, key: string): Promise<RubricVersion> {
  requireScope(ctx.caller, "read");
  return getRubric(ctx, key);
}

/** Checks the file, and with `isConfirmed` stores its labels if it is the one that was previewed. */
async function readLabels(
  ctx: Context,
  key: string,
  form: Form,
  isConfirmed: boolean,
): Promise<Labels & { isStored: boolean }> {
  const version = await readableRubric(ctx, key);
  const choices = {
    reviewer: form.optional("reviewer"),
    reviewerColumns: form.all("person"),
    subjectType: form.optional("subjectType") ?? USUAL_TYPE,
    random: form.has("random"),
  };
  const upload = await readUpload(form, labelColumns(leaves(version), choices));
  const seal = await sealOf(upload, [choices, version.versionId]);
  const notes: string[] = [];
  const read = { version, upload, people: choices.reviewerColumns, seal, notes, isStored: false };
  if (!upload.table) return { ...read, refusal: upload.refusal };
  const dryRun = !(isConfirmed && wasShown(form, seal));
  try {
    const options = { ...choices, dryRun, most: UPLOAD_LABELS };
    const result = await importSheet(labelStoreOf(ctx), upload.table, version, options, (text) =>
      notes.push(text),
    );
    return { ...read, result, isStored: !dryRun };
  } catch (error) {
    return { ...read, refusal: refusalIn(error) };
  }
}

function previewOf(labels: Labels, isAgain: boolean): View {
  return { title: TITLE, part: true, body: <LabelsPreview labels={labels} isAgain={isAgain} /> };
}

export const labelPages = [
  page.get("/rubrics/{key}/labels", ["review"], async ({ ctx, params: { key } }) => {
    const version = await readableRubric(ctx, key);
    const fields = (
      <>
        <div class="fields">
          <Input label="Reviewer" hint="whose they are, if no column says" name="reviewer" />
          <Input label="Subject type" hint="optional" name="subjectType" placeholder={USUAL_TYPE} />
        </div>
        <Check
          label="The rows were picked at random"
          hint="from all that this rubric has judged. Only then may they correct its pass rate."
          name="random"
        />
      </>
    );
    const body = (
      <div class="medium stack">
        <Heading
          title={TITLE}
          lead={`Bring up to ${count(UPLOAD_LABELS)} labels from a spreadsheet. A row needs the output or its id, and a column for each criterion that was answered. Nothing is stored until you confirm.`}
          under={[version.name, at`/rubrics/${key}/calibration`]}
        />
        <UploadForm
          action={labelsPath(key)}
          preview={`${labelsPath(key)}/preview`}
          fields={fields}
        />
      </div>
    );
    return { title: TITLE, body, script: "uploads.js" };
  }),
  page.post("/rubrics/{key}/labels/preview", ["review"], async ({ ctx, params: { key }, form }) =>
    previewOf(await readLabels(ctx, key, form, false), false),
  ),
  page.post("/rubrics/{key}/labels", ["review"], async ({ ctx, params: { key }, form, http }) => {
    const labels = await readLabels(ctx, key, form, true);
    if (!labels.isStored) return previewOf(labels, true);
    return goTo(http, at`/rubrics/${key}/calibration`, "labelled", labels.result?.imported);
  }),
];
