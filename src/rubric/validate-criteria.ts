import { LIMITS } from "../core/limits.ts";
import { didYouMean, formatPath } from "../core/shapes.ts";
import { type Findings, type Path, PROBLEMS_WITH_SUGGESTIONS } from "./findings.ts";
import { offScale, pointNamed } from "./scale.ts";
import type { Criterion, Rubric, Scale } from "./schema.ts";
import { nodes, policyOf, scaleOf } from "./tree.ts";
import { checkRule, checkRuleDirection } from "./validate-rule.ts";

interface Walk {
  rubric: Rubric;
  found: Findings;
  /** Scales with reported problems. Anchors and rules are not checked against them. */
  brokenScales: ReadonlySet<string>;
  firstUse: Map<string, Path>;
}

const LEAF_FIELDS = [
  "notApplicablePolicy",
  "anchors",
  "hints",
  "rationaleRequired",
  "evidenceRequired",
] as const;

function checkKey({ found, firstUse }: Walk, at: Path, key: string): void {
  const path = [...at, "key"];
  const first = firstUse.get(key);
  if (key.trim() === "") found.refuse(path, "The key is empty.");
  else if ([...key].length > LIMITS.keyLength) {
    found.refuse(path, `The key is over ${LIMITS.keyLength} characters. Shorten it.`);
  } else if (first) found.refuse(path, `Duplicate key "${key}": ${formatPath(first)} has it too.`);
  else firstUse.set(key, at);
}

function checkGate({ rubric, found }: Walk, at: Path, node: Criterion): void {
  if (!node.gate) return;
  const path = [...at, "gate"];
  if (node.advisory) found.refuse(path, "An advisory criterion never counts, so it cannot gate.");
  if (node.gate.minimum === undefined) {
    found.refuse([...path, "minimum"], "A gate needs a minimum, from 0 to 1.");
  }
  found.requireFraction([...path, "minimum"], node.gate.minimum);
  const policies = nodes([node])
    .filter((each) => !each.criteria && !each.advisory)
    .map((leaf) => policyOf(rubric, leaf));
  if (policies.length > 0 && policies.every((policy) => policy === "ExcludeAndRedistribute")) {
    const advice = "Set notApplicablePolicy to NotAllowed to prevent that.";
    found.warn(path, `Under ExcludeAndRedistribute, "not applicable" skips this gate. ${advice}`);
  }
}

function checkGroup({ found }: Walk, at: Path, group: Criterion): void {
  if (group.criteria?.length === 0) {
    found.refuse([...at, "criteria"], "The group is empty. Give it criteria, or remove it.");
  }
  for (const field of ["scale", "rule"] as const) {
    if (group[field] === undefined) continue;
    found.refuse([...at, field], `A group is scored from its criteria and cannot have a ${field}.`);
  }
  for (const field of LEAF_FIELDS.filter((name) => group[name] !== undefined)) {
    found.warn([...at, field], `${field} has no effect on a group. Set it on each leaf.`);
  }
}

function checkScalePoints(found: Findings, at: Path, leaf: Criterion, scale: Scale): void {
  const check = (path: Path, name: string | number | undefined): void => {
    const reason = name !== undefined && offScale(scale, pointNamed(scale, name));
    if (reason) found.refuse([...at, ...path], reason);
  };
  for (const name of Object.keys(leaf.anchors ?? {})) check(["anchors", name], name);
  check(["rule", "levelWhenTrue"], leaf.rule?.levelWhenTrue);
  check(["rule", "levelWhenFalse"], leaf.rule?.levelWhenFalse);
  if (leaf.rule) checkRuleDirection(found, [...at, "rule"], leaf.rule, scale);
}

function checkScale({ rubric, found, brokenScales }: Walk, at: Path, leaf: Criterion): void {
  if (leaf.scale === undefined) {
    found.refuse([...at, "scale"], "A leaf needs a scale: name one of the rubric's scales.");
    return;
  }
  if (brokenScales.has(leaf.scale)) return;
  const scale = scaleOf(rubric, leaf);
  if (scale) checkScalePoints(found, at, leaf, scale);
  else {
    const known = found.problems.length < PROBLEMS_WITH_SUGGESTIONS ? rubric.scales : {};
    const advice = didYouMean(leaf.scale, Object.keys(known)) || " Add it to scales.";
    found.refuse([...at, "scale"], `There is no scale "${leaf.scale}".${advice}`);
  }
}

function checkLeaf(walk: Walk, at: Path, leaf: Criterion): void {
  const { rubric, found } = walk;
  checkScale(walk, at, leaf);
  if (leaf.rollup) found.warn([...at, "rollup"], "rollup has no effect on a leaf.");
  if (!leaf.rule) return;
  checkRule(found, [...at, "rule"], leaf.rule);
  if (leaf.evidenceRequired) {
    const message = "A rule quotes no evidence. Remove evidenceRequired, or the rule.";
    found.refuse([...at, "evidenceRequired"], message);
  }
  if (leaf.rule.notApplicableWhenMissing && policyOf(rubric, leaf) === "NotAllowed") {
    const message = "This leaf's notApplicablePolicy is NotAllowed. Change it, or remove the flag.";
    found.refuse([...at, "rule", "notApplicableWhenMissing"], message);
  }
}

function checkSiblings(walk: Walk, path: Path, siblings: Criterion[], advisory: boolean): void {
  const { found } = walk;
  const counted = siblings.filter((node) => !node.advisory);
  if (counted.length > 0 && counted.every((node) => node.weight === 0)) {
    found.warn(path, "These criteria all weigh 0, so they count equally.");
  }
  for (const [index, node] of siblings.entries()) {
    const at = [...path, index];
    const weight = node.weight ?? 1;
    checkKey(walk, at, node.key);
    if (weight < 0) found.refuse([...at, "weight"], "A weight cannot be negative.");
    else found.requireComputable([...at, "weight"], weight);
    found.requireFraction([...at, "passScore"], node.passScore);
    checkGate(walk, at, node);
    if (node.criteria) {
      checkGroup(walk, at, node);
      checkSiblings(walk, [...at, "criteria"], node.criteria, advisory || node.advisory === true);
      continue;
    }
    checkLeaf(walk, at, node);
    if (advisory && !node.advisory) {
      found.refuse([...at, "advisory"], "A leaf under an advisory group must be advisory too.");
    }
  }
}

export function checkCriteria(
  found: Findings,
  rubric: Rubric,
  brokenScales: ReadonlySet<string>,
): void {
  const walk: Walk = { rubric, found, brokenScales, firstUse: new Map() };
  checkSiblings(walk, ["criteria"], rubric.criteria, false);
  if (!nodes(rubric.criteria).some((node) => !node.criteria && !node.advisory)) {
    found.refuse(["criteria"], "Nothing counts towards the score. Add a non-advisory criterion.");
  }
}
