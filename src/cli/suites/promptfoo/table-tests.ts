// Tests in a CSV file or a workbook: a row's columns are vars, but for those that start with "__".
import { numberFrom } from "../../../core/values.ts";
import { parseDelimited } from "../../../files/delimited.ts";
import { type Grid, headerKey, isBlank, SpoiltCell } from "../../../files/grid.ts";
import { faultSummaryRows } from "../../../files/summary-rows.ts";
import { placeIn, unfenced } from "../../../files/text.ts";
import { isWorkbookName, parseWorkbook } from "../../../files/workbook.ts";
import { usageError } from "../../errors.ts";
import { bytesOf, type Entry, FILE, isCode, textOf } from "./entry.ts";

/** What may stand before the colon in `__expected`. Any other cell is a text to equal. */
const TYPE = new RegExp(
  `^((?:not-)?(?:${`i?contains(?:-all|-any)? (?:is|contains)-(?:html|json|sql|xml) equals regex
  starts-with word-count is-refusal is-valid-(?:openai-)?(?:function|tools)-call tool-call-f1
  (?:llm|agent|search)-rubric g-eval (?:model-graded-)?factuality model-graded-closedqa pi
  (?:answer|context|conversation)-relevance context-(?:faithfulness|recall) classifier moderation
  guardrails similar(?::(?:cosine|dot|euclidean))? bleu gleu meteor rouge-n levenshtein cost latency
  perplexity(?:-score)? finish-reason javascript python ruby webhook skill-used
  trajectory:[a-z-]+ trace-(?:error-spans|span-count|span-duration)`
    .split(/\s+/)
    .join("|")}))(?:\\((\\d+(?:\\.\\d+)?)\\))?(?::([^]*))?$`,
);
const SHORT_FORMS: Record<string, string> = {
  fn: "javascript",
  eval: "javascript",
  grade: "llm-rubric",
};
/** In a table, and only there, the types that give a score have this threshold by default. */
const DEFAULT_THRESHOLD = 0.75;
const DIRECTIVES = "expected description prefix suffix provideroutput threshold metric".split(" ");

interface Assertion {
  type: string;
  value?: string;
  threshold?: number;
}

function assertionIn(cell: string): Assertion {
  if (cell.startsWith(FILE) && isCode(cell)) {
    return { type: /\.py(:|$)/.test(cell) ? "python" : "javascript" };
  }
  const spelt = cell.replace(/^(fn|eval|grade)(?=:)/, (short) => SHORT_FORMS[short] ?? short);
  const [, type, stated, value] = TYPE.exec(spelt) ?? [];
  if (!type) return { type: "equals", value: cell };
  const byDefault = /(context|answer)-/.test(type) ? DEFAULT_THRESHOLD : undefined;
  return { type, value: value?.trim(), threshold: stated ? Number(stated) : byDefault };
}

function testIn(headers: string[], cells: string[], place: string): Record<string, unknown> {
  const numberIn = (header: string, cell: string): number => {
    const number = numberFrom(cell.trim());
    if (number !== undefined) return number;
    throw usageError(`${place}: "${header}" is not a number.`, "Write it as 0.8.");
  };
  const vars: [string, string][] = [];
  const assert: Assertion[] = [];
  const options: Record<string, string> = {};
  const test: Record<string, unknown> = { assert, options };
  const thresholds = new Map<number, number>();
  for (const [at, header] of headers.entries()) {
    const cell = cells[at] ?? "";
    const key = headerKey(header);
    const [isConfig, nth] = /^__config:__expected(\d*):threshold$/i.exec(header) ?? [];
    if (!header.startsWith("__") && !/^_expected\d*$/i.test(header)) vars.push([header, cell]);
    else if (key === "__prefix" || key === "__suffix") options[key.slice(2)] = cell;
    else if (key === "__provideroutput") test.providerOutput = cell;
    else if (isBlank(cell) || /^__(metric$|metadata)/.test(key)) continue;
    else if (key.startsWith("__expected")) assert.push(assertionIn(cell.trim()));
    else if (key === "__description") test.description = cell;
    else if (key === "__threshold") test.threshold = numberIn(header, cell);
    else if (isConfig) thresholds.set(Number(nth || 1) - 1, numberIn(header, cell));
    // It is reported as a field that tests do not have.
    else test[header] = cell;
  }
  for (const [at, assertion] of assert.entries()) {
    assertion.threshold = thresholds.get(at) ?? assertion.threshold;
  }
  return { ...test, vars: Object.fromEntries(vars) };
}

export interface TableReading {
  /** The names that the prompts use, by which the header row is told from a title. */
  varNames: string[];
  encoding?: string;
  sheet?: string;
}

async function gridOf(path: string, { varNames, encoding, sheet }: TableReading): Promise<Grid> {
  const numbered = ["__expected1", "__expected2"];
  const names = [...DIRECTIVES.map((name) => `__${name}`), ...numbered, ...varNames];
  const known = new Set(names.map(headerKey));
  if (isWorkbookName(path)) return parseWorkbook(bytesOf(path), path, known, sheet);
  return parseDelimited(unfenced(textOf(path, encoding ?? "utf-8")), path, known);
}

export async function readTableTests(
  path: string,
  namedBy: Entry,
  reading: TableReading,
): Promise<Entry[]> {
  const grid = await gridOf(path, reading);
  if (grid.records.length === 0) throw usageError(`${path} has no rows.`);
  faultSummaryRows(grid);
  return grid.records.map(({ line, cells, fault }) => {
    const place = placeIn(path, line);
    const spoilt = cells.find((cell) => cell instanceof SpoiltCell);
    if (fault || spoilt) throw usageError(`${place}: ${fault ?? `A cell ${spoilt?.cause}.`}`);
    const texts = cells.map((cell) => String(cell ?? ""));
    return namedBy.beside(testIn(grid.headers, texts, place), path, line);
  });
}
