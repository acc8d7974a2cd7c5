import { userInfo } from "node:os";
import { Option } from "commander";
import {
  type FilledQueue,
  Lane,
  type NextTask,
  type QueueRequest,
  type Task,
  type TaskDetail,
  type TaskQuery,
  TaskStatus,
} from "../../api/reviews.ts";
import { type Page, route } from "../../client/http.ts";
import { LIMITS } from "../../core/limits.ts";
import { count } from "../../core/phrases.ts";
import { answerFrom, leafNamed } from "../../files/labels/answers.ts";
import { type Leaf, leaves } from "../../rubric/tree.ts";
import { answerOf } from "../../rubric/unjudged.ts";
import { renderContent } from "../../subject/message.ts";
import { type Cli, Command } from "../command.ts";
import { usageError } from "../errors.ts";
import { rubricLabel } from "../judging/verdict.ts";
import { integer, oneOf, repeated } from "../options.ts";
import { decimal, fields, paint, sections, table, tableOf, wrap } from "../terminal/text.ts";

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
  .handle(async (cli, { rubric, ...body }: QueueRequest & { rubric: string }) => {
    const queue = await cli.request<FilledQueue>("POST", route`/v1/rubrics/${rubric}/queue`, {
      body,
    });
    cli.print(queue, describeQueue);
  });

review
  .command("open")
  .description("Ask for a person's verdict on one stored subject")
  .requiredOption("-r, --rubric <ref>", "the rubric")
  .requiredOption("--record <id>", "the subject's id")
  .option("--entity <type>", "the subject's type (default: content)")
  .option("--assignee <name>", "who is to score it")
  .handle(async (cli, { record, entity, ...rest }: Record<string, string>) => {
    const body = { ...rest, subjectId: record, subjectType: entity };
    const task = await cli.request<Task>("POST", "/v1/tasks", { body });
    cli.print(task, () => describeTasks([task]));
  });

review
  .command("list")
  .description("List tasks, oldest first")
  .option("-r, --rubric <ref>", "only this rubric's")
  .option("--status <status>", ...oneOf(TaskStatus.options), "Open")
  .option("--lane <lane>", ...oneOf(Lane.options))
  .option("--assignee <name>", "only this person's")
  .option("--limit <n>", "how many (default: 50)", integer(1, LIMITS.pageSize))
  .handle(async (cli, query: TaskQuery) => {
    const page = await cli.request<Page<Task>>("GET", "/v1/tasks", { query });
    cli.print(page, () => describeTasks(page.items, page.nextCursor !== null));
  });

review
  .command("next")
  .description("Claim the next task, and show its subject and criteria")
  .option("-r, --rubric <ref>", "only this rubric's")
  .addOption(reviewerOption())
  .handle(async (cli, options: As) => {
    const body = { ...options, reviewer: who(options) };
    const next = await cli.request<NextTask>("POST", "/v1/tasks/next", { body });
    cli.print(next, () =>
      next.task ? describeTask(next.task, options.reviewer) : "No task is waiting for you.",
    );
  });

function taskCommand(name: string, description: string): Command {
  return review.command(name).description(description).argument("<task>");
}

taskCommand("show", "Show a task")
  .addOption(reviewerOption())
  .handle(async (cli, id: string, options: As) => {
    const task = await fetchTask(cli, id, options);
    cli.print(task, () => describeTask(task, options.reviewer));
  });

taskCommand("submit", "Answer a task, and see what the judge said")
  .argument("<answers...>", "each as CRITERION=ANSWER")
  .option("--why <criterion=text>", "a rationale (repeatable)", repeated)
  .option("--quote <criterion=text>", "evidence from the subject (repeatable)", repeated)
  .addOption(reviewerOption())
  .handle(submit);

taskCommand("skip", "Leave a task to others")
  .option("--note <text>", "why")
  .addOption(reviewerOption())
  .handle(async (cli, id: string, options: As) => {
    const body = { ...options, reviewer: who(options) };
    const task = await cli.request<Task>("POST", route`/v1/tasks/${id}/skip`, { body });
    cli.print(task, () => describeTasks([task]));
  });

