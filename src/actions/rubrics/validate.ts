import type { RubricCheck } from "../../api/rubrics.ts";
import { checkHere } from "../../engine/versions.ts";

/** Takes either form of a rubric, and lists all that would stop it from being published. */
export function validateDraft(rubric: unknown): RubricCheck {
  return checkHere(rubric);
}
