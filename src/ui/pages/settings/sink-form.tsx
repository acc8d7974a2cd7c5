// The form that adds a sink or edits one, and the reading of it.
import type { FC } from "hono/jsx";
import type { Changes } from "../../../api/integrations.ts";
import { type Counting, type Sink, SinkEvent, type SinkKindName } from "../../../api/sinks.ts";
import { defined } from "../../../core/values.ts";
import { Check, Input, Outlet, Select, Submit } from "../../components/fields.tsx";
import { at, type Form } from "../../page.tsx";
import { changedFields, NewSecretField } from "./integrations.tsx";

export const KIND_NAMES: Record<SinkKindName, string> = {
  slack: "Slack",
  webhook: "Webhook",
  langfuse: "Langfuse",
  langsmith: "LangSmith",
};

const EVENT_NAMES: Record<SinkEvent, string> = {
  "evaluation.submitted": "Verdicts",
  "evaluation.failed": "Subjects that could not be judged",
  "batch.done": "Finished batches",
  "drift.found": "A drop in quality since last week",
};

export const COUNTING_NAMES: Record<Counting, string> = {
  both: "Did not pass, or could not be judged",
  failures: "Did not pass",
  couldNotJudge: "Could not be judged",
};

/** What a sink can be narrowed to, as values and their labels. */
export type Choices = Record<"rubrics" | "sources", [value: string, label: string][]>;

interface Props {
  kind: SinkKindName;
  /** Left out for a new one. */
  sink?: Sink;
  choices: Choices;
}

export const takesMessages = (kind: SinkKindName): boolean =>
  kind === "slack" || kind === "webhook";

const Receiver: FC<Omit<Props, "choices">> = ({ kind, sink }) => {
  if (kind === "slack") {
    return (
      <Input
        label={sink ? "New webhook URL" : "Webhook URL"}
        hint={
          sink
            ? "Empty keeps the present one"
            : "From Incoming Webhooks in your Slack app. It is never shown again"
        }
        name="url"
        type="password"
        // Browsers ignore "off" here, and would fill in the key that was saved at sign-in.
        autocomplete="new-password"
        placeholder={sink ? undefined : "https://hooks.slack.com/services/…"}
        required={!sink}
      />
    );
  }
  const isWebhook = kind === "webhook";
  const secret = isWebhook ? (
    <Input
      label="Signing secret"
      hint="One is made if you give none"
      name="secret"
      type="password"
    />
  ) : (
    <Input
      label={kind === "langfuse" ? "Secret key" : "API key"}
      name="secret"
      type="password"
      required
    />
  );
  return (
    <>
      <Input
        label="URL"
        hint={isWebhook ? undefined : "Only for another region, or your own host"}
        name="url"
        type="url"
        value={sink?.url}
        required={isWebhook}
      />
      {kind === "langfuse" && (
        <Input label="Public key" name="publicKey" value={sink?.publicKey} required />
      )}
      {kind === "langsmith" && (
        <Input
          label="Workspace id"
          hint="For a key that spans workspaces"
          name="workspaceId"
          value={sink?.workspaceId}
        />
      )}
      {sink ? <NewSecretField /> : secret}
    </>
  );
};

const Events: FC<{ sink?: Sink }> = ({ sink }) => (
  <fieldset>
    <legend>Send</legend>
    {/* Tells a form with no box ticked from one that has no boxes. */}
    <input type="hidden" name="hasEvents" value="true" />
    {SinkEvent.options.map((event) => (
      <Check
        label={EVENT_NAMES[event]}
        name="events"
        value={event}
        checked={sink?.events?.includes(event) ?? true}
      />
    ))}
  </fieldset>
);

const AlertFields: FC<{ sink?: Sink }> = ({ sink }) => (
  <>
    <Input
      label="Alert when an hour has more than"
      hint="Empty for no alert. It fires once, and says when it clears"
      name="moreThan"
      inputmode="numeric"
      value={sink?.alert?.moreThan.toString()}
    />
    <Select
      label="Counting traffic that"
      name="counting"
      options={Object.entries(COUNTING_NAMES)}
      value={sink?.alert?.counting}
    />
  </>
);

