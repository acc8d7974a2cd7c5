import pLimit from "p-limit";
import type { Comparison, ComparisonRequest } from "../../api/comparisons.ts";
import type { AssayClient } from "../../client/client.ts";
import { ApiError } from "../../client/errors.ts";
import { LIMITS } from "../../core/limits.ts";
import { count } from "../../core/phrases.ts";
import { PAIR_COLUMNS, pairsIn } from "../../files/pairs.ts";
import type { Rubric } from "../../rubric/schema.ts";
import { type PairOutcome, type PairsReport, reportOnPairs } from "../../stats/win-rate.ts";
import { matchCases, type NamedPair, pairOf } from "../../subject/pair.ts";
import { type Cli, Command } from "../command.ts";
import { EXIT, type ExitCode, usageError } from "../errors.ts";
import { readTable, readText, type TableFlags } from "../files.ts";
import { type JudgeOptions, judgeChoice, withJudgeOptions } from "../judging/options.ts";
import { choice, integer, withTableOptions } from "../options.ts";
import { checkColumns, readRubricArgument, rubricOption } from "../rubric-files.ts";
import { getCases, getRun, getSubject, READS_AT_ONCE } from "../suites/runs.ts";
import { progressBar } from "../terminal/progress.ts";
import {
  fields,
  figure,
  paint,
  percent,
  sections,
  table,
  tableOf,
  wrap,
} from "../terminal/text.ts";

const PAIR_OPTIONS = ["input", "context", "reference", "a", "b", "aFile", "bFile"] as const;
const NOT_FOR_PAIRS = ["evaluator", "framePrompt", "criterionPrompt", "onBadAnswer", "reuse"];

interface Options
  extends JudgeOptions,
    TableFlags,
    Partial<Record<(typeof PAIR_OPTIONS)[number], string>> {
  rubric?: string;
  concurrency?: number;
  mustWin?: "a" | "b";
}

const compare = withTableOptions(new Command("compare"))
  .description("Say which of two outputs is better, judging them in both orders")
  .argument(
    "[file|run]",
    "pairs, with the columns a and b, and any of id, input, context, reference",
  )
  .argument("[run]", "with two runs, the first one's outputs are a and this one's are b")
  .addOption(rubricOption())
  .option("--input <text>", "what the two outputs answer")
  .option("--context <text>", "what they were to draw on")
  .option("--reference <text>", "a known good answer")
  .option("-a, --a <text>", "one output")
  .option("-b, --b <text>", "the other")
  .option("--a-file <path>", "read a from a file")
  .option("--b-file <path>", "read b from a file")
  .option("--concurrency <n>", "pairs at once (default: 8)", integer(1, LIMITS.batchConcurrency))
  .option("--must-win <side>", "exit 1 unless a, or b, is the better", choice(["a", "b"]))
  .handle(async (cli, file: string | undefined, run: string | undefined, options: Options) => {
    if (file === undefined) return compareOne(cli, options);
    if (PAIR_OPTIONS.some((name) => options[name] !== undefined)) {
      throw usageError("Give a file of pairs or two runs, or one pair in options, but not both.");
    }
    if (run === undefined) return compareFile(cli, file, options);
    const { pairs, leftOut, rubric } = await pairsOfRuns(await cli.connect(), file, run);
    if (leftOut > 0)
      cli.note(`Left out ${count(leftOut, "case")} without an output to the same input in both.`);
    return compareMany(cli, pairs, await rubricOf({ rubric, ...options }), options);
  });
for (const option of withJudgeOptions(new Command()).options) {
  if (!NOT_FOR_PAIRS.includes(option.attributeName())) compare.addOption(option);
}
export default compare;

function rubricOf({ rubric }: Options): ReturnType<typeof readRubricArgument> {
  if (rubric === undefined) throw usageError("There is no rubric to compare by.", "Give --rubric.");
  return readRubricArgument(rubric);
}

