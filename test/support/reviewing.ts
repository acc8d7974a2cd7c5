// A rubric that needs no model: its rule reads the verdict out of the subject.
import { isTrueAt, YES_NO } from "./rubrics.ts";
import { eventually, ok, publish } from "./worker.ts";

export function ruleRubric(key, changes = {}) {
  return {
    key,
    name: `Rubric ${key}`,
    passThreshold: 0.6,
    evaluator: "Deterministic",
    scales: { yesNo: YES_NO, tone: YES_NO },
    criteria: [
      { key: "right", name: "Right", scale: "yesNo", weight: 3, rule: isTrueAt("right") },
      { key: "kind", name: "Kind", scale: "tone", rule: isTrueAt("kind") },
    ],
    ...changes,
  };
}

export async function freshRubric(changes = {}) {
  const key = `r-${crypto.randomUUID()}`;
  await publish(ruleRubric(key, changes));
  return key;
}

/** Judges subjects KEY-0, KEY-1 and so on. `verdict(n)` gives `{right, kind}`. */
export async function judgeMany(rubric, count, verdict, rest = {}) {
  const items = Array.from({ length: count }, (_, n) => ({
    subjectId: `${rubric}-${n}`,
    subject: { data: { n, ...verdict(n) } },
  }));
  const { id } = await ok("POST", "/v1/batches", { rubric, items, ...rest });
  return eventually(`/v1/batches/${id}`, { status: "Done" });
}

export function answers(right, kind = right) {
  const level = (yes) => (yes ? "Yes" : "No");
  return [
    { key: "right", level: level(right) },
    { key: "kind", level: level(kind) },
  ];
}

export function review(rubric, n, reviewer, given) {
  const subjectId = `${rubric}-${n}`;
  return ok("POST", "/v1/reviews", { rubric, subjectId, reviewer, answers: given });
}
