import type { FilledQueue, Task, TaskDetail } from "../../api/tasks.ts";
import { count } from "../../core/phrases.ts";
import { type Leaf, leaves } from "../../rubric/tree.ts";
import { answerOf } from "../../rubric/verdict.ts";
import { renderContent } from "../../subject/message.ts";
import { rubricLabel } from "../judging/verdict.ts";
import { decimal, fields, table, tableOf } from "../terminal/table.ts";
import { paint, wrap } from "../terminal/text.ts";
import { sections } from "./figures.ts";

export function describeQueue({ added, waiting }: FilledQueue): string {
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

export function describeTasks(tasks: Task[], more = false): string {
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
export function describeTask(task: TaskDetail, reviewer?: string): string {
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
