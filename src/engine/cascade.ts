// A cheap model answers first, and the usual judge gets only what it doubted.

import type { CascadeRecord, FirstAnswer, JudgedCriterion } from "../api/evaluations.ts";
import { JudgeFailure } from "../core/errors.ts";
import { defined, pick } from "../core/values.ts";
import type {
  Evaluator,
  EvaluatorAnswer,
  EvaluatorInput,
  EvaluatorOutput,
} from "../evaluators/contract.ts";
import { answerByRules } from "../evaluators/deterministic/evaluator.ts";
import { joined, wholeLeaves } from "../evaluators/model-leaves.ts";
import type { Plan } from "../evaluators/plan.ts";
import { findEvaluator } from "../evaluators/registry.ts";
import {
  type CallsReport,
  type ModelClient,
  type ModelClientOptions,
  openModelClient,
} from "../models/client.ts";
import type { Candidate } from "../models/routing.ts";
import { totalUsage } from "../models/usage.ts";
import type { FilledRubric } from "../rubric/checklist.ts";
import type { Criterion } from "../rubric/schema.ts";
import { score, scoringOf } from "../rubric/score.ts";
import { CASCADE_DEFAULTS } from "../rubric/settings.ts";
import { leaves } from "../rubric/tree.ts";
import { lenientKeys } from "../rubric/unjudged.ts";
import { verdictChanged } from "../stats/cascade.ts";

const FIRST = "first/";

type Run = (evaluator: Evaluator, input: EvaluatorInput) => Promise<EvaluatorOutput>;
type Answered = EvaluatorAnswer & Pick<JudgedCriterion, "model" | "firstAnswer">;

/** The rubric with only some of its leaves, in their groups. */
function narrowed(version: FilledRubric, keeps: (key: string) => boolean): FilledRubric {
  const within = (nodes: Criterion[]): Criterion[] =>
    nodes.flatMap((node) => {
      if (!node.criteria) return keeps(node.key) ? node : [];
      const criteria = within(node.criteria);
      return criteria.length > 0 ? { ...node, criteria } : [];
    });
  const isWhole = leaves(version).every(({ key }) => keeps(key));
  return isWhole
    ? version
    : { ...version, criteria: within(version.criteria), unfilled: version.unfilled ?? version };
}

export type Question = Pick<EvaluatorInput, "version" | "wholeVersion" | "settings"> & {
  evaluator: Evaluator;
};

/** How the first model is asked, and about what. Undefined where it can answer no criterion. */
export function firstQuestion(
  usual: Evaluator,
  { profile }: Candidate,
  { version, settings }: Pick<EvaluatorInput, "version" | "settings">,
): Question | undefined {
  const name = profile.protocol === "chat" ? settings.cascade?.evaluator : "Decision";
  const evaluator = findEvaluator(name ?? "") ?? usual;
  const asked = wholeLeaves(version).filter(
    (leaf) => evaluator.type !== "Decision" || !leaf.evidenceRequired,
  );
  if (asked.length === 0) return undefined;
  return {
    evaluator,
    wholeVersion: version,
    version: narrowed(version, (key) => asked.some((leaf) => leaf.key === key)),
    settings: { ...settings, samples: undefined, panel: undefined },
  };
}

/** Drawn from the nonce, so that a resumed job draws the same. */
function isAudited(nonce: string, rate: number): boolean {
  return Number.parseInt(nonce.slice(-8), 16) / 2 ** 32 < rate;
}

export class Cascade {
  private readonly plan: Plan;
  private readonly model: Candidate;
  private readonly first: ModelClient;
  private readonly judge: ModelClient;

  constructor(plan: Plan, model: Candidate, judge: ModelClient, options: ModelClientOptions) {
    const { journal, background, settings } = options;
    const chats = model.profile.protocol === "chat";
    this.plan = plan;
    this.model = model;
    this.judge = judge;
    this.first = openModelClient({
      ...options,
      routing: { chat: chats ? [model] : [], decision: chats ? [] : [model], panel: [] },
      // The cap and the temperature were chosen for the usual judge.
      settings: { timeoutMs: settings?.timeoutMs },
      journal: journal && {
        read: (label) => journal.read(FIRST + label),
        write: (label, entry) => journal.write(FIRST + label, entry),
      },
      // Nothing waits for the first model, since the usual judge can do without it.
      background: background && { health: background.health, waitsOut: () => false },
    });
  }

  /** The calls of both models. */
  report(): CallsReport {
    const [first, judge] = [this.first.report(), this.judge.report()];
    const exchanges = [
      ...first.exchanges.map((one) => ({ ...one, label: FIRST + one.label })),
      ...judge.exchanges,
    ];
    const answered = first.modelReason === null ? [judge] : [first, judge];
    return {
      exchanges,
      usage: totalUsage(exchanges),
      model: [...new Set(answered.flatMap(({ model }) => model ?? []))].join("+") || null,
      modelReason: answered.flatMap(({ modelReason }) => modelReason ?? []).join(" ") || null,
      warnings: [...first.warnings, ...judge.warnings],
    };
  }

