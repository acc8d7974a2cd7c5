import { Command, Option } from "commander";
import type { SubjectConsensus } from "../../api/statistics.ts";
import { ConsensusMethod } from "../../stats/consensus.ts";
import { action } from "../action.ts";
import { describeConsensus } from "../reports/raters.ts";

interface Options {
  rubric: string;
  type?: string;
  context?: string;
  method?: ConsensusMethod;
}

export default new Command("consensus")
  .description("Combine the latest verdict of each rater on one subject")
  .argument("<subject-id>")
  .requiredOption("--rubric <ref>", "its whole major version is covered")
  .option("--type <subject-type>", "the subject's type (default: content)")
  .option("--context <id>", "the occasion, if it was judged under one")
  .addOption(new Option("--method <name>", "default: mean").choices(ConsensusMethod.options))
  .action(
    action(async (cli, subjectId: string, { rubric, type, context, method }: Options) => {
      const client = await cli.connect();
      const query = { rubric, subjectId, subjectType: type, contextId: context, method };
      const consensus = await client.request<SubjectConsensus>("GET", "/v1/consensus", { query });
      cli.print(consensus, () => describeConsensus(consensus));
    }),
  );
