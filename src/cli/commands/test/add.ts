import { Command } from "commander";
import type { Evaluation } from "../../../api/evaluations.ts";
import { route } from "../../../client/http.ts";
import { parseOrRefuse } from "../../../core/shapes.ts";
import { defined } from "../../../core/values.ts";
import { Subject } from "../../../subject/inline.ts";
import { action, type Cli } from "../../action.ts";
import { unlessMissing, usageError } from "../../errors.ts";
import { addCase } from "../../suites/add-case.ts";
import { casesIn, isSuiteFile, loadSuite } from "../../suites/load.ts";
import { getSubject } from "../../suites/runs.ts";
import { FileCase } from "../../suites/schema.ts";
import { inputOf } from "../../suites/targets/produce.ts";

interface Options {
  fromEvaluation: string;
  name?: string;
  critical?: boolean;
  reference?: string;
}

type Added = FileCase & { name: string };

export const add = new Command("add")
  .description("Turn an evaluation, such as a failure in production, into a case")
  .argument("[suite]", "a suite file or a stored suite (default: a stored test in no suite)")
  .requiredOption("--from-evaluation <id>", "the evaluation whose subject it takes")
  .option("--name <name>", "the case's name (default: made from the id)")
  .option("--reference <text>", "the answer that should have been given")
  .option("--critical", "fail the run whenever this case fails")
  .action(
    action(async (cli, suite: string | undefined, options: Options) => {
      const { fromEvaluation: id, name = `from-${id.slice(-12)}`, critical, reference } = options;
      const client = await cli.connect();
      const evaluation = await client.evaluations.get(id);
      const subject = { ...(await getSubject(client, id)), ...defined({ reference }) };
      parseOrRefuse(Subject, subject, "The case");
      const added = defined({ name, description: `From evaluation ${id}.`, critical, ...subject });
      parseOrRefuse(FileCase, added, "The case");
      const put = suite !== undefined && isSuiteFile(suite) ? addToFile : addToStored;
      const reply = await put(cli, suite ?? "", added, evaluation);
      cli.print(reply, () => `Added ${name}${suite ? ` to ${suite}` : ""}.`);
    }),
  );

function taken(name: string): Error {
  return usageError(`There is a case named "${name}" already.`, "Choose another with --name.");
}

async function addToFile(
  cli: Cli,
  path: string,
  given: Added,
  { rubric }: Evaluation,
): Promise<Added> {
  const suite = await loadSuite(path, cli.note);
  if (casesIn(suite).some(({ test }) => test.name === given.name)) throw taken(given.name);
  if (suite.target && inputOf(given) === undefined) {
    throw usageError(
      "This evaluation has no input to give the suite's target.",
      "Add it to a suite of recorded outputs.",
    );
  }
  const { definition } = suite;
  const added = defined({
    ...given,
    rubric: (definition.rubric ?? definition.agent) ? undefined : rubric.key,
    output: suite.target ? undefined : given.output,
  });
  await addCase(path, added);
  return added;
}

async function addToStored(
  cli: Cli,
  suite: string,
  added: Added,
  { rubric }: Evaluation,
): Promise<unknown> {
  const existing = await unlessMissing(cli.request("GET", route`/v1/tests/${added.name}`));
  if (existing) throw taken(added.name);
  const body = { ...added, ...(suite ? { suite } : { rubric: rubric.key }) };
  return cli.request("POST", "/v1/tests", { body });
}
