import pLimit from "p-limit";
import { afterAll, beforeAll, expect, it } from "vitest";
import { verdict } from "../support/scripted-control.ts";
import { startScriptedModel } from "../support/scripted-model.ts";
import { startServer } from "../support/server.ts";
import { describeShared, sharedRows } from "../support/shared.ts";

describeShared("the reference data, through the running server", () => {
  let model;
  let server;
  beforeAll(async () => {
    model = await startScriptedModel({ record: false });
    server = await startServer({ env: { OPENAI_BASE_URL: model.url } });
  });
  afterAll(async () => {
    await server.stop();
    await model.close();
  });

  it("scores and diffs every case as expected", async () => {
    for (const { id, rubric, answers, expected } of sharedRows("cases/scoring.jsonl")) {
      const { status, body } = await server.api("POST", "/v1/score", { rubric, answers });
      expect(status, id).toBe(expected.refused ? 400 : 200);
      if (expected.refused) continue;
      const criteria = Object.fromEntries(body.criteria.map((node) => [node.key, node]));
      expect({ ...body, criteria }, id).toMatchObject(expected);
    }
    for (const { id, base, draft, expected } of sharedRows("cases/bumps.jsonl")) {
      const { body } = await server.api("POST", "/v1/rubrics/diff", { base, draft });
      expect(body.bump, id).toBe(expected);
    }
  });

  it("holds exactly CoNaLa's recorded grades after a restart", async () => {
    const rows = sharedRows("data/conala.jsonl");
    const criteria = [{ id: "useful", description: "How useful the code is for the request." }];
    await server.api("POST", "/v1/rubrics", {
      id: "conala",
      name: "CoNaLa",
      scaleMax: 4,
      criteria,
    });
    await server.api("POST", "/v1/rubrics/conala/publish");
    // Rows may share their text and differ in grade, so each has a model name of its own.
    await pLimit(16).map(rows, async ({ id, input, output, judge }) => {
      model.script(id, [verdict({ useful: { answer: judge.direct } })]);
      const request = { subjectId: id, subject: { input, output }, settings: { model: id } };
      await server.api("POST", "/v1/evaluations", { rubric: "conala", ...request });
    });

    await server.stop();
    server = await startServer({ data: server.data });
    const { body } = await server.api("GET", "/v1/evaluations/export?rubric=conala&format=jsonl");
    const stored = body.trim().split("\n").map(JSON.parse);
    expect(stored).toHaveLength(rows.length);
    expect(Object.fromEntries(stored.map((one) => [one.subjectId, one.score]))).toEqual(
      Object.fromEntries(
        rows.map(({ id, judge }) => [id, judge.direct === null ? null : judge.direct / 4]),
      ),
    );
  });
});
