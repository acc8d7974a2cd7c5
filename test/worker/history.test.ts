import { beforeAll, describe, expect, it } from "vitest";
import { sleep } from "../../src/core/values.ts";
import { modelRubric, ruleRubric } from "../support/rubrics.ts";
import { queryPlan, watchedDatabase } from "../support/watched-storage.ts";
import { api, eventually, ok, publish, scripted } from "../support/worker.ts";

const made = {};
let model;
let batch;

beforeAll(async () => {
  model = await scripted({ when: "outage", status: 401 }, {});
  await publish(modelRubric({ key: "judged" }));
  await publish(ruleRubric({ key: "ruled" }));
  const add = async (subjectId, rubric, output, extra = {}) => {
    const request = { rubric, subjectId, subject: { output }, settings: { model: model.name } };
    const { body } = await api("POST", "/v1/evaluations", { ...request, ...extra });
    made[subjectId] = body.evaluation ?? body;
    await sleep(2);
  };
  await add("a", "ruled", "please", { metadata: { release: "1.0", beta: true } });
  await add("b", "ruled", "no", { metadata: { release: "1.0", shard: 2 }, subjectType: "ticket" });
  await publish(ruleRubric({ key: "ruled", passThreshold: 0 }));
  await add("c", "ruled", "no", { metadata: { release: "1", 'it\'s "odd".key': "50%" } });
  await add("d", "judged", "fine", { contextId: "smoke" });
  await add("e", "judged", "outage");
});

const found = async (query) =>
  (await ok("GET", `/v1/evaluations?${query}`)).items.map((one) => one.subjectId).join("");

describe("history", () => {
  it.each([
    ["", "edcba"],
    ["rubric=ruled", "cba"],
    ["rubric=ruled@1.0.0", "ba"],
    ["subjectType=ticket", "b"],
    ["subjectType=content&subjectId=a", "a"],
    ["status=Failed", "e"],
    ["status=Submitted&evaluator=aiprompt", "d"],
    ["outcome=BelowThreshold", "b"],
    ["evaluator=deterministic&outcome=Passed", "ca"],
    ["contextId=smoke", "d"],
    ["metadata.release=1.0", "ba"],
    ["metadata.release=1.0&metadata.beta=true", "a"],
    ["metadata.shard=2&rubric=ruled&subjectId=b", "b"],
    [`metadata.${encodeURIComponent('it\'s "odd".key')}=50%25`, "c"],
    ["metadata.release=2", ""],
    ["from=2000-01-01&to=2999-01-01&status=", "edcba"],
  ])("is filtered by %s", async (query, expected) => {
    expect(await found(query)).toBe(expected);
  });

  it("is filtered by model, and by a half-open period", async () => {
    expect(await found(`model=${model.name}`)).toBe("ed");
    expect(await found(`from=${made.b.createdAt}&to=${made.d.createdAt}`)).toBe("cb");
  });

  it.each(["rubric=ruled", "metadata.release=1.0", "to=2999-01-01"])(
    "pages through %s",
    async (query) => {
      let seen = "";
      for (let cursor = ""; cursor !== null; ) {
        const page = await ok("GET", `/v1/evaluations?${query}&limit=1&cursor=${cursor}`);
        seen += page.items[0].subjectId;
        cursor = page.nextCursor;
      }
      expect(seen).toBe(await found(query));
    },
  );
});

describe("a page of history", () => {
  beforeAll(async () => {
    batch = await ok("POST", "/v1/batches", {
      rubric: "ruled",
      items: [{ subject: { output: "" } }],
    });
    await eventually(`/v1/batches/${batch.id}`, { status: "Done" });
  });

  it.each([
    ["cursor=LAST", "autoindex_evaluations"],
    ["from=2026-01-01", "autoindex_evaluations"],
    ["status=Submitted&cursor=LAST", "autoindex_evaluations"],
    ["rubric=ruled&outcome=Passed&from=2026-01-01", "evaluations_by_rubric"],
    ["rubric=ruled&subjectId=a&subjectType=ticket", "evaluations_by_subject"],
    ["subjectDigest=0", "evaluations_by_digest"],
    ["rubric=ruled&status=Failed", "evaluations_by_status"],
    ["subjectType=ticket", "evaluations_by_type"],
    ["evaluator=Human", "evaluations_by_evaluator"],
    ["model=m", "evaluations_by_model"],
    ["outcome=GateFailed", "evaluations_by_outcome"],
    ["agentId=a", "evaluations_by_agent"],
    ["rubric=ruled&metadata.a=1&metadata.b=2&cursor=LAST", "PRIMARY KEY"],
    ["batch=BATCH&status=Failed&from=2026-01-01", "evaluations_by_batch"],
  ])("under %s is read in order from %s", async (query, index) => {
    const { DB, statements } = watchedDatabase();
    await ok("GET", `/v1/evaluations?${query.replace(/BATCH|LAST/, batch.id)}`, undefined, {
      env: { DB },
    });
    const plan = await queryPlan(statements.at(-1));
    expect(plan.split("\n")[0]).toMatch(new RegExp(`^SEARCH .*${index}`));
    expect(plan).not.toMatch(/TEMP B-TREE|SCAN evaluation/);
  });
});
