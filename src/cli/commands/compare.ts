import { Command } from "commander";
import type { Comparison } from "../../api/comparisons.ts";
import { LIMITS } from "../../core/limits.ts";
import { count } from "../../core/phrases.ts";
import { PAIR_COLUMNS, pairsIn } from "../../files/pairs.ts";
import type { Rubric } from "../../rubric/schema.ts";
import type { PairsReport } from "../../stats/win-rate.ts";
import type { NamedPair } from "../../subject/pair.ts";
import { action, type Cli } from "../action.ts";
import { EXIT, type ExitCode, usageError } from "../errors.ts";
import { readTable, readText, type TableFlags } from "../files.ts";
import { checkColumns } from "../judging/check-columns.ts";
import { type JudgeOptions, judgeChoice, withJudgeOptions } from "../judging/options.ts";
import { comparePairs, pairsOfRuns } from "../judging/pairs.ts";
import { choice, integer, withTableOptions } from "../options.ts";
import { readRubricArgument, rubricOption } from "../rubric-files.ts";
import { fields, figure, percent, sections, table, tableOf } from "../terminal/format.ts";
import { progressBar } from "../terminal/progress.ts";
import { paint, wrap } from "../terminal/text.ts";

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
  .action(
    action(async (cli, file: string | undefined, run: string | undefined, options: Options) => {
      if (file === undefined) return compareOne(cli, options);
      if (PAIR_OPTIONS.some((name) => options[name] !== undefined)) {
        throw usageError("Give a file of pairs or two runs, or one pair in options, but not both.");
      }
      if (run === undefined) return compareFile(cli, file, options);
      const { pairs, leftOut, rubric } = await pairsOfRuns(await cli.connect(), file, run);
      if (leftOut > 0)
        cli.note(`Left out ${count(leftOut, "case")} without an output to the same input in both.`);
      return compareMany(cli, pairs, await rubricOf({ rubric, ...options }), options);
    }),
  );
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
  cli.print(comparison, () => describeComparison(comparison));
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
  cli.print(report, () => describePairs(report));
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
