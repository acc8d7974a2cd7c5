import pLimit from "p-limit";
import type { Page } from "../../api/common.ts";
import type { Run } from "../../api/runs.ts";
import { isSuiteFile, type Promotion, type Suite, type TestSummary } from "../../api/tests.ts";
import type { AssayClient } from "../../client/client.ts";
import { route } from "../../client/http.ts";
import { LIMITS } from "../../core/limits.ts";
import { count } from "../../core/phrases.ts";
import type { Saved } from "../../files/table.ts";
import { type Cli, Command } from "../command.ts";
import { type ExitCode, usageError } from "../errors.ts";
import { integer, withSavedOptions } from "../options.ts";
import { add } from "../suites/add-command.ts";
import { awaitRun, execute, finish } from "../suites/execute.ts";
import { casesIn, type LoadedSuite, loadSuite } from "../suites/load.ts";
import {
  type ReportOptions,
  type RunOptions,
  withReportOptions,
  withRunOptions,
} from "../suites/options.ts";
import { definitionOf, prepareRun, type Selection } from "../suites/prepare.ts";
import { importCommand } from "../suites/promptfoo/command.ts";
import { headline } from "../suites/reports/report.ts";
import { minute, percent, score, sections, tableOf } from "../terminal/text.ts";

async function start(cli: Cli, selection: Selection, options: RunOptions): Promise<ExitCode> {
  const { client, saveTo, ...execution } = await prepareRun(cli, selection, options);
  return finish(cli, client, await execute(cli, client, execution), { ...options, saveTo });
}

const suite = withRunOptions(new Command("suite"))
  .description("Run a suite, with those inside it")
  .argument("<suite>", "a YAML or JSON file, or the name of a stored suite")
  .handle((cli, name: string, options: RunOptions) =>
    start(cli, isSuiteFile(name) ? { file: name } : { suite: name }, options),
  );

const run = withRunOptions(new Command("run"))
  .description("Run one test")
  .argument("<test>", "a stored test, or with --suite a case of that file")
  .option("--suite <file>", "the suite file that holds it")
  .handle((cli, name: string, options: RunOptions & { suite?: string }) => {
    const isWholeFile = options.suite === undefined && isSuiteFile(name);
    return start(cli, isWholeFile ? { file: name } : { file: options.suite, test: name }, options);
  });

const show = withReportOptions(new Command("show"))
  .description("Report on a run, waiting for its end")
  .argument("<run>")
  .option("--save-baseline <file>", "write this run as a baseline")
  .handle(async (cli, id: string, options: ReportOptions & { saveBaseline?: string }) => {
    const client = await cli.connect();
    return finish(cli, client, await awaitRun(cli, client, id), {
      ...options,
      saveTo: options.saveBaseline,
    });
  });

const cancel = new Command("cancel")
  .description("Stop a run, keeping the verdicts that it has")
  .argument("<run>")
  .handle(async (cli, id: string) => {
    const reply = await cli.request<Run>("POST", route`/v1/runs/${id}/cancel`);
    cli.print(reply, () => `Run ${id} is ${reply.status}.`);
  });

const runs = new Command("runs")
  .description("List runs, newest first")
  .argument("[name]", "only those of this suite or test")
  .option("--limit <n>", "how many", integer(1, LIMITS.pageSize), 20)
  .handle(async (cli, name: string | undefined, { limit }: { limit: number }) => {
    const page = await cli.request<Page<Run>>("GET", "/v1/runs", { query: { name, limit } });
    cli.print(page, () => describeRuns(page.items));
  });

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

const SAVES_AT_ONCE = 8;

const save = withSavedOptions(new Command("save"))
  .description("Store a file's suites and cases, replacing those of the same names")
  .argument("<file>")
  .option("--parent <suite>", "the stored suite to put it in")
  .handle(async (cli, file: string, { parent, ...saved }: Saved & { parent?: string }) => {
    const suite = await loadSuite(file, cli.note, saved);
    const suites = namesIn(suite);
    const twice = suites.find((name, index) => suites.indexOf(name) < index);
    if (twice) throw usageError(`Two suites are named "${twice}".`, "Give each a name of its own.");
    await store(await cli.connect(), suite, parent);
    const cases = casesIn(suite);
    const tests = cases.map(({ test }) => test.name);
    cli.print(
      { suites, tests },
      () => `Stored ${count(tests.length, "test")} in ${suites.join(", ")}.`,
    );
    if (cases.some(({ target }) => target) || suite.baseline || suite.repeats) {
      cli.note("A target, a baseline and repeats are not stored. Give them as options of a run.");
    }
  });

function namesIn({ definition, suites }: LoadedSuite): string[] {
  return [definition.name, ...suites.flatMap(namesIn)];
}

async function store(client: AssayClient, suite: LoadedSuite, parent?: string): Promise<void> {
  const { name } = suite.definition;
  const body = { ...(await definitionOf(client, suite)), gate: suite.gate, parent };
  await client.request("POST", "/v1/suites", { body });
  await pLimit(SAVES_AT_ONCE).map(suite.cases, ({ test }) =>
    client.request("POST", "/v1/tests", { body: { ...test, suite: name } }),
  );
  for (const inner of suite.suites) await store(client, inner, name);
}

const list = new Command("list")
  .description("List stored suites and tests")
  .argument("[suite]", "only what is directly in this suite")
  .handle(async (cli, suite: string | undefined) => {
    const client = await cli.connect();
    const tests = await Array.fromAsync(client.paginate<TestSummary>("/v1/tests", { suite }));
    const all = await Array.fromAsync(client.paginate<Suite>("/v1/suites"));
    const suites = all.filter(({ parent }) => suite === undefined || parent === suite);
    const judgedBy = {
      Rubric: ({ rubric }: Suite | TestSummary) => rubric && String(rubric),
      Agent: ({ agent }: Suite | TestSummary) => agent,
    };
    const shown = sections(
      suites.length > 0 &&
        tableOf(suites, { Suite: (one) => one.name, In: (one) => one.parent, ...judgedBy }),
      tests.length > 0 &&
        tableOf(tests, { Test: (one) => one.name, In: (one) => one.suite, ...judgedBy }),
    );
    cli.print(
      { suites, tests },
      () => shown || "Nothing is stored. `assay test save FILE` stores a suite.",
    );
  });

const promoteCriteria = new Command("promote-criteria")
  .description("Turn a stored test's inline criteria into a Draft rubric, and link it")
  .argument("<test>")
  .handle(async (cli, name: string) => {
    const reply = await cli.request<Promotion>("POST", route`/v1/tests/${name}/promote-criteria`);
    const { key } = reply.rubric;
    cli.print(
      reply,
      () =>
        `Linked the Draft ${key}. The test runs again once that is published: assay rubric publish ${key}`,
    );
  });

const remove = new Command("delete")
  .description("Delete a stored test, keeping its runs")
  .argument("<name>")
  .option("--suite", "delete the empty suite of that name instead")
  .handle(async (cli, name: string, { suite }: { suite?: boolean }) => {
    const path = suite ? route`/v1/suites/${name}` : route`/v1/tests/${name}`;
    cli.print(await cli.request("DELETE", path), () => `Deleted ${name}.`);
  });

const test = new Command("test").description("Run suites of cases through a gate");
const ofRuns = [suite, run, add, importCommand, runs, show, cancel];
for (const command of [...ofRuns, save, list, promoteCriteria, remove]) test.addCommand(command);
export default test;
