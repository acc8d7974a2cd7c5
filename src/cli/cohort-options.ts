import type { Command } from "commander";
import type { Query } from "../client/http.ts";
import { pairs } from "./options.ts";

export interface CohortOptions {
  from?: string;
  to?: string;
  agent?: string;
  metadata?: Record<string, string>;
}

/** The options that narrow the evaluations which a statistic is drawn from. */
export function withCohortOptions(command: Command): Command {
  return command
    .option("--from <date>", "from this UTC date or time, such as 2026-03-01")
    .option("--to <date>", "up to, and leaving out, this date or time")
    .option("--agent <id>", "only this agent's evaluations")
    .option("--metadata <name=value>", "only those with this metadata (repeatable)", pairs);
}

export function cohortQuery({ from, to, agent, metadata = {} }: CohortOptions): Query {
  const tags = Object.entries(metadata).map(([key, value]) => [`metadata.${key}`, value]);
  return { from, to, agentId: agent, ...Object.fromEntries(tags) };
}
