import { InvalidArgumentError, Option } from "commander";
import type { StoredCalibration } from "../../api/calibration.ts";
import { route } from "../../client/http.ts";
import { count } from "../../core/phrases.ts";
import {
  SAMPLE_COLUMNS,
  type SampleScales,
  type ScaleRange,
  samplesIn,
} from "../../files/samples.ts";
import { calibrate } from "../../stats/calibration.ts";
import type { CalibrationReport, Statement } from "../../stats/calibration-report.ts";
import { checkRequirements, hasRequirements, type Requirements } from "../../stats/requirements.ts";
import { type Cli, Command } from "../command.ts";
import { EXIT, type ExitCode, usageError } from "../errors.ts";
import { readTable, type TableFlags } from "../files.ts";
import { fraction, withTableOptions } from "../options.ts";
import { describeCalibration, describeStoredCalibration } from "../reports/calibration.ts";
import { paint, score, wrap } from "../terminal/text.ts";

interface Options extends Requirements, SampleScales, TableFlags {
  threshold?: number;
  rubric?: string;
  model?: string;
  prompt?: string;
  fingerprint?: string;
  allowChosen?: boolean;
}

export default withTableOptions(new Command("calibrate"))
  .description("Measure how well a judge agrees with people")
  .argument("[file]", "rows of `expected` (people) and `actual` (the judge); `id` is optional")
  .addOption(
    new Option(
      "-r, --rubric <ref>",
      "use a rubric's stored labels and verdicts, in place of a file",
    ).conflicts(["scale", "judgeScale", "column"]),
  )
  .option("--model <name>", "with --rubric: the judge that has this model")
  .option("--prompt <name>", "with --rubric: the judge that has this prompt")
  .option("--fingerprint <hash>", "with --rubric: the judge that has this fingerprint")
  .option("--threshold <score>", "the score that passes (default: the rubric's, or 0.6)", fraction)
  .option("--scale <min-max>", "the scale of the file's grades (default: 0-1)", scaleRange)
  .option("--judge-scale <min-max>", "the scale of `actual`, where it differs", scaleRange)
  .option("--min-agreement <share>", "exit 1 unless the interval's lower end reaches it", fraction)
  .option("--min-kappa <kappa>", "the same, for kappa", fraction)
  .option("--min-failure-recall <share>", "the same, for failure recall", fraction)
  .option("--allow-chosen", "with --rubric: let labels that were not drawn at random meet these")
  .handle(async (cli, file: string | undefined, options: Options) => {
    const { rubric, model, prompt, fingerprint } = options;
    if (rubric !== undefined && file === undefined) return calibrateStored(cli, rubric, options);
    if (file === undefined || (rubric ?? model ?? prompt ?? fingerprint) !== undefined) {
      throw usageError("Give either a file of scores, or --rubric and its options.");
    }
    const rows = await readTable(file, SAMPLE_COLUMNS, options);
    const { samples, unlabelled, unjudged } = samplesIn(rows, options, cli.note);
    const report = calibrate({ threshold: options.threshold, samples, unlabelled });
    cli.print(report, describeCalibration);
    if (unjudged > 0) cli.note(`Left out ${count(unjudged, "row")} that the judge did not score.`);
    if (report.estimate) {
      cli.note("The estimate holds only if the labelled rows were drawn at random.");
    }
    return enforceRequirements(cli, report, options);
  });

/** Parses an option such as `1-5` or `-2..2`. */
function scaleRange(text: string): ScaleRange {
  const [, min, max] = /^(-?\d+(?:\.\d+)?) *(?:-|\.\.|:|to) *(-?\d+(?:\.\d+)?)$/.exec(text) ?? [];
  if (Number(min) < Number(max)) return { min: Number(min), max: Number(max) };
  throw new InvalidArgumentError("Give the lowest and the highest grade, such as 1-5.");
}

async function calibrateStored(cli: Cli, ref: string, options: Options): Promise<ExitCode> {
  const { threshold, model, prompt: judge, fingerprint } = options;
  // A verdict of another major version may have followed other rules or hints, so it cannot count
  // towards a requirement.
  const isRequired = hasRequirements(options);
  const report = await cli.request<StoredCalibration>(
    "GET",
    route`/v1/rubrics/${ref}/calibration`,
    { query: { threshold, model, judge, fingerprint, rescore: !isRequired } },
  );
  cli.print(report, describeStoredCalibration);
  const obstacle = isRequired && obstacleTo(report, options);
  if (!obstacle) return enforceRequirements(cli, report, options);
  cli.note(`${paint("red", "Not met")}: ${obstacle.cause}\n${wrap(obstacle.remedy)}`);
  return EXIT.failed;
}

function enforceRequirements(cli: Cli, report: CalibrationReport, options: Options): ExitCode {
  const checks = checkRequirements(report, options);
  for (const { name, least, low, met, needsMoreLabels } of checks) {
    const verdict = met ? paint("green", "Met") : paint("red", "Not met");
    const evidence =
      low === undefined
        ? "These labels cannot measure it."
        : `Its interval starts at ${score(low)}.`;
    const remedy = needsMoreLabels ? " More labels may prove it." : "";
    cli.note(`${verdict}: ${name} of at least ${least}. ${evidence}${remedy}`);
  }
  return checks.every(({ met }) => met) ? EXIT.passed : EXIT.failed;
}

/** Why a report can meet no requirement, whatever its figures. */
function obstacleTo(
  { labels, isPresentJudge, statements }: StoredCalibration,
  { model, prompt, fingerprint, allowChosen }: Options,
): { cause: string; remedy: string } | undefined {
  const says = (code: Statement["code"]): boolean => statements.some((one) => one.code === code);
  const isNamed = (model ?? prompt ?? fingerprint) !== undefined;
  if (labels.subjects > 0 && (says("other_judge") || !(isPresentJudge || isNamed))) {
    return {
      cause: "the rubric's present judge has judged no labelled subject under this version.",
      remedy: "Judge them with `assay batch`, or name the judge that you use, as with --model.",
    };
  }
  if (!says("chosen_labels") || allowChosen) return undefined;
  return {
    cause: "no label was drawn at random, so nothing is known of the judge on the traffic.",
    remedy:
      "Draw some with `assay review fill`, or import a random sample with --random. To hold the judge to these subjects alone, add --allow-chosen.",
  };
}
