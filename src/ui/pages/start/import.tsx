import type { ImportedRubric } from "../../../api/proposals.ts";
import type { ErrorDetails } from "../../../core/errors.ts";
import { KNOWN_COLUMNS } from "../../../files/rubric-sheet/layout.ts";
import { rubricInSheet } from "../../../files/rubric-sheet/sheet.ts";
import { Input } from "../../components/fields.tsx";
import { Card, Heading } from "../../components/layout.tsx";
import { RubricTree } from "../../components/rubric-tree.tsx";
import { type Form, page, type View } from "../../page.tsx";
import { Mapping, Notes, UploadForm } from "../../uploads/form.tsx";
import { CONTROLS, readUpload, refusalIn, type Upload } from "../../uploads/read.ts";
import { SaveDraft, saveAsNew } from "./draft.tsx";

const IMPORT = "/editor/import";
const TITLE = "Import a spreadsheet";

const COLUMNS = [
  { column: "best", hint: "level" },
  { column: "worst", hint: "level" },
  { column: "weight" },
];
const MORE = ["criterion", "description", "group", "gate"].map((column) => ({ column }));

interface Read {
  upload: Upload;
  imported?: ImportedRubric;
  refusal?: ErrorDetails;
}

async function readSheet(form: Form): Promise<Read> {
  const upload = await readUpload(form, KNOWN_COLUMNS);
  const file = form.file("file");
  if (!upload.headers || !file) return { upload, refusal: upload.refusal };
  const name = form.optional("name") ?? file.name.replace(/\.\w+$/, "");
  const { encoding, mapping, sheet } = upload;
  const options = { name, encoding, mapping, sheet: sheet.chosen, advice: CONTROLS };
  try {
    return { upload, imported: await rubricInSheet(await file.bytes(), file.name, options) };
  } catch (error) {
    return { upload, refusal: refusalIn(error) };
  }
}

function previewOf({ upload, imported, refusal }: Read): View {
  const body = (
    <>
      <Mapping
        upload={{ ...upload, table: undefined }}
        columns={COLUMNS}
        more={MORE}
        refusal={refusal}
      >
        <Notes notes={imported?.notes ?? []} />
      </Mapping>
      {imported && (
        <Card title="The rubric">
          <RubricTree rubric={imported.rubric} />
          <SaveDraft />
        </Card>
      )}
    </>
  );
  return { title: TITLE, part: true, body };
}

export const importPages = [
  page.get(IMPORT, ["admin"], () => {
    const name = (
      <Input label="Name" hint="the file's, if left empty" name="name" data-no-preview />
    );
    const body = (
      <div class="medium stack">
        <Heading
          title={TITLE}
          lead="Give each criterion a row and each level a column, such as Poor, Fair and Good. Each cell says what that level looks like. Columns for Weight, Description and Group are read too."
          under={["Rubrics", "/rubrics"]}
        />
        <UploadForm
          action={IMPORT}
          preview={`${IMPORT}/preview`}
          fields={name}
          formats="CSV, TSV or Excel (.xlsx)"
        />
      </div>
    );
    return { title: TITLE, body, script: "uploads.js" };
  }),
  page.post(`${IMPORT}/preview`, ["admin"], async ({ form }) => previewOf(await readSheet(form))),
  page.post(IMPORT, ["admin"], async ({ ctx, form, http }) => {
    const read = await readSheet(form);
    return read.imported ? saveAsNew(ctx, http, read.imported.rubric) : previewOf(read);
  }),
];
