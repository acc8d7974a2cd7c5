import answerQuality from "../../rubrics/builtin-answer-quality.yaml";
import groundedness from "../../rubrics/builtin-groundedness.yaml";
import taskCompletion from "../../rubrics/builtin-task-completion.yaml";

/** The YAML of each rubric that a new database holds as Published 1.0.0. */
export const SHIPPED_RUBRICS: string[] = [answerQuality, taskCompletion, groundedness];
