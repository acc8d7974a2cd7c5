import { describe, expect, it } from "vitest";
import { diffRubrics } from "../../../src/rubric/diff.ts";
import { parseRubric } from "../../../src/rubric/parse.ts";
import { nodes } from "../../../src/rubric/tree.ts";
import { nextVersion } from "../../../src/rubric/version.ts";
import { group, leaf, QUALITY, rubricOf } from "../../support/rubrics.ts";

const numeric = () => ({ type: "numeric", min: 0, max: 1 });
const rule = { path: "output", operator: "exists", levelWhenTrue: 1 };
const base = rubricOf(
  [
    leaf("a", { rule }),
    group("g", [leaf("b", { scale: "quality" }), leaf("c")]),
    leaf("aside", { advisory: true, scale: "side" }),
  ],
  {
    scales: { unit: numeric(), quality: QUALITY, side: numeric(), unused: numeric() },
    bands: [
      { label: "Low", min: 0, max: 0.5 },
      { label: "High", min: 0.5, max: 1 },
    ],
  },
);

function diffAfter(edit) {
  const draft = structuredClone(base);
  edit(draft);
  return diffRubrics(parseRubric(base), parseRubric(draft));
}

function holder(draft, path) {
  const [kind, name] = path.split(".");
  if (kind === "criteria") return nodes(draft.criteria).find((node) => node.key === name);
  return kind === "scales" ? draft.scales[name] : draft;
}

const NODE_FIELDS = {
  weight: 2,
  scale: "quality",
  gate: { minimum: 0.5 },
  notApplicablePolicy: "ExcludeAndRedistribute",
  rule: { ...rule, levelWhenFalse: 0 },
  hints: ["Look twice."],
};
const SCALE_FIELDS = { min: -1, max: 2, step: 0.5, higherIsBetter: false };
const rows = (bump, path, fields) =>
  Object.entries(fields).map(([property, value]) => [path, property, bump, value]);

describe("the diff", () => {
  it.each([
    ...rows("Major", "rubric", { notApplicablePolicy: "CountAsZero" }),
    ...rows("Major", "criteria.a", { ...NODE_FIELDS, advisory: true }),
    ...rows("Major", "criteria.aside", { advisory: false }),
    ...rows("Major", "criteria.g", { rollup: "Minimum" }),
    ...rows("Major", "scales.unit", SCALE_FIELDS),
    ...rows("Minor", "criteria.aside", NODE_FIELDS),
    ...rows("Minor", "scales.side", SCALE_FIELDS),
    ...rows("Minor", "criteria.a", {
      passScore: 0.5,
      rationaleRequired: true,
      evidenceRequired: true,
    }),
    ...rows("Minor", "rubric", {
      passThreshold: 0.5,
      minimumCompleteness: 1,
      evaluator: "Agent",
      settings: { samples: 3 },
    }),
    ...rows("Patch", "criteria.a", { name: "A", description: "Words.", anchors: { 1: "Best." } }),
    ...rows("Patch", "rubric", { instructions: "Be fair.", displayRange: { min: 1, max: 5 } }),
  ])("rates a change to %s %s as %s", (path, property, bump, value) => {
    const diff = diffAfter((draft) => Object.assign(holder(draft, path), { [property]: value }));
    expect(diff).toMatchObject({ bump, changes: [{ path, property, bump, new: value }] });
  });

  it.each([
    ["Major", "added", (r) => r.criteria.push(leaf("d"))],
    ["Major", "removed", (r) => r.criteria.shift()],
    ["Major", "removed added", (r) => Object.assign(r.criteria[0], { key: "z" })],
    ["Major", "parent", (r) => r.criteria.push(r.criteria[1].criteria.pop())],
    ["Major", "removed removed kind scale rollup", (r) => r.criteria.splice(1, 1, leaf("g"))],
    ["Major", "type", (r) => Object.assign(r.scales, { quality: numeric() })],
    ["Major", "levelCount", (r) => r.scales.quality.levels.pop()],
    ["Major", "value", (r) => Object.assign(r.scales.quality.levels[1], { value: 0.6 })],
    ["Minor", "added", (r) => r.criteria.push(leaf("d", { advisory: true }))],
    ["Minor", "removed", (r) => r.criteria.pop()],
    ["Minor", "parent", (r) => r.criteria[1].criteria.push(r.criteria.pop())],
    ["Minor", "added", (r) => r.bands.push({ label: "Top", min: 0.9, max: 1 })],
    ["Minor", "removed", (r) => r.bands.pop()],
    ["Minor", "max", (r) => Object.assign(r.bands[0], { max: 0.4 })],
    [
      "Minor",
      "removed removed added added",
      (r) => r.bands.map((band) => Object.assign(band, { label: `${band.label}er` })),
    ],
    ["Patch", "label", (r) => Object.assign(r.bands[0], { label: "Weak" })],
    ["Patch", "label", (r) => Object.assign(r.scales.quality.levels[1], { label: "Middling" })],
    ["Patch", "order", (r) => r.criteria.reverse()],
    ["Patch", "order", (r) => r.criteria[1].criteria.reverse()],
    ["Patch", "order", (r) => r.bands.reverse()],
  ])("is %s for %s (%#)", (bump, properties, edit) => {
    const diff = diffAfter(edit);
    expect(diff.changes.map((change) => change.property).join(" ")).toBe(properties);
    expect(diff.bump).toBe(bump);
  });

  it.each([
    ["rubric", { name: "Other", evaluator: "llm", notApplicablePolicy: "ExcludeAndRedistribute" }],
    [
      "rubric",
      { displayRange: { min: 0, max: 100 }, settings: { samples: 1, modelSelection: "Auto" } },
    ],
    [
      "criteria.a",
      { weight: 1, advisory: false, hints: [], anchors: {}, rule: { values: [], ...rule } },
    ],
    ["criteria.g", { rollup: "WeightedMean" }],
    ["scales.unit", { higherIsBetter: true }],
    ["scales.unused", { max: 9 }],
  ])("sees no change in %s given %j", (path, fields) => {
    expect(diffAfter((draft) => Object.assign(holder(draft, path), fields))).toEqual({
      bump: "None",
      changes: [],
    });
  });

  it("lists old and new values, and the highest bump wins", () => {
    expect(diffAfter((r) => Object.assign(r.criteria[0], { name: "A", weight: 3 }))).toEqual({
      bump: "Major",
      changes: [
        { path: "criteria.a", property: "weight", old: 1, new: 3, bump: "Major" },
        { path: "criteria.a", property: "name", old: "a", new: "A", bump: "Patch" },
      ],
    });
  });
});

it("numbers the first version 1.0.0, and later ones by their bump", () => {
  const next = (previous, bump) => Object.values(nextVersion(previous, bump)).join(".");
  const previous = { major: 1, minor: 2, patch: 3 };
  expect(next(undefined, "Patch")).toBe("1.0.0");
  expect(["Major", "Minor", "Patch"].map((bump) => next(previous, bump))).toEqual([
    "2.0.0",
    "1.3.0",
    "1.2.4",
  ]);
});
