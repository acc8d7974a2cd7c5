import type { Choice, Judging, Purpose } from "../../api/evaluations.ts";
import type { RefOrRubric } from "../../api/rubrics.ts";
import type { RubricSource, RunJudging, RunRequest, Yardstick } from "../../api/runs.ts";
import type { CaseDefinition, SuiteDefinition } from "../../api/tests.ts";
import { AssayError } from "../../core/errors.ts";
import { hashOf } from "../../core/hash.ts";
import { newId, timeOfId } from "../../core/ids.ts";
import { LIMITS } from "../../core/limits.ts";
import { defined } from "../../core/values.ts";
import { startBatch } from "../../engine/batches.ts";
import type { Context } from "../../engine/context.ts";
import type { Idempotency } from "../../engine/idempotency.ts";
import { planEvaluation } from "../../engine/plan.ts";
import { overrideSettings } from "../../evaluators/registry.ts";
import { nodes } from "../../rubric/tree.ts";
import { contentHash } from "../../rubric/version.ts";
import { defaultLink, requireAgent } from "../../store/agents.ts";
import type { BatchRow } from "../../store/batches.ts";
import { findRunByKey, insertRun, type RunCaseRow, type RunRow } from "../../store/runs.ts";
import type { Store } from "../../store/store.ts";
import { testRun } from "../../subject/providers.ts";
import { type Baseline, sameYardstick } from "./baseline.ts";
import { oracleOf, rubricOfCriteria } from "./criteria.ts";
import type { Gathered, GatheredCase } from "./gather.ts";

interface RunInputs {
  request: RunRequest;
  gathered: Gathered;
  baseline?: Baseline;
  idempotency?: Idempotency;
}

/** Pins every rubric and judge by inputs their batches, empty, and stores the run. */
export async function openRun(ctx: Context, inputs: RunInputs): Promise<RunRow> {
  const { request, gathered, baseline, idempotency } = inputs;
  const { groups, cases, warnings } = await planRun(ctx, request, gathered.cases, baseline);
  const judgings: RunJudging[] = [];
  for (const group of groups) {
    const own = cases.filter(({ judging }) => judging === group.index);
    judgings.push(await openJudging(ctx, inputs, group, own));
  }
  const id = newId();
  const rejudged = cases.filter((one) => one.rejudged > 0).length;
  const run: RunRow = {
    id,
    name: gathered.name,
    cases: cases.length,
    repeats: request.repeats,
    idempotencyKey: null,
    requestHash: null,
    ...idempotency,
    createdBy: ctx.caller.id,
    createdAt: timeOfId(id),
    result: null,
    warnings,
    judgings,
    baseline: baseline ? { name: baseline.name, runId: baseline.runId, rejudged } : null,
    gate: { ...gathered.gate, ...defined(request.gate ?? {}) },
    metadata: request.metadata ?? {},
    ofStoredTests: !request.definition,
  };
  await insertRun(ctx, run, cases);
  return (idempotency && (await findRunByKey(ctx, idempotency.idempotencyKey))) ?? run;
}

async function openJudging(
  ctx: Context,
  { request, gathered, idempotency }: RunInputs,
  { index, judging, agentId, yardstick, gates }: Group,
  cases: RunCaseRow[],
): Promise<RunJudging> {
  const concurrency = Math.ceil((request.concurrency * cases.length) / gathered.cases.length);
  const open = (purpose: Purpose, total: number): Promise<BatchRow> => {
    const about = { purpose, subjectType: testRun.type, metadata: request.metadata };
    // A caller's key cannot hold a tab, so none can be mistaken for one of these.
    const key = idempotency && {
      ...idempotency,
      idempotencyKey: [idempotency.idempotencyKey, purpose, index].join("\t"),
    };
    const batch = { ...judging, ...about, items: [], total, concurrency };
    return startBatch(ctx, batch, { agentId, idempotency: key });
  };
  const { id: batchId, plan } = await open("Test", cases.length * request.repeats);
  const rejudged = cases.reduce((sum, one) => sum + one.rejudged, 0);
  return {
    ...yardstick,
    rubric: plan.rubric,
    evaluator: plan.evaluator,
    gates,
    sources: [...new Set(cases.map(({ rubricSource }) => rubricSource))],
    batchId,
    // Old outputs say nothing of the product today, so they stay out of its statistics.
    baselineBatchId: rejudged > 0 ? (await open("Experiment", rejudged)).id : null,
  };
}

/** The cases that are judged alike, and so share a batch. */
interface Group {
  index: number;
  judging: Judging;
  agentId?: string;
  yardstick: Yardstick;
  gates: RunJudging["gates"];
}

interface RunPlan {
  groups: Group[];
  cases: RunCaseRow[];
  warnings: string[];
}

/** A rubric named in one of these places overrules a test's inline criteria. */
const FROM_OUTSIDE: RubricSource[] = ["run", "suite", "ancestor"];

