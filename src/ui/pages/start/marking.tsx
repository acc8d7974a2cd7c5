// Reading outputs and marking them. The server keeps nothing: the form holds the outputs, and
// `assets/marking.ui.js` keeps the marks in the browser.
import type { FC } from "hono/jsx";
import { z } from "zod";
import { proposeRubric } from "../../../actions/proposals/propose.ts";
import { recentOutputs } from "../../../actions/proposals/recent.ts";
import { WRITING_MS } from "../../../actions/writer.ts";
import { Mark, type MarkedOutput, ProposalRequest, RecentQuery } from "../../../api/proposals.ts";
import { now } from "../../../core/ids.ts";
import { LIMITS } from "../../../core/limits.ts";
import { parseOrRefuse } from "../../../core/shapes.ts";
import { marksFile } from "../../../files/marks.ts";
import { digestOf } from "../../../subject/content.ts";
import { shapeInline } from "../../../subject/shape.ts";
import { Input, Outlet, TextArea } from "../../components/fields.tsx";
import { Card, Heading } from "../../components/layout.tsx";
import { Empty } from "../../components/notices.tsx";
import { SubjectView } from "../../components/subject.tsx";
import { ModelAdvice, WaitingTemplates } from "../../components/waiting.tsx";
import { type Form, page, queryOf, type View, withQuery } from "../../page.tsx";
import { saveAsNew } from "./draft.tsx";
import { ProposalView } from "./proposal.tsx";
import { START } from "./start.tsx";

const TITLE = "Mark outputs";
const KEYS = [
  ["G", "good"],
  ["B", "bad, then type why"],
  ["Enter", "next"],
  ["N", "note"],
  ["J", "forward"],
  ["K", "back"],
];
const MARK_NAMES: Record<Mark, string> = { good: "Good", bad: "Bad" };

const Output: FC<{ output: MarkedOutput; at: number; of: number }> = async ({ output, at, of }) => {
  const content = shapeInline(output.subject);
  return (
    <div class="marking" data-digest={await digestOf(content)}>
      <div class="split">
        <Card title={`Output ${at + 1} of ${of}`} aside={output.id}>
          <SubjectView content={content} />
        </Card>
        <div class="pinned">
          <Card>
            <fieldset class="options">
              <legend>Output {at + 1} is</legend>
              {Mark.options.map((mark) => (
                <label class="option">
                  <input
                    type="radio"
                    name={`mark.${at}`}
                    value={mark}
                    checked={mark === output.mark}
                  />
                  <strong>{MARK_NAMES[mark]}</strong>
                  <span />
                  <kbd>{MARK_NAMES[mark][0]}</kbd>
                </label>
              ))}
            </fieldset>
            <TextArea
              label="Note"
              hint="what is wrong with it, in your own words"
              name={`note.${at}`}
              text={output.note}
              maxlength={LIMITS.noteLength}
              rows={3}
            />
            <div class="row">
              <button type="button" data-step="-1" disabled={at === 0}>
                Back
              </button>
              <button type="button" data-step="1">
                {at + 1 < of ? "Next" : "Finish"}
              </button>
            </div>
          </Card>
        </div>
      </div>
    </div>
  );
};

function markingView(outputs: MarkedOutput[], toGoOn: string): View {
  const heading = (
    <Heading
      title={TITLE}
      lead={`Your marks are kept in this browser. To go on later, ${toGoOn}.`}
      under={["Start from outputs", START]}
    />
  );
  const body =
    outputs.length === 0 ? (
      <>
        {heading}
        <Empty title="There is no recent traffic.">
          <a href={START}>Upload a file of outputs</a> instead.
        </Empty>
      </>
    ) : (
      <>
        {heading}
        <form id="marks" class="stack" method="post" action="/editor/propose">
          <input type="hidden" name="outputs" value={JSON.stringify(outputs)} />
          <p class="keys note">
            {KEYS.map(([key, effect]) => (
              <span>
                <kbd>{key}</kbd> {effect}
              </span>
            ))}
          </p>
          {outputs.map((output, at) => (
            <Output output={output} at={at} of={outputs.length} />
          ))}
          <Card title="When you have read enough">
            <p id="tally" class="muted" role="status" />
            <div class="fields">
              <Input label="Model" hint="optional" name="model" />
            </div>
            <div class="row">
              <button
                type="submit"
                id="propose"
                class="primary"
                data-outlet="proposal"
                data-wait="/editor/propose/waiting"
              >
                Group the notes and draft a rubric
              </button>
              <button type="submit" form="download">
                Download the marks
              </button>
            </div>
          </Card>
        </form>
        <form id="download" method="post" action="/editor/marks" data-plain hidden />
        <Outlet id="proposal" />
        <WaitingTemplates isKept={false} />
      </>
    );
  return { title: TITLE, body, script: outputs.length > 0 ? "marking.js" : undefined };
}

/** As they were handed to the page. The schema's copy would reorder the fields of messages. */
function outputsIn(form: Form): MarkedOutput[] {
  const outputs = form.json("outputs", "The list of outputs");
  parseOrRefuse(z.object({ outputs: ProposalRequest.shape.outputs }), { outputs }, "The form");
  return outputs as MarkedOutput[];
}

function markedIn(form: Form): MarkedOutput[] {
  return outputsIn(form).map((output, at) => ({
    ...output,
    mark: Mark.safeParse(form.text(`mark.${at}`)).data,
    note: form.optional(`note.${at}`),
  }));
}

export const markingPages = [
  page.get("/editor/mark", ["admin"], async ({ ctx, url, http }) => {
    const query = queryOf(http, RecentQuery);
    // With the time in its address, the page shows the same outputs whenever it is opened.
    if (!query.to) return http.redirect(withQuery(url, { to: now() }));
    return markingView((await recentOutputs(ctx, query)).items, "open this address again");
  }),
  page.post("/editor/mark", ["admin"], ({ form }) =>
    markingView(outputsIn(form), "upload the same file again"),
  ),
  page.post("/editor/marks", ["admin"], ({ form, http }) =>
    http.body(marksFile(markedIn(form)), 200, {
      "Content-Type": "application/x-ndjson; charset=utf-8",
      "Content-Disposition": 'attachment; filename="marks.jsonl"',
    }),
  ),
  page.post("/editor/propose", ["admin"], async ({ ctx, form }) => {
    // The rubric gets its real name when it is saved.
    const asked = { name: TITLE, outputs: markedIn(form), model: form.optional("model") };
    const request = parseOrRefuse(ProposalRequest, asked, "The form");
    const proposal = await proposeRubric(ctx, request);
    const body = <ProposalView proposal={proposal} outputs={request.outputs} />;
    return { title: "Proposed rubric", part: true, body };
  }),
  page.post("/editor/propose/waiting", ["admin"], ({ ctx }) => {
    const body = (
      <p>
        A local model can take minutes over this, and is given {WRITING_MS / 1000} s.{" "}
        <ModelAdvice ctx={ctx} />
      </p>
    );
    return { title: "Waiting", body, part: true };
  }),
  page.post("/editor/proposed", ["admin"], ({ ctx, form, http }) =>
    saveAsNew(ctx, http, {
      ...form.fields("rubric", "The rubric"),
      name: form.text("name").trim(),
    }),
  ),
];
