import { Option } from "commander";
import { LIMITS } from "../../core/limits.ts";
import type { Saved } from "../../files/table.ts";
import { PassConditions } from "../../stats/run-decision.ts";
import type { Command } from "../command.ts";
import { usageError } from "../errors.ts";
import { type JudgeOptions, withJudgeOptions } from "../judging/options.ts";
import { choice, fraction, integer, keyValue, withSavedOptions } from "../options.ts";
import { rubricOption } from "../rubric-files.ts";
import type { PlacedTarget } from "./load.ts";

export interface ReportOptions {
  junit?: string;
  markdown?: string;
}

export interface RunOptions extends JudgeOptions, ReportOptions, PassConditions, Saved {
  rubric?: string;
  threshold?: number;
  repeats?: number;
  concurrency?: number;
  meta?: Record<string, string>;
  targetCommand?: string;
  targetUrl?: string;
  targetModel?: string;
  recorded?: boolean;
  baseline?: string | false;
  saveBaseline?: string | true;
}

export function withReportOptions(command: Command): Command {
  return command
    .option("--junit <file>", "also write JUnit XML")
    .option("--markdown <file>", "also write Markdown, for a pull request");
}

export function withRunOptions(command: Command): Command {
  return withReportOptions(withJudgeOptions(withSavedOptions(command)))
    .addOption(rubricOption())
    .option("--threshold <score>", "overrides the rubric's pass threshold", fraction)
    .option(
      "--repeats <n>",
      "outputs to produce and judge for each case",
      integer(1, LIMITS.runRepeats),
    )
    .option(
      "--concurrency <n>",
      "outputs judged at once (default: 20)",
      integer(1, LIMITS.batchConcurrency),
    )
    .option("--meta <key=value>", "metadata for the run and its evaluations (repeatable)", keyValue)
    .optionsGroup("What produces the outputs (the suite's own target applies otherwise):")
    .option("--target-command <command>", "a command, given each input on standard input")
    .option("--target-url <url>", "an endpoint, sent {input, context}")
    .option("--target-model <name>", "a chat model")
    .addOption(
      new Option("--recorded", "call no target, and judge the recorded outputs").conflicts([
        "targetCommand",
        "targetUrl",
        "targetModel",
      ]),
    )
    .optionsGroup("The gate (the suite's own applies otherwise):")
    .option("--min-pass-rate <share>", "the least share of verdicts that must pass", fraction)
    .option("--min-mean-score <score>", "the least mean score", fraction)
    .option("--max-unjudged <n>", "outputs that may go unjudged (default: 0)", integer(0))
    .option("--baseline <run|file>", "fail on a regression from an earlier run, or a file")
    .option("--no-baseline", "leave out the suite's baseline")
    .option(
      "--compare <measure>",
      "test only score, or only passRate and gate failures (default: all)",
      choice(PassConditions.shape.compare.unwrap().options),
    )
    .option("--tolerance <drop>", "a drop from the baseline to put up with", fraction)
    .option("--save-baseline [file]", "write this run as the baseline")
    .optionsGroup("Options:");
}

export function targetFrom(options: RunOptions): PlacedTarget | undefined {
  const { targetCommand: command, targetUrl: url, targetModel: model } = options;
  if ((command ?? url ?? model) === undefined) return undefined;
  if (Boolean(command) === Boolean(url ?? model)) {
    throw usageError("Give one target: a command, a URL or a model.");
  }
  return { command, url, model, folder: "." };
}
