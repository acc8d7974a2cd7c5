// All that is settled, or refused, before an improvement pays for anything.
import { BatchRequest } from "../../../api/batches.ts";
import type {
  CandidateName,
  ImprovementEstimate,
  ImprovementRequest,
} from "../../../api/improvements.ts";
import { AssayError } from "../../../core/errors.ts";
import { hashOf } from "../../../core/hash.ts";
import { count, NO_RANDOM_LABELS } from "../../../core/phrases.ts";
import { criteriaLike } from "../../../engine/batches.ts";
import type { Context } from "../../../engine/context.ts";
import { type Planned, planEvaluation } from "../../../engine/plan.ts";
import { resolveVersion } from "../../../engine/versions.ts";
import { estimateTokens } from "../../../models/usage.ts";
import { type Case, shortageOf } from "../../../stats/improvement.ts";
import { isSetAside } from "../../../stats/random.ts";
import { type ImprovementRow, improvementsOf, type Setup } from "../../../store/improvements.ts";
import type { Content } from "../../../subject/content.ts";
import { renderContent } from "../../../subject/message.ts";
import { tasksOf } from "../../../subject/task.ts";
import { estimateBatch } from "../../batch-estimate.ts";
import { readLabels } from "../labels.ts";
import { passingUnder, peoplesLabel, scorePeople } from "../pairs.ts";
import { readSamplingDesign } from "../random-sample.ts";
import { readTunings } from "../tuning.ts";
import { candidatesFor } from "./candidates.ts";
import { obstacleToDraft, refOf } from "./draft.ts";
import { itemsOf, readContents } from "./subjects.ts";

interface Prepared extends Pick<ImprovementRow, "requestHash" | "setup"> {
  planned: Planned;
  contents: Map<string, Content>;
  notes: string[];
  /** The attempt that had the same judge, labels and options. Its answer stands. */
  earlier?: ImprovementRow;
}

/** The comparisons that earlier attempts made on most of these labels. */
export function comparisonsOn(setAside: string[], attempts: ImprovementRow[]): number {
  const asked = new Set(setAside);
  return attempts
    .filter(({ setup }) => 2 * setup.setAside.filter((one) => asked.has(one)).length > asked.size)
    .reduce((total, { progress }) => total + (progress.result?.candidates.length ?? 0), 0);
}

