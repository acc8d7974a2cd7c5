import type { Criterion, NotApplicablePolicy, Rubric, Scale } from "./schema.ts";

/** A leaf with its scale looked up and its effective policy filled in. */
export interface Leaf extends Omit<Criterion, "scale" | "criteria" | "rollup"> {
  scale: Scale;
  notApplicablePolicy: NotApplicablePolicy;
}

/** Every node, parents before their children. */
export function nodes(criteria: readonly Criterion[]): Criterion[] {
  return criteria.flatMap((node) => [node, ...nodes(node.criteria ?? [])]);
}

export function policyOf(rubric: Rubric, node: Criterion): NotApplicablePolicy {
  return node.notApplicablePolicy ?? rubric.notApplicablePolicy ?? "ExcludeAndRedistribute";
}

export function scaleOf(rubric: Rubric, node: Criterion): Scale | undefined {
  const name = node.scale;
  return name !== undefined && Object.hasOwn(rubric.scales, name) ? rubric.scales[name] : undefined;
}

/** The leaves of a valid rubric, in tree order. */
export function leaves(rubric: Rubric): Leaf[] {
  return nodes(rubric.criteria).flatMap((node) => {
    const scale = scaleOf(rubric, node);
    if (node.criteria || !scale) return [];
    return { ...node, scale, notApplicablePolicy: policyOf(rubric, node) };
  });
}
