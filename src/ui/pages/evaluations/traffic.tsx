// The history shows traffic unless its address says `show=all`.
import type { FC } from "hono/jsx";
import {
  isTraffic,
  type NotTraffic,
  notTrafficUnder,
} from "../../../actions/evaluations/traffic.ts";
import type { Evaluation, HistoryFilter } from "../../../api/evaluations.ts";
import { withQuery } from "../../page.tsx";

const NAMES: Record<NotTraffic, string[]> = {
  purposes: ["trials", "tests", "self-checks"],
  people: ["people's reviews"],
  withdrawn: ["withdrawn or replaced verdicts"],
};

export const showsAll = ({ searchParams }: URL): boolean => searchParams.get("show") === "all";

export function asShownAt<Filter extends HistoryFilter>(
  url: URL,
  filter: Filter,
): Filter & { without: NotTraffic[] } {
  return { ...filter, without: showsAll(url) ? [] : notTrafficUnder(filter) };
}

/** The history under a filter that this evaluation fits, with the evaluation in sight. */
export function historyWith(evaluation: Evaluation, filter: Record<string, string>): string {
  return withQuery("/evaluations", { ...filter, show: isTraffic(evaluation) ? null : "all" });
}

export const HiddenNote: FC<{ url: URL; filter: HistoryFilter }> = ({ url, filter }) => {
  const names = notTrafficUnder(filter).flatMap((kind) => NAMES[kind]);
  if (names.length === 0) return null;
  const others = new Intl.ListFormat("en-GB").format(names);
  const [state, show, action] = showsAll(url)
    ? ["include", null, "Hide them"]
    : ["leave out", "all", "Show them"];
  return (
    <p class="muted">
      This list and its exports {state} {others}.{" "}
      <a href={withQuery(url, { show, cursor: null })}>{action}</a>
    </p>
  );
};