  async evaluate(
    usual: Evaluator,
    input: EvaluatorInput,
    run: Run,
  ): Promise<EvaluatorOutput & { cascade: CascadeRecord }> {
    const { version, settings, nonce } = input;
    const { minConfidence = 1, auditRate = CASCADE_DEFAULTS.auditRate } = settings.cascade ?? {};
    const first = await this.askFirst(usual, input, run);
    const sure = new Map(
      first.answers
        .filter(({ confidence = -1 }) => confidence >= minConfidence)
        .map((one) => [one.key, one]),
    );
    const ask = (skipped: ReadonlyMap<string, unknown>): Promise<EvaluatorOutput> =>
      run(usual, {
        ...input,
        wholeVersion: version,
        version: narrowed(version, (key) => !skipped.has(key)),
      });

    const audited = isAudited(nonce, auditRate);
    const isSpare = leaves(version).every(({ key, rule }) => rule || sure.has(key));
    const whole = audited
      ? await ask(new Map()).catch((error: unknown) => {
          // An audit must not cost a subject the verdict that it would have had.
          if (isSpare && error instanceof JudgeFailure) return undefined;
          throw error;
        })
      : undefined;
    const second = whole ?? (await ask(sure));
    const kept = whole ? [] : [...sure.values()];
    const isKept = ({ key }: { key?: string }): boolean =>
      key === undefined || (!whole && sure.has(key));
    const { explanation, warnings } = joined([
      {
        answers: [],
        // It would speak of answers that were not kept.
        explanation: kept.length === first.answers.length ? first.explanation : undefined,
        warnings: first.warnings?.filter(isKept),
      },
      second,
    ]);
    const answers = [
      ...kept.map((answer) => ({ ...answer, model: this.model.profile.id })),
      ...this.named(second.answers, first.answers, version),
    ];
    const stage = (client: ModelClient): CascadeRecord["first"] =>
      pick(client.report(), ["model", "usage"]);
    const changed = whole && this.wouldChange(version, whole, sure);
    return {
      answers,
      explanation,
      warnings,
      cascade: defined({ first: stage(this.first), judge: stage(this.judge), changed }),
    };
  }

  /** What the first model could not answer is left out, and so goes to the usual judge. */
  private async askFirst(
    usual: Evaluator,
    input: EvaluatorInput,
    run: Run,
  ): Promise<EvaluatorOutput> {
    const { version, settings, services } = input;
    const question = firstQuestion(usual, this.model, input);
    if (!question) return { answers: [] };
    const { evaluator, ...asked } = question;
    // A rule that cannot judge fails the evaluation, and should do so before anything is paid for.
    answerByRules(leaves(version), input.content);
    try {
      const output = await run(evaluator, {
        ...input,
        ...asked,
        services: { ...this.first.services, prompts: services.prompts },
      });
      const filledIn = lenientKeys(output.warnings ?? []);
      // A cutoff for the probabilities of tokens says nothing of what a model claims for itself.
      const byTokens = settings.cascade?.evaluator === "Decision";
      const answers = output.answers.filter(
        ({ key, estimated }) => !filledIn.has(key) && !(byTokens && estimated),
      );
      return { ...output, answers };
    } catch (error) {
      if (!(error instanceof JudgeFailure)) throw error;
      const message = `The cascade's first model could not judge (${error.code}), so the usual judge answered everything. ${error.message}`;
      return { answers: [], warnings: [{ code: "cascade_skipped", message }] };
    }
  }

  /** The usual judge's answers, each with who gave it and what the first model had said. */
  private named(
    answers: EvaluatorAnswer[],
    first: EvaluatorAnswer[],
    version: FilledRubric,
  ): Answered[] {
    const model = this.judge.report().model ?? undefined;
    const byRule = new Set(leaves(version).flatMap(({ key, rule }) => (rule ? key : [])));
    const earlier = new Map(
      first.map((one): [string, FirstAnswer] => [
        one.key,
        defined(pick(one, ["level", "value", "notApplicable", "confidence", "expectedScore"])),
      ]),
    );
    return answers.map((answer) =>
      byRule.has(answer.key)
        ? answer
        : defined({ ...answer, model, firstAnswer: earlier.get(answer.key) }),
    );
  }

  /** Undefined where the usual judge's own verdict does not count. */
  private wouldChange(
    version: FilledRubric,
    { answers, warnings = [] }: EvaluatorOutput,
    sure: ReadonlyMap<string, EvaluatorAnswer>,
  ): boolean | undefined {
    if (lenientKeys(warnings).size > 0) return undefined;
    const options = scoringOf(this.plan.passThreshold, this.plan.evaluator.settings);
    const mixed = [...sure.values(), ...answers.filter(({ key }) => !sure.has(key))];
    return verdictChanged(score(version, mixed, options), score(version, answers, options));
  }
}
