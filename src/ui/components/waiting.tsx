// What a form shows while a model is asked. waiting.ui.js puts it in place.
import type { FC } from "hono/jsx";
import { awaitedBy } from "../../actions/models/awaited.ts";
import type { EvaluationRequest } from "../../api/evaluations.ts";
import { may } from "../../core/caller.ts";
import { LIMITS } from "../../core/limits.ts";
import { PAUSE_REASONS } from "../../core/phrases.ts";
import type { Context } from "../../engine/context.ts";
import { count } from "../format.ts";
import type { View } from "../page.tsx";
import { NewTab } from "./fields.tsx";
import { Notice, Prose } from "./notices.tsx";

/**
 * For a page with a button marked `data-wait`, whose value is where to ask why it is slow. Unless
 * `isKept` is false, the work is a verdict, which is finished whether or not anyone waits.
 */
export const WaitingTemplates: FC<{ isKept?: boolean }> = ({ isKept = true }) => (
  <>
    <template id="waiting">
      <Notice tone="info" title="Waiting for the model:">
        <span role="timer" aria-live="off">
          0 s
        </span>
        <div class="slow" />
        <button type="button">Stop waiting</button>
      </Notice>
    </template>
    <template id="stopped">
      <Notice tone="plain" title="You stopped waiting.">
        What you typed is still here.{" "}
        {isKept && (
          <>
            Judging that has begun goes on, and its result is kept under{" "}
            <NewTab to="/evaluations?show=all">Evaluations</NewTab>.
          </>
        )}
      </Notice>
    </template>
  </>
);

export const ModelAdvice: FC<{ ctx: Context }> = ({ ctx }) =>
  may(ctx.caller, "admin") ? (
    <>
      Check its address under <NewTab to="/settings/models">Settings</NewTab>, or with{" "}
      <code>assay doctor</code>.
    </>
  ) : (
    <>
      An admin can check it with <code>assay doctor</code>.
    </>
  );

const seconds = (milliseconds: number): string => `${count(milliseconds / 1000)} s`;

/** What is known of a wait that has grown long. */
export async function slowView(ctx: Context, request: EvaluationRequest): Promise<View> {
  const { models, timeoutMs, paused } = await awaitedBy(ctx, request);
  const [model, ...others] = models;
  const limit = timeoutMs
    ? seconds(timeoutMs)
    : `${seconds(LIMITS.defaultTimeoutMs)} (${seconds(LIMITS.thinkingTimeoutMs)} for a model that reasons)`;
  const cause = paused
    ? `It ${PAUSE_REASONS[paused.reason]}. ${paused.message}`
    : "It may be slow, overloaded or stuck.";
  const body = model ? (
    <p>
      The model <code>{model}</code> has not finished answering. <Prose text={cause} /> A call is
      given {limit}, and is tried three times
      {others.length > 0 && ` before ${others.join(", ")}`}. <ModelAdvice ctx={ctx} />
    </p>
  ) : (
    <p>This rubric asks no model, so it is Assay itself that is slow.</p>
  );
  return { title: "Waiting", body, part: true };
}