async function outputOf(side: "a" | "b", options: Options): Promise<string> {
  const [text, path] = [options[side], options[`${side}File`]];
  if (text !== undefined && path === undefined) return text;
  if (text === undefined && path !== undefined)
    return readText(path, LIMITS.fileBytes, options.encoding);
  throw usageError(`Give either --${side} or --${side}-file.`, "Or name a file of pairs.");
}

async function compareOne(cli: Cli, options: Options): Promise<ExitCode> {
  const { input, context, reference } = options;
  const body = {
    input,
    context,
    reference,
    a: await outputOf("a", options),
    b: await outputOf("b", options),
    rubric: await rubricOf(options),
    settings: judgeChoice(options).settings,
  };
  const comparison = await cli.request<Comparison>("POST", "/v1/comparisons", { body });
  cli.print(comparison, describeComparison);
  return exitFor(comparison.winner, options);
}

async function compareFile(cli: Cli, file: string, options: Options): Promise<ExitCode> {
  const { pairs, coverage } = pairsIn(await readTable(file, PAIR_COLUMNS, options), cli.note);
  const rubric = await rubricOf(options);
  await checkColumns(cli, rubric, coverage);
  return compareMany(cli, pairs, rubric, options);
}

async function compareMany(
  cli: Cli,
  pairs: NamedPair[],
  rubric: string | Rubric,
  options: Options,
): Promise<ExitCode> {
  const client = await cli.connect();
  const bar = progressBar(pairs.length);
  const report = await comparePairs(client, pairs, {
    rubric,
    settings: judgeChoice(options).settings,
    concurrency: options.concurrency,
    onProgress: (done, failed) => bar.update(done, failed > 0 ? `${failed} failed` : undefined),
  }).finally(bar.stop);
  cli.print(report, describePairs);
  return report.failed > 0 ? EXIT.couldNotJudge : exitFor(report.better, options);
}

function exitFor(better: string | null, { mustWin }: Options): ExitCode {
  return mustWin === undefined || better === mustWin ? EXIT.passed : EXIT.failed;
}

const FAILURES_SHOWN = 10;

function verdictText({ winner, consistent }: Pick<Comparison, "winner" | "consistent">): string {
  return consistent === false ? "tie (changed with the order)" : (winner ?? "–");
}

function describeComparison(comparison: Comparison): string {
  const { id, criteria, warnings, model, rubric } = comparison;
  const rows = criteria.map((node) => {
    const { ab, ba } = node.orders;
    return [node.key, ab.winner, ba.winner, verdictText(node)];
  });
  const reasons = criteria.flatMap(({ key, orders: { ab, ba } }) =>
    ab.rationale || ba.rationale
      ? [
          key,
          ...(ab.rationale ? [wrap(`With a first: ${ab.rationale}`, "  ")] : []),
          ...(ba.rationale ? [wrap(`With b first: ${ba.rationale}`, "  ")] : []),
        ]
      : [],
  );
  return sections(
    paint("bold", `Winner: ${verdictText(comparison)}`),
    table(["Criterion", "a first", "b first", "Winner"], rows),
    reasons.join("\n"),
    warnings.map(({ message }) => `${paint("yellow", "warning:")} ${message}`).join("\n"),
    fields({
      Rubric: [rubric.key, rubric.version].filter(Boolean).join("@"),
      Model: model,
      Id: id,
    }),
  );
}

