import type { FC } from "hono/jsx";
import { type CalibrationReport, doubtAbout } from "../../../stats/calibration-report.ts";
import { Badge, type Tone } from "../../components/notices.tsx";
import { words } from "../../format.ts";

const TONES: Record<CalibrationReport["assessment"], Tone> = {
  "well-calibrated": "good",
  "usable-with-adjustment": "warn",
  "needs-attention": "bad",
};

export const Assessment: FC<{ of: CalibrationReport }> = ({ of }) => {
  const doubt = doubtAbout(of);
  return (
    <Badge tone={doubt ? "warn" : TONES[of.assessment]}>{doubt ?? words(of.assessment)}</Badge>
  );
};
