// What a channel is told of many evaluations at once: a summary, an alert, a batch or a drift.

import type { Batch } from "../../api/batches.ts";
import type { AlertReport, Counting, Standing, Tally } from "../../api/sinks.ts";
import type { DriftReport } from "../../api/statistics.ts";
import { HOUR_MS } from "../../core/periods.ts";
import { count, shortened } from "../../core/phrases.ts";
import type { Links } from "../links.ts";
import { COUNTED, listsOf, NOT_JUDGED, NOT_PASSED, totalOf } from "../tallies.ts";
import type { Note } from "./blocks.ts";

/** Rubrics' names, by key. */
type Names = ReadonlyMap<string, string>;

const RUBRICS_SHOWN = 5;
const NAME_LENGTH = 80;

const ENDINGS: [words: string, Standing[]][] = [
  ["did not pass", COUNTED.failures],
  ["could not be judged", COUNTED.couldNotJudge],
  ["passed", ["passed"]],
  ["scored with no threshold", ["scored"]],
];

/** "12 did not pass, 3 could not be judged". */
function endingsOf(tallies: Tally[]): string {
  return ENDINGS.flatMap(([words, standings]) => {
    const total = totalOf(tallies, standings);
    return total > 0 ? count(total, words, words) : [];
  }).join(", ");
}

/** The rubrics with the most trouble first. */
function byRubric(tallies: Tally[], names: Names): string[] {
  const rubrics = [...Map.groupBy(tallies, ({ rubricKey }) => rubricKey)].sort(
    ([, a], [, b]) => totalOf(b, COUNTED.both) - totalOf(a, COUNTED.both),
  );
  const lines = rubrics
    .slice(0, RUBRICS_SHOWN)
    .map(([key, some]) => `${shortened(names.get(key) ?? key, NAME_LENGTH)}: ${endingsOf(some)}`);
  const more = rubrics.length - lines.length;
  return more > 0 ? [...lines, `and ${count(more, "more rubric")}`] : lines;
}

function listLinks(tallies: Tally[], links: Links): Note["links"] {
  const { notPassed, notJudged } = listsOf(tallies, links);
  return [
    ["See what did not pass", notPassed],
    ["See what could not be judged", notJudged],
  ];
}

/** `examples` counts the verdicts that follow it in the same message. */
export function summaryNote(tallies: Tally[], names: Names, examples: number, links: Links): Note {
  const [total, troubled] = [totalOf(tallies), totalOf(tallies, COUNTED.both)];
  const below = examples === 1 ? "One is shown below." : `${examples} of them are shown below.`;
  return {
    tone: totalOf(tallies, COUNTED.failures) > 0 ? "bad" : troubled > 0 ? "unjudged" : "plain",
    title: `${count(total, "evaluation")}: ${endingsOf(tallies)}`,
    lines: [...byRubric(tallies, names), ...(examples > 0 ? [below] : [])],
    links: [
      ...listLinks(tallies, links),
      ["See all", troubled < total ? links.list(tallies) : undefined],
    ],
  };
}

const WATCHED: Record<Counting, string> = {
  both: "that did not pass or could not be judged",
  failures: "that did not pass",
  couldNotJudge: "that could not be judged",
};

function minuteOf(time: string): string {
  return `${time.slice(0, 16).replace("T", " ")} UTC`;
}

export function alertNote(report: AlertReport, names: Names, links: Links): Note {
  const { moreThan, counting, firedAt, clearedAt, tallies } = report;
  const rule = `more than ${count(moreThan, "evaluation")} in an hour ${WATCHED[counting]}`;
  if (clearedAt === null) {
    return {
      tone: "alarm",
      title: `Alert: ${rule}`,
      lines: [
        `In the hour to ${minuteOf(firedAt)}, ${endingsOf(tallies)}.`,
        ...byRubric(tallies, names),
        "Assay will say when this clears.",
      ],
      links: listLinks(tallies, links),
    };
  }
  const from = new Date(Date.parse(firedAt) - HOUR_MS).toISOString();
  const period = { from, to: clearedAt };
  const listOf = (query: object): string => links.list([], { ...query, ...period });
  return {
    tone: "good",
    title: `Cleared: no longer ${rule}`,
    lines: [
      `In the hour to ${minuteOf(clearedAt)}, ${endingsOf(tallies) || "there were none"}.`,
      `The alert fired at ${minuteOf(firedAt)}. It also clears when traffic stops.`,
    ],
    links: [
      ["See what did not pass", counting === "couldNotJudge" ? undefined : listOf(NOT_PASSED)],
      ["See what could not be judged", counting === "failures" ? undefined : listOf(NOT_JUDGED)],
    ],
  };
}

/** `hasTrouble`: some item did not pass, or could not be judged. */
export function batchNote(batch: Batch, name: string, hasTrouble: boolean, links: Links): Note {
  const { id, total, submitted, failed, purpose } = batch;
  const items = `${shortened(name, NAME_LENGTH)} · ${count(total, purpose === "Test" ? "test" : "item")}`;
  const mayHaveFailures = hasTrouble && submitted > 0;
  return {
    tone: "plain",
    title: `A batch has finished, ${hasTrouble ? "and not all of it passed" : "with no failure"}`,
    lines: [failed > 0 ? `${items}, of which ${failed} could not be judged` : items],
    links: [
      ["Open the batch", links.page(["batches", id])],
      [
        "See what did not pass",
        mayHaveFailures ? links.page(["evaluations"], { batch: id, ...NOT_PASSED }) : undefined,
      ],
    ],
  };
}

export function driftNote(report: DriftReport, name: string, links: Links): Note {
  const { rubric, agentId, message, previous, current } = report;
  // The link names dates, since "the last week" would be another week when it is opened.
  const periods = {
    previousFrom: previous.from,
    previousTo: previous.to,
    from: current.from,
    to: current.to,
  };
  return {
    tone: "bad",
    title: "Quality has dropped since last week",
    lines: [
      shortened(name, NAME_LENGTH) + (agentId === null ? "" : ` · agent ${agentId}`),
      ...message.split(/(?<=\.) (?=\p{Lu})/u),
    ],
    links: [
      ["See what changed", links.page(["rubrics", rubric.key, "change"], { ...periods, agentId })],
    ],
  };
}

/** For the batches or drifts that one message has no room to tell. */
export function restNote(type: "batch.done" | "drift.found", rest: number, links: Links): Note {
  const isBatch = type === "batch.done";
  return {
    tone: "plain",
    title: `And ${isBatch ? count(rest, "more batch", "more batches") : count(rest, "more drop")}`,
    lines: [
      isBatch ? "Those with failures were told first." : "Each rubric's Change page has its own.",
    ],
    links: [
      isBatch ? ["See the batches", links.page(["batches"])] : ["See the rubrics", links.page([])],
    ],
  };
}

export function testNote(sinkName: string, links: Links): Note {
  return {
    tone: "good",
    title: "Assay can post here",
    lines: [`This is a test message from the sink ${sinkName}.`],
    links: [["Open its settings", links.page(["settings", "sinks", sinkName])]],
  };
}
