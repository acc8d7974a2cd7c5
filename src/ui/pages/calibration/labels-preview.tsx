import type { FC } from "hono/jsx";
import type { RubricVersion } from "../../../api/rubrics.ts";
import type { ErrorDetails } from "../../../core/errors.ts";
import { someOf } from "../../../core/phrases.ts";
import { looseName } from "../../../core/values.ts";
import type { Imported } from "../../../files/labels/import.ts";
import { columnOf, type SheetLabel } from "../../../files/labels/sheet.ts";
import { leaves } from "../../../rubric/tree.ts";
import { contentOf } from "../../../subject/content.ts";
import { viewOf } from "../../../subject/view.ts";
import { Stats } from "../../components/facts.tsx";
import { Check } from "../../components/fields.tsx";
import { Card } from "../../components/layout.tsx";
import { Notice } from "../../components/notices.tsx";
import { isMachineMade } from "../../components/subject-link.tsx";
import { Table } from "../../components/table.tsx";
import { asText, clip, count, plural, subjectName } from "../../format.ts";
import { Confirm } from "../../uploads/confirm.tsx";
import { type MappedColumn, Mapping, Notes } from "../../uploads/form.tsx";
import type { Upload } from "../../uploads/read.ts";

export interface Labels {
  version: RubricVersion;
  upload: Upload;
  /** The headers of the columns that each hold one person's answers. */
  people: string[];
  seal: string;
  notes: string[];
  result?: Imported;
  refusal?: ErrorDetails;
}

const SAMPLES = 5;
const CRITERIA_UNFOLDED = 12;
const REVIEWERS_NAMED = 5;

const USUAL: MappedColumn[] = [
  { column: "id", hint: "the subject's name" },
  { column: "output", hint: "what was labelled" },
  { column: "input", hint: "what was asked" },
  { column: "reviewer", hint: "whose label it is" },
];
const MORE: MappedColumn[] = [
  { column: "criterion", hint: "if a row answers one" },
  { column: "label", hint: "that row's answer" },
  { column: "rationale", hint: "the reason given" },
  { column: "context" },
  { column: "reference" },
  { column: "messages", hint: "a whole conversation" },
  { column: "contextId" },
];

const People: FC<{ headers: string[]; people: string[] }> = ({ headers, people }) => (
  <details open={people.length > 0}>
    <summary>Each person has a column</summary>
    <fieldset class="row">
      <legend>Tick the columns that hold one person's answers. The header is their name.</legend>
      {[...new Set([...headers, ...people])].map((header) => (
        <Check label={header} name="person" value={header} checked={people.includes(header)} />
      ))}
    </fieldset>
  </details>
);

function subjectIn({ label: { subjectId }, shown }: SheetLabel): string {
  if (subjectId !== undefined && !(shown && isMachineMade(subjectId)))
    return subjectName(subjectId);
  return clip(asText(viewOf(contentOf(shown ?? {})).output ?? shown, 0));
}

const Samples: FC<{ labels: SheetLabel[]; version: RubricVersion }> = ({ labels, version }) => {
  const names = new Map(leaves(version).map(({ key, name }) => [key, name]));
  const answersOf = ({ label }: SheetLabel) =>
    label.answers.map(({ key, level, value, notApplicable }) => (
      <div>
        <span class="muted">{names.get(key) ?? key}:</span>{" "}
        {notApplicable ? "Not applicable" : (level ?? String(value))}
      </div>
    ));
  return (
    <Card
      title="As they were read"
      aside={`${Math.min(SAMPLES, labels.length)} of ${count(labels.length)}`}
    >
      <Table<SheetLabel>
        label="Labels"
        rows={labels.slice(0, SAMPLES)}
        columns={[
          { head: "Subject", cell: (one) => <span class="clip">{subjectIn(one)}</span> },
          { head: "Reviewer", cell: ({ label }) => <span class="clip">{label.reviewer}</span> },
          { head: "Answers", class: "wrap", cell: answersOf },
        ]}
      />
    </Card>
  );
};

const Outcome: FC<{ result: Imported; seal: string; isAgain: boolean }> = ({
  result: { imported, unchanged, labels },
  ...confirm
}) => {
  const reviewers = [
    ...new Map(
      labels.map(({ label: { reviewer } }) => [reviewer.toLowerCase(), reviewer]),
    ).values(),
  ];
  const stats = [
    { name: "New or changed", value: count(imported) },
    { name: "There already", value: count(unchanged) },
    { name: "Reviewers", value: count(reviewers.length), note: someOf(reviewers, REVIEWERS_NAMED) },
  ];
  return (
    <Card title="What will be imported">
      <Stats stats={stats} />
      {imported === 0 && (
        <Notice tone="info">These labels are all stored, so none will be added twice.</Notice>
      )}
      <Confirm {...confirm}>Import {plural(labels.length, "label")}</Confirm>
    </Card>
  );
};

export const LabelsPreview: FC<{ labels: Labels; isAgain: boolean }> = ({ labels, isAgain }) => {
  const { version, upload, people, seal, notes, result, refusal } = labels;
  const criteria = leaves(version).map((leaf) => ({
    column: columnOf(leaf),
    hint: looseName(leaf.name) === looseName(leaf.key) ? "answers" : clip(leaf.name, 40),
  }));
  // A criterion called "context" takes that column, and the subject's field does without.
  const isFree = ({ column }: MappedColumn): boolean =>
    !criteria.some((one) => looseName(one.column) === looseName(column));
  return (
    <>
      <Mapping
        upload={upload}
        columns={[...USUAL.filter(isFree), ...criteria.slice(0, CRITERIA_UNFOLDED)]}
        more={[...criteria.slice(CRITERIA_UNFOLDED), ...MORE.filter(isFree)]}
        refusal={refusal}
      >
        {(upload.headers || people.length > 0) && (
          <People headers={upload.headers ?? []} people={people} />
        )}
        <Notes notes={notes} />
      </Mapping>
      {result && <Samples labels={result.labels} version={version} />}
      {result && <Outcome result={result} seal={seal} isAgain={isAgain} />}
    </>
  );
};
