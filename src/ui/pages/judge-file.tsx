import type { FC, PropsWithChildren } from "hono/jsx";
import { estimateBatch } from "../../actions/batch-estimate.ts";
import { createBatch } from "../../actions/batches.ts";
import { getRubric } from "../../actions/rubrics.ts";
import { type Batch, type BatchEstimate, BatchRequest } from "../../api/batches.ts";
import { may } from "../../core/caller.ts";
import { inputError } from "../../core/errors.ts";
import { hashOf } from "../../core/hash.ts";
import { parseOrRefuse } from "../../core/shapes.ts";
import type { Context } from "../../engine/context.ts";
import { Stats } from "../components/facts.tsx";
import {
  automatedEvaluators,
  Check,
  Input,
  RubricField,
  rubricChoices,
  Select,
} from "../components/fields.tsx";
import { Card, Heading } from "../components/layout.tsx";
import { Refusal } from "../components/notices.tsx";
import { count, money, plural } from "../format.ts";
import { at, type Form, goTo, page, type View } from "../page.tsx";
import { Confirm, sealOf, wasShown } from "../uploads/confirm.tsx";
import { RowProblems, UploadForm } from "../uploads/form.tsx";
import { type Outputs, readOutputs } from "../uploads/outputs.ts";
import { OutputsPreview } from "../uploads/outputs-preview.tsx";
import { refusalIn } from "../uploads/read.ts";

export const JUDGE_FILE = "/batches/new";
const TITLE = "Judge a file";

interface Prepared {
  outputs: Outputs;
  /** Absent until there is a rubric, and a row to judge. */
  ready?: { request: BatchRequest; seal: string };
}

async function prepare(ctx: Context, form: Form): Promise<Prepared> {
  const rubric = form.optional("rubric");
  const version = rubric === undefined ? undefined : await getRubric(ctx, rubric);
  // A key may judge by a rubric that it may not read.
  const body = may(ctx.caller, "read") ? version : undefined;
  const outputs = await readOutputs(form, { rubric, body });
  const { upload, items, keepsOthers } = outputs;
  if (!version || items.length === 0) return { outputs };
  const model = form.optional("model");
  const judging = { rubric, evaluator: form.optional("evaluator"), settings: model && { model } };
  const request = parseOrRefuse(BatchRequest, { ...judging, items }, "The form");
  const seal = await sealOf(upload, [judging, version.versionId, keepsOthers]);
  return { outputs, ready: { request, seal } };
}

/** An estimate has no more digits to give. */
const roughly = (tokens: number): number => Number(tokens.toPrecision(2));

const Cost: FC<PropsWithChildren<{ estimate: BatchEstimate; outputs: Outputs }>> = ({
  estimate: { items, refused, calls, inputTokens, inputCost },
  outputs: { placeOf, badRows },
  children,
}) => (
  <Card title="What it will take">
    <Stats
      stats={[
        {
          name: "Rows",
          value: count(items),
          note: badRows.length > 0 && `${count(badRows.length)} left out`,
        },
        { name: "Model calls", value: count(calls), note: calls > 0 && "before any retry" },
        {
          name: "Input tokens",
          value: count(roughly(inputTokens)),
          note: calls > 0 && "an estimate",
        },
        {
          name: "Input cost",
          value: money(inputCost),
          note:
            inputCost === null ? "the model has no price" : calls > 0 && "the replies add to it",
        },
      ]}
    />
    {refused.length > 0 && (
      <RowProblems
        tone="unjudged"
        title={`${plural(refused.length, "row")} cannot be judged, and will get no score.`}
        problems={refused.map(({ index, message }) => ({ path: placeOf(index), message }))}
      />
    )}
    {children}
  </Card>
);

