import type { BatchEstimate, BatchRequest } from "../../api/batches.ts";
import { AssayError, JudgeFailure } from "../../core/errors.ts";
import { shapeItem } from "../../engine/batches.ts";
import type { Context } from "../../engine/context.ts";
import { firstChoices, type Planned, planEvaluation } from "../../engine/plan.ts";
import { rehearse } from "../../engine/rehearse.ts";
import { requireFields } from "../../evaluators/required-fields.ts";
import type { ChatRequest } from "../../models/calls.ts";
import { estimateTokens } from "../../models/usage.ts";
import { DEFAULT_SUBJECT_TYPE } from "../../store/subjects.ts";

export async function estimateBatch(ctx: Context, request: BatchRequest): Promise<BatchEstimate> {
  const planned = await planWithAnyModels(ctx, request);
  const type = request.subjectType ?? DEFAULT_SUBJECT_TYPE;
  const refused: BatchEstimate["refused"] = [];
  let inputTokens = 0;
  for (const [index, input] of request.items.entries()) {
    const { content, header, refusal } = await shapeItem(input, index);
    if (refusal) refused.push({ index, message: refusal.message });
    if (!content) continue;
    try {
      requireFields(planned.version.body, content);
      if (planned.plan.calls === 0) continue;
      const requests = await rehearse(ctx, planned, { type, id: header.subjectId, content });
      inputTokens += estimateTokens(requests.flatMap(textsOf));
    } catch (error) {
      if (!isAboutSubject(error)) throw error;
      refused.push({ index, message: error.message });
    }
  }
  const items = request.items.length;
  const calls = planned.plan.calls * (items - refused.length);
  return { items, refused, calls, inputTokens, inputCost: costOf(planned, inputTokens) };
}

/** An estimate is useful before any model has been set up. */
function planWithAnyModels(ctx: Context, request: BatchRequest): Promise<Planned> {
  return planEvaluation(ctx, request).catch((error: unknown) => {
    if (!(error instanceof AssayError) || error.details.code !== "model_not_configured")
      throw error;
    return planEvaluation(ctx, request, { routed: false });
  });
}

function isAboutSubject(error: unknown): error is Error {
  if (error instanceof AssayError) return error.details.code === "subject_incomplete";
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

/** A panel's members each read an equal share of the tokens. */
function costOf({ plan }: Planned, tokens: number): number | null {
  if (plan.calls === 0) return 0;
  const prices = firstChoices(plan.routing).map(({ profile }) => profile.inputPrice);
  if (prices.length === 0 || !prices.every((price) => price !== undefined)) return null;
  return (tokens * prices.reduce((sum, price) => sum + price)) / prices.length / 1e6;
}
