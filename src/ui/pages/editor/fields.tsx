import type { FC, PropsWithChildren } from "hono/jsx";
import { slug } from "../../../rubric/names.ts";
import type { Criterion, Rubric, Scale } from "../../../rubric/schema.ts";
import { nodes, scaleOf } from "../../../rubric/tree.ts";
import {
  automatedEvaluators,
  Check,
  Input,
  type Option,
  Select,
  TextArea,
} from "../../components/fields.tsx";
import { Card } from "../../components/layout.tsx";
import { anchorOf, describeAskOfEach } from "../../components/rubric-tree.tsx";
import { clip, plural } from "../../format.ts";
import { scalePath } from "./draft.ts";
import { RuleFields } from "./rule.tsx";

const ROLLUPS: Option[] = [["", "Weighted mean"], "Minimum", "Maximum"];
const POLICIES: Option[] = [
  ["NotAllowed", "Not allowed"],
  ["ExcludeAndRedistribute", "Left out, with any gate"],
  ["CountAsZero", "Scores 0"],
  ["FailEvaluation", "Fails the verdict"],
];

/** A button that redraws the editor, after `rearrange` or a change of mode. */
export const Command: FC<PropsWithChildren<{ run: string; class?: string; confirm?: string }>> = ({
  run,
  confirm,
  ...button
}) => (
  <button
    type="submit"
    formaction="/editor"
    formnovalidate
    name="run"
    value={run}
    data-confirm={confirm}
    {...button}
  />
);

const Decimal: FC<{ label: string; name: string; value?: number; placeholder?: string }> = (
  input,
) => <Input type="number" step="any" {...input} />;

interface NodeProps {
  rubric: Rubric;
  node: Criterion;
  path: string;
}

const LeafFields: FC<NodeProps> = ({ rubric, node, path }) => {
  if (node.askOfEach) return <p class="note">{describeAskOfEach(node)} That is edited in YAML.</p>;
  const scale = scaleOf(rubric, node);
  const ends = scale?.type === "numeric" ? [scale.min, scale.max].map(String) : [];
  const points = scale?.type === "levels" ? scale.levels.map(({ label }) => label) : ends;
  const anchored = [...new Set([...points, ...Object.keys(node.anchors ?? {})])];
  return (
    <>
      {node.rule && <RuleFields rule={node.rule} scale={scale} path={`${path}.rule`} />}
      <details open={!node.rule && !node.anchors}>
        <summary>What each answer means</summary>
        <div class="stack tight">
          {anchored.map((label, index) => (
            <>
              <input type="hidden" name={`${path}.anchored`} value={label} />
              <TextArea
                label={label || "Unnamed level"}
                name={`${path}.anchors.${index}`}
                text={anchorOf(node, label)}
                rows={1}
              />
            </>
          ))}
        </div>
      </details>
    </>
  );
};

function questionBeforeRemoving({ criteria = [] }: Criterion): string | undefined {
  const within = nodes(criteria).map(({ name }) => name || "one with no name");
  if (within.length === 0) return undefined;
  return `Remove this group and the ${plural(within.length, "criterion", "criteria")} in it (${clip(within.join(", "), 200)})?`;
}

