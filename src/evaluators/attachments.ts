import { JudgeFailure } from "../core/errors.ts";
import { hasImages } from "../models/chat.ts";
import type { Content } from "../subject/content.ts";
import { imagesOf } from "../subject/message.ts";
import { sectionsOf } from "../subject/sections.ts";
import type { Evaluator, EvaluatorInput, EvaluatorOutput, Services } from "./contract.ts";

/** Fails for a subject with an attachment that no model can be shown. */
export function requireShowable(content: Content): void {
  const unshown = sectionsOf(content).flatMap((section) => section.unshown ?? []);
  if (unshown.includes("image")) {
    throw new JudgeFailure(
      "images_not_shown",
      "The subject has an image that is neither base64 nor a data: URL, and Assay fetches no link or id. Send its bytes in one of those forms.",
    );
  }
  if (unshown.length > 0) {
    throw new JudgeFailure(
      "attachment_not_shown",
      "The subject has audio, video or a document attached, and a judge is shown only text and images. Send its text or transcript in its place.",
    );
  }
}

/** Runs a custom evaluator, and fails if it asked a model without ever sending the images. */
export async function evaluateShowingImages(
  evaluator: Evaluator,
  input: EvaluatorInput,
): Promise<EvaluatorOutput> {
  const { chat, decide } = input.services;
  const carriedImages: boolean[] = [];
  const noting = (carried: boolean): void => {
    if (carriedImages.length === 0) requireShowable(input.content);
    carriedImages.push(carried);
  };
  const services: Services = {
    ...input.services,
    async chat(request) {
      noting(hasImages(request));
      return chat(request);
    },
    decide:
      decide &&
      (async (request) => {
        noting(false);
        return decide(request);
      }),
  };
  const output = await evaluator.evaluate({ ...input, services });
  const askedBlind = carriedImages.length > 0 && !carriedImages.includes(true);
  if (!askedBlind || imagesOf(input.content).length === 0) return output;
  throw new JudgeFailure(
    "images_not_shown",
    `The ${evaluator.name} evaluator asked a model without the subject's images. Have it build its message with userMessage().`,
  );
}