function describePairs(report: PairsReport): string {
  const { n, a, b, ties, better, failed, criteria, pairs } = report;
  const finding = better ? `${better} is better` : "Neither is clearly better";
  const rates = [
    paint("bold", `${finding}, over ${count(n, "pair")}.`),
    fields({
      Wins: `a ${a}, b ${b}, ties ${ties}`,
      "Win rate of a": figure(report.winRate, percent),
      "Changed with the order": figure(report.flipRate, percent),
    }),
    tableOf(criteria, {
      Criterion: (one) => one.key,
      a: (one) => one.a,
      b: (one) => one.b,
      Ties: (one) => one.ties,
      "Win rate of a": (one) => figure(one.winRate, percent),
      "Changed with the order": (one) => figure(one.flipRate, percent),
    }),
    paint("dim", "A tie counts half. Ranges are 95% intervals."),
  ];
  const failures = [
    paint("red", `${count(failed, "pair")} could not be judged, and count in no rate:`),
    ...pairs
      .flatMap(({ id, error }) => (error ? `  ${id}: ${error.message}` : []))
      .slice(0, FAILURES_SHOWN),
    ...(failed > FAILURES_SHOWN ? [`  and ${failed - FAILURES_SHOWN} more`] : []),
  ];
  return sections(n > 0 && sections(...rates), failed > 0 && failures.join("\n"));
}

interface PairsOptions extends Pick<ComparisonRequest, "rubric" | "settings"> {
  concurrency?: number;
  onProgress?(done: number, failed: number): void;
}

/** Compares every pair in both orders. A pair that fails is reported, and stops no other. */
async function comparePairs(
  client: AssayClient,
  pairs: readonly NamedPair[],
  { concurrency = 8, onProgress, ...judging }: PairsOptions,
): Promise<PairsReport> {
  const limit = pLimit(concurrency);
  let [done, failed] = [0, 0];
  const outcomes = await limit.map(pairs, async ({ id, source, ...pair }) => {
    const body = { ...judging, ...pair, metadata: { pairId: id, ...source } };
    const outcome = await comparePair(client, id, body).catch((error) => {
      limit.clearQueue();
      throw error;
    });
    if (outcome.error) failed += 1;
    onProgress?.(++done, failed);
    return outcome;
  });
  return reportOnPairs(outcomes);
}

/** Throws only an error that every pair would meet, such as an unknown rubric. */
async function comparePair(client: AssayClient, id: string, body: unknown): Promise<PairOutcome> {
  try {
    return outcomeOf(id, await client.request<Comparison>("POST", "/v1/comparisons", { body }));
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    const { status, code, message } = error;
    if (status === 424) return outcomeOf(id, (error.body as { comparison: Comparison }).comparison);
    if (status !== 413) throw error;
    const none = { comparisonId: null, winner: null, consistent: null, criteria: [] };
    return { id, ...none, error: { code, message } };
  }
}

function outcomeOf(id: string, comparison: Comparison): PairOutcome {
  const { winner, consistent, error, criteria } = comparison;
  return { id, comparisonId: comparison.id, winner, consistent, error, criteria };
}

interface RunPairs {
  pairs: NamedPair[];
  /** Cases that only one run has an output for, or whose input differs. */
  leftOut: number;
  /** The version that judged run b, if all its cases had the same one. */
  rubric?: string;
}

async function pairsOfRuns(client: AssayClient, a: string, b: string): Promise<RunPairs> {
  const runs = await Promise.all([a, b].map((id) => getRun(client, id)));
  const unfinished = runs.find(({ status }) => status === "Running");
  if (unfinished) {
    throw usageError(`Run ${unfinished.id} is still Running.`, "`assay test show` waits for it.");
  }
  const [ofA = [], ofB = []] = await Promise.all([a, b].map((id) => getCases(client, id)));
  const pairs = await pLimit(READS_AT_ONCE).map(matchCases(ofA, ofB), async ({ id, source }) => {
    const first = await getSubject(client, source.evaluationA);
    return { id, source, ...pairOf(first, await getSubject(client, source.evaluationB)) };
  });
  if (pairs.length === 0)
    throw usageError("The two runs have no case in common with an output in both.");
  const names = new Set([...ofA, ...ofB].map(({ name }) => name));
  const [rubric, another] = new Set(ofB.map(({ rubric: pin }) => `${pin.id}@${pin.versionId}`));
  return { pairs, leftOut: names.size - pairs.length, rubric: another ? undefined : rubric };
}