taskCommand("assign", "Give a task to one person")
  .argument("[name]", "without it, the task is anyone's again")
  .handle(async (cli, id: string, name: string | undefined) => {
    const task = await cli.request<Task>("POST", route`/v1/tasks/${id}/assign`, {
      body: { assignee: name ?? null },
    });
    cli.print(task, () => describeTasks([task]));
  });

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
  cli.print(task, describeTask);
  for (const { message } of task.review?.warnings ?? []) cli.note(message);
}

function describeQueue({ added, waiting }: FilledQueue): string {
  const lanes = Object.keys(waiting) as (keyof typeof waiting)[];
  const isEmpty = lanes.every((lane) => waiting[lane] === 0);
  return sections(
    table(
      ["Lane", "Added", "Waiting"],
      lanes.map((lane) => [lane, added[lane], waiting[lane]]),
    ),
    isEmpty && "There is nothing to review. Judge some subjects first, as with `assay batch`.",
  );
}

function describeTasks(tasks: Task[], more = false): string {
  if (tasks.length === 0) return "There are no such tasks. `assay review fill` opens some.";
  return sections(
    tableOf(tasks, {
      Task: (one) => one.id,
      Rubric: (one) => rubricLabel(one.rubric),
      Subject: (one) => one.subjectId.slice(0, 24),
      Status: (one) => one.status,
      Who: (one) => one.reviewer ?? one.assignee,
      Why: (one) => one.reasons.map(({ code }) => code).join(", "),
    }),
    more && `These are the first ${count(tasks.length, "task")}.`,
  );
}

function describeLeaf(leaf: Leaf): string {
  const { key, description, scale, anchors = {}, notApplicablePolicy, ...rest } = leaf;
  const choices =
    scale.type === "levels"
      ? scale.levels.map(({ label }) => label)
      : [`${scale.min} to ${scale.max}`];
  if (notApplicablePolicy !== "NotAllowed") choices.push("N/A");
  return [
    `${paint("bold", key)}: ${choices.join(" | ")}`,
    wrap(description ?? rest.name, "  "),
    ...Object.entries(anchors).map(([point, text]) => wrap(`${point}: ${text}`, "    ")),
    ...(rest.rationaleRequired ? ["  Needs --why."] : []),
    ...(rest.evidenceRequired ? ["  Needs --quote."] : []),
  ].join("\n");
}

/** What to answer, or once it is submitted, the answers side by side. */
function describeTask(task: TaskDetail, reviewer?: string): string {
  const { id, name, subject, rubricBody, reasons, review, others, saved } = task;
  const criteria = leaves(rubricBody);
  if (review) {
    const verdicts = [review, ...(others ?? [])];
    return table(
      ["Criterion", ...verdicts.map(({ shownAs }) => shownAs)],
      [
        ...criteria.map(({ key }) => [
          key,
          ...verdicts.map((one) =>
            one.criteria
              .filter((node) => node.key === key)
              .map(answerOf)
              .join(),
          ),
        ]),
        ["Score", ...verdicts.map(({ score }) => decimal(score))],
      ],
    );
  }
  const typed = criteria.map(({ key }) => {
    const given = saved?.answers.find((answer) => answer.key === key);
    return `${key}=${given?.notApplicable ? "N/A" : (given?.level ?? given?.value ?? "…")}`;
  });
  const words = [id, ...typed, ...(reviewer === undefined ? [] : ["--reviewer", reviewer])];
  return sections(
    fields({
      Task: `${name} (${task.status})`,
      Subject: `${task.subjectType}/${task.subjectId}`,
      Why: reasons.map(({ message }) => message).join(" "),
    }),
    subject ? renderContent(subject) : "The subject has been erased.",
    rubricBody.instructions && wrap(rubricBody.instructions),
    ...criteria.map(describeLeaf),
    task.status !== "Done" && `To answer: assay review submit ${words.map(forShell).join(" ")}`,
  );
}

function forShell(word: string): string {
  return /^[\w=./…-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}
