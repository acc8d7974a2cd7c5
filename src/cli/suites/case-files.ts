import { InlineJudge } from "../../api/tests.ts";
import { check, problemsOf } from "../../core/shapes.ts";
import { defined, isRecord, looseName } from "../../core/values.ts";
import type { MappingHint } from "../../files/advice.ts";
import { listHeaders } from "../../files/columns.ts";
import { CRITERIA_COLUMNS, CriteriaReader, entriesIn } from "../../files/criteria.ts";
import { isBlank } from "../../files/grid.ts";
import { structureIn } from "../../files/literals.ts";
import { type Coverage, SUBJECT_COLUMNS } from "../../files/subject-columns.ts";
import { SubjectReader } from "../../files/subjects.ts";
import type { Row } from "../../files/table.ts";
import { placeIn } from "../../files/text.ts";
import { Check } from "../../rubric/checks.ts";
import { tidy } from "../../rubric/tidy.ts";
import type { Subject } from "../../subject/content.ts";
import { usageError } from "../errors.ts";
import { readTable, type TableFlags } from "../files.ts";
import { FileCase } from "./schema.ts";

const CONTENT_COLUMNS = { ...SUBJECT_COLUMNS, text: {}, data: {} };
const COLUMNS = {
  name: { aliases: ["id", "caseId", "case", "test", "testName", "customId"] },
  ...CONTENT_COLUMNS,
  description: {},
  rubric: {},
  agent: {},
  critical: {},
  ...CRITERIA_COLUMNS,
  checks: {},
  oracles: {},
};
type Name = keyof typeof COLUMNS;

const YES = ["true", "yes", "y", "1", "x"];
const NO = ["false", "no", "n", "0"];

const CHECK_OPERATORS = Object.keys(Check.shape).filter(
  (name) => !/^(not|ignoreCase|path|match)$/.test(name),
);

export interface PlacedCase {
  given: FileCase;
  /** Its file and line. */
  place: string;
}

const STARTS_A_CASE: Name[] = [
  "input",
  "instruction",
  "output",
  "answer",
  "messages",
  "text",
  "data",
  "files",
];

export const asSuiteField: MappingHint = (column, header) =>
  `\`columns: {${column}: ${JSON.stringify(header)}}\` in the suite`;

/** The rows of a table. */
export async function readCaseFile(
  path: string,
  options: TableFlags & { isProduced: boolean },
  note: (text: string) => void,
): Promise<{ cases: PlacedCase[]; coverage: Coverage }> {
  const table = await readTable(path, COLUMNS, options);
  if (!STARTS_A_CASE.some(table.has)) {
    throw usageError(
      `${table.name} has no column "input" or "output".`,
      `Its columns are: ${listHeaders(table.headers)}. Name one in the suite, as columns: {input: HEADER}.`,
    );
  }
  const own = new CriteriaReader(table, looseName(table.headerOf("criteria") ?? "") === "criteria");
  const reader = new SubjectReader(
    table,
    [...Object.keys(CONTENT_COLUMNS), ...own.unread],
    asSuiteField,
    options.isProduced,
  );
  const cases = table.map((row) => {
    const { subject, failure } = reader.read(row);
    const place = placeIn(table.name, row.line);
    if (failure) note(`${place} has no output. ${failure}`);
    // Left with its messages alone, the row would be judged on an earlier reply.
    const { messages, ...rest } = subject;
    return {
      given: caseOf(row, own, failure && messages ? { input: messages, ...rest } : subject),
      place,
    };
  });
  const guessed = reader.describeSeen(
    (header, field) => looseName(header) !== field && !table.isMapped(field as Name),
  );
  const unread = reader.describeUnseen();
  if (guessed) note(`${table.name}: read ${guessed}.`);
  if (unread) note(`${table.name}: did not use ${unread}.`);
  return { cases, coverage: reader.coverage() };
}

function caseOf(row: Row<Name>, own: CriteriaReader, subject: Subject): FileCase {
  const filled = (name: Name): unknown => (isBlank(row.value(name)) ? undefined : row.value(name));
  const json = (name: Name): unknown => {
    const value = filled(name);
    const parsed = typeof value === "string" ? structureIn(value) : value;
    if (value !== undefined && parsed === undefined)
      throw usageError(`"${row.headerOf(name) ?? name}" must hold JSON.`);
    return parsed;
  };
  const criteria = own.read(row);
  // Sentences and weights are an inline judge's, which can be promoted to a rubric.
  const entries = criteria && entriesIn(filled("criteria"));
  const isInline = criteria?.every(
    ({ tags, description }, at) =>
      !tags && (isRecord(entries?.[at]) || description === entries?.[at]),
  );
  const list = isInline ? InlineJudge.shape.criteria.safeParse(entries).data : undefined;
  const oracles = [
    json("oracles") ?? [],
    list ? { type: "llm-judge", config: { criteria: list } } : [],
  ].flat();
  const written = defined({
    name: (row.text("name") ?? own.nameOf(row))?.replace(/[\t\n]+/g, " "),
    description: row.text("description"),
    agent: row.text("agent"),
    ...subject,
    rubric: typeof filled("rubric") === "string" ? row.text("rubric") : filled("rubric"),
    critical: yesOrNo(row.text("critical")),
    criteria: list ? undefined : criteria,
    checks: checksIn(filled("checks")),
    oracles: oracles.length > 0 ? oracles : undefined,
  });
  const { data: given, error } = check(FileCase, tidy(FileCase, written));
  if (!error) return given;
  throw usageError(
    problemsOf(error)
      .map(({ path, message }) => `${path}: ${message}`)
      .join(" "),
  );
}

/** JSON, or one a line, with or without quotes, as `contains: Paris` and `not matches: \d{16}`. */
function checksIn(cell: unknown): unknown[] | undefined {
  if (cell === undefined) return undefined;
  return entriesIn(cell).map((entry) => {
    if (typeof entry !== "string") return entry;
    const [, not, name = "", text] = /^(not[ -]+)?([\w -]+?)\s*(?::\s*(.*))?$/is.exec(entry) ?? [];
    const operator = CHECK_OPERATORS.find((one) => looseName(one) === looseName(name));
    if (!operator) {
      throw usageError(
        `"checks" has a line that starts with none of: ${CHECK_OPERATORS.join(", ")}. Write it as "contains: Paris". If the column is something else, use ${asSuiteField("checks", "")}.`,
      );
    }
    const isText = /^(contains|equals|matches)$/.test(operator);
    const value = isText
      ? text?.replace(/^(["'“‘])(.+)["'”’]$/s, "$2")
      : operator === "isJson"
        ? text === undefined || yesOrNo(text, operator)
        : structureIn(text ?? "");
    return defined({ [operator]: value, not: not ? true : undefined });
  });
}

function yesOrNo(cell: string | undefined, name = "critical"): boolean | undefined {
  if (cell === undefined) return undefined;
  if ([...YES, ...NO].includes(cell.toLowerCase())) return YES.includes(cell.toLowerCase());
  throw usageError(`"${name}" is "${cell.slice(0, 40)}". Write yes or no, or leave it empty.`);
}
