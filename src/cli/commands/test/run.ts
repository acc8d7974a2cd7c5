import { Command } from "commander";
import type { Page } from "../../../api/common.ts";
import type { Run } from "../../../api/runs.ts";
import { route } from "../../../client/http.ts";
import { LIMITS } from "../../../core/limits.ts";
import { action, type Cli } from "../../action.ts";
import type { ExitCode } from "../../errors.ts";
import { integer } from "../../options.ts";
import { percent, score } from "../../reports/figures.ts";
import { awaitRun, execute } from "../../suites/execute.ts";
import { finish } from "../../suites/finish.ts";
import { isSuiteFile } from "../../suites/load.ts";
import {
  type ReportOptions,
  type RunOptions,
  withReportOptions,
  withRunOptions,
} from "../../suites/options.ts";
import { prepareRun, type Selection } from "../../suites/prepare.ts";
import { headline } from "../../suites/reports/report.ts";
import { minute, tableOf } from "../../terminal/table.ts";

async function start(cli: Cli, selection: Selection, options: RunOptions): Promise<ExitCode> {
  const { client, saveTo, ...execution } = await prepareRun(cli, selection, options);
  return finish(cli, client, await execute(cli, client, execution), { ...options, saveTo });
}

export const suite = withRunOptions(new Command("suite"))
  .description("Run a suite, with those inside it")
  .argument("<suite>", "a YAML or JSON file, or the name of a stored suite")
  .action(
    action((cli, name: string, options: RunOptions) =>
      start(cli, isSuiteFile(name) ? { file: name } : { suite: name }, options),
    ),
  );

export const run = withRunOptions(new Command("run"))
  .description("Run one test")
  .argument("<test>", "a stored test, or with --suite a case of that file")
  .option("--suite <file>", "the suite file that holds it")
  .action(
    action((cli, name: string, options: RunOptions & { suite?: string }) => {
      const isWholeFile = options.suite === undefined && isSuiteFile(name);
      return start(
        cli,
        isWholeFile ? { file: name } : { file: options.suite, test: name },
        options,
      );
    }),
  );

export const show = withReportOptions(new Command("show"))
  .description("Report on a run, waiting for its end")
  .argument("<run>")
  .option("--save-baseline <file>", "write this run as a baseline")
  .action(
    action(async (cli, id: string, options: ReportOptions & { saveBaseline?: string }) => {
      const client = await cli.connect();
      return finish(cli, client, await awaitRun(cli, client, id), {
        ...options,
        saveTo: options.saveBaseline,
      });
    }),
  );

export const cancel = new Command("cancel")
  .description("Stop a run, keeping the verdicts that it has")
  .argument("<run>")
  .action(
    action(async (cli, id: string) => {
      const reply = await cli.request<Run>("POST", route`/v1/runs/${id}/cancel`);
      cli.print(reply, () => `Run ${id} is ${reply.status}.`);
    }),
  );

export const runs = new Command("runs")
  .description("List runs, newest first")
  .argument("[name]", "only those of this suite or test")
  .option("--limit <n>", "how many", integer(1, LIMITS.pageSize), 20)
  .action(
    action(async (cli, name: string | undefined, { limit }: { limit: number }) => {
      const page = await cli.request<Page<Run>>("GET", "/v1/runs", { query: { name, limit } });
      cli.print(page, () => describeRuns(page.items));
    }),
  );

function describeRuns(items: Run[]): string {
  if (items.length === 0) return "There are no runs.";
  return tableOf(items, {
    Run: (one) => one.id,
    "Started (UTC)": (one) => minute(one.createdAt),
    Name: (one) => one.name,
    Result: headline,
    Cases: (one) => one.cases,
    "Pass rate": (one) => percent(one.result?.passRate.value),
    "Mean score": (one) => score(one.result?.meanScore.value),
  });
}
