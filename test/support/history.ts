import { v7 } from "uuid";
import { sha256 } from "../../src/core/hash.ts";
import { addDays, lastDays } from "../../src/core/periods.ts";
import { planEvaluation } from "../../src/engine/plan.ts";
import { failedRow, pendingRow, submittedRow } from "../../src/engine/rows.ts";
import { transactOnce, writeEvaluations } from "../../src/store/history/evaluations.ts";
import { context, publish } from "./worker.ts";

// For tests inside workerd: a rubric's past, written straight to the store.

const scale = { type: "numeric", min: 0, max: 1 };
const TODAY = lastDays(1).from;
let tick = 0;

/** A time `days` before today's UTC midnight; fractions count. */
export const ago = (days) => addDays(TODAY, -days);

export function twoScoreRubric(overrides = {}) {
  const criteria = ["accuracy", "tone"].map((key) => ({ key, name: key, scale: "unit" }));
  const key = `history-${crypto.randomUUID()}`;
  return { key, name: key, passThreshold: 0.6, scales: { unit: scale }, criteria, ...overrides };
}

export async function publishedKey(overrides?) {
  return (await publish(twoScoreRubric(overrides))).key;
}

export async function store(rows) {
  await transactOnce(
    context(),
    rows.map(({ id }) => id),
    writeEvaluations(rows),
  );
  return rows;
}

/**
 * Stores verdicts, in order within a day, and gives their rows. Each is `{accuracy, tone?}` or
 * `{status}`, with `subject`, `content` and `daysAgo`; any other field overrides the row's.
 */
export async function record(rubric, verdicts) {
  const { plan, version } = await planEvaluation(context(), { rubric }, { routed: false });
  const rows = [];
  for (const verdict of verdicts) {
    const { subject = crypto.randomUUID(), content = subject, daysAgo = 0, ...rest } = verdict;
    const { accuracy, tone = accuracy, ...fields } = rest;
    const header = {
      id: v7({ msecs: Date.parse(ago(daysAgo)) + tick++ }),
      purpose: "Evaluation",
      subjectType: "content",
      subjectId: subject,
      subjectDigest: await sha256(content),
      metadata: {},
      createdBy: "admin",
    };
    const row = { ...pendingRow({ header, plan }), model: "first", rater: "first" };
    const answers = Object.entries({ accuracy, tone }).map(([key, value]) =>
      value === null ? { key, notApplicable: true } : { key, value },
    );
    const finished =
      fields.status === "Failed"
        ? failedRow(row, { code: "model_unavailable", message: "The model did not answer." })
        : fields.status === "Pending"
          ? row
          : submittedRow(row, version.body, { answers });
    rows.push({ ...finished, ...fields });
  }
  return store(rows);
}
