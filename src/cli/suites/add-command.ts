import { isMissedFailure, MISSED_FAILURE } from "../../api/missed-failure.ts";
import { type AddedTest, isSuiteFile, originOfCase } from "../../api/tests.ts";
import { parseOrRefuse } from "../../core/shapes.ts";
import { defined } from "../../core/values.ts";
import { subjectFrom } from "../../subject/case.ts";
import { Subject } from "../../subject/content.ts";
import { type Cli, Command } from "../command.ts";
import { usageError } from "../errors.ts";
import { addCase } from "./add-case.ts";
import { casesIn, loadSuite } from "./load.ts";
import { getContent } from "./runs.ts";
import { FileCase } from "./schema.ts";
import { inputOf } from "./targets/produce.ts";

interface Options {
  fromEvaluation: string;
  name?: string;
  critical?: boolean;
  reference?: string;
}

export const add = new Command("add")
  .description("Turn an evaluation, such as a failure in production, into a case")
  .argument(
    "[suite]",
    "a suite file, or a stored suite, which is made if it is new (default: no suite)",
  )
  .requiredOption("--from-evaluation <id>", "the evaluation whose subject it takes")
  .option("--name <name>", "the case's name (default: made from the id)")
  .option("--reference <text>", "the answer that should have been given")
  .option("--critical", "fail the run whenever this case fails")
  .handle((cli, suite: string | undefined, options: Options) =>
    suite !== undefined && isSuiteFile(suite)
      ? addToFile(cli, suite, options)
      : addToStored(cli, suite, options),
  );

async function addToStored(cli: Cli, suite: string | undefined, options: Options): Promise<void> {
  const { fromEvaluation: evaluationId, name, critical, reference } = options;
  const body = { evaluationId, suite, name, critical, reference };
  const test = await cli.request<AddedTest>("POST", "/v1/tests/from-evaluation", { body });
  const place = suite === undefined ? "" : ` to ${test.suiteAdded ? "the new suite " : ""}${suite}`;
  cli.print(test, () =>
    test.added ? `Added ${test.name}${place}.` : `${test.name} was added already.`,
  );
  if (test.warning) cli.note(test.warning);
}

async function addToFile(cli: Cli, path: string, options: Options): Promise<void> {
  const { fromEvaluation: id, critical, reference } = options;
  const client = await cli.connect();
  const evaluation = await client.evaluations.get(id);
  const { rubric } = evaluation;
  const content = await getContent(client, id);
  const subject = { ...subjectFrom(content), ...defined({ reference }) };
  parseOrRefuse(Subject, subject, "The case");
  const origin = originOfCase(id, options.name);
  const given = defined({ ...origin, critical, ...subject, criteria: content.criteria });
  parseOrRefuse(FileCase, given, "The case");

  const suite = await loadSuite(path, cli.note);
  if (casesIn(suite).some(({ test }) => test.name === given.name)) {
    throw usageError(
      `There is a case named "${given.name}" already.`,
      "Choose another with --name.",
    );
  }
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
  const isMissed = await isMissedFailure(evaluation, (query) =>
    cli.request("GET", "/v1/evaluations", { query }),
  );
  await addCase(path, added);
  cli.print(added, () => `Added ${added.name} to ${path}.`);
  if (isMissed) cli.note(MISSED_FAILURE);
}
