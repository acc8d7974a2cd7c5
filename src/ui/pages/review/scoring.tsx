import type { FC } from "hono/jsx";
import type { TaskDetail } from "../../../api/tasks.ts";
import { leaves } from "../../../rubric/tree.ts";
import { Outlet, Submit, TextArea } from "../../components/fields.tsx";
import { Card } from "../../components/layout.tsx";
import { at, withQuery } from "../../links.ts";
import { AnswerFields } from "./answers.tsx";

const KEYS = [
  [["1", "2", "…"], "answer"],
  [["J", "K"], "move"],
  [["R"], "rationale"],
  [["[", "]"], "select a sentence"],
  [["E"], "quote the selection"],
  [["Esc"], "leave a box"],
] as const;

export const KeyHelp: FC = () => (
  <p class="keys note">
    {KEYS.map(([keys, effect]) => (
      <span>
        {keys.map((key) => (key === "…" ? key : <kbd>{key}</kbd>))} {effect}
      </span>
    ))}
  </p>
);

interface Props {
  task: TaskDetail;
  reviewer: string;
  /** The rubric that the reviewer is keeping to, if any. */
  rubric?: string;
}

export const ScoringForm: FC<Props> = ({ task: { id, rubricBody, saved }, reviewer, rubric }) => {
  const target = (verb: string): string => withQuery(at`/review/${id}/${verb}`, { rubric });
  return (
    <Card>
      <form
        id="scoring"
        class="stack"
        method="post"
        action={target("submit")}
        data-save={target("save")}
        data-draft={`${id} ${reviewer}`}
      >
        {rubricBody.instructions && <p class="text muted">{rubricBody.instructions}</p>}
        {leaves(rubricBody).map((leaf, index) => (
          <AnswerFields
            leaf={leaf}
            index={index}
            saved={saved?.answers.find(({ key }) => key === leaf.key)}
          />
        ))}
        <TextArea
          label="Comment"
          hint="Optional. If you skip, say why"
          name="explanation"
          text={saved?.explanation ?? ""}
          rows={1}
        />
        <Outlet />
        <div class="row">
          <Submit>
            Submit <kbd>Enter</kbd>
          </Submit>
          <button type="submit" formaction={target("skip")} formnovalidate data-key="s">
            Skip <kbd>S</kbd>
          </button>
          <div id="saved" class="note push" />
        </div>
      </form>
    </Card>
  );
};
