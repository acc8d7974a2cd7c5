import { Option } from "commander";
import { Purpose } from "../../api/evaluations.ts";
import type {
  DriftQuery,
  DriftReport,
  Overview,
  RubricAgreement,
  RubricDiagnostics,
  RubricStats,
  SubjectConsensus,
} from "../../api/statistics.ts";
import { filterQuery } from "../../client/evaluations.ts";
import { type Query, route } from "../../client/http.ts";
import { LIMITS } from "../../core/limits.ts";
import { lastDays } from "../../core/periods.ts";
import { ConsensusMethod } from "../../stats/consensus.ts";
import { Command } from "../command.ts";
import { EXIT, usageError } from "../errors.ts";
import { fraction, integer, keyValue } from "../options.ts";
import {
  describeAgreement,
  describeConsensus,
  describeDiagnostics,
  describeDrift,
  describeOverview,
  describeStats,
} from "../reports/stats.ts";

interface CohortOptions {
  from?: string;
  to?: string;
  agent?: string;
  metadata?: Record<string, string>;
  purpose?: Purpose;
  evaluator?: string;
}

/** The options that narrow the evaluations which a statistic is drawn from. */
function withCohortOptions(command: Command): Command {
  return command
    .option("--from <date>", "from this UTC date or time, such as 2026-03-01")
    .option("--to <date>", "up to, and leaving out, this date or time")
    .option("--agent <id>", "only this agent's evaluations")
    .option("--metadata <name=value>", "only those with this metadata (repeatable)", keyValue);
}

/** The cohort options, and the options that count another population than the traffic. */
function withPopulationOptions(command: Command): Command {
  return withCohortOptions(command)
    .addOption(
      new Option("--purpose <purpose>", "count these, in place of the traffic").choices(
        Purpose.options,
      ),
    )
    .option("--evaluator <name>", "only this evaluator's; Human counts people's labels");
}

function cohortQuery(options: CohortOptions): Query {
  const { from, to, agent, purpose, evaluator, metadata } = options;
  return filterQuery({ from, to, agentId: agent, purpose, evaluator, metadata });
}

interface StatsOptions extends CohortOptions {
  days?: number;
  model?: string;
  by?: string;
}

export const statsCommand = withPopulationOptions(new Command("stats"))
  .description("Show a rubric's scores with their intervals, or an overview of all in use")
  .argument("[rubric]", "a ref; its whole major version is covered")
  .option("--days <n>", "only the last days, today included", integer(1, LIMITS.periodDays))
  .option("--model <name>", "only this model's verdicts")
  .option("--by <group>", "day, model, version, evaluator, agent or metadata.KEY")
  .handle(async (cli, ref: string | undefined, { days, ...options }: StatsOptions) => {
    const { purpose, evaluator, ...filters } = options;
    const [narrowing] = Object.keys(filters);
    if (ref === undefined && narrowing) throw usageError(`--${narrowing} needs a rubric.`);
    if (days && (options.from ?? options.to)) throw usageError("Give --days or dates, not both.");
    if (ref === undefined) {
      const query = { days, purpose, evaluator, limit: LIMITS.pageSize };
      const overview = await cli.request<Overview>("GET", "/v1/overview", { query });
      return cli.print(overview, describeOverview);
    }
    const { model, by: groupBy } = options;
    const query = { ...cohortQuery(options), ...(days && lastDays(days)), model, groupBy };
    const path = route`/v1/rubrics/${ref}/stats`;
    const stats = await cli.request<RubricStats>("GET", path, { query });
    cli.print(stats, () => describeStats(stats, groupBy));
  });

type DriftOptions = CohortOptions & Omit<DriftQuery, "agentId">;

export const driftCommand = withPopulationOptions(new Command("drift"))
  .description("Compare two periods or releases, and exit 1 on a drop beyond noise")
  .argument("<rubric>")
  .option("--days <n>", "the current period's length (default: 7)", integer(1, LIMITS.periodDays))
  .option("--previous-from <date>", "default: as long a period as the current one")
  .option("--previous-to <date>", "default: where the current period starts")
  .option("--key <metadata-key>", "compare two of its values, instead of two periods")
  .option("--previous <value>", "the earlier value of --key")
  .option("--current <value>", "the later value of --key")
  .option("--model <name>", "only this model's verdicts")
  .option("--threshold <drop>", "the least drop worth an alert (default: 0.05)", fraction)
  .option(
    "--pass-rate-threshold <drop>",
    "the same for the pass rate, which --threshold alone leaves untested",
    fraction,
  )
  .handle(async (cli, ref: string, { agent, metadata, ...options }: DriftOptions) => {
    const query = { ...cohortQuery({ agent, metadata }), ...options };
    const path = route`/v1/rubrics/${ref}/drift`;
    const report = await cli.request<DriftReport>("GET", path, { query });
    cli.print(report, describeDrift);
    if (report.alert) return EXIT.failed;
    return report.undecided ? EXIT.couldNotJudge : EXIT.passed;
  });

interface ConsensusOptions {
  rubric: string;
  record: string;
  entity?: string;
  contextId?: string;
  method?: ConsensusMethod;
}

export const consensusCommand = new Command("consensus")
  .description("Combine the latest verdict of each rater on one subject")
  .requiredOption("-r, --rubric <ref>", "its whole major version is covered")
  .requiredOption("--record <id>", "the subject's id")
  .option("--entity <type>", "the subject's type (default: content)")
  .option("--context-id <id>", "the occasion, if it was judged under one")
  .addOption(new Option("--method <name>", "default: mean").choices(ConsensusMethod.options))
  .handle(async (cli, { record, entity, ...options }: ConsensusOptions) => {
    const query = { ...options, subjectType: entity, subjectId: record };
    const consensus = await cli.request<SubjectConsensus>("GET", "/v1/consensus", { query });
    cli.print(consensus, describeConsensus);
  });

export const agreementCommand = withCohortOptions(new Command("agreement"))
  .description("Show how far a rubric's raters agree with one another")
  .argument("<rubric>")
  .addOption(new Option("--raters <kind>", "default: all").choices(["all", "human", "automated"]))
  .handle(async (cli, ref: string, options: CohortOptions & { raters?: string }) => {
    const query = { ...cohortQuery(options), raters: options.raters };
    const path = route`/v1/rubrics/${ref}/agreement`;
    cli.print(await cli.request<RubricAgreement>("GET", path, { query }), describeAgreement);
  });

export const diagnoseCommand = withPopulationOptions(new Command("diagnose"))
  .description("Flag the criteria that add little to a rubric")
  .argument("<rubric>")
  .handle(async (cli, ref: string, options: CohortOptions) => {
    const path = route`/v1/rubrics/${ref}/diagnostics`;
    const query = cohortQuery(options);
    cli.print(await cli.request<RubricDiagnostics>("GET", path, { query }), describeDiagnostics);
  });
