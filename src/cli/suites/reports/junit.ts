import { printable } from "../../terminal/text.ts";
import { caseDetails, headline, type Report, summaryOf } from "./report.ts";

interface Entry {
  name: string;
  status: string;
  message: string;
  body?: string;
}

/** "Could not judge" is an error, so that a CI page never shows it as the product's failure. */
const ELEMENTS: Record<string, string> = {
  Failed: "failure",
  Unjudged: "error",
  Pending: "skipped",
};

/** XML cannot hold control characters, lone surrogates or noncharacters, even as entities. */
function text(given: string): string {
  return printable(given.toWellFormed())
    .replace(/\p{Noncharacter_Code_Point}/gu, "")
    .replace(/[&<>"]/g, (mark) => `&#${mark.charCodeAt(0)};`);
}

function attributes(name: string, entries: Entry[]): string {
  const having = (status: string): number => entries.filter((one) => one.status === status).length;
  return `name="${text(name)}" tests="${entries.length}" failures="${having("Failed")}" errors="${having("Unjudged")}" skipped="${having("Pending")}"`;
}

function testCase(suite: string, { name, status, message, body = "" }: Entry): string {
  const start = `    <testcase classname="${text(suite)}" name="${text(name)}"`;
  const element = ELEMENTS[status];
  if (!element) return `${start}/>`;
  return `${start}>\n      <${element} message="${text(message)}">${text(body)}</${element}>\n    </testcase>`;
}

/** One testsuite for each suite, and one for the run's own checks. */
export function junitReport(report: Report): string {
  const bySuite = Map.groupBy(report.results, ({ suite }) => suite ?? report.name);
  const checks = report.result?.checks ?? [
    { name: "finished", outcome: "Unjudged", message: headline(report) },
  ];
  const body = Object.entries(summaryOf(report))
    .flatMap(([label, value]) => (value ? `${label}: ${value}` : []))
    .join("\n");
  const suites: [string, Entry[]][] = [
    ...Array.from(bySuite, ([name, cases]): [string, Entry[]] => [
      name,
      cases.map((one) => ({
        ...one,
        message: caseDetails(one) || "Could not judge",
        body: one.reasons.join("\n"),
      })),
    ]),
    [`${report.name} (gate)`, checks.map((check) => ({ ...check, status: check.outcome, body }))],
  ];
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    `<testsuites ${attributes(
      report.name,
      suites.flatMap(([, entries]) => entries),
    )}>`,
    ...suites.flatMap(([name, entries]) => [
      `  <testsuite ${attributes(name, entries)}>`,
      ...entries.map((entry) => testCase(name, entry)),
      "  </testsuite>",
    ]),
    "</testsuites>\n",
  ].join("\n");
}
