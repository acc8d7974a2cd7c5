import type { Choice, Judging } from "../../api/evaluations.ts";
import type { RefOrRubric } from "../../api/rubrics.ts";
import type { RubricSource, RunJudging, RunRequest, Yardstick } from "../../api/runs.ts";
import type { CaseDefinition, SuiteDefinition } from "../../api/tests.ts";
import { AssayError } from "../../core/errors.ts";
import { hashOf } from "../../core/hash.ts";
import { LIMITS } from "../../core/limits.ts";
import type { Context } from "../../engine/context.ts";
import { planEvaluation } from "../../engine/plan.ts";
import { overrideSettings } from "../../evaluators/registry.ts";
import { nodes } from "../../rubric/tree.ts";
import { contentHash } from "../../rubric/version.ts";
import { defaultLink, requireAgent } from "../../store/agents.ts";
import type { RunCaseRow } from "../../store/runs.ts";
import type { Store } from "../../store/store.ts";
import { type Baseline, sameYardstick } from "./baseline.ts";
import { oracleOf, rubricOfCriteria } from "./criteria.ts";
import type { GatheredCase } from "./gather.ts";

/** The cases that are judged alike, and so share a batch. */
export interface Group {
  index: number;
  judging: Judging;
  agentId?: string;
  yardstick: Yardstick;
  gates: RunJudging["gates"];
}

export interface RunPlan {
  groups: Group[];
  cases: RunCaseRow[];
  warnings: string[];
}

/** A rubric named in one of these places overrules a test's inline criteria. */
const FROM_OUTSIDE: RubricSource[] = ["run", "suite", "ancestor"];

/** Makes every choice of a run, or refuses it. Nothing is stored. */
export async function planRun(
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
