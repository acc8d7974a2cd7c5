import { userInfo } from "node:os";
import { Command, Option } from "commander";
import {
  type FilledQueue,
  Lane,
  type NextTask,
  type QueueRequest,
  type Task,
  type TaskDetail,
  type TaskQuery,
  TaskStatus,
} from "../../api/tasks.ts";
import { type Page, route } from "../../client/http.ts";
import { LIMITS } from "../../core/limits.ts";
import { answerFrom, leafNamed } from "../../files/labels/answers.ts";
import { leaves } from "../../rubric/tree.ts";
import { action, type Cli } from "../action.ts";
import { usageError } from "../errors.ts";
import { choice, integer, repeated } from "../options.ts";
import { describeQueue, describeTask, describeTasks } from "../reports/tasks.ts";

interface As {
  reviewer?: string;
}

const review = new Command("review").description("Queue subjects for people, and score them");

/** The login name, since people on one machine share the local server's key. */
const who = ({ reviewer }: As): string =>
  reviewer ?? (process.env.ASSAY_REVIEWER || userInfo().username);
const reviewerOption = (): Option =>
  new Option("--reviewer <name>", "who you are (default: ASSAY_REVIEWER, or your login name)");

async function fetchTask(cli: Cli, id: string, options: As): Promise<TaskDetail> {
  const query = { reviewer: who(options) };
  return cli.request("GET", route`/v1/tasks/${id}`, { query });
}

const laneSize = integer(0, LIMITS.subjectsPerLane);
review
  .command("fill")
  .description("Add judged subjects to a rubric's queue")
  .requiredOption("-r, --rubric <ref>", "the rubric")
  .option("--random <n>", "subjects to draw at random (default: 20)", laneSize)
  .option("--uncertain <n>", "subjects that the judge was unsure of (default: 10)", laneSize)
  .option("--reviewers <n>", "people to ask about each (default: 1)", integer(1, 5))
  .option("--seed <text>", "the same seed draws the same subjects")
  .action(
    action(async (cli, { rubric, ...body }: QueueRequest & { rubric: string }) => {
      const queue = await cli.request<FilledQueue>("POST", route`/v1/rubrics/${rubric}/queue`, {
        body,
      });
      cli.print(queue, () => describeQueue(queue));
    }),
  );

review
  .command("open")
  .description("Ask for a person's verdict on one stored subject")
  .requiredOption("-r, --rubric <ref>", "the rubric")
  .requiredOption("--record <id>", "the subject's id")
  .option("--entity <type>", "the subject's type (default: content)")
  .option("--assignee <name>", "who is to score it")
  .action(
    action(async (cli, { record, entity, ...rest }: Record<string, string>) => {
      const body = { ...rest, subjectId: record, subjectType: entity };
      const task = await cli.request<Task>("POST", "/v1/tasks", { body });
      cli.print(task, () => describeTasks([task]));
    }),
  );

review
  .command("list")
  .description("List tasks, oldest first")
  .option("-r, --rubric <ref>", "only this rubric's")
  .option("--status <status>", TaskStatus.options.join(", "), choice(TaskStatus.options), "Open")
  .option("--lane <lane>", Lane.options.join(", "), choice(Lane.options))
  .option("--assignee <name>", "only this person's")
  .option("--limit <n>", "how many (default: 50)", integer(1, LIMITS.pageSize))
  .action(
    action(async (cli, query: TaskQuery) => {
      const page = await cli.request<Page<Task>>("GET", "/v1/tasks", { query });
      cli.print(page, () => describeTasks(page.items, page.nextCursor !== null));
    }),
  );

review
  .command("next")
  .description("Claim the next task, and show its subject and criteria")
  .option("-r, --rubric <ref>", "only this rubric's")
  .addOption(reviewerOption())
  .action(
    action(async (cli, options: As) => {
      const body = { ...options, reviewer: who(options) };
      const next = await cli.request<NextTask>("POST", "/v1/tasks/next", { body });
      cli.print(next, () =>
        next.task ? describeTask(next.task, options.reviewer) : "No task is waiting for you.",
      );
    }),
  );

function taskCommand(name: string, description: string): Command {
  return review.command(name).description(description).argument("<task>");
}

taskCommand("show", "Show a task")
  .addOption(reviewerOption())
  .action(
    action(async (cli, id: string, options: As) => {
      const task = await fetchTask(cli, id, options);
      cli.print(task, () => describeTask(task, options.reviewer));
    }),
  );

taskCommand("submit", "Answer a task, and see what the judge said")
  .argument("<answers...>", "each as CRITERION=ANSWER")
  .option("--why <criterion=text>", "a rationale (repeatable)", repeated)
  .option("--quote <criterion=text>", "evidence from the subject (repeatable)", repeated)
  .addOption(reviewerOption())
  .action(action(submit));

taskCommand("skip", "Leave a task to others")
  .option("--note <text>", "why")
  .addOption(reviewerOption())
  .action(
    action(async (cli, id: string, options: As) => {
      const body = { ...options, reviewer: who(options) };
      const task = await cli.request<Task>("POST", route`/v1/tasks/${id}/skip`, { body });
      cli.print(task, () => describeTasks([task]));
    }),
  );

taskCommand("assign", "Give a task to one person")
  .argument("[name]", "without it, the task is anyone's again")
  .action(
    action(async (cli, id: string, name: string | undefined) => {
      const task = await cli.request<Task>("POST", route`/v1/tasks/${id}/assign`, {
        body: { assignee: name ?? null },
      });
      cli.print(task, () => describeTasks([task]));
    }),
  );

export default review;

async function submit(
  cli: Cli,
  id: string,
  typed: string[],
  options: As & { why?: string[]; quote?: string[] },
): Promise<void> {
  const criteria = leaves((await fetchTask(cli, id, options)).rubricBody);
  const [given = [], reasons = [], quotes = []] = [typed, options.why, options.quote].map((all) =>
    all?.map((pair) => {
      const [, name, text = ""] = /^([^=]+)=(.*\S.*)$/s.exec(pair) ?? [];
      if (!name) throw usageError(`Write ${JSON.stringify(pair)} as CRITERION=ANSWER.`);
      return { leaf: leafNamed(criteria, name), text: text.trim() };
    }),
  );
  const stray = [...reasons, ...quotes].find(({ leaf }) => !given.some((one) => one.leaf === leaf));
  if (stray) throw usageError(`"${stray.leaf.key}" has a rationale or a quote, and no answer.`);
  const answers = given.map(({ leaf, text }) => {
    const own = (all: typeof given): string[] =>
      all.flatMap((one) => (one.leaf === leaf ? one.text : []));
    const support = { rationale: own(reasons).join("\n") || undefined, quotes: own(quotes) };
    return { ...answerFrom(leaf, text), ...support };
  });
  const body = { reviewer: who(options), answers };
  const task = await cli.request<TaskDetail>("POST", route`/v1/tasks/${id}/submit`, { body });
  cli.print(task, () => describeTask(task));
  for (const { message } of task.review?.warnings ?? []) cli.note(message);
}
