import { Command } from "commander";
import { ITEM_COLUMNS, itemsIn } from "../../files/items.ts";
import { readAudit } from "../../stats/audit.ts";
import { seededRandom } from "../../stats/random.ts";
import { auditItems } from "../../subject/audit.ts";
import { AUDIT_SUBJECT_TYPE } from "../../subject/perturb.ts";
import { action, type Cli } from "../action.ts";
import { runExperiment } from "../batches/follow.ts";
import { EXIT, type ExitCode } from "../errors.ts";
import { readTable, type TableFlags } from "../files.ts";
import { checkColumns } from "../judging/check-columns.ts";
import { type JudgeOptions, judgeChoice, withJudgeOptions } from "../judging/options.ts";
import { readRubricArgument, rubricOption } from "../judging/rubric-argument.ts";
import { integer, withTableOptions } from "../options.ts";
import { describeAudit } from "../reports/audit.ts";
import { describeEstimate } from "../reports/batches.ts";

interface Options extends JudgeOptions, TableFlags {
  rubric: string;
  subjects: number;
  seed: string;
  dryRun?: boolean;
}

export default withJudgeOptions(withTableOptions(new Command("audit")))
  .description("Test a judge for instability, and for being swayed by padding, layout or injection")
  .argument("<file>", "subjects, as for `assay batch`; no labels are needed")
  .addOption(rubricOption().makeOptionMandatory())
  .option(
    "--subjects <n>",
    "how many rows to draw; each is judged five times",
    integer(1, 2000),
    60,
  )
  .option("--seed <text>", "the same seed draws the same rows", "audit")
  .option("--dry-run", "estimate the calls and tokens, and judge nothing")
  .action(action(audit));

async function audit(cli: Cli, file: string, options: Options): Promise<ExitCode> {
  const rubric = await readRubricArgument(options.rubric);
  const rows = await readTable(file, ITEM_COLUMNS, options);
  const { items, coverage } = itemsIn(rows, { extraColumns: false }, cli.note);
  await checkColumns(cli, rubric, coverage);
  const { evaluator, settings } = judgeChoice(options);
  const input = {
    rubric,
    evaluator,
    items: auditItems(items, options.subjects, seededRandom(options.seed)),
    // A reused verdict would hide instability.
    settings: { ...settings, reuse: false },
    subjectType: AUDIT_SUBJECT_TYPE,
  };
  const { batches } = await cli.connect();
  if (options.dryRun) {
    const estimate = await batches.estimate(input);
    cli.print(estimate, () => describeEstimate(estimate));
    return EXIT.passed;
  }
  const batch = await runExperiment(cli, input);
  const verdicts = await Array.fromAsync(batches.results(batch.id));
  const report = readAudit(batch, verdicts);
  cli.print(report, () => describeAudit(report));
  const cause = verdicts.find(({ error }) => error)?.error;
  if (cause) cli.note(`Some verdicts Failed (${cause.code}): ${cause.message}`);
  if (report.probes.some(({ finding }) => finding === "flaw")) return EXIT.failed;
  const isUnjudged = report.probes.some(
    ({ finding, failed }) => finding === "unproven" && failed > 0,
  );
  return isUnjudged ? EXIT.couldNotJudge : EXIT.passed;
}
