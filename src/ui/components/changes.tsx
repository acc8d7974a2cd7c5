import type { FC } from "hono/jsx";
import { stringify } from "yaml";
import type { Bump, Diff } from "../../rubric/diff.ts";
import { words } from "../format.ts";
import { Badge, Empty, type Tone } from "./notices.tsx";

const TONES: Record<Bump, Tone> = { Major: "warn", Minor: "info", Patch: "plain", None: "plain" };

export const BUMP_MEANINGS: Record<Bump, string> = {
  Major: "Scores will not be comparable with earlier ones, so statistics and calibration restart.",
  Minor: "Scores stay comparable, but what passes may change.",
  Patch: "Only wording or order changes. Scores stay comparable.",
  None: "Nothing that matters to a verdict has changed.",
};

export const BumpBadge: FC<{ bump: Bump }> = ({ bump }) => <Badge tone={TONES[bump]}>{bump}</Badge>;

const Side: FC<{ name: string; value: unknown; kind: string }> = ({ name, value, kind }) => (
  <div class={value === null ? "side" : `side ${kind}`}>
    <span class="label">{name}</span>
    <div class="text mono">
      {value === null && "not set"}
      {value !== null && (typeof value === "string" ? value : stringify(value).trimEnd())}
    </div>
  </div>
);

/** Each change, with its two sides next to each other. */
export const Changes: FC<{ diff: Diff; from: string; to: string }> = ({ diff, from, to }) => {
  if (diff.changes.length === 0) return <Empty title="No differences" />;
  return (
    <ol class="tree">
      {diff.changes.map((change) => (
        <li>
          <div class="node">
            <div>
              <h3>{words(change.property)}</h3> <code>{change.path}</code>
            </div>
            <BumpBadge bump={change.bump} />
          </div>
          <div class="sides">
            <Side name={from} value={change.old} kind="bad" />
            <Side name={to} value={change.new} kind="good" />
          </div>
        </li>
      ))}
    </ol>
  );
};