async function previewOf(
  ctx: Context,
  { outputs, ready }: Prepared,
  isAgain = false,
): Promise<View> {
  const estimate = ready && (await estimateBatch(ctx, ready.request).catch(refusalIn));
  const body = (
    <>
      <OutputsPreview outputs={outputs} />
      {!ready && outputs.items.length > 0 && <Refusal details={NO_RUBRIC} />}
      {estimate && "code" in estimate && <Refusal details={estimate} />}
      {estimate && "calls" in estimate && (
        <Cost estimate={estimate} outputs={outputs}>
          {estimate.refused.length < estimate.items && (
            <Confirm seal={ready.seal} isAgain={isAgain}>
              Judge {plural(estimate.items, "row")}
            </Confirm>
          )}
        </Cost>
      )}
    </>
  );
  return { title: TITLE, part: true, body };
}

const NO_RUBRIC = inputError("No rubric is chosen.", "Choose one above, to see the cost.").details;

const PURPOSES = [
  {
    value: "Evaluation",
    label: "Real outputs of my product",
    hint: "They count in the rubric's statistics, go to your sinks, such as Slack, and can fire an alert. Calibration needs this: it compares only these verdicts with people's labels.",
  },
  {
    value: "Experiment",
    label: "A trial",
    hint: "They are judged and kept, but count in no statistics or calibration, and reach no sink or alert.",
  },
] as const;

/** Neither is chosen for the person: one may page a team, and the other leaves calibration empty. */
const PurposeChoice: FC = () => (
  <fieldset class="stack tight" data-no-preview>
    <legend>What are these rows?</legend>
    {PURPOSES.map((purpose) => (
      <Check type="radio" name="purpose" required {...purpose} />
    ))}
  </fieldset>
);

function purposeIn(form: Form): BatchRequest["purpose"] {
  const chosen = PURPOSES.find(({ value }) => value === form.text("purpose"));
  if (chosen) return chosen.value;
  throw inputError(
    "Nothing was judged yet.",
    "Under “What are these rows?”, say whether they are real outputs or a trial.",
  );
}

/** One visit that confirms one preview gets one batch, however often it asks, until that is cancelled. */
async function startOnce(ctx: Context, request: BatchRequest, asked: string[]): Promise<Batch> {
  const requestHash = await hashOf(asked);
  const idempotencyKey = `${ctx.caller.id}:upload-${requestHash}`;
  const batch = await createBatch(ctx, request, { idempotencyKey, requestHash });
  return batch.status === "Cancelled" ? startOnce(ctx, request, [...asked, batch.id]) : batch;
}

export const uploadPages = [
  page.get(JUDGE_FILE, ["evaluate"], async ({ ctx, url }) => {
    const rubrics = (await rubricChoices(ctx)).filter(({ status }) => status === "Published");
    const fields = (
      <>
        <div class="fields">
          <RubricField rubrics={rubrics} value={url.searchParams.get("rubric")} none="Choose one" />
          <Select
            label="Evaluator"
            name="evaluator"
            options={[["", "The rubric's own"], ...automatedEvaluators()]}
          />
          <Input label="Model" hint="optional" name="model" />
        </div>
        <PurposeChoice />
      </>
    );
    const body = (
      <div class="medium stack">
        <Heading
          title={TITLE}
          lead="Each row is one output. You see how the file is read and what it will cost before anything is judged or stored."
          under={["Batches", "/batches"]}
        />
        <UploadForm action={JUDGE_FILE} preview={`${JUDGE_FILE}/preview`} fields={fields} />
      </div>
    );
    return { title: TITLE, body, script: "uploads.js" };
  }),
  page.post(`${JUDGE_FILE}/preview`, ["evaluate"], async ({ ctx, form }) =>
    previewOf(ctx, await prepare(ctx, form)),
  ),
  page.post(JUDGE_FILE, ["evaluate"], async ({ ctx, form, http }) => {
    const prepared = await prepare(ctx, form);
    const { ready } = prepared;
    if (!ready || !wasShown(form, ready.seal)) return previewOf(ctx, prepared, true);
    const request = { ...ready.request, purpose: purposeIn(form) };
    const asked = [form.text("visit"), ready.seal, form.text("purpose")];
    const { id } = await startOnce(ctx, request, asked);
    return goTo(http, at`/batches/${id}`);
  }),
];
