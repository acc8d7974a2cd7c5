// The pages that a sink's messages link to.

import type { Tally } from "../api/sinks.ts";

type Query = Record<string, string | null | undefined>;

export interface Links {
  page(steps: string[], query?: Query): string;
  /** The list of evaluations, narrowed as far as its filters can narrow it to these. */
  list(tallies: Tally[], query?: Query): string;
}

/** `sources` are those that the sink is narrowed to. */
export function linksUnder(base: string, sources: string[] = []): Links {
  const page: Links["page"] = (steps, query = {}) => {
    const url = new URL(`/${steps.map(encodeURIComponent).join("/")}`, base);
    for (const [name, value] of Object.entries(query)) {
      if (value != null) url.searchParams.set(name, value);
    }
    return url.href;
  };
  const onlyOf = (values: string[]): string | undefined =>
    new Set(values).size === 1 ? values[0] : undefined;
  const list: Links["list"] = (tallies, query) =>
    page(["evaluations"], {
      rubric: onlyOf(tallies.map(({ rubricKey }) => rubricKey)),
      "metadata.source": onlyOf(sources),
      from: tallies.map(({ from }) => from).sort()[0],
      ...query,
    });
  return { page, list };
}
