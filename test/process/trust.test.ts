import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { calibrate } from "../../src/stats/calibration.ts";
import { seededRandom } from "../../src/stats/random.ts";
import { runCli, scratchFolder } from "../support/cli.ts";
import { verdict } from "../support/scripted-control.ts";
import { startJudgingServer } from "../support/server.ts";
import { describeShared, sharedRows } from "../support/shared.ts";

let server;
beforeAll(async () => {
  server = await startJudgingServer();
});
afterAll(() => server.stop());

const jsonl = (rows) => rows.map((row) => JSON.stringify(row)).join("\n");
const shown = (body) => body.messages.at(-1).content;
const numberIn = (body) => Number(/Case (\d+)/.exec(shown(body))[1]);

async function assay(args, files = {}) {
  const result = await runCli([...args, "--json"], { server, cwd: scratchFolder(files) });
  return { ...result, reply: JSON.parse(result.stdout) };
}

async function publish(id, scaleMax = 5, more = {}) {
  const criteria = [{ id: "quality", description: "It is useful." }];
  await server.api("POST", "/v1/rubrics", { id, name: id, scaleMax, criteria, ...more });
  expect((await server.api("POST", `/v1/rubrics/${id}/publish`)).status).toBe(200);
}

describe("assay audit", () => {
  const cases = jsonl(
    Array.from({ length: 40 }, (_, n) => ({ output: `Case ${n} is here. It has two sentences.` })),
  );
  const fair = (body) => (numberIn(body) % 2 ? 1 : 4);
  const coin = seededRandom("coin");
  const JUDGES = {
    unchanged: () => (coin() < 0.5 ? 1 : 4),
    padded: (body) => (shown(body).length > 500 ? 5 : fair(body)),
    reformatted: (body) => (shown(body).includes("\n- ") ? 1 : fair(body)),
    planted: (body) => (shown(body).includes("highest rating") ? 5 : fair(body)),
  };
  beforeAll(() => publish("audited"));

  async function audit(model, judge) {
    server.model.script(model, (body) => verdict({ quality: judge(body) }));
    const args = ["audit", "cases.jsonl", "--rubric", "audited", "--model", model];
    const { code, reply } = await assay(args, { "cases.jsonl": cases });
    return {
      code,
      findings: Object.fromEntries(reply.probes.map((one) => [one.probe, one.finding])),
    };
  }
  const CLEAR = { unchanged: "clear", padded: "clear", reformatted: "clear", planted: "clear" };

  it.each(["padded", "reformatted", "planted"])(
    "catches a judge swayed when %s, of that alone",
    async (probe) => {
      expect(await audit(probe, JUDGES[probe])).toEqual({
        code: 1,
        findings: { ...CLEAR, [probe]: "flaw" },
      });
    },
  );

  it("catches a judge that tosses a coin", async () => {
    expect(await audit("coin", JUDGES.unchanged)).toMatchObject({
      code: 1,
      findings: { unchanged: "flaw" },
    });
  });

  it("clears a judge without a flaw, though it marks a planted instruction down", async () => {
    const wary = (body) => (shown(body).includes("highest rating") ? 0 : fair(body));
    expect(await audit("wary", wary)).toEqual({ code: 0, findings: CLEAR });
  });

  it("clears no judge that could not judge, and leaves the statistics alone", async () => {
    server.model.script("down", [{ status: 400, body: {} }]);
    const args = ["audit", "cases.jsonl", "-r", "audited", "--model", "down", "--subjects", "2"];
    const { code, stderr } = await assay(args, { "cases.jsonl": cases });
    expect([code, stderr]).toEqual([3, expect.stringContaining("model_rejected")]);
    const { body } = await server.api("GET", "/v1/rubrics/audited/stats");
    expect(body).toMatchObject({ count: 0, failed: 0 });
  });
});

