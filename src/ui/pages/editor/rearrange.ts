import { parsePath } from "../../../core/shapes.ts";
import { ownAt } from "../../../core/values.ts";
import type { Criterion, Rubric } from "../../../rubric/schema.ts";

export const STARTER: Rubric = {
  name: "Untitled rubric",
  passThreshold: 0.7,
  notApplicablePolicy: "NotAllowed",
  scales: {
    quality: {
      type: "levels",
      levels: [
        { label: "Miss", value: 0 },
        { label: "Partial", value: 0.5 },
        { label: "Meets", value: 1 },
      ],
    },
  },
  criteria: [{ key: "answers-the-question", name: "Answers the question", scale: "quality" }],
};

/**
 * Carries out a button's command, such as `remove criteria[1]`, on the rubric itself.
 * Gives the name of the field to go on typing in.
 */
export function rearrange(rubric: Rubric, command: string): string | undefined {
  const [, verb, path = ""] = /^(\w+) (.+)$/s.exec(command) ?? [];
  const steps = parsePath(path);
  const index = Number(steps.at(-1));
  const list = ownAt(rubric, Number.isInteger(index) ? steps.slice(0, -1) : steps);
  if (!Array.isArray(list)) return undefined;
  const leaf: Criterion = { key: "", name: "", scale: Object.keys(rubric.scales)[0] };
  switch (verb) {
    case "level":
      return `${path}[${list.push({ label: "", value: 1 }) - 1}].label`;
    case "add":
      return `${path}[${list.push(leaf) - 1}].name`;
    case "group":
      return `${path}[${list.push({ key: "", name: "", criteria: [leaf] }) - 1}].name`;
    case "raise":
      list.splice(Math.max(0, index - 1), 0, ...list.splice(index, 1));
      return path.replace(/\d+\]$/, `${index - 1}].name`);
    case "remove":
      list.splice(index, 1);
  }
  return undefined;
}
