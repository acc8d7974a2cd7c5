// What a batch would send to its models, found with no call to them.
import { sum } from "simple-statistics";
import type { BatchEstimate, BatchRequest } from "../api/batches.ts";
import { AssayError, JudgeFailure } from "../core/errors.ts";
import { criteriaLike, shapeItem } from "../engine/batches.ts";
import { firstQuestion, type Question } from "../engine/cascade.ts";
import type { Context } from "../engine/context.ts";
import { firstChoices, type Planned, planEvaluation } from "../engine/plan.ts";
import { rehearse, usualQuestion } from "../engine/rehearse.ts";
import { requireFields } from "../evaluators/required-fields.ts";
import type { ChatRequest } from "../models/calls.ts";
import type { Candidate } from "../models/routing.ts";
import { estimateTokens } from "../models/usage.ts";
import { DEFAULT_SUBJECT_TYPE } from "../store/subjects.ts";
import type { Content } from "../subject/content.ts";

interface Spend {
  calls: number;
  inputTokens: number;
  /** NaN where a model has no price, so that no sum leaves it out. */
  inputCost: number;
}

export async function estimateBatch(ctx: Context, request: BatchRequest): Promise<BatchEstimate> {
  const planned = await planWithAnyModels(ctx, request);
  const type = request.subjectType ?? DEFAULT_SUBJECT_TYPE;
  const refused: BatchEstimate["refused"] = [];
  const spends: Spend[] = [];
  for (const [index, input] of request.items.entries()) {
    const { content, header, refusal } = await shapeItem(input, index);
    if (refusal) refused.push({ index, message: refusal.message });
    if (!content) continue;
    try {
      spends.push(...(await spendsOn(ctx, planned, { type, id: header.subjectId, content })));
    } catch (error) {
      if (!isAboutSubject(error)) throw error;
      refused.push({ index, message: error.message });
    }
  }
  const total = (field: keyof Spend): number => sum(spends.map((spend) => spend[field]));
  const inputCost = total("inputCost");
  return {
    items: request.items.length,
    refused,
    calls: total("calls"),
    inputTokens: total("inputTokens"),
    inputCost: Number.isNaN(inputCost) ? null : inputCost,
  };
}

/** A random code counts as more or fewer tokens, which would give one batch different estimates. */
const TYPICAL_NONCE = "3f9a0c71e4b85d26a7c09e1f5b3d8462";

/** Nobody can tell beforehand what a cascade's first model will doubt, so it is taken to doubt all. */
async function spendsOn(
  ctx: Context,
  planned: Planned,
  subject: { type: string; id: string; content: Content },
): Promise<Spend[]> {
  const { routing } = planned.plan;
  requireFields(planned.version.body, subject.content);
  const usual = usualQuestion(planned, subject.content);
  if (!usual) return [];

  const spendOf = async (question: Question | undefined, models: Candidate[]): Promise<Spend[]> => {
    const calls = question?.evaluator.needs?.(question.version, question.settings).calls;
    if (!calls) return [];
    const requests = await rehearse(ctx, planned, subject, question, TYPICAL_NONCE);
    const inputTokens = estimateTokens(requests.flatMap(textsOf));
    // A panel's members each read an equal share of the tokens.
    const prices = models.map(({ profile }) => profile.inputPrice ?? Number.NaN);
    return [{ calls, inputTokens, inputCost: (inputTokens * sum(prices)) / prices.length / 1e6 }];
  };
  const { first } = routing;
  return [
    ...(await spendOf(usual, firstChoices(routing))),
    ...(first ? await spendOf(firstQuestion(usual.evaluator, first, usual), [first]) : []),
  ];
}

/** An estimate is useful before any model has been set up. */
function planWithAnyModels(ctx: Context, request: BatchRequest): Promise<Planned> {
  const criteria = criteriaLike(request.items);
  return planEvaluation(ctx, request, { criteria }).catch((error: unknown) => {
    if (!(error instanceof AssayError) || error.details.code !== "model_not_configured")
      throw error;
    return planEvaluation(ctx, request, { criteria, routed: false });
  });
}

function isAboutSubject(error: unknown): error is Error {
  if (error instanceof AssayError)
    return /^(subject_incomplete|invalid_criteria|too_many_calls|too_many_parts)$/.test(
      error.details.code,
    );
  return error instanceof JudgeFailure && /^subject_|_not_shown$/.test(error.code);
}

function textsOf({ messages, replySchema }: ChatRequest): string[] {
  const texts = messages.flatMap(({ content }) =>
    Array.isArray(content)
      ? content.map((part) => ("text" in part ? part.text : ""))
      : (content ?? ""),
  );
  return [...texts, JSON.stringify(replySchema ?? "")];
}
