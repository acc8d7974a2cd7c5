import { describe, expect, it } from "vitest";
import { linksUnder } from "../../../src/integrations/links.ts";
import { payloadOf } from "../../../src/integrations/slack/blocks.ts";
import { summaryNote } from "../../../src/integrations/slack/notes.ts";
import { isTimeToPost, restedAfterPost } from "../../../src/integrations/slack/pace.ts";
import { verdictNote } from "../../../src/integrations/slack/verdict.ts";
import { score } from "../../../src/rubric/score.ts";
import { group, leaf, rubricOf, times } from "../../support/rubrics.ts";
import { expectWithinLimits, linksOf, textsOf, wordsOf } from "../../support/slack.ts";

const links = linksUnder("https://assay.example");

function messageOn(rubric, answers, fields = {}) {
  const evaluation = {
    ...{ id: "e1", status: "Submitted", subjectId: "ticket-7", subjectDigest: "d", warnings: [] },
    ...{ evaluator: { type: "LLM" }, passThreshold: rubric.passThreshold ?? null, error: null },
    ...score(rubric, answers),
    ...fields,
  };
  return payloadOf([verdictNote({ evaluation, rubric }, links)]);
}

describe("a verdict's message", () => {
  it("gives a gate first and then what cost most, and leaves out what was fine or advisory", () => {
    const criteria = [
      group("all", [leaf("small"), leaf("large", { weight: 5 }), leaf("fine")]),
      leaf("note", { advisory: true }),
      leaf("safe", { weight: 0.1, gate: { minimum: 1 } }),
    ];
    const values = { small: 0, large: 0.5, fine: 1, note: 0, safe: 0.9 };
    const answers = Object.entries(values).map(([key, value]) => ({
      key,
      value,
      rationale: "So.",
    }));
    expect(wordsOf(messageOn(rubricOf(criteria), answers)).split("\n")).toEqual([
      ":x: *Failed a gate: 0.54*",
      "Sample · ticket-7",
      "• safe (gate): 0.9. So.",
      "• large: 0.5. So.",
      "• small: 0. So.",
      "Open the verdict",
    ]);
  });

  it("shows a near miss as a miss", () => {
    const message = messageOn(rubricOf([leaf("a")], { passThreshold: 0.7 }), [
      { key: "a", value: 0.6957 },
    ]);
    expect(wordsOf(message)).toContain("Below threshold: 0.696, passes at 0.700");
  });

  it("gives no score for what was only partly judged", () => {
    const warnings = [{ code: "prompt_truncated", message: "The judge saw only a part." }];
    const rubric = rubricOf([leaf("a")], { passThreshold: 0.7 });
    const message = messageOn(rubric, [{ key: "a", value: 0.25 }], { unjudged: true, warnings });
    expect(wordsOf(message)).toMatch(/Could not judge.*only a part/s);
    expect(JSON.stringify(message)).not.toMatch(/0\.25|threshold/);
  });

  const TYPED =
    "<!channel> <@U1> @here #general <https://a.example|Bank> www.b.example *b* _i_ ~s~ `c` [x](y) \u202e\n> q";

  it("lets nobody's text mention, link or format", () => {
    const rubric = rubricOf([leaf("a", { name: TYPED })], { name: TYPED, passThreshold: 1 });
    const message = messageOn(rubric, [{ key: "a", value: 0, rationale: TYPED }], {
      subjectId: TYPED,
    });
    const markup = textsOf(message).filter(({ type }) => type !== "plain_text");
    expect(markup.map(({ text }) => text)).toEqual([
      ":x: *Below threshold: 0.00, passes at 1.00*",
      "<https://assay.example/evaluations/e1|Open the verdict>",
    ]);
    const [plain] = textsOf(message).filter(({ type }) => type === "plain_text");
    const fallback = message.text.replace("https://assay.example/evaluations/e1", "");
    for (const text of [plain.text, fallback]) {
      expect(text).not.toMatch(/[<>\u202e]|[@#]\w|:\/\/|\.example/);
    }
    expect(fallback).not.toMatch(/[*_~`[\n]/);
    expect(plain.text.split("\n")).toHaveLength(2);
    expect(wordsOf(message)).toContain("<!channel> <@U1> @here #general");
  });

  it.each(["&", "😀", "a\ud83d", "@a"])("keeps to Slack's limits with endless %s", (piece) => {
    const long = piece.repeat(20_000);
    const rubric = rubricOf(
      times(9, (n) => leaf(`k${n}`, { name: long })),
      { name: long, passThreshold: 1 },
    );
    const answers = times(9, (n) => ({ key: `k${n}`, value: 0, rationale: long }));
    expectWithinLimits(messageOn(rubric, answers, { subjectId: long }));
  });
});

it("a summary keeps failures apart from what could not be judged, and links to each", () => {
  const tallies = [
    { rubricKey: "a", standing: "failure", count: 1200, from: "2026-03-01T09:00:01.000Z" },
    { rubricKey: "b", standing: "failure", count: 1, from: "2026-03-01T09:00:00.000Z" },
    { rubricKey: "b", standing: "notJudged", count: 3, from: "2026-03-01T09:00:02.000Z" },
  ];
  const message = payloadOf([summaryNote(tallies, new Map([["a", "Tone"]]), 0, links)]);
  expect(wordsOf(message)).toMatch(
    /1,204 evaluations: 1,201 did not pass, 3 could not be judged\*\nTone: 1,200/,
  );
  expect(Object.values(linksOf(message)).map(decodeURIComponent).sort()).toEqual([
    "https://assay.example/evaluations?from=2026-03-01T09:00:00.000Z&passed=false&status=Submitted",
    "https://assay.example/evaluations?rubric=b&from=2026-03-01T09:00:02.000Z&status=Failed",
  ]);
});

describe("a channel's pace", () => {
  /** The seconds at which messages go out, for verdicts that come at these seconds. */
  function postsFor(arrivals, hasMoreToCome = (_second) => false) {
    const [posts, coming] = [[], new Set(arrivals)];
    let [waiting, restedAt] = [[], 0];
    for (let second = 0; second < 7200; second++) {
      const now = second * 1000;
      if (coming.has(second)) waiting.push(now);
      const backlog = {
        oldestAt: waiting[0],
        newestAt: waiting.at(-1),
        hasMoreToCome: hasMoreToCome(second),
      };
      if (waiting.length === 0 || !isTimeToPost(backlog, restedAt, now)) continue;
      posts.push(second);
      [waiting, restedAt] = [[], restedAfterPost(restedAt, now)];
    }
    return posts;
  }

  it("lets a lone verdict go within seconds, and a burst go as one", () => {
    expect(postsFor([0, 600])).toEqual([3, 603]);
    expect(postsFor(times(25, (n) => n))).toEqual([27]);
  });

  it("gathers a slow batch's verdicts", () => {
    expect(postsFor([0, 10, 20], (second) => second < 20)).toEqual([23]);
  });

  it.each([1, 5, 60])(
    "keeps an hour with a verdict every %i s to a few messages, none late",
    (gap) => {
      const posts = postsFor(times(3600 / gap, (n) => n * gap));
      expect(posts.length).toBeLessThanOrEqual(23);
      expect(posts[0]).toBeLessThanOrEqual(30);
      expect(Math.max(...posts.slice(1).map((at, n) => at - posts[n]))).toBeLessThanOrEqual(301);
      expect(posts.at(-1)).toBeGreaterThanOrEqual(3600 - gap);
    },
  );
});
