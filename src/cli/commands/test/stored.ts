import { Command } from "commander";
import pLimit from "p-limit";
import type { Promotion, Suite, TestSummary } from "../../../api/tests.ts";
import type { AssayClient } from "../../../client/client.ts";
import { route } from "../../../client/http.ts";
import { count } from "../../../core/phrases.ts";
import type { Saved } from "../../../files/table.ts";
import { action } from "../../action.ts";
import { usageError } from "../../errors.ts";
import { withSavedOptions } from "../../options.ts";
import { sections } from "../../reports/figures.ts";
import { casesIn, type LoadedSuite, loadSuite } from "../../suites/load.ts";
import { definitionOf } from "../../suites/prompt-files.ts";
import { tableOf } from "../../terminal/table.ts";

const SAVES_AT_ONCE = 8;

export const save = withSavedOptions(new Command("save"))
  .description("Store a file's suites and cases, replacing those of the same names")
  .argument("<file>")
  .option("--parent <suite>", "the stored suite to put it in")
  .action(
    action(async (cli, file: string, { parent, ...saved }: Saved & { parent?: string }) => {
      const suite = await loadSuite(file, cli.note, saved);
      const suites = namesIn(suite);
      const twice = suites.find((name, index) => suites.indexOf(name) < index);
      if (twice)
        throw usageError(`Two suites are named "${twice}".`, "Give each a name of its own.");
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
    }),
  );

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

export const list = new Command("list")
  .description("List stored suites and tests")
  .argument("[suite]", "only what is directly in this suite")
  .action(
    action(async (cli, suite: string | undefined) => {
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
    }),
  );

export const promoteCriteria = new Command("promote-criteria")
  .description("Turn a stored test's inline criteria into a Draft rubric, and link it")
  .argument("<test>")
  .action(
    action(async (cli, name: string) => {
      const reply = await cli.request<Promotion>("POST", route`/v1/tests/${name}/promote-criteria`);
      const { key } = reply.rubric;
      cli.print(
        reply,
        () =>
          `Linked the Draft ${key}. The test runs again once that is published: assay rubric publish ${key}`,
      );
    }),
  );

export const remove = new Command("delete")
  .description("Delete a stored test, keeping its runs")
  .argument("<name>")
  .option("--suite", "delete the empty suite of that name instead")
  .action(
    action(async (cli, name: string, { suite }: { suite?: boolean }) => {
      const path = suite ? route`/v1/suites/${name}` : route`/v1/tests/${name}`;
      cli.print(await cli.request("DELETE", path), () => `Deleted ${name}.`);
    }),
  );