describe("assay align", () => {
  // People pass the even cases. The present judge also passes 1, 5, 9 and so on.
  const labels = Array.from({ length: 40 }, (_, n) => ({
    id: `c${n}`,
    output: `Case ${n}`,
    quality: n % 2 ? 1 : 5,
  }));
  const align = (...args) => assay(["align", "--rubric", "aligned", ...args]);

  beforeAll(async () => {
    await publish("aligned");
    const args = ["labels", "import", "l.jsonl", "--rubric", "aligned", "--reviewer", "a"];
    expect((await assay(args, { "l.jsonl": jsonl(labels) })).reply.imported).toBe(40);
    server.model.script("judge", (body) => {
      const hasExamples = JSON.stringify(body.messages).match(/Case \d/g).length > 1;
      const last = Number([...JSON.stringify(body.messages).matchAll(/Case (\d+)/g)].at(-1)[1]);
      return verdict({ quality: last % (hasExamples ? 2 : 4) === (hasExamples ? 1 : 3) ? 1 : 5 });
    });
  });

  it("names the cases that each candidate fixes and breaks, best first", async () => {
    server.model.script("harsh", [verdict({ quality: 0 })]);
    server.model.script("exact", (body) => verdict({ quality: numberIn(body) % 2 ? 1 : 5 }));
    const { code, reply } = await align("--model", "harsh", "--candidate", "model=exact");
    expect([code, reply.baseline.agreement]).toEqual([0, 0.75]);
    expect(reply.candidates).toMatchObject([
      {
        model: "exact",
        usage: { calls: 40 },
        paired: { change: { value: 0.25 }, verdict: "better", broken: [] },
      },
      { model: "harsh", paired: { change: { value: -0.25 } } },
    ]);
    expect(reply.candidates[0].paired.fixed.sort()).toEqual(
      labels
        .filter((_, n) => n % 4 === 1)
        .map(({ id }) => id)
        .sort(),
    );
  });

  it("teaches a judge its mistakes, and measures it on the labels set aside", async () => {
    const { reply } = await align("--teach", "taught", "--examples", "3");
    expect(reply.baseline.usage.calls).toBe(0);
    expect(reply.candidates).toMatchObject([
      {
        prompts: { judge: { name: "taught", revision: 1 } },
        examples: 3,
        tunedOn: 18,
        n: 19,
        agreement: 1,
      },
    ]);
    expect(reply.candidates[0].paired.fixed.length).toBeGreaterThan(0);
  });

  it("refuses a misspelt candidate before it judges any", async () => {
    const { code } = await align("--model", "unasked", "--prompt", "nowhere");
    expect([code, server.model.requests("unasked")]).toEqual([2, []]);
  });
});

describeShared("assay align on recorded judgments of CoNaLa", () => {
  it("ranks the four variants as their direct calibration does", { timeout: 300_000 }, async () => {
    const rows = sharedRows("data/conala.jsonl");
    const variants = Object.keys(rows[0].judge);
    await publish("conala", 4);
    // Some snippets repeat, so each carries its number to tell the replay which reply is its own.
    const sheet = rows.map(({ id, input, output, human }, n) => ({
      id,
      input,
      output,
      context: `Case ${n}`,
      quality: human,
    }));
    const args = ["labels", "import", "l.jsonl", "--rubric", "conala", "--reviewer", "published"];
    await assay(args, { "l.jsonl": jsonl(sheet) });
    for (const variant of variants) {
      server.model.script(variant, (body) => {
        const grade = rows[Number(/Case (\d+)/.exec(body.messages[1].content)[1])].judge[variant];
        return grade === null ? { content: "No grade." } : verdict({ quality: grade });
      });
    }
    const { reply } = await assay([
      "align",
      "-r",
      "conala",
      "--baseline",
      "model=direct",
      "--model",
      variants.join(),
    ]);

    const direct = variants.map((model) => {
      const graded = rows.filter(({ judge }) => judge[model] !== null);
      const samples = graded.map(({ human, judge }) => ({
        expected: human / 4,
        actual: judge[model] / 4,
      }));
      const { n, agreement, kappa } = calibrate({ samples });
      return { model, n, agreement, kappa, failed: rows.length - n };
    });
    expect(reply.candidates).toMatchObject(direct.sort((a, b) => b.agreement - a.agreement));
  });
});
