import type { FC } from "hono/jsx";
import type { Run, RunCase } from "../../../api/runs.ts";
import { Progress } from "../../charts/bars.tsx";
import { Badge, type Tone } from "../../components/notices.tsx";

type State = RunCase["status"] | Run["status"] | "Paused";

export const TONES: Record<State, Tone> = {
  Passed: "good",
  Failed: "bad",
  Unjudged: "unjudged",
  Running: "info",
  Paused: "warn",
  Pending: "plain",
  Scored: "plain",
  Done: "plain",
  Cancelled: "plain",
};

export const StateBadge: FC<{ state: State }> = ({ state }) => (
  <Badge tone={TONES[state]}>{state === "Unjudged" ? "Could not judge" : state}</Badge>
);

export const RunProgress: FC<{ run: Run }> = ({ run }) => (
  <Progress total={run.total} parts={{ info: run.submitted, unjudged: run.failed }} />
);
