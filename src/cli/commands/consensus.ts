import { Command, Option } from "commander";
import type { SubjectConsensus } from "../../api/statistics.ts";
import { ConsensusMethod } from "../../stats/consensus.ts";
import { action } from "../action.ts";
import { describeConsensus } from "../reports/raters.ts";

interface Options {
  rubric: string;
  record: string;
  entity?: string;
  contextId?: string;
  method?: ConsensusMethod;
}

export default new Command("consensus")
  .description("Combine the latest verdict of each rater on one subject")
  .requiredOption("-r, --rubric <ref>", "its whole major version is covered")
  .requiredOption("--record <id>", "the subject's id")
  .option("--entity <type>", "the subject's type (default: content)")
  .option("--context-id <id>", "the occasion, if it was judged under one")
  .addOption(new Option("--method <name>", "default: mean").choices(ConsensusMethod.options))
  .action(
    action(async (cli, { record, entity, ...options }: Options) => {
      const client = await cli.connect();
      const query = { ...options, subjectType: entity, subjectId: record };
      const consensus = await client.request<SubjectConsensus>("GET", "/v1/consensus", { query });
      cli.print(consensus, () => describeConsensus(consensus));
    }),
  );
