import { Command } from "commander";
import type { Preview } from "../../../api/prompts.ts";
import { action } from "../../action.ts";
import { type JudgeOptions, judgeChoice, withJudgeOptions } from "../../judging/options.ts";
import { readRubricArgument, rubricOption } from "../../judging/rubric-argument.ts";
import {
  namesContent,
  readSubject,
  type SubjectOptions,
  withSubjectOptions,
} from "../../judging/subject-options.ts";
import { paint } from "../../terminal/text.ts";

type Options = JudgeOptions & SubjectOptions & { rubric: string };

const command = new Command("preview")
  .description("Print the messages that an evaluation would send, without calling a model")
  .addOption(rubricOption().makeOptionMandatory());

export const preview = withJudgeOptions(withSubjectOptions(command)).action(
  action(async (cli, options: Options) => {
    const body = {
      rubric: await readRubricArgument(options.rubric),
      subject: namesContent(options) ? await readSubject(options) : undefined,
      ...judgeChoice(options),
    };
    const client = await cli.connect();
    const reply = await client.request<Preview>("POST", "/v1/prompts/preview", { body });
    cli.print(reply, () => describe(reply));
  }),
);

function describe({ calls, evaluator }: Preview): string {
  if (calls.length === 0) return `The ${evaluator} evaluator would call no model for this rubric.`;
  const parts = calls.flatMap(({ label, times, messages }) =>
    messages.map(({ role, content }) => {
      const call = calls.length > 1 ? `${label}: ` : "";
      const heading = `── ${call}${role}${times > 1 ? `, sent ${times} times` : ""} ──`;
      return `${paint("dim", heading)}\n${textOf(content)}`;
    }),
  );
  return parts.join("\n\n");
}

function textOf(content: unknown): string {
  if (!Array.isArray(content)) return String(content);
  return content.map(({ type, text }) => text ?? `(${type})`).join("\n");
}
