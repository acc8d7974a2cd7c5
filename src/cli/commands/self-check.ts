import type { SelfCheck } from "../../api/agents.ts";
import { Command } from "../command.ts";
import { EXIT, usageError } from "../errors.ts";
import {
  readSubject,
  type SubjectOptions,
  withSubjectOptions,
} from "../judging/subject-options.ts";
import { integer } from "../options.ts";

const EXIT_OF = {
  Accept: EXIT.passed,
  Retry: EXIT.failed,
  Fail: EXIT.failed,
  CouldNotCheck: EXIT.couldNotJudge,
};

type Options = SubjectOptions & { attempt?: number };

export default withSubjectOptions(new Command("self-check"))
  .description("Judge an agent's draft answer, and say whether to send it or try again")
  .argument("<agent>", "an agent with a SelfCheck link")
  .argument("[file]", "the same as --subject")
  .option("--attempt <n>", "1 for the first draft, 2 after one Retry, and so on", integer(1))
  .handle(async (cli, agent: string, file: string | undefined, options: Options) => {
    if (file && options.subject) throw usageError("Give one subject file, not two.");
    const subject = await readSubject({ ...options, subject: file ?? options.subject });
    const client = await cli.connect();
    const check = await client.selfCheck(agent, { subject, attempt: options.attempt });
    cli.print(check, describeCheck);
    return EXIT_OF[check.decision];
  });

function describeCheck({ decision, feedback, error }: SelfCheck): string {
  return [decision, feedback, error?.message].filter(Boolean).join("\n\n");
}
