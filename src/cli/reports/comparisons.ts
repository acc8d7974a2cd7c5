import type { Comparison } from "../../api/comparisons.ts";
import { count } from "../../core/phrases.ts";
import type { PairsReport } from "../../stats/pairs.ts";
import { fields, table, tableOf } from "../terminal/table.ts";
import { paint, wrap } from "../terminal/text.ts";
import { figure, percent, sections } from "./figures.ts";

const FAILURES_SHOWN = 10;

function verdictText({ winner, consistent }: Pick<Comparison, "winner" | "consistent">): string {
  return consistent === false ? "tie (changed with the order)" : (winner ?? "–");
}

export function describeComparison(comparison: Comparison): string {
  const { id, criteria, warnings, model, rubric } = comparison;
  const rows = criteria.map((node) => {
    const { ab, ba } = node.orders;
    return [node.key, ab.winner, ba.winner, verdictText(node)];
  });
  const reasons = criteria.flatMap(({ key, orders: { ab, ba } }) =>
    ab.rationale || ba.rationale
      ? [
          key,
          ...(ab.rationale ? [wrap(`With a first: ${ab.rationale}`, "  ")] : []),
          ...(ba.rationale ? [wrap(`With b first: ${ba.rationale}`, "  ")] : []),
        ]
      : [],
  );
  return sections(
    paint("bold", `Winner: ${verdictText(comparison)}`),
    table(["Criterion", "a first", "b first", "Winner"], rows),
    reasons.join("\n"),
    warnings.map(({ message }) => `${paint("yellow", "warning:")} ${message}`).join("\n"),
    fields({
      Rubric: [rubric.key, rubric.version].filter(Boolean).join("@"),
      Model: model,
      Id: id,
    }),
  );
}

export function describePairs(report: PairsReport): string {
  const { n, a, b, ties, better, failed, criteria, pairs } = report;
  const finding = better ? `${better} is better` : "Neither is clearly better";
  const rates = [
    paint("bold", `${finding}, over ${count(n, "pair")}.`),
    fields({
      Wins: `a ${a}, b ${b}, ties ${ties}`,
      "Win rate of a": figure(report.winRate, percent),
      "Changed with the order": figure(report.flipRate, percent),
    }),
    tableOf(criteria, {
      Criterion: (one) => one.key,
      a: (one) => one.a,
      b: (one) => one.b,
      Ties: (one) => one.ties,
      "Win rate of a": (one) => figure(one.winRate, percent),
      "Changed with the order": (one) => figure(one.flipRate, percent),
    }),
    paint("dim", "A tie counts half. Ranges are 95% intervals."),
  ];
  const failures = [
    paint("red", `${count(failed, "pair")} could not be judged, and count in no rate:`),
    ...pairs
      .flatMap(({ id, error }) => (error ? `  ${id}: ${error.message}` : []))
      .slice(0, FAILURES_SHOWN),
    ...(failed > FAILURES_SHOWN ? [`  and ${failed - FAILURES_SHOWN} more`] : []),
  ];
  return sections(n > 0 && sections(...rates), failed > 0 && failures.join("\n"));
}
