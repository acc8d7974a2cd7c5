import { defined } from "../../../core/values.ts";
import { slug } from "../../../rubric/names.ts";
import type { Criterion, Rubric, Scale } from "../../../rubric/schema.ts";
import type { Form } from "../../form.ts";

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
  const { rule } = node;
  return {
    scale: form.text(`${path}.scale`),
    notApplicablePolicy: form.optional(`${path}.notApplicablePolicy`),
    anchors: anchors.length > 0 ? Object.fromEntries(anchors) : undefined,
    rationaleRequired: form.has(`${path}.rationaleRequired`) || undefined,
    evidenceRequired: form.has(`${path}.evidenceRequired`) || undefined,
    rule:
      rule &&
      defined({
        ...rule,
        levelWhenTrue: relabel(form, base, node, rule.levelWhenTrue),
        levelWhenFalse: relabel(form, base, node, rule.levelWhenFalse),
      }),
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

export function readFields(form: Form, base: Rubric): unknown {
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
