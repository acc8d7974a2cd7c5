import type { FC } from "hono/jsx";
import type { CalibrationReport } from "../../../stats/calibration-report.ts";
import { Badge, type Tone } from "../../components/notices.tsx";
import { words } from "../../format.ts";

const TONES: Record<CalibrationReport["assessment"], Tone> = {
  "well-calibrated": "good",
  "usable-with-adjustment": "warn",
  "needs-attention": "bad",
};

/** A handful of labels can look well calibrated by luck, so they earn no verdict either way. */
export const Assessment: FC<{ of: CalibrationReport }> = ({ of: { assessment, statements } }) => {
  const isThin = statements.some(({ code }) => code === "no_labels" || code === "too_few_labels");
  if (isThin) return <Badge>Too few labels</Badge>;
  return <Badge tone={TONES[assessment]}>{words(assessment)}</Badge>;
};