export async function prepare(
  ctx: Context,
  ref: string,
  request: ImprovementRequest,
): Promise<Prepared> {
  const { pin, body } = await resolveVersion(ctx, ref);
  const labels = await readLabels(ctx, pin.id, body);
  const people = scorePeople(body, labels);
  const design = await readSamplingDesign(ctx, pin, (digest) => labels.get(digest)?.newest.id);
  const labelOf = (digest: string) => peoplesLabel(people.get(digest) ?? []);
  const drawn = new Set(design.layers.flatMap((layer) => layer.drawn).filter(labelOf));
  const counts = (digest: string): boolean => drawn.size === 0 || drawn.has(digest);
  const usable = [...labels.keys()].filter(
    (one) => labelOf(one) && !labels.get(one)?.newest.erasedAt,
  );
  // In order of digest, so that any first part is a fair sample.
  const taken = usable.sort().sort((a, b) => Number(counts(b)) - Number(counts(a)));
  const contents = await readContents(ctx, labels, taken.slice(0, request.subjects));

  const criteria = criteriaLike(itemsOf(labels, contents));
  const planned = await planEvaluation(ctx, { rubric: refOf(pin) }, { criteria });
  const { threshold, cutoff } = passingUnder(body);
  const { examples, tunedOn } = await (await readTunings(ctx, pin.id, people, cutoff))(
    planned.plan,
  );
  const tasks = await tasksOf(contents);
  const shown = new Set([...examples].map((digest) => tasks.get(digest)));
  const isKeptBack = (task = ""): boolean => isSetAside(task) && !shown.has(task);
  const digests = [...contents.keys()];
  const teaching = digests.filter((one) => !isKeptBack(tasks.get(one)));
  const setAside = digests.filter(
    (one) => isKeptBack(tasks.get(one)) && counts(one) && !tunedOn.has(one),
  );

  const casesOf = (half: string[]): Case[] =>
    half
      .filter(counts)
      .map((id) => ({ id, task: tasks.get(id) ?? id, expected: 0, ...labelOf(id) }));
  const halves = { teaching: casesOf(teaching), setAside: casesOf(setAside) };
  const shortage = shortageOf(halves, threshold);
  if (shortage) throw tooFew(shortage, usable.filter((one) => !counts(one)).length);

  const both = [...teaching, ...setAside];
  // Numbers, since the digest of an input would outlast its erasure.
  const numbers = new Map(both.map((one, at) => [tasks.get(one), at]));
  const setup: Setup = {
    ...request,
    rubric: pin,
    fingerprint: planned.plan.fingerprint,
    teaching,
    setAside,
    inherited: [...tunedOn.difference(new Set(teaching))],
    tasks: both.map((one) => numbers.get(tasks.get(one)) ?? 0),
  };
  const { examples: most, maxRecallLoss } = request;
  const reviews = both.map((one) => labelOf(one)?.reviewIds);
  const requestHash = await hashOf([
    pin.versionId,
    setup.fingerprint,
    most,
    maxRecallLoss,
    reviews,
  ]);
  const attempts = await improvementsOf(ctx, pin.id);
  const earlier = attempts.find((one) => one.requestHash === requestHash);
  const obstacle = !earlier && (await obstacleToDraft(ctx, pin));
  if (obstacle) throw obstacle;

  const looks = comparisonsOn(setAside, attempts);
  const notes = [
    drawn.size === 0 && NO_RANDOM_LABELS,
    looks > 0 &&
      `The labels set aside have already served for ${count(looks, "comparison")}, so a winner needs stronger evidence. Fresh labels lower the bar again.`,
  ].filter((note) => note !== false);
  const judged = new Map(both.map((one) => [one, contents.get(one) as Content]));
  return { requestHash, setup, planned, contents: judged, notes, earlier };
}

function tooFew(message: string, chosen: number): AssayError {
  const uncounted = `${count(chosen, "label")} outside the random draw from its traffic cannot measure a judge. `;
  return new AssayError(409, {
    code: "too_few_labels",
    message,
    hint: `${chosen > 0 ? uncounted : ""}Bring labels with \`assay labels import FILE\`, or draw subjects with \`assay review fill\`.`,
  });
}

/** About what the guidelines add to each call, and what the call that writes them reads. */
const GUIDELINE_TOKENS = { each: 200, writing: 4000 };

export async function estimateImprovement(
  ctx: Context,
  ref: string,
  request: ImprovementRequest,
): Promise<ImprovementEstimate> {
  const { setup, planned, contents, notes, earlier } = await prepare(ctx, ref, request);
  const { rubric, teaching, setAside } = setup;
  const { names, notes: leftOut } = await candidatesFor(ctx, planned);
  const about = {
    rubric,
    labels: { teaching: teaching.length, setAside: setAside.length },
    candidates: names,
  };
  if (earlier) {
    return { ...about, notes: [], earlier: earlier.id, calls: 0, inputTokens: 0, inputCost: 0 };
  }
  const items = itemsOf(new Map(), contents);
  const once = await estimateBatch(ctx, BatchRequest.parse({ rubric: refOf(rubric), items }));
  const perSubject = estimateTokens([...contents.values()].map(renderContent)) / contents.size;
  const tokens: Record<CandidateName, number> = {
    cutoff: once.inputTokens,
    examples: once.inputTokens + once.calls * request.examples * perSubject,
    guidelines: once.inputTokens + once.calls * GUIDELINE_TOKENS.each + GUIDELINE_TOKENS.writing,
  };
  const inputTokens = Math.round(names.reduce((total, name) => total + tokens[name], 0));
  return {
    ...about,
    notes: [...notes, ...leftOut],
    earlier: null,
    // The cutoff is fitted on the present judge's own verdicts.
    calls: once.calls * names.length + Number(names.includes("guidelines")),
    inputTokens,
    inputCost: once.inputCost && (once.inputCost * inputTokens) / once.inputTokens,
  };
}
