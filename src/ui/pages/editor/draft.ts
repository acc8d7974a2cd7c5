import type { RubricVersion } from "../../../api/rubrics.ts";
import { defined, isRecord, pick } from "../../../core/values.ts";
import { slug } from "../../../rubric/names.ts";
import { limitProblem, parseRubric } from "../../../rubric/parse.ts";
import { type Criterion, Rubric, type Scale } from "../../../rubric/schema.ts";
import { scaleOf } from "../../../rubric/tree.ts";
import type { Form } from "../../page.tsx";
import { readYaml, type Typed } from "../../yaml.ts";
import { readRule } from "./rule.tsx";

/** What the editor holds, which need not be a valid rubric yet. */
export type Draft = Typed;

/** A version without its ids and dates. */
export function bodyOf(version: RubricVersion): Rubric {
  return defined(pick(version, Rubric.keyof().options));
}

export function draftFrom(form: Form): Draft {
  const draft = form.has("source")
    ? readYaml(form.text("source"))
    : { value: readFields(form, parseRubric(form.json("base", "The rubric"))) };
  // YAML aliases can make a cycle, which is left for parsing to refuse.
  if (!isRecord(draft.value) || limitProblem(draft.value)) return draft;
  return { ...draft, value: forbidSkippingNewGates(draft.value, form.all("gated")) };
}

/**
 * Under the default policy, a judge can skip a gate by calling it not applicable. So where the
 * author has stated no policy, this sets NotAllowed on the model-judged leaves of each gate that is
 * not among `earlierGates`. The rubric need not be valid. A leaf that is asked of each part may
 * find none, so it gets FailEvaluation.
 */
function forbidSkippingNewGates(rubric: unknown, earlierGates: readonly string[]): unknown {
  const visit = (node: unknown, underNewGate: boolean): unknown => {
    if (!isRecord(node) || node.notApplicablePolicy != null) return node;
    const isGated = underNewGate || (node.gate != null && !earlierGates.includes(String(node.key)));
    if (Array.isArray(node.criteria)) {
      return { ...node, criteria: node.criteria.map((child) => visit(child, isGated)) };
    }
    if (isGated && node.askOfEach) return { ...node, notApplicablePolicy: "FailEvaluation" };
    const mustApply = isGated && !node.rule && !node.advisory;
    return mustApply ? { ...node, notApplicablePolicy: "NotAllowed" } : node;
  };
  return visit(rubric, false);
}

// A form field is named by the path of its problems. What has no field is copied from `base`.

function readScale(form: Form, path: string, scale: Scale): object {
  const number = (field: string): unknown => form.number(`${path}.${field}`);
  if (scale.type === "numeric") {
    return defined({ ...scale, min: number("min"), max: number("max"), step: number("step") });
  }
  const levels = scale.levels.map((_, index) => ({
    label: form.text(`${path}.levels[${index}].label`),
    value: number(`levels[${index}].value`),
  }));
  return { ...scale, levels };
}

export function scalePath(name: string): string {
  return /^[\w$]+$/.test(name) ? `scales.${name}` : `scales[${JSON.stringify(name)}]`;
}

/** A level's label as it has just been typed, so that anchors and rules follow a renaming. */
function relabel<Label>(form: Form, base: Rubric, node: Criterion, label: Label): Label | string {
  const [name = "", scale] = Object.entries(base.scales).find(([key]) => key === node.scale) ?? [];
  const index =
    scale?.type === "levels" ? scale.levels.findIndex((one) => one.label === label) : -1;
  return index < 0 ? label : form.text(`${scalePath(name)}.levels[${index}].label`);
}

function readLeaf(form: Form, path: string, node: Criterion, base: Rubric): object {
  const anchors = form
    .all(`${path}.anchored`)
    .map((label, index) => [
      relabel(form, base, node, label),
      form.text(`${path}.anchors.${index}`),
    ])
    .filter(([, text]) => text?.trim());
  const typedAnchors = anchors.length > 0 ? Object.fromEntries(anchors) : undefined;
  const { rule } = node;
  return {
    scale: form.text(`${path}.scale`),
    anchors: form.has(`${path}.anchored`) ? typedAnchors : node.anchors,
    rationaleRequired: form.has(`${path}.rationaleRequired`) || undefined,
    evidenceRequired: form.has(`${path}.evidenceRequired`) || undefined,
    rule:
      rule && form.has(`${path}.rule.operator`)
        ? readRule(form, `${path}.rule`, {
            rule,
            scale: scaleOf(base, node),
            relabel: (label) => relabel(form, base, node, label),
          })
        : rule,
  };
}

function readCriteria(form: Form, list: string, nodes: Criterion[], base: Rubric): object[] {
  return nodes.map((node, index) => {
    const path = `${list}[${index}]`;
    const name = form.text(`${path}.name`);
    const minimum = form.number(`${path}.gate.minimum`);
    return defined({
      ...node,
      key: form.text(`${path}.key`) || slug(name),
      name,
      description: form.text(`${path}.description`) || undefined,
      weight: form.number(`${path}.weight`),
      gate: minimum === undefined ? undefined : { minimum },
      notApplicablePolicy: form.optional(`${path}.notApplicablePolicy`),
      advisory: form.has(`${path}.advisory`) || undefined,
      ...(node.criteria
        ? {
            rollup: form.optional(`${path}.rollup`),
            criteria: readCriteria(form, `${path}.criteria`, node.criteria, base),
          }
        : readLeaf(form, path, node, base)),
    });
  });
}

function readFields(form: Form, base: Rubric): unknown {
  const scales = Object.entries(base.scales).map(([name, scale]) => [
    name,
    readScale(form, scalePath(name), scale),
  ]);
  return defined({
    ...base,
    key: form.optional("key"),
    name: form.text("name"),
    instructions: form.text("instructions") || undefined,
    passThreshold: form.number("passThreshold"),
    notApplicablePolicy: form.optional("notApplicablePolicy"),
    evaluator: form.optional("evaluator"),
    scales: Object.fromEntries(scales),
    criteria: readCriteria(form, "criteria", base.criteria, base),
  });
}
