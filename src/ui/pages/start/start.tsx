// Starting with no rubric: choosing the outputs to read.
import type { MarkedOutput } from "../../../api/proposals.ts";
import { LIMITS } from "../../../core/limits.ts";
import { chooseOutputs, MARK_COLUMNS, markedOutputsIn } from "../../../files/marks.ts";
import { RubricField, rubricChoices, Select } from "../../components/fields.tsx";
import { Card, Heading } from "../../components/layout.tsx";
import { plural } from "../../format.ts";
import { type Form, page, type View } from "../../page.tsx";
import { Mapping, Notes, UploadForm } from "../../uploads/form.tsx";
import { readUpload, refusalIn } from "../../uploads/read.ts";

export const START = "/editor/start";
const TITLE = "Start from outputs";
const USUAL = "50";

const HowMany = () => (
  <Select
    label="How many to read"
    name="limit"
    options={["20", USUAL, "100", String(LIMITS.markedOutputs)]}
    value={USUAL}
  />
);

async function previewOf(form: Form): Promise<View> {
  const upload = await readUpload(form, MARK_COLUMNS);
  const { table } = upload;
  const notes: string[] = [];
  let { refusal } = upload;
  let outputs: MarkedOutput[] = [];
  try {
    const note = (text: string): void => void notes.push(text);
    const wanted = Number(form.optional("limit")) || Number(USUAL);
    if (table) outputs = chooseOutputs(markedOutputsIn(table, note), wanted, note);
  } catch (error) {
    refusal = refusalIn(error);
  }
  const columns = [
    { column: "output", found: table?.headerOf("output") ?? table?.headerOf("answer") },
    { column: "input", hint: "what was asked" },
    { column: "mark", hint: "good or bad, if you have begun" },
    { column: "note" },
  ];
  const more = ["id", "context", "reference", "messages", "subject"].map((column) => ({ column }));
  const body = (
    <Mapping upload={upload} columns={columns} more={more} refusal={refusal}>
      <Notes notes={notes} />
      {outputs.length > 0 && (
        <div>
          <input type="hidden" form="chosen" name="outputs" value={JSON.stringify(outputs)} />
          <button type="submit" form="chosen" class="primary">
            Read {plural(outputs.length, "output")}
          </button>
        </div>
      )}
    </Mapping>
  );
  return { title: TITLE, part: true, body };
}

export const startPages = [
  page.get(START, ["admin"], async ({ ctx }) => {
    const body = (
      <div class="medium stack">
        <Heading
          title={TITLE}
          lead="Read some outputs, and mark each good or bad with a note. A model groups your notes and drafts a rubric, which you then edit."
          under={["Rubrics", "/rubrics"]}
        />
        <h2>From a file</h2>
        <UploadForm action={START} preview={START} fields={<HowMany />} />
        <form id="chosen" method="post" action="/editor/mark" data-plain hidden />
        <h2>From recent traffic</h2>
        <Card>
          <form class="stack" action="/editor/mark">
            <div class="fields">
              <RubricField rubrics={await rubricChoices(ctx)} none="Judged by any" />
              <HowMany />
            </div>
            <div>
              <button type="submit">Read recent outputs</button>
            </div>
          </form>
        </Card>
      </div>
    );
    return { title: TITLE, body, script: "uploads.js" };
  }),
  page.post(START, ["admin"], ({ form }) => previewOf(form)),
];
