import { type Command, Option } from "commander";
import { Purpose } from "../api/evaluations.ts";
import { filterQuery } from "../client/evaluations.ts";
import type { Query } from "../client/http.ts";
import { keyValue } from "./options.ts";

export interface CohortOptions {
  from?: string;
  to?: string;
  agent?: string;
  metadata?: Record<string, string>;
  purpose?: Purpose;
  evaluator?: string;
}

/** The options that narrow the evaluations which a statistic is drawn from. */
export function withCohortOptions(command: Command): Command {
  return command
    .option("--from <date>", "from this UTC date or time, such as 2026-03-01")
    .option("--to <date>", "up to, and leaving out, this date or time")
    .option("--agent <id>", "only this agent's evaluations")
    .option("--metadata <name=value>", "only those with this metadata (repeatable)", keyValue);
}

/** The cohort options, and the options that count another population than the traffic. */
export function withPopulationOptions(command: Command): Command {
  return withCohortOptions(command)
    .addOption(
      new Option("--purpose <purpose>", "count these, in place of the traffic").choices(
        Purpose.options,
      ),
    )
    .option("--evaluator <name>", "only this evaluator's; Human counts people's labels");
}

export function cohortQuery(options: CohortOptions): Query {
  const { from, to, agent, purpose, evaluator, metadata } = options;
  return filterQuery({ from, to, agentId: agent, purpose, evaluator, metadata });
}
