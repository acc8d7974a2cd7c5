import type { Evaluation, ExportFormat, HistoryFilter } from "../../api/evaluations.ts";
import type { SubjectsPlace } from "../../api/subjects-place.ts";
import { ownAt } from "../../core/values.ts";
import { requireBatch } from "../../engine/batches.ts";
import type { Context } from "../../engine/context.ts";
import { findRubric } from "../../engine/refs.ts";
import { csvLines } from "../../files/csv.ts";
import { metadataColumns } from "../../files/metadata-columns.ts";
import { cellOf, SUBJECT_FIELDS, type VERDICT_HEADERS } from "../../files/subject-cells.ts";
import { CHECKLIST } from "../../rubric/checklist.ts";
import { nodes } from "../../rubric/tree.ts";
import { readHistory, type Selection } from "../../store/history/list.ts";
import { versionBody } from "../../store/rubrics.ts";
import { type Blind, blindOf, shownUnder } from "./blind.ts";
import { selectionOf } from "./evaluations.ts";
import { type Exported, withSubjects } from "./export-subjects.ts";

// One request may make 1,000 queries and hold 128 MB, so pages are sized by the rows seen so far.
const FIRST_PAGE = 20;
const LARGEST_PAGE = 2000;
const CHARACTERS_PER_PAGE = 6_000_000;

type PartsOf = (page: Evaluation[]) => AsyncIterable<Exported[]> | Exported[][];

/** The text of a download, in pieces. A bad filter is refused before the first of them. */
export async function exportEvaluations(
  ctx: Context,
  { subjects, ...filter }: HistoryFilter & { subjects?: SubjectsPlace },
  format: ExportFormat,
): Promise<AsyncIterable<string>> {
  const blind = await blindOf(ctx);
  const selection = await selectionOf(ctx, filter, blind);
  const pages = pagesOf(ctx, selection, blind);
  // Last, so that a program which reads the other columns by position finds them where they were.
  const place = subjects ?? (filter.batch && format === "csv" ? "last" : "none");
  const partsOf: PartsOf = (page) =>
    place === "none" ? [page.map((evaluation) => ({ evaluation }))] : withSubjects(ctx, page);
  if (format === "jsonl") return linesOf(pages, partsOf);
  return csvOf(pages, partsOf, await criterionKeys(ctx, selection), place);
}

export async function* pagesOf(
  ctx: Context,
  selection: Selection,
  blind: Blind,
): AsyncGenerator<Evaluation[]> {
  let page: { limit: number; cursor?: string } = { limit: FIRST_PAGE };
  for (;;) {
    const { items: rows, nextCursor } = await readHistory(ctx, selection, page);
    if (rows.length === 0) return;
    yield rows.map((row) => shownUnder(blind, row));
    if (nextCursor === null) return;
    const rowSize =
      JSON.stringify(rows.slice(-FIRST_PAGE)).length / Math.min(rows.length, FIRST_PAGE);
    const limit = Math.min(LARGEST_PAGE, Math.ceil(CHARACTERS_PER_PAGE / rowSize));
    page = { limit, cursor: nextCursor };
  }
}

async function* linesOf(
  pages: AsyncIterable<Evaluation[]>,
  partsOf: PartsOf,
): AsyncGenerator<string> {
  const line = ({ evaluation, subject }: Exported): string =>
    `${JSON.stringify({ ...evaluation, ...subject })}\n`;
  for await (const page of pages) {
    for await (const part of partsOf(page)) yield part.map(line).join("");
  }
}

/** Criteria get columns of their own when the rows share a rubric. */
async function criterionKeys(ctx: Context, selection: Selection): Promise<string[]> {
  const { batch, rubricId, versionId } = selection;
  const pinned = batch ? (await requireBatch(ctx, batch)).plan.rubric.versionId : versionId;
  const versions = !pinned && rubricId ? (await findRubric(ctx, rubricId)).versions : [];
  // Keys can only come and go with a major or a minor, so one version of each is enough.
  const distinct = new Map(versions.map(({ major, minor, id }) => [`${major}.${minor}`, id]));
  const keys = new Set<string>();
  for (const id of pinned ? [pinned] : distinct.values()) {
    for (const { key } of nodes((await versionBody(ctx, id)).criteria)) keys.add(key);
  }
  return [...keys];
}

type Read = (evaluation: Evaluation) => unknown;

