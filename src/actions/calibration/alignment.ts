import type { Alignment, AlignmentRequest, CalibrationPair } from "../../api/calibration.ts";
import { AssayError } from "../../core/errors.ts";
import { LIMITS } from "../../core/limits.ts";
import { requireBatch } from "../../engine/batches.ts";
import type { Context } from "../../engine/context.ts";
import { findRubric } from "../../engine/refs.ts";
import { type AgreementChange, agreementChange } from "../../stats/agreement-change.ts";
import { DEFAULT_THRESHOLD } from "../../stats/calibration.ts";
import { isSetAside } from "../../stats/random.ts";
import { readBatchVerdicts } from "../../store/history/verdicts.ts";
import { batchView } from "../../store/history/views.ts";
import { versionBody } from "../../store/rubrics.ts";
import { requireNotBlindToBatches } from "../evaluations/blind.ts";
import { summariseJudge } from "./judges.ts";
import { readLabels } from "./labels.ts";
import { agrees, matchJudge, pairsOf, scorePeople, widestFirst } from "./pairs.ts";
import { readSamplingDesign } from "./random-sample.ts";
import { type Weighed, weigh } from "./weighing.ts";

interface Measured {
  summary: Omit<Alignment["baseline"], "mistakes">;
  pairs: CalibrationPair[];
  samples: Weighed["samples"];
  threshold: number;
}

/** Sets batches of verdicts on a rubric's labelled subjects against a baseline. Stores nothing. */
export async function compareJudges(
  ctx: Context,
  ref: string,
  request: AlignmentRequest,
): Promise<Alignment> {
  const { rubric } = await findRubric(ctx, ref);
  const baseline = await measure(ctx, rubric.id, request.baseline);
  const candidates: Alignment["candidates"] = [];
  for (const id of request.candidates) {
    const candidate = await measure(ctx, rubric.id, id);
    candidates.push({ ...candidate.summary, paired: pairedChange(baseline, candidate) });
  }
  const gain = ({ paired }: (typeof candidates)[number]): number => paired.change.value ?? -2;
  const { pairs, threshold } = baseline;
  const wrong = pairs.filter((pair) => !agrees(pair, threshold) && !isSetAside(pair.subjectDigest));
  const mistakes = widestFirst(wrong, threshold).slice(0, LIMITS.pairsShown);
  return {
    baseline: { ...baseline.summary, mistakes },
    candidates: candidates.sort((a, b) => gain(b) - gain(a)),
  };
}

async function measure(ctx: Context, rubricId: string, batchId: string): Promise<Measured> {
  const batch = await requireBatch(ctx, batchId);
  await requireNotBlindToBatches(ctx, [batchId]);
  const { rubric, usage, status } = batchView(batch);
  const verdicts = status === "Running" ? [] : await readBatchVerdicts(ctx, rubric, batchId);
  if (verdicts.length === 0) {
    throw new AssayError(409, {
      code: "batch_not_done",
      message: `Batch ${batchId} is ${status}, and has no results to compare.`,
      hint: "Compare batches once they are Done.",
    });
  }
  const body = await versionBody(ctx, rubric.versionId);
  const threshold = batch.plan.passThreshold ?? DEFAULT_THRESHOLD;
  const people = scorePeople(body, await readLabels(ctx, rubricId, body));
  const matched = await matchJudge(ctx, body, people, verdicts);
  const labelOf = (digest: string): string | undefined => people.get(digest)?.[0]?.review.id;
  const design = await readSamplingDesign(ctx, { ...rubric, id: rubricId }, labelOf);
  const evidence = { design, people, matched };
  const weighed = weigh(evidence);
  const summary = { batchId, rubric, usage, ...summariseJudge(evidence, weighed, threshold) };
  return { summary, threshold, pairs: pairsOf(matched.matches), samples: weighed.samples };
}

/**
 * A draft may weigh the same labels otherwise, so each side is right or wrong by its own rubric.
 */
function pairedChange(baseline: Measured, candidate: Measured): AgreementChange {
  const before = new Map(baseline.pairs.map((pair) => [pair.subjectDigest, pair]));
  const cases = candidate.samples.flatMap((pair) => {
    const earlier = before.get(pair.subjectDigest);
    if (!earlier) return [];
    return {
      id: pair.subjectId,
      weight: pair.weight,
      expected: 1,
      baseline: Number(agrees(earlier, baseline.threshold)),
      candidate: Number(agrees(pair, candidate.threshold)),
    };
  });
  return agreementChange(cases, 1);
}
