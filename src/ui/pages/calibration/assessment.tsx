import type { FC } from "hono/jsx";
import type { CalibrationReport, Statement } from "../../../stats/calibration-report.ts";
import { Badge, type Tone } from "../../components/notices.tsx";
import { words } from "../../format.ts";

const TONES: Record<CalibrationReport["assessment"], Tone> = {
  "well-calibrated": "good",
  "usable-with-adjustment": "warn",
  "needs-attention": "bad",
};

/** A handful of labels can look well calibrated by luck, so they earn no verdict either way. */
export const Assessment: FC<{ of: CalibrationReport }> = ({ of: { assessment, statements } }) => {
  const says = (code: Statement["code"]): boolean => statements.some((one) => one.code === code);
  if (says("other_judge")) return <Badge tone="warn">Present judge unproven</Badge>;
  if (says("no_labels") || says("too_few_labels")) return <Badge>Too few labels</Badge>;
  if (says("chosen_labels")) return <Badge>Chosen labels only</Badge>;
  return <Badge tone={TONES[assessment]}>{words(assessment)}</Badge>;
};
