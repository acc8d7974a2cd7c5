import type { FC } from "hono/jsx";
import type { FileItem } from "../../files/items.ts";
import { contentOf, withCriteria } from "../../subject/content.ts";
import { Check } from "../components/fields.tsx";
import { Card } from "../components/layout.tsx";
import { Notice } from "../components/notices.tsx";
import { SubjectView } from "../components/subject.tsx";
import { count, plural } from "../format.ts";
import { Mapping, Notes, RowProblems, rowName } from "./form.tsx";
import type { Outputs } from "./outputs.ts";

const SAMPLES = 3;

const MORE = [
  { column: "messages", hint: "a whole conversation" },
  { column: "instruction", hint: "goes before the input" },
  { column: "criteria", hint: "the row's own" },
  { column: "tools", hint: "those on offer" },
  { column: "error", hint: "why there is no output" },
  { column: "contextId" },
  { column: "metadata" },
];

const Sample: FC<{ item: FileItem; place: string }> = ({ item, place }) => {
  const { subject, subjectId, criteria, error } = item;
  return (
    <div class="stack tight sample">
      <h3>
        {rowName(place)} {subjectId && <small>{subjectId}</small>}
      </h3>
      {subject ? (
        <SubjectView content={withCriteria(contentOf(subject), criteria)} />
      ) : (
        <Notice tone="unjudged" title="No output was produced.">
          {error}
        </Notice>
      )}
      {criteria && (
        <ul class="problems" tabindex={0} aria-label="Its own criteria">
          {criteria.map(({ description, points }) => (
            <li>
              {description} <small>{plural(points, "point")}</small>
            </li>
          ))}
        </ul>
      )}
    </div>
  );
};

/** The mapping, the bad rows and the first rows, to answer an `UploadForm`'s `preview` with. */
export const OutputsPreview: FC<{ outputs: Outputs }> = ({ outputs }) => {
  const { upload, items, placeOf, badRows, notes, refusal, keepsOthers } = outputs;
  const { table } = upload;
  // "answer" is the output, or beside an output the reference.
  const answer = table?.headerOf("answer");
  const output = table?.headerOf("output");
  const columns = [
    { column: "output", hint: "what is judged", found: output ?? answer },
    { column: "input", hint: "what was asked" },
    { column: "context", hint: "what it could draw on" },
    {
      column: "reference",
      hint: "a known good answer",
      found: table?.headerOf("reference") ?? (output && answer),
    },
    {
      column: "id",
      hint: "the row's name",
      found: table?.headerOf("id") ?? table?.headerOf("customId"),
    },
  ];
  return (
    <>
      <Mapping upload={upload} columns={columns} more={MORE} refusal={refusal}>
        <input type="hidden" name="others" value="asked" />
        <Check
          label="Keep the other columns"
          hint="as metadata, which the judge does not see"
          name="others"
          checked={keepsOthers}
        />
        <Notes notes={notes} />
      </Mapping>
      {badRows.length > 0 && (
        <RowProblems
          tone="warn"
          title={`${plural(badRows.length, "bad row")} will be left out.`}
          hint="Go on with the rest, or mend the file and choose it again."
          problems={badRows}
        />
      )}
      {items.length > 0 && (
        <Card
          title="As the judge will see them"
          aside={`${Math.min(SAMPLES, items.length)} of ${count(items.length)}`}
        >
          {items.slice(0, SAMPLES).map((item, index) => (
            <Sample item={item} place={placeOf(index)} />
          ))}
        </Card>
      )}
    </>
  );
};
