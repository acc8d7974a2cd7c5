import { createEvaluation } from "../../../actions/evaluations/evaluations.ts";
import { EvaluationRequest } from "../../../api/evaluations.ts";
import { parseOrRefuse } from "../../../core/shapes.ts";
import { CHECKLIST } from "../../../rubric/checklist.ts";
import {
  automatedEvaluators,
  Input,
  NewTab,
  Outlet,
  RubricField,
  rubricChoices,
  Select,
} from "../../components/fields.tsx";
import { Card, Heading } from "../../components/layout.tsx";
import { Notice, Prose } from "../../components/notices.tsx";
import {
  ownCriteriaFrom,
  refuseNoSubject,
  SubjectFields,
  subjectFrom,
} from "../../components/subject-fields.tsx";
import { ModelAdvice, slowView, WaitingTemplates } from "../../components/waiting.tsx";
import { at, type Form, goTo, isScripted, page } from "../../page.tsx";

function requestFrom(form: Form): EvaluationRequest {
  const model = form.optional("model");
  const typed = {
    rubric: form.optional("rubric"),
    evaluator: form.optional("evaluator"),
    settings: model && { model },
    subject: subjectFrom(form) ?? refuseNoSubject(),
    criteria: ownCriteriaFrom(form),
  };
  return parseOrRefuse(EvaluationRequest, typed, "The form");
}

export const evaluatePages = [
  page.get("/evaluate", ["evaluate"], async ({ ctx, url }) => {
    const rubrics = (await rubricChoices(ctx)).filter(({ status }) => status === "Published");
    const body = (
      <div class="medium stack">
        <Heading title="Evaluate" under={["Evaluations", "/evaluations"]} />
        <Card>
          <form class="stack" method="post" action="/evaluate">
            <div class="fields">
              <RubricField rubrics={rubrics} value={url.searchParams.get("rubric")} />
              <Select
                label="Evaluator"
                name="evaluator"
                options={[["", "The rubric's own"], ...automatedEvaluators()]}
              />
              <Input label="Model" hint="optional" name="model" />
            </div>
            <SubjectFields needsCriteria={url.searchParams.get("rubric") === CHECKLIST} />
            <Outlet id="judging" />
            <WaitingTemplates />
            <div class="row">
              <button
                type="submit"
                class="primary"
                data-outlet="judging"
                data-wait="/evaluate/waiting"
              >
                Evaluate
              </button>
            </div>
          </form>
        </Card>
      </div>
    );
    return { title: "Evaluate", body };
  }),
  page.post("/evaluate", ["evaluate"], async ({ ctx, form, http }) => {
    const { id, error } = await createEvaluation(ctx, requestFrom(form));
    if (!error || !isScripted(http)) return goTo(http, at`/evaluations/${id}`);
    // The form stays, to be sent again once the cause is mended.
    const body = (
      <Notice tone="unjudged" title="No verdict.">
        <Prose text={error.message} />{" "}
        {error.code === "model_unavailable" && <ModelAdvice ctx={ctx} />}
        <p>
          What you typed is still here.{" "}
          <NewTab to={at`/evaluations/${id}`}>See the failed evaluation</NewTab>
        </p>
      </Notice>
    );
    return { title: "Could not judge", body, part: true };
  }),
  page.post("/evaluate/waiting", ["evaluate"], ({ ctx, form }) => slowView(ctx, requestFrom(form))),
];
