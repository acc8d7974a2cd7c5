import type { FC } from "hono/jsx";
import type { Evaluation, Status } from "../../api/evaluations.ts";
import type { Outcome } from "../../rubric/result.ts";
import { decimal, NONE, words } from "../format.ts";
import { Badge, type Tone } from "./notices.tsx";

const TONES: Record<Outcome, Tone> = {
  Passed: "good",
  BelowThreshold: "bad",
  GateFailed: "bad",
  NotApplicableFailure: "bad",
  Incomplete: "warn",
  Scored: "plain",
};

type Judged = Pick<Evaluation, "status" | "outcome" | "unjudged" | "withheld">;

export function toneOf({ status, outcome, unjudged, withheld }: Judged): Tone {
  if (withheld) return "plain";
  if (status === "Failed" || unjudged) return "unjudged";
  return status === "Submitted" && outcome ? TONES[outcome] : "plain";
}

export function statusName(status: Status): string {
  if (status === "Failed") return "Could not judge";
  return status === "Draft" ? "Awaiting review" : status;
}

export const Verdict: FC<{ of: Judged }> = ({ of }) => {
  const { status, outcome, unjudged, withheld } = of;
  if (withheld) return <Badge tone="plain">Hidden while you review</Badge>;
  const judged = unjudged ? "Partly unjudged" : words(outcome ?? status);
  return <Badge tone={toneOf(of)}>{status === "Submitted" ? judged : statusName(status)}</Badge>;
};

/** A score with its bar. No score has no bar, so that it can never be read as a low one. */
export const Score: FC<{ value: number | null; tone?: Tone; mark?: number | null }> = ({
  value,
  tone = "info",
  mark,
}) => {
  if (value === null) return <span class="score muted">{NONE}</span>;
  return (
    <span class={`score ${tone}`}>
      {decimal(value)}
      <svg class="meter" aria-hidden="true">
        <rect class="track" y="3" width="100%" height="6" rx="3" />
        <rect class="fill" y="3" width={`${Math.max(value * 100, 4)}%`} height="6" rx="3" />
        {mark != null && <line x1={`${mark * 100}%`} x2={`${mark * 100}%`} y2="12" />}
      </svg>
    </span>
  );
};
