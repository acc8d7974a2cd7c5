// From a sheet of labels to stored ones, for the command line and the pages alike.
import type { ImportedLabel, LabelImport, LabelImportResult } from "../../api/reviews.ts";
import type { RubricVersion } from "../../api/rubrics.ts";
import { inputError, type Problem } from "../../core/errors.ts";
import { LIMITS } from "../../core/limits.ts";
import { partAt } from "../../core/parts.ts";
import { count } from "../../core/phrases.ts";
import { fill } from "../../rubric/checklist.ts";
import { type Leaf, leaves } from "../../rubric/tree.ts";
import type { Content, Subject } from "../../subject/content.ts";
import type { Table } from "../table.ts";
import { placeIn } from "../text.ts";
import {
  answersIn,
  gather,
  idsWithOtherCriteria,
  type SheetLabel,
  type SheetOptions,
  showsStored,
} from "./sheet.ts";

/** Where subjects are looked up and labels are kept: over HTTP, or inside the Worker. */
export interface LabelStore {
  /** Visits each id that names a subject. They come one by one, since together they may be large. */
  eachStored(
    type: string,
    ids: string[],
    visit: (id: string, stored: Content) => void,
  ): Promise<void>;
  /** One request's worth. A refusal that says which labels are at fault is given as its problems. */
  send(request: LabelImport): Promise<LabelImportResult | Problem[]>;
}

export interface ImportOptions extends Omit<SheetOptions, "leavesOf"> {
  subjectType: string;
  random?: boolean;
  dryRun?: boolean;
  /** The most rows or labels to take, where all must be done in one request. */
  most?: number;
}

export interface Imported extends LabelImportResult {
  labels: SheetLabel[];
}

/** `table` has the columns of `labelColumns`. Every label is checked before the first is stored. */
export async function importSheet(
  store: LabelStore,
  table: Table<string>,
  version: RubricVersion,
  options: ImportOptions,
  note: (text: string) => void,
): Promise<Imported> {
  const { subjectType, random, most = Number.POSITIVE_INFINITY } = options;
  const requireFew = (labels: number): void => {
    if (labels <= most) return;
    const hint =
      "A label is one person's answers about one subject. Split the file, or use `assay labels import`.";
    throw inputError(`${table.name} has more than the limit of ${count(most, "label")}.`, hint);
  };
  const criteria = leaves(version);
  const withOwn = [...idsWithOtherCriteria(table, criteria)];
  requireFew(withOwn.length);
  const leavesOf = new Map<string, Leaf[]>();
  await store.eachStored(subjectType, withOwn, (id, stored) => {
    leavesOf.set(id, leaves(fill(version, stored.criteria)));
  });
  const entries = answersIn(table, criteria, { ...options, leavesOf }, note);
  const labels = gather(table.name, entries, subjectType);
  requireFew(labels.length);
  await matchStored(store, subjectType, labels, note);

  const shared = { rubric: `${version.id}@${version.versionId}`, random };
  const checked = await send(store, table, labels, { ...shared, dryRun: true });
  const result = options.dryRun ? checked : await send(store, table, labels, shared);
  const answered = new Set(entries.map(({ answer }) => answer.key));
  const unlabelled = criteria.filter(({ key }) => !answered.has(key)).map(({ key }) => key);
  if (unlabelled.length > 0) note(`No labels for: ${unlabelled.join(", ")}.`);
  return { ...result, labels };
}

/**
 * A row with both an id and content labels the subject stored under that id, if the two agree.
 * Otherwise the row labels the content shown, and keeps the id so that erasure can find the label.
 */
async function matchStored(
  store: LabelStore,
  type: string,
  labels: SheetLabel[],
  note: (text: string) => void,
): Promise<void> {
  const both = labels.map(({ label }) => label).filter((one) => one.subjectId && one.subject);
  const byId = Map.groupBy(both, ({ subjectId = "" }) => subjectId);
  let differing = 0;
  await store.eachStored(type, [...byId.keys()], (id, stored) => {
    const own = byId.get(id) as ImportedLabel[];
    if (showsStored(own[0]?.subject as Subject, stored))
      for (const label of own) label.subject = undefined;
    else differing += 1;
  });
  if (differing === 0) return;
  note(
    `The sheet shows other content than is stored under ${count(differing, "id")}. Those labels go to the content shown.`,
  );
}

async function send(
  store: LabelStore,
  { name, advice }: Table<string>,
  sheet: SheetLabel[],
  fields: Omit<LabelImport, "labels">,
): Promise<LabelImportResult> {
  const total = { imported: 0, unchanged: 0 };
  const problems: Problem[] = [];
  for (let offset = 0; offset < sheet.length; ) {
    const part = partAt(sheet, offset, LIMITS.labelsPerRequest);
    offset += part.length;
    const result = await store.send({ ...fields, labels: part.map(({ label }) => label) });
    if (!Array.isArray(result)) {
      total.imported += result.imported;
      total.unchanged += result.unchanged;
      continue;
    }
    for (const { path, message } of result) {
      const [, index, field] = /^labels\[(\d+)\]\.?(.*)/.exec(path) ?? [];
      const item = part[Number(index)];
      const place = item ? placeIn(name, item.line) : path;
      problems.push({ path: place, message: field ? `${field}: ${message}` : message });
    }
  }
  if (problems.length === 0) return total;
  const hint = `An id must be that of a subject judged or stored, under ${advice.subjectType}. Otherwise add its input and output as columns.`;
  const isUnknown = problems.some(({ message }) => message.startsWith("There is no subject"));
  throw inputError(
    `${name} has ${count(problems.length, "bad label")}.`,
    isUnknown ? hint : undefined,
    problems,
  );
}
