import { sum } from "simple-statistics";
import type { FilledQueue, Lane, Queue, QueueRequest, Reason } from "../../api/reviews.ts";
import { now } from "../../core/ids.ts";
import { LIMITS } from "../../core/limits.ts";
import type { Context } from "../../engine/context.ts";
import { findRubric } from "../../engine/refs.ts";
import { resolveVersion, type Version } from "../../engine/versions.ts";
import { seededRandom } from "../../stats/random.ts";
import {
  readDrawn,
  readFrame,
  type TrafficRecord,
} from "../../store/history/statistics/records.ts";
import {
  type Doubt,
  enqueueTasks,
  type Judged,
  type NewTask,
  readDoubts,
  waitingSubjects,
} from "../../store/history/tasks.ts";
import { countTasks, type SavedAnswers } from "../../store/tasks.ts";
import { readLabels, type SubjectLabels } from "../calibration/labels.ts";
import { newTask, reason, type TaskPlan } from "./lifecycle.ts";

export async function getQueue(ctx: Context, ref: string): Promise<Queue> {
  return countTasks(ctx, (await findRubric(ctx, ref)).rubric.id);
}

export async function fillQueue(
  ctx: Context,
  ref: string,
  request: QueueRequest,
): Promise<FilledQueue> {
  const version = await resolveVersion(ctx, ref);
  const added = { random: 0, uncertain: 0, requested: 0 };
  const { opened, drawn } = await addToQueue(ctx, version, request);
  for (const { task } of opened) added[task.lane] += 1;
  return { added, drawn, ...(await countTasks(ctx, version.pin.id)) };
}

/** Queues the subjects whose labels no longer fit the scales of a newly published version. */
export async function requeueStranded(ctx: Context, version: Version): Promise<void> {
  await addToQueue(ctx, version, { random: 0, uncertain: 0, reviewers: 1 });
}

/**
 * Opens random and uncertain tasks, and tasks for labels that no longer fit the version's scales.
 */
async function addToQueue(
  ctx: Context,
  version: Version,
  { random, uncertain, reviewers, seed = version.pin.key }: QueueRequest,
): Promise<{ opened: NewTask[]; drawn: number }> {
  const rubricId = version.pin.id;
  const labels = await readLabels(ctx, rubricId, version.body);
  const waiting = await waitingSubjects(ctx, rubricId);
  const idle = [...labels.values()].filter(({ digest }) => !waiting.has(digest));
  const again = relabelling(ctx, version, idle);
  const isPicked = (digest: string): boolean => labels.has(digest) || waiting.has(digest);

  // A subject that was picked before is drawn like any other: passing over it would bias the draw.
  const drawn = random > 0 ? await drawRecords(ctx, version, seed, random) : [];
  const sampled: TaskPlan[] = [];
  const draws = drawn.map(({ id, digest, subjectType, subjectId, contextId }) => {
    const alreadyPicked = isPicked(digest);
    const subject = { type: subjectType, id: subjectId, digest, contextId };
    if (!alreadyPicked) sampled.push(taskPlanOf(subject, "random", [reason("random_sample")]));
    waiting.add(digest);
    return { subjectDigest: digest, evaluationId: id, alreadyPicked };
  });
  const doubted = uncertain > 0 ? await uncertainTaskPlans(ctx, rubricId, isPicked) : [];

  const fresh = interleave(sampled, doubted.slice(0, uncertain)).flatMap((plan) =>
    Array.from({ length: reviewers }, () => newTask(ctx, version, plan)),
  );
  const opened = [...again.opened, ...fresh];
  const stored = await enqueueTasks(ctx, rubricId, { opened, draws, prefilled: again.prefilled });
  return { opened: stored, drawn: draws.length };
}

/**
 * Tasks for labels that no longer fit a version's scales, with the answers that still hold filled
 * in.
 */
function relabelling(
  ctx: Context,
  version: Version,
  labels: SubjectLabels[],
): { opened: NewTask[]; prefilled: SavedAnswers[] } {
  const asked = labels
    .filter(({ stranded, newest }) => stranded.length > 0 && !newest.erasedAt)
    .slice(0, LIMITS.subjectsPerLane)
    .map(({ digest, stranded: keys, newest, people }) => {
      const { subjectType: type, subjectId: id, contextId } = newest;
      const reasons = [{ ...reason("scale_changed"), keys }];
      const plan = taskPlanOf({ type, id, digest, contextId }, "requested", reasons);
      return { people, ...newTask(ctx, version, plan) };
    });
  const prefilled = asked.flatMap(({ task, people }) =>
    people.map(({ review, answers }) => ({
      taskId: task.id,
      subjectDigest: task.subjectDigest,
      savedAt: now(),
      savedBy: review.createdBy,
      reviewer: review.rater,
      answers,
      explanation: null,
    })),
  );
  return { opened: asked, prefilled };
}

/** Each record that was not drawn before has the same chance, whether or not it could be judged. */
async function drawRecords(
  ctx: Context,
  { pin }: Version,
  seed: string,
  count: number,
): Promise<TrafficRecord[]> {
  const frame = await readFrame(ctx, pin);
  const taken = new Set((await readDrawn(ctx, frame)).map(({ id }) => id));
  return [...Map.groupBy(frame.records, ({ digest }) => digest)]
    .flatMap(([digest, copies]) => {
      const random = seededRandom(`${seed} ${digest}`);
      return copies.map((record) => ({ record, lot: random() }));
    })
    .filter(({ record }) => !record.erasedAt && !taken.has(record.id))
    .sort((a, b) => a.lot - b.lot)
    .slice(0, count)
    .map(({ record }) => record);
}

async function uncertainTaskPlans(
  ctx: Context,
  rubricId: string,
  isPicked: (digest: string) => boolean,
): Promise<TaskPlan[]> {
  const oldestFirst = (await readDoubts(ctx, rubricId)).reverse();
  const newest = new Map(oldestFirst.map((verdict) => [verdict.digest, verdict]));
  return [...newest.values()]
    .map((verdict) => ({ verdict, weight: sum(Object.values(verdict.doubts)) }))
    .filter(({ verdict, weight }) => weight > 0 && !isPicked(verdict.digest))
    .sort((a, b) => b.weight - a.weight)
    .map(({ verdict }) => {
      const codes = (Object.keys(verdict.doubts) as Doubt[]).filter((code) => verdict.doubts[code]);
      return taskPlanOf(verdict, "uncertain", codes.map(reason));
    });
}

function taskPlanOf({ contextId, ...judged }: Judged, lane: Lane, reasons: Reason[]): TaskPlan {
  const { type, id, digest } = judged;
  return { subject: { type, id, digest }, contextId: contextId ?? undefined, lane, reasons };
}

/** So that a reviewer who stops early has worked on both lanes. */
function interleave<T>(first: T[], second: T[]): T[] {
  const placed = (items: T[]): [number, T][] => items.map((item, at) => [at / items.length, item]);
  return [...placed(first), ...placed(second)].sort(([a], [b]) => a - b).map(([, item]) => item);
}