const COLUMNS: Record<"subjectId" | (typeof VERDICT_HEADERS)[number], Read> = {
  subjectId: (one) => one.subjectId,
  status: (one) => one.status,
  score: (one) => one.score,
  outcome: (one) => one.outcome,
  passed: (one) => one.passed,
  unjudged: (one) => one.unjudged,
  error: (one) => one.error && `${one.error.code}: ${one.error.message}`,
  warnings: (one) => [...new Set(one.warnings.map(({ code }) => code))].join(" "),
  explanation: (one) => one.explanation,
  rubric: (one) => one.rubric.key,
  version: (one) => one.rubric.version,
  evaluator: (one) => one.evaluator.name,
  model: (one) => one.model,
  inputTokens: (one) => one.usage.inputTokens,
  outputTokens: (one) => one.usage.outputTokens,
  cost: (one) => one.usage.cost,
  metadata: (one) => JSON.stringify(one.metadata),
  subjectType: (one) => one.subjectType,
  batchIndex: (one) => one.batchIndex,
  id: (one) => one.id,
  createdAt: (one) => one.createdAt,
};

/** Without it, Excel reads UTF-8 in the machine's own code page. */
const BYTE_ORDER_MARK = "\uFEFF";

function rowOf(evaluation: Evaluation, keys: string[]): unknown[] {
  const criteria = new Map(evaluation.criteria.map((criterion) => [criterion.key, criterion]));
  return [
    ...Object.values(COLUMNS).map((read) => read(evaluation)),
    ...keys.flatMap((key) => {
      const { score, notApplicable, level, value, rationale } = criteria.get(key) ?? {};
      return [score, notApplicable ? "N/A" : (level ?? value), rationale];
    }),
  ];
}

const OWN_COLUMNS: Record<string, Read> = {
  earned: (one) => one.points?.earned,
  possible: (one) => one.points?.possible,
  ownCriteria: ({ criteria }) =>
    criteria
      .filter(({ points }) => points !== undefined)
      .map(
        ({ points, level = "Unanswered", description, key }) =>
          `${level} (${points}): ${description ?? key}`,
      )
      .join("\n"),
};

/** Only the input and the output go first, so that the score stays in sight. */
const BESIDE_SCORE = 2;

/**
 * The columns of the subjects' own criteria are added if the first rows have any. So are those of
 * their metadata, where the subjects go first, as they do for people.
 */
async function* csvOf(
  pages: AsyncGenerator<Evaluation[]>,
  partsOf: PartsOf,
  keys: string[],
  place: SubjectsPlace,
): AsyncGenerator<string> {
  const first: Evaluation[] = (await pages.next()).value ?? [];
  // A column of someone's file may well be blank in its first few rows.
  const second: Evaluation[] = (place === "first" && (await pages.next()).value) || [];
  const hasOwn = first.some(({ points, rubric }) => points || rubric.key === CHECKLIST);
  const own = hasOwn ? OWN_COLUMNS : {};
  const perCriterion = keys.flatMap((key) => [`${key}.score`, `${key}.answer`, `${key}.rationale`]);
  const header = [...Object.keys(COLUMNS), ...perCriterion, ...Object.keys(own)];
  const fields = place === "none" ? [] : SUBJECT_FIELDS;
  const tags =
    place === "first" ? metadataColumns([...first, ...second], [...header, ...fields]) : [];
  const arranged = (verdict: unknown[], subject: readonly unknown[]): unknown[] => {
    const moved = place === "first" ? BESIDE_SCORE : 0;
    return [...verdict.toSpliced(1, 0, ...subject.slice(0, moved)), ...subject.slice(moved)];
  };
  const cellsOf = ({ evaluation, subject }: Exported): unknown[] => [
    ...arranged(
      [...rowOf(evaluation, keys), ...Object.values(own).map((read) => read(evaluation))],
      fields.map((field) => cellOf(field, subject?.[field])),
    ),
    ...tags.map(({ key }) => cellOf("metadata", ownAt(evaluation.metadata, [key]))),
  ];
  async function* lines(page: Evaluation[]): AsyncGenerator<string> {
    for await (const part of partsOf(page)) yield csvLines(part.map(cellsOf));
  }
  yield BYTE_ORDER_MARK +
    csvLines([[...arranged(header, fields), ...tags.map((tag) => tag.header)]]);
  for (const page of [first, second]) if (page.length > 0) yield* lines(page);
  for await (const page of pages) yield* lines(page);
}