const NodeFields: FC<NodeProps> = ({ rubric, node, path }) => {
  // Until the rubric is first saved nothing refers to a key, so the key can follow the name.
  const followsName = rubric.key === undefined && node.key === slug(node.name);
  const flag = (label: string, field: "advisory" | "rationaleRequired" | "evidenceRequired") => (
    <Check label={label} name={`${path}.${field}`} checked={node[field]} />
  );
  return (
    <fieldset class="stack tight">
      <legend class="unseen">{node.name || "New criterion"}</legend>
      <Input
        label={node.criteria ? "Group" : "Criterion"}
        name={`${path}.name`}
        value={node.name}
      />
      <TextArea label="Description" name={`${path}.description`} text={node.description} rows={1} />
      <div class="fields">
        <Input
          label="Key"
          name={`${path}.key`}
          value={followsName ? "" : node.key}
          placeholder="From the name"
        />
        {node.criteria ? (
          <Select label="Rollup" name={`${path}.rollup`} options={ROLLUPS} value={node.rollup} />
        ) : (
          <Select
            label="Scale"
            name={`${path}.scale`}
            options={Object.keys(rubric.scales)}
            value={node.scale}
          />
        )}
        <Decimal label="Weight" name={`${path}.weight`} value={node.weight} placeholder="1" />
        <Decimal
          label="Gate at"
          name={`${path}.gate.minimum`}
          value={node.gate?.minimum}
          placeholder="No gate"
        />
        {/* It has no effect on a group, where it is shown only so that it can be cleared. */}
        {(!node.criteria || node.notApplicablePolicy) && (
          <Select
            label="If not applicable"
            name={`${path}.notApplicablePolicy`}
            options={[["", "As the rubric says"], ...POLICIES]}
            value={node.notApplicablePolicy}
          />
        )}
      </div>
      {!node.criteria && <LeafFields rubric={rubric} node={node} path={path} />}
      <div class="row">
        {flag("Advisory", "advisory")}
        {!node.criteria && flag("Needs a rationale", "rationaleRequired")}
        {!node.criteria && flag("Needs evidence", "evidenceRequired")}
        <span class="row push">
          {!node.criteria && !node.askOfEach && (
            <Command run={`${node.rule ? "unrule" : "rule"} ${path}`} class="quiet">
              {node.rule ? "Drop the rule" : "Answer by a rule"}
            </Command>
          )}
          {!path.endsWith("[0]") && (
            <Command run={`raise ${path}`} class="quiet">
              Move up
            </Command>
          )}
          <Command run={`remove ${path}`} class="quiet" confirm={questionBeforeRemoving(node)}>
            Remove
          </Command>
        </span>
      </div>
      {node.criteria && <List rubric={rubric} nodes={node.criteria} path={`${path}.criteria`} />}
    </fieldset>
  );
};

const List: FC<{ rubric: Rubric; nodes: Criterion[]; path: string }> = ({
  rubric,
  nodes,
  path,
}) => (
  <ol class="tree">
    {nodes.map((node, index) => (
      <li>
        <NodeFields rubric={rubric} node={node} path={`${path}[${index}]`} />
      </li>
    ))}
    <li class="row">
      <Command run={`add ${path}`}>Add a criterion</Command>
      <Command run={`group ${path}`} class="quiet">
        Add a group
      </Command>
    </li>
  </ol>
);

const ScaleFields: FC<{ scale: Scale; path: string }> = ({ scale, path }) =>
  scale.type === "numeric" ? (
    <div class="fields">
      <Decimal label="From" name={`${path}.min`} value={scale.min} />
      <Decimal label="To" name={`${path}.max`} value={scale.max} />
      <Decimal label="Step" name={`${path}.step`} value={scale.step} placeholder="Any" />
    </div>
  ) : (
    <div class="stack tight">
      {scale.levels.map(({ label, value }, index) => (
        <div class="fields">
          <Input label="Level" name={`${path}.levels[${index}].label`} value={label} />
          <Decimal label="Scores" name={`${path}.levels[${index}].value`} value={value} />
          <Command run={`remove ${path}.levels[${index}]`} class="quiet">
            Remove
          </Command>
        </div>
      ))}
      <div class="row">
        <Command run={`level ${path}.levels`}>Add a level</Command>
      </div>
    </div>
  );

export const RubricFields: FC<{ rubric: Rubric; isNew: boolean }> = ({ rubric, isNew }) => (
  <>
    <input type="hidden" name="base" value={JSON.stringify(rubric)} />
    <Card>
      <Input label="Name" name="name" value={rubric.name} />
      <div class="fields">
        <Input
          label="Key"
          name="key"
          value={rubric.key}
          readonly={!isNew}
          placeholder="From the name"
        />
        <Decimal
          label="Passes at"
          name="passThreshold"
          value={rubric.passThreshold}
          placeholder="0 to 1"
        />
        <Select
          label="Evaluator"
          name="evaluator"
          options={[["", "Default (LLM)"], ...automatedEvaluators()]}
          value={rubric.evaluator}
        />
        <Select
          label="If not applicable"
          name="notApplicablePolicy"
          options={
            rubric.notApplicablePolicy ? POLICIES : [["", "Default (left out)"], ...POLICIES]
          }
          value={rubric.notApplicablePolicy}
        />
      </div>
      <TextArea
        label="Instructions"
        hint="For every judge and reviewer"
        name="instructions"
        text={rubric.instructions}
      />
    </Card>
    <Card title="Criteria">
      <List rubric={rubric} nodes={rubric.criteria} path="criteria" />
    </Card>
    {Object.entries(rubric.scales).map(([name, scale]) => (
      <Card title={`Scale: ${name}`}>
        <ScaleFields scale={scale} path={scalePath(name)} />
      </Card>
    ))}
  </>
);
