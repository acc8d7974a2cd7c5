import type { FC } from "hono/jsx";
import type { MarkedOutput, Proposal } from "../../../api/proposals.ts";
import { contentOf } from "../../../subject/content.ts";
import { Input, Outlet } from "../../components/fields.tsx";
import { Card } from "../../components/layout.tsx";
import { Badge } from "../../components/notices.tsx";
import { RubricTree } from "../../components/rubric-tree.tsx";
import { SubjectView } from "../../components/subject.tsx";
import { money, plural } from "../../format.ts";
import { SaveDraft } from "./draft.tsx";

const EXAMPLES = 3;

const Group: FC<{ name: string; places: number[]; outputs: MarkedOutput[] }> = ({
  name,
  places,
  outputs,
}) => {
  const examples = places.map((at) => {
    const { id = `Output ${at + 1}`, note = "No note", subject = {} } = outputs[at] ?? {};
    return (
      <details>
        <summary>
          {note} <small>{id}</small>
        </summary>
        <SubjectView content={contentOf(subject)} />
      </details>
    );
  });
  return (
    <div class="stack tight">
      <h3>
        {name} <Badge>{plural(places.length, "output")}</Badge>
      </h3>
      {examples.slice(0, EXAMPLES)}
      {places.length > EXAMPLES && (
        <details>
          <summary>{places.length - EXAMPLES} more</summary>
          <div class="stack tight">{examples.slice(EXAMPLES)}</div>
        </details>
      )}
    </div>
  );
};

export const ProposalView: FC<{ proposal: Proposal; outputs: MarkedOutput[] }> = ({
  proposal: { marked, failureModes, ungrouped, rubric, model, usage },
  outputs,
}) => (
  <div class="split">
    <Card title="Failure modes" aside={`${marked.bad} of ${marked.good + marked.bad} marked bad`}>
      {failureModes.map((mode) => (
        <Group name={mode.name} places={mode.outputs} outputs={outputs} />
      ))}
      {ungrouped.length > 0 && <Group name="In no group" places={ungrouped} outputs={outputs} />}
      <p class="note">
        Grouped by {model} in {plural(usage.calls, "call")}
        {usage.cost !== null && `, for ${money(usage.cost)}`}. A note can be in more than one group.
      </p>
    </Card>
    <Card title="Proposed rubric">
      <RubricTree rubric={rubric} />
      <p class="note">An output passes only if it meets every criterion.</p>
      <form class="stack" method="post" action="/editor/proposed">
        <input type="hidden" name="rubric" value={JSON.stringify(rubric)} />
        <Input label="Name" name="name" required />
        <Outlet />
        <SaveDraft />
      </form>
    </Card>
  </div>
);
