import type { FC } from "hono/jsx";
import { AssayError } from "../../core/errors.ts";
import { criteriaIn } from "../../files/criteria.ts";
import type { GivenCriterion } from "../../rubric/own-criteria.ts";
import { subjectOfPasted } from "../../subject/pasted.ts";
import type { Form } from "../page.tsx";
import { TextArea } from "./fields.tsx";

export const SubjectFields: FC<{ needsCriteria?: boolean }> = ({ needsCriteria }) => (
  <>
    <TextArea label="Input" name="input" hint="What was asked" />
    <TextArea
      label="Output"
      name="output"
      hint="What is judged. Or paste a whole conversation here, with no input"
      rows={4}
    />
    <details>
      <summary>Context, a reference or a conversation</summary>
      <div class="stack">
        <TextArea label="Context" name="context" hint="What the output was to draw on" />
        <TextArea label="Reference" name="reference" hint="A known good answer" />
        <TextArea
          label="Conversation"
          name="subject"
          hint="A transcript, JSON messages or a whole subject as JSON. It takes the place of the input"
          placeholder={"User: Where is my order?\nAssistant: It left today."}
        />
      </div>
    </details>
    <details open={needsCriteria}>
      <summary>Criteria for this subject alone</summary>
      <TextArea
        label="Its own criteria"
        name="ownCriteria"
        hint="One a line. Points go first, and are 1 if left out"
        placeholder={"[5] Says when to see a doctor\n[-3] Names a dose"}
      />
    </details>
  </>
);

/** Undefined when every field was left empty. */
export function subjectFrom(form: Form): unknown {
  return subjectOfPasted({
    input: form.text("input"),
    output: form.text("output"),
    context: form.text("context"),
    reference: form.text("reference"),
    whole: form.text("subject"),
  });
}

export function refuseNoSubject(): never {
  throw new AssayError(400, {
    code: "subject_missing",
    message: "There is nothing to judge.",
    hint: "Paste the output that should be judged.",
  });
}

export function ownCriteriaFrom(form: Form): GivenCriterion[] | undefined {
  return criteriaIn(form.text("ownCriteria"), "The form");
}
