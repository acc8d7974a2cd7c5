import type { FC, PropsWithChildren } from "hono/jsx";
import type { Paused } from "../../api/models.ts";
import type { AssayError, ErrorDetails } from "../../core/errors.ts";
import { PAUSE_REASONS } from "../../core/phrases.ts";
import { plural } from "../format.ts";
import type { View } from "../page.tsx";
import { Time } from "./facts.tsx";

export type Tone = "good" | "bad" | "warn" | "unjudged" | "info" | "plain";

export const Badge: FC<PropsWithChildren<{ tone?: Tone }>> = ({ tone = "plain", children }) => (
  <span class={`badge ${tone}`}>{children}</span>
);

export const Notice: FC<PropsWithChildren<{ tone: Tone; title?: string }>> = ({
  tone,
  title,
  children,
}) => (
  <div class={`notice ${tone}`}>
    {title && <strong>{title} </strong>}
    {children}
  </div>
);

/** Assay's messages put commands in backticks. */
export const Prose: FC<{ text: string }> = ({ text }) => (
  <>{text.split(/`([^`]+)`/).map((part, index) => (index % 2 ? <code>{part}</code> : part))}</>
);

export const Refusal: FC<{ details: ErrorDetails }> = ({ details }) => {
  const { message, hint, problems = [] } = details;
  return (
    <div class="notice bad" role="alert">
      <strong>{message}</strong> {hint && <Prose text={hint} />}
      {problems.length > 1 && (
        <ul>
          {problems.map((problem) => (
            <li>
              {problem.path && <code>{problem.path}</code>} {problem.message}
            </li>
          ))}
        </ul>
      )}
    </div>
  );
};

export const Empty: FC<PropsWithChildren<{ title: string }>> = ({ title, children }) => (
  <div class="empty">
    <strong>{title}</strong>
    {children && <p>{children}</p>}
  </div>
);

const TITLES: Record<number, string> = {
  401: "Signed out",
  403: "Not allowed",
  404: "Not found",
  500: "Something went wrong",
};

export function errorView({ status, details }: AssayError, part: boolean): View {
  const title = TITLES[status] ?? "That could not be done";
  const refusal = <Refusal details={details} />;
  const whole = (
    <div class="narrow stack">
      <h1>{title}</h1>
      {refusal}
      <a href="/">Go to the start</a>
    </div>
  );
  return { title, status, part, body: part ? refusal : whole };
}

export const PausedNotice: FC<{ paused?: Paused & { waiting?: number } }> = ({ paused }) =>
  paused ? (
    <Notice tone="warn" title={`Paused: ${paused.model} ${PAUSE_REASONS[paused.reason]}.`}>
      <Prose text={paused.message} />{" "}
      {paused.waiting ? `${plural(paused.waiting, "evaluation")} will go on` : "This will go on"}{" "}
      once it answers, and it is next tried at <Time at={paused.nextAttemptAt} />. Work is given up
      after <Time at={paused.failsAt} />.
    </Notice>
  ) : null;
