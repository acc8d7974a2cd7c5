import type { FC } from "hono/jsx";
import { stringify } from "yaml";
import type { Bump, Diff } from "../../rubric/diff.ts";
import { words } from "../format.ts";
import { Badge, Empty, type Tone } from "./notices.tsx";

const TONES: Record<Bump, Tone> = { Major: "warn", Minor: "info", Patch: "plain", None: "plain" };

export const BUMP_MEANINGS: Record<Bump, string> = {
  Major: "Scores will not be comparable with earlier ones, so the trend starts afresh.",
  Minor: "Scores stay comparable, but what passes may change.",
  Patch: "Only wording or order changes. Scores stay comparable.",
  None: "Nothing that matters to a verdict has changed.",
};

export const BumpBadge: FC<{ bump: Bump }> = ({ bump }) => <Badge tone={TONES[bump]}>{bump}</Badge>;

function written(value: unknown): string[] {
  if (value === null) return [];
  return (typeof value === "string" ? value : stringify(value).trimEnd()).split(/(\s+)/);
}

function sharedLength(a: string[], b: string[]): number {
  const parting = a.findIndex((word, index) => word !== b[index]);
  return parting < 0 ? a.length : parting;
}

/** One side's value, with the stretch that the other side lacks marked. */
const Side: FC<{ name: string; value: unknown; other: unknown; kind: string }> = (side) => {
  const [own, other] = [written(side.value), written(side.other)];
  const start = sharedLength(own, other);
  const end = own.length - sharedLength(own.slice(start).reverse(), other.slice(start).reverse());
  const changed = own.slice(start, end).join("");
  const isPartial = changed !== "" && end - start < own.length;
  return (
    <div class={side.value === null ? "side" : `side ${side.kind}`}>
      <span class="label">{side.name}</span>
      <div class={typeof side.value === "string" ? "text" : "text mono"}>
        {side.value === null && <span class="muted">not set</span>}
        {own.slice(0, start).join("")}
        {isPartial ? <mark>{changed}</mark> : changed}
        {own.slice(end).join("")}
      </div>
    </div>
  );
};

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
            <Side name={from} value={change.old} other={change.new} kind="bad" />
            <Side name={to} value={change.new} other={change.old} kind="good" />
          </div>
        </li>
      ))}
    </ol>
  );
};
