import type { FC } from "hono/jsx";
import type { RubricCheck } from "../../../api/rubrics.ts";
import type { Problem } from "../../../core/errors.ts";
import { Notice } from "../../components/notices.tsx";
import { plural } from "../../format.ts";
import type { Draft } from "./draft.ts";

const MOST_SHOWN = 30;

const List: FC<{ problems: Problem[]; draft?: Draft }> = ({ problems, draft }) => (
  <ul>
    {problems.slice(0, MOST_SHOWN).map(({ path, message }) => {
      const line = draft?.lineOf?.(path);
      const place = draft ? (
        <button type="button" class="link" data-path={path} data-line={line}>
          {line ? `Line ${line}` : path}
        </button>
      ) : (
        <code>{path}</code>
      );
      return (
        <li>
          {path && place} {message}
        </li>
      );
    })}
  </ul>
);

/** A check's problems and warnings. With the editor's `draft`, each leads to its place. */
export const Findings: FC<{ check: RubricCheck; draft?: Draft }> = ({ check, draft }) => (
  <>
    {!check.valid && (
      <Notice tone="bad" title={`${plural(check.problems.length, "problem")} to fix`}>
        <List problems={check.problems} draft={draft} />
      </Notice>
    )}
    {check.warnings.length > 0 && (
      <Notice tone="warn" title={plural(check.warnings.length, "warning")}>
        <List problems={check.warnings} draft={draft} />
      </Notice>
    )}
  </>
);
