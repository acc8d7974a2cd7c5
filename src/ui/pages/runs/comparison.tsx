import type { Child, FC } from "hono/jsx";
import type { RunComparisonReply } from "../../../api/runs.ts";
import type { Change } from "../../../stats/paired-change.ts";
import { type Difference, Differences } from "../../components/differences.tsx";
import { Notice, type Tone } from "../../components/notices.tsx";
import { plural, words } from "../../format.ts";

const TONES: Record<Change["verdict"], Tone> = {
  regression: "bad",
  improvement: "good",
  unchanged: "plain",
  inconclusive: "plain",
};

function differenceOf(name: Child, change: Change): Difference {
  return {
    name,
    before: change.baseline,
    after: change.current,
    change: change.difference,
    interval: change.interval,
    tone: TONES[change.verdict],
    finding:
      change.verdict === "unchanged" && change.difference ? "Within noise" : words(change.verdict),
    basis: plural(change.n, "case"),
  };
}

export const Comparison: FC<{ comparison: RunComparisonReply }> = ({ comparison }) => {
  const { score, passRate, gates, breakage, criteria, unpaired, incomparable } = comparison;
  const leftOut = [
    unpaired.length > 0 && `${plural(unpaired.length, "case")} scored in only one run`,
    incomparable.length > 0 &&
      `${plural(incomparable.length, "case")} with another input, rubric or judge`,
  ].filter(Boolean);
  const rows = [
    differenceOf(<strong>Mean score</strong>, score),
    differenceOf(<strong>Pass rate</strong>, passRate),
    ...gates.map((gate) =>
      differenceOf(<strong>{gate.key ? `Gate ${gate.key} met` : "All gates met"}</strong>, gate),
    ),
    ...criteria.map((change) => differenceOf(change.key, change)),
  ];
  return (
    <>
      {leftOut.length > 0 && <p class="note">Left out: {leftOut.join(", and ")}.</p>}
      {breakage.verdict === "regression" && (
        <Notice tone="bad">{`${plural(breakage.broken.length, "case")} broke, as repeats show.`}</Notice>
      )}
      <Differences of="Measure" rows={rows} />
    </>
  );
};