const Narrowing: FC<{ name: keyof Choices; sink?: Sink; choices: Choices }> = ({
  name,
  sink,
  choices,
}) => {
  const chosen = sink?.[name] ?? [];
  // What is chosen and no longer on offer still has to survive the form.
  const gone = chosen.filter((value) => !choices[name].some(([offered]) => offered === value));
  const boxes = [...gone.map((value) => [value, value] as const), ...choices[name]];
  return boxes.length === 0 ? null : (
    <fieldset>
      <legend>
        Only these {name} <small>With none ticked, all</small>
      </legend>
      <div class="row">
        {boxes.map(([value, label]) => (
          <Check label={label} name={name} value={value} checked={chosen.includes(value)} />
        ))}
      </div>
    </fieldset>
  );
};

/** A sink's settings as `settingsIn` would read them from its untouched form. */
function settingsOf({ url, publicKey, workspaceId, linkBase, alert, ...sink }: Sink): Changes {
  return defined({
    ...{ url, publicKey, workspaceId, linkBase },
    onlyFailing: sink.onlyFailing || undefined,
    perCriterion: sink.perCriterion || undefined,
    events: unlessAll(sink.events),
    alert: alert && { counting: "both", ...alert },
    rubrics: sink.rubrics?.toSorted(),
    sources: sink.sources?.toSorted(),
  });
}

function unlessAll(events: string[] | undefined): string[] | undefined {
  return SinkEvent.options.every((event) => events?.includes(event))
    ? undefined
    : events?.toSorted();
}

export const SinkForm: FC<Props> = ({ kind, sink, choices }) => (
  <form
    class="stack tight"
    method="post"
    action={sink ? at`/settings/sinks/${sink.name}` : "/settings/sinks"}
  >
    {sink ? (
      <input type="hidden" name="before" value={JSON.stringify(settingsOf(sink))} />
    ) : (
      <>
        <input type="hidden" name="kind" value={kind} />
        <Input label="Name" hint="No spaces" name="name" placeholder="support-alerts" required />
      </>
    )}
    <Receiver kind={kind} sink={sink} />
    {takesMessages(kind) ? (
      <Events sink={sink} />
    ) : (
      <Check
        label="Also write a score for each criterion"
        name="perCriterion"
        checked={sink?.perCriterion}
      />
    )}
    <Check
      label="Only what is failing"
      hint="Leaves out whatever passed"
      name="onlyFailing"
      checked={sink ? sink.onlyFailing : kind === "slack"}
    />
    {takesMessages(kind) && <AlertFields sink={sink} />}
    <details open={Boolean(sink?.rubrics ?? sink?.sources ?? sink?.linkBase)}>
      <summary>More settings</summary>
      <div class="stack tight">
        <Narrowing name="rubrics" sink={sink} choices={choices} />
        <Narrowing name="sources" sink={sink} choices={choices} />
        {takesMessages(kind) && (
          <Input
            label="Address for links"
            hint="Only if people open Assay at another address than this"
            name="linkBase"
            type="url"
            value={sink?.linkBase}
          />
        )}
      </div>
    </details>
    <Outlet />
    <div>
      <Submit>{sink ? "Save" : "Add the sink"}</Submit>
    </div>
  </form>
);

/** The settings that a posted form holds, under the API's names. */
export function settingsIn(form: Form): Changes {
  const ticked = (name: string): string[] | undefined =>
    form.has(name) ? form.all(name).sort() : undefined;
  const moreThan = form.number("moreThan");
  return defined({
    ...form.pick("url", "secret", "publicKey", "workspaceId", "linkBase"),
    onlyFailing: form.has("onlyFailing") || undefined,
    perCriterion: form.has("perCriterion") || undefined,
    events: form.has("hasEvents") ? unlessAll(form.all("events")) : undefined,
    alert: moreThan === undefined ? undefined : { moreThan, ...form.pick("counting") },
    rubrics: ticked("rubrics"),
    sources: ticked("sources"),
  });
}

export function sinkChangesIn(form: Form): Changes {
  return changedFields(form, settingsIn(form));
}
