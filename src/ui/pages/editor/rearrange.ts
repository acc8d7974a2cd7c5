import { parsePath } from "../../../core/shapes.ts";
import { isRecord, ownAt } from "../../../core/values.ts";
import type { Criterion, Rubric } from "../../../rubric/schema.ts";
import { scaleOf } from "../../../rubric/tree.ts";
import { starterRule } from "./rule.tsx";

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
    case "rule":
      if (isRecord(list[index]))
        list[index].rule = starterRule(scaleOf(rubric, list[index] as Criterion));
      return `${path}.rule.values`;
    case "unrule":
      if (isRecord(list[index])) delete list[index].rule;
      return `${path}.name`;
    case "remove":
      list.splice(index, 1);
  }
  return undefined;
}
