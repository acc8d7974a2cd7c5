import type { Preview, PreviewRequest } from "../../api/prompts.ts";
import { AssayError, JudgeFailure } from "../../core/errors.ts";
import { LIMITS } from "../../core/limits.ts";
import type { Context } from "../../engine/context.ts";
import { planEvaluation } from "../../engine/plan.ts";
import { rehearse } from "../../engine/rehearse.ts";
import { contentOfSubject, resolveSubject } from "../../engine/subjects.ts";
import type { ChatRequest } from "../../models/calls.ts";

const PLACEHOLDER = { input: "…", output: "…" };

/** What a chat model would be sent. No model is called or needed, and nothing is stored. */
export async function previewPrompt(ctx: Context, request: PreviewRequest): Promise<Preview> {
  const planned = await planEvaluation(ctx, request, { routed: false });
  const named = request.subject != null || request.subjectId !== undefined;
  const subject = await resolveSubject(ctx, named ? request : { ...request, subject: PLACEHOLDER });
  const content = await contentOfSubject(ctx, subject);
  const requests = await rehearse(ctx, planned, { ...subject, content }).catch((error) => {
    if (!(error instanceof JudgeFailure)) throw error;
    throw new AssayError(400, { code: error.code, message: error.message });
  });
  const calls = distinctCalls(requests);
  const { rubric, evaluator, prompts } = planned.plan;
  return { rubric, evaluator: evaluator.name, prompts, messages: calls[0]?.messages ?? [], calls };
}

function distinctCalls(requests: ChatRequest[]): Preview["calls"] {
  let characters = 0;
  // Samples and panel members are given the very same array.
  return Array.from(Map.groupBy(requests, ({ messages }) => messages).values(), (alike) => {
    const { model: _model, tightReplySchema: _tight, ...request } = alike[0] as ChatRequest;
    characters += JSON.stringify(request).length;
    if (characters > LIMITS.requestBytes) {
      throw new AssayError(413, {
        code: "preview_too_large",
        message: `The calls come to more than the limit of ${LIMITS.requestBytes} characters.`,
        hint: "Preview with a shorter subject, or with none.",
      });
    }
    return { ...request, times: alike.length } as Preview["calls"][number];
  });
}
