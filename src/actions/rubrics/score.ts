import type { ScoreRequest } from "../../api/rubrics.ts";
import type { Context } from "../../engine/context.ts";
import { resolveVersion } from "../../engine/versions.ts";
import type { Result } from "../../rubric/result.ts";
import { score } from "../../rubric/score.ts";

export async function scoreAnswers(ctx: Context, request: ScoreRequest): Promise<Result> {
  const { body } = await resolveVersion(ctx, request.rubric);
  return score(body, request.answers, { passThreshold: request.passThreshold });
}
