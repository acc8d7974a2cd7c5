import { AssayError } from "../core/errors.ts";
import type { Evaluator } from "./contract.ts";

export function refuseHuman(): never {
  throw new AssayError(400, {
    code: "human_evaluator",
    message: "A Human evaluation waits for a person, so it cannot be run here.",
    hint: "Open a scoring task with POST /v1/tasks, or submit answers with POST /v1/reviews.",
  });
}

/** Listed with the others, but people answer through tasks and reviews. */
export const human: Evaluator = {
  name: "Human",
  type: "Human",
  description: "A person answers, through a scoring task or a review.",
  evaluate: refuseHuman,
};
