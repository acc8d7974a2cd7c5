import { check, problemsOf } from "../../core/shapes.ts";
import { defined, looseName } from "../../core/values.ts";
import { tidy } from "../../rubric/tidy.ts";
import { ITEM_COLUMNS } from "../batches/items.ts";
import { usageError } from "../errors.ts";
import { type Row, readTable } from "../files/table.ts";
import { placeIn } from "../files/text.ts";
import { FileCase } from "./schema.ts";

const { input, output, context, reference, messages, text, data } = ITEM_COLUMNS;
const COLUMNS = {
  name: { aliases: ["id", "caseId", "case", "test", "testName"] },
  ...{ input, output, context, reference, messages, text, data },
  ...{ files: {}, description: {}, rubric: {}, agent: {}, critical: {}, criteria: {}, oracles: {} },
};
type Name = keyof typeof COLUMNS;

const YES = ["true", "yes", "y", "1", "x"];
const NO = ["false", "no", "n", "0"];

export interface PlacedCase {
  given: FileCase;
  /** Its file and line. */
  place: string;
}

/** The rows of a CSV, JSON Lines, JSON or YAML file. */
export async function readCaseFile(
  path: string,
  mapping: Record<string, string> | undefined,
  note: (text: string) => void,
): Promise<PlacedCase[]> {
  const table = await readTable(path, { columns: COLUMNS, mapping });
  const names = (Object.keys(COLUMNS) as Name[]).filter(table.has);
  if (!(["input", "output", "messages", "text", "data", "files"] as const).some(table.has)) {
    throw usageError(
      `${table.name} has no column "input" or "output".`,
      `Its columns are: ${table.headers.join(", ")}. Name one in the suite, as columns: {input: HEADER}.`,
    );
  }
  const unread = new Set<string>();
  const cases = table.map((row) => {
    for (const header of Object.keys(row.rest())) unread.add(header);
    return { given: caseOf(row), place: placeIn(table.name, row.line) };
  });
  const guessed = names
    .filter((name) => name !== "name" && !mapping?.[name])
    .filter((name) => looseName(table.headerOf(name) ?? "") !== name)
    .map((name) => `"${table.headerOf(name)}" as ${name}`);
  if (guessed.length > 0) note(`${table.name}: read ${guessed.join(", ")}.`);
  if (unread.size > 0) note(`${table.name}: did not use ${[...unread].slice(0, 20).join(", ")}.`);
  return cases;
}

function caseOf(row: Row<Name>): FileCase {
  const filled = (name: Name): unknown => {
    const value = row.value(name);
    return typeof value === "string" && value.trim() === "" ? undefined : value;
  };
  const json = (name: Name): unknown => {
    const value = filled(name);
    try {
      return typeof value === "string" ? JSON.parse(value) : value;
    } catch {
      throw usageError(`"${name}" must hold JSON.`);
    }
  };
  const others = {
    messages: json("messages"),
    files: json("files"),
    text: filled("text"),
    data: filled("data"),
  };
  const criteria = filled("criteria");
  const list = typeof criteria === "string" ? criteria.trim().split(/\s*\n\s*/) : criteria;
  const oracles = [
    json("oracles") ?? [],
    list ? { type: "llm-judge", config: { criteria: list } } : [],
  ].flat();
  const written = defined({
    ...{
      name: row.text("name")?.replace(/[\t\n]+/g, " "),
      description: row.text("description"),
      agent: row.text("agent"),
    },
    ...{ input: filled("input"), context: filled("context"), reference: filled("reference") },
    // An empty output is a result, unless the row is a subject of another shape.
    output: Object.keys(defined(others)).length > 0 ? filled("output") : row.value("output"),
    ...others,
    rubric: typeof filled("rubric") === "string" ? row.text("rubric") : filled("rubric"),
    critical: yesOrNo(row.text("critical")),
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

function yesOrNo(cell: string | undefined): boolean | undefined {
  if (cell === undefined) return undefined;
  if ([...YES, ...NO].includes(cell.toLowerCase())) return YES.includes(cell.toLowerCase());
  throw usageError(`"critical" is "${cell.slice(0, 40)}". Write yes or no, or leave it empty.`);
}
