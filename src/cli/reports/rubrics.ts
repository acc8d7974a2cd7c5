import type { RubricSummary, RubricVersion, VersionSummary } from "../../api/rubrics.ts";
import type { Diff } from "../../rubric/diff.ts";
import { type Criterion, describeRequirements, type Scale } from "../../rubric/schema.ts";
import { fields, minute, table, tableOf } from "../terminal/table.ts";
import { paint, wrap } from "../terminal/text.ts";
import { sections } from "./figures.ts";

const LONGEST_VALUE = 60;

export function describeRubrics(rubrics: readonly RubricSummary[]): string {
  return tableOf(rubrics, {
    Key: (one) => one.key,
    Name: (one) => one.name,
    Version: (one) => one.version,
    Status: ({ status, hasDraft }) =>
      hasDraft && status !== "Draft" ? `${status}, with a draft` : status,
  });
}

export function describeVersions(versions: readonly VersionSummary[]): string {
  return tableOf(versions, {
    Version: (one) => one.version,
    Status: (one) => one.status,
    Bump: (one) => one.bump,
    "Published (UTC)": (one) => minute(one.publishedAt),
    "Version id": (one) => one.versionId,
  });
}

export function describeRubric(rubric: RubricVersion): string {
  const { name, key, version, status, instructions, scales, settings } = rubric;
  return sections(
    paint("bold", name),
    fields({
      Key: key,
      Version: version ? `${version}, ${status}` : status,
      Threshold: rubric.passThreshold,
      Requires: rubric.requires && describeRequirements(rubric.requires),
      Evaluator: rubric.evaluator,
      Settings: settings && JSON.stringify(settings),
    }),
    instructions && wrap(instructions),
    rubric.criteria.flatMap((node) => describeNode(node, "")).join("\n"),
    table(
      ["Scale", "Answers"],
      Object.entries(scales).map(([id, scale]) => [id, describeScale(scale)]),
    ),
  );
}

function describeNode(node: Criterion, indent: string): string[] {
  const { key, name, description, weight = 1, gate, rule, criteria = [], anchors = {} } = node;
  const traits = [
    node.advisory ? "advisory" : `weight ${weight}`,
    gate && `gate at ${gate.minimum}`,
    node.passScore !== undefined && `passes at ${node.passScore}`,
    node.scale ? `scale ${node.scale}` : (node.rollup ?? "WeightedMean"),
    rule && `rule: ${rule.path} ${rule.operator}`,
  ].filter(Boolean);
  const prose = [
    name !== key && name,
    description,
    ...Object.entries(anchors).map((anchor) => anchor.join(": ")),
  ];
  return [
    `${indent}${paint("bold", key)}  ${paint("dim", traits.join(", "))}`,
    ...prose.flatMap((text) => (text ? wrap(text, `${indent}    `) : [])),
    ...criteria.flatMap((child) => describeNode(child, `${indent}  `)),
  ];
}

function describeScale(scale: Scale): string {
  if (scale.type === "levels")
    return scale.levels.map(({ label, value }) => `${label} ${value}`).join(", ");
  const step = scale.step ? ` in steps of ${scale.step}` : "";
  return `${scale.min} to ${scale.max}${step}${scale.higherIsBetter === false ? ", lower is better" : ""}`;
}

export function describeDiff({ bump, changes }: Diff): string {
  if (changes.length === 0) return "No changes.";
  const listed = tableOf(changes, {
    Bump: (one) => one.bump,
    Where: (one) => one.path,
    What: (one) => one.property,
    Old: (one) => brief(one.old),
    New: (one) => brief(one.new),
  });
  return `${listed}\n\nThis is a ${bump} change.`;
}

function brief(value: unknown): string | null {
  if (value === null) return null;
  const text = typeof value === "string" ? value : JSON.stringify(value);
  return text.length > LONGEST_VALUE ? `${text.slice(0, LONGEST_VALUE)}…` : text;
}