/** Makes every choice of a run, or refuses it. Nothing is stored. */
async function planRun(
  ctx: Context,
  request: RunRequest,
  gathered: readonly GatheredCase[],
  baseline?: Baseline,
): Promise<RunPlan> {
  const groups = new Map<string, Group>();
  const groupOf = grouper(ctx, groups);
  const cases: RunCaseRow[] = [];
  let [overruled, changed, added] = [0, 0, 0];
  for (const { test, lineage } of gathered) {
    const resolution = await resolveJudging(ctx, request, test, lineage);
    const group = await groupOf(resolution);
    const { name, critical = false, inputDigest = null } = test;
    const earlier = baseline?.cases.get(name);
    const paired = earlier?.inputDigest === inputDigest ? earlier : undefined;
    const holds = paired && sameYardstick(paired, group.yardstick);
    if (baseline && !earlier) added++;
    if (earlier && !paired) changed++;
    if (oracleOf(test, "llm-judge") && FROM_OUTSIDE.includes(resolution.source)) overruled++;
    cases.push({
      position: cases.length,
      name,
      suite: lineage[0]?.name ?? null,
      critical,
      inputDigest,
      rubricSource: resolution.source,
      judging: group.index,
      baseline: holds ? paired.verdicts : [],
      rejudged: paired && !holds ? (paired.digests ?? paired.verdicts).length : 0,
    });
  }
  const dropped = (baseline?.cases.size ?? 0) - (cases.length - added);
  const counts: [number, string][] = [
    [overruled, "Cases whose inline criteria were set aside for a named rubric"],
    [added, "Cases that the baseline does not have"],
    [changed, "Cases not compared, as their input, context or reference has changed"],
    [dropped, "Cases of the baseline that this run does not have"],
  ];
  const warnings = counts.flatMap(([count, what]) => (count > 0 ? `${what}: ${count}.` : []));
  return { groups: [...groups.values()], cases, warnings };
}

function grouper(ctx: Context, groups: Map<string, Group>): (of: Resolution) => Promise<Group> {
  // A whole rubric is large and shared by many cases, so it is hashed once.
  const hashes = new Map<Judging["rubric"], string>();
  return async ({ judging, agentId }) => {
    const rubric = hashes.get(judging.rubric) ?? (await hashOf(judging.rubric));
    hashes.set(judging.rubric, rubric);
    const key = JSON.stringify({ ...judging, rubric, agentId });
    const known = groups.get(key);
    if (known) return known;
    if (groups.size === LIMITS.runJudgings) {
      throw new AssayError(400, {
        code: "invalid_run",
        message: `The run is over the limit of ${LIMITS.runJudgings} different rubrics and judges.`,
        hint: "Have cases share a rubric, or split the suite.",
      });
    }
    const { plan, version } = await planEvaluation(ctx, judging);
    const { fingerprint, passThreshold } = plan;
    const yardstick = { rubricHash: await contentHash(version.body), fingerprint, passThreshold };
    const gates = nodes(version.body.criteria).flatMap(({ key, gate }) =>
      gate ? { key, minimum: gate.minimum ?? 0 } : [],
    );
    const group = { index: groups.size, judging, agentId, yardstick, gates };
    groups.set(key, group);
    return group;
  };
}

interface Resolution {
  source: RubricSource;
  judging: Judging;
  agentId?: string;
}

/**
 * Chooses how a case is judged. The first to name a rubric wins: the run, the rubric oracle, the
 * test, its suite, that suite's ancestors, then the agent's default link.
 */
async function resolveJudging(
  store: Store,
  run: Choice & { rubric?: RefOrRubric },
  test: CaseDefinition,
  lineage: readonly SuiteDefinition[],
): Promise<Resolution> {
  const oracle = oracleOf(test, "rubric");
  const inline = oracleOf(test, "llm-judge");
  const agentId = [test, ...lineage].find(({ agent }) => agent)?.agent;
  const agent = agentId === undefined ? undefined : await requireAgent(store, agentId);
  const link = agent && !inline ? defaultLink(agent) : undefined;
  const order: [RubricSource, RefOrRubric | undefined][] = [
    ["run", run.rubric],
    ["oracle", oracle?.rubric],
    ["test", test.rubric],
    ["suite", lineage[0]?.rubric],
    ["ancestor", lineage.find(({ rubric }) => rubric)?.rubric],
    ["agent", link?.rubric],
    ["criteria", inline?.criteria.length ? rubricOfCriteria("Inline criteria", inline) : undefined],
  ];
  const [source, rubric] = order.find(([, named]) => named) ?? [];
  if (!source || !rubric) {
    throw new AssayError(400, {
      code: "no_rubric",
      message: `Nothing names a rubric for "${test.name}".`,
      hint: "Give --rubric, set `rubric` on the case or its suite, or name an agent with a default link.",
    });
  }
  // A link's choices and an inline judge's go with their own rubric, and with no other.
  const choices = [
    run,
    oracle,
    source === "criteria" && inline,
    ...lineage,
    source === "agent" && link,
  ];
  return { source, agentId, judging: { rubric, ...merged(choices.map((one) => one || {})) } };
}

/** Field by field, the first winning. */
function merged(choices: Choice[]): Choice {
  return choices.reduce((stronger, weaker) => ({
    evaluator: stronger.evaluator ?? weaker.evaluator,
    passThreshold: stronger.passThreshold ?? weaker.passThreshold,
    settings: overrideSettings(weaker.settings, stronger.settings),
  }));
}
