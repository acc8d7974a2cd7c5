import { beforeAll, describe, expect, it } from "vitest";
import { finished } from "../support/archive.ts";
import { metered } from "../support/bill.ts";
import { publishedKey, record } from "../support/history.ts";
import { SECRET } from "../support/platforms.ts";
import { ruleRubric } from "../support/rubrics.ts";
import { makeSource } from "../support/sources.ts";
import { queryPlan, watchedDatabase } from "../support/watched-storage.ts";
import { api, modelUrl, ok, publish } from "../support/worker.ts";

// Walks /openapi.json, so a new list route is held to this without being named here.

/** One of everything that a list's path or filters can name. */
async function fillIn() {
  const { key: rubric } = await publish(ruleRubric());
  const subject = { output: "Yes, please." };
  const made = async (path, body) => (await ok("POST", path, body)).id;
  const definition = { name: "suite", rubric, cases: [{ name: "case", ...subject }] };
  const batch = await made("/v1/batches", { rubric, items: [{ subject }] });
  const sink = { name: "sink", kind: "webhook", url: modelUrl, secret: SECRET, enabled: false };
  await ok("POST", "/v1/sinks", sink);
  await ok("POST", "/v1/suites", { name: "suite" });
  return {
    filters: { rubric, batch, suite: "suite", from: "2026-01-01", to: "2026-01-02", days: 7 },
    inPath: {
      rubrics: rubric,
      batches: batch,
      evaluations: await made("/v1/evaluations", { rubric, subject }),
      comparisons: await made("/v1/comparisons", { rubric, a: "a", b: "b" }),
      runs: await made("/v1/runs", { definition }),
      prompts: "judge/default",
      sources: (await makeSource()).name,
      sinks: sink.name,
    },
  };
}

/** Each list by itself, then under each value of each filter. */
async function everyList() {
  const { filters, inPath } = await fillIn();
  const { paths } = await ok("GET", "/openapi.json");
  return Object.entries(paths).flatMap(([template, { get }]) => {
    const query = get?.parameters?.filter((parameter) => parameter.in === "query") ?? [];
    if (!query.some(({ name }) => name === "cursor")) return [];
    const path = template.replace(/\{.*\}/, inPath[template.split("/")[2]]);
    const choices = query
      .filter(({ name }) => name !== "cursor" && name !== "limit")
      .flatMap(({ name, schema }) =>
        (schema.enum ?? [filters[name] ?? "x"]).map(
          (value) => `&${name}${schema.type === "object" ? ".key" : ""}=${value}`,
        ),
      );
    return ["", ...choices].map((choice) => ({ template, path, choice }));
  });
}

let lists;
beforeAll(async () => {
  lists = await everyList();
});

/** A cursor of each form that a list may take. */
const cursorsFor = (path) => ["1", crypto.randomUUID(), "0".repeat(64), `${path.split("/")[2]}.a`];

async function laterPage({ path, choice }) {
  for (const cursor of cursorsFor(path)) {
    const url = `${path}?cursor=${cursor}${choice}`;
    if ((await api("GET", url)).body.error?.code !== "invalid_cursor") return url;
  }
  // A rubric's versions take only the id of one of them.
  return `${path}?cursor=${(await ok("GET", path)).items[0].versionId}${choice}`;
}

it("refuses a cursor that it did not give, in every list", async () => {
  for (const { path } of lists.filter(({ choice }) => choice === "")) {
    for (const cursor of ["nonsense", "-1", "1.5", "1e3", "9".repeat(30), "%20", "other.a"]) {
      const { status, body } = await api("GET", `${path}?cursor=${cursor}`);
      expect.soft([status, body.error?.code], `${path} ${cursor}`).toEqual([400, "invalid_cursor"]);
    }
    const { nextCursor } = await ok("GET", `${path}?limit=1&cursor=`);
    if (nextCursor) await ok("GET", `${path}?cursor=${encodeURIComponent(nextCursor)}`);
  }
});

/** Steps that read a JSON parameter, the one row that holds the epoch, or a queue that is kept empty. */
const HARMLESS = /VIRTUAL TABLE|SCAN (installation|archive_changes|CONSTANT ROW|\(subquery-\d+\)$)/;
/** A rubric's few versions are found by index, and then sorted. */
const VERSIONS = /^SEARCH rubric_versions USING INDEX \w+ \(rubric_id=/;
/** The exceptions, each bounded by something other than the length of the history. */
const ALLOWED = {
  // The tree of suites, to find those under the one asked for.
  "/v1/tests": /SCAN suites$/,
  // Totals over the rows that an index has found.
  "/v1/overview": /SCAN (placed|source|overall|contributions|totals|\d+ CONSTANT)|FOR GROUP BY/,
};

it("reads every list from an index, in order, under each of its filters", async () => {
  expect(new Set(lists.map(({ template }) => template)).size).toBeGreaterThanOrEqual(25);
  for (const list of lists) {
    const [{ template }, url] = [list, await laterPage(list)];
    const { DB, statements } = watchedDatabase();
    await ok("GET", url, undefined, { env: { DB } });
    const plans = await Promise.all(statements.map(queryPlan));
    const unindexed = plans
      .filter((plan) => !VERSIONS.test(plan))
      .flatMap((plan) => plan.split("\n"))
      .filter((step) => /SCAN|TEMP B-TREE|AUTOMATIC/.test(step))
      .filter((step) => !HARMLESS.test(step) && !ALLOWED[template]?.test(step));
    expect.soft(unindexed, url).toEqual([]);
  }
});

// A cursor turns any plan into a search of the ids, so only the rows read show a filter that scans.
describe("in a long history", () => {
  const LENGTH = 1500;
  const many = (more) =>
    Array.from({ length: LENGTH }, () => ({ accuracy: 1, daysAgo: 50, ...more }));
  const rowsRead = async (path, options?) =>
    (await metered(() => ok("GET", path, undefined, options))).d1RowsRead;

  it("reads few rows for a rare value of each filter, on the first page and on later ones", async () => {
    const [rubric, other] = [await publishedKey(), await publishedKey()];
    const { id: createdBy, key } = await ok("POST", "/v1/keys", {
      name: "own",
      scopes: ["evaluate"],
    });
    const rare = {
      contextId: "x",
      purpose: "Test",
      agentId: "x",
      model: "x",
      subjectType: "x",
      evaluator: "Decision",
    };
    const [oldest] = await record(rubric, [
      { ...rare, accuracy: 0, daysAgo: 60, createdBy, metadata: { key: "x" } },
    ]);
    const newest = (await record(rubric, many({}))).at(-1);
    await record(other, many({ accuracy: 0, daysAgo: 40 }));
    const filters = [
      ...Object.entries(rare).map((pair) => pair.join("=")),
      `subjectId=${oldest.subjectId}`,
      `subjectDigest=${oldest.subjectDigest}`,
      "metadata.key=x",
      `rubric=${rubric}&outcome=BelowThreshold`,
      `rubric=${rubric}&passed=false`,
    ];
    for (const cursor of ["", newest.id]) {
      for (const [filter, options] of [...filters.map((one) => [one]), ["", { key }]]) {
        const path = `/v1/evaluations?cursor=${cursor}&${filter}`;
        expect((await ok("GET", path, undefined, options)).items.at(-1).id, path).toBe(oldest.id);
        expect.soft(await rowsRead(path, options), path).toBeLessThan(LENGTH / 20);
      }
    }
  });

  it("does not read erased evaluations again for each day's retention", async () => {
    await record(await publishedKey(), many({ daysAgo: 400, erasedAt: "2026-01-01", notes: null }));
    await ok("PUT", "/v1/retention", { eraseAfterDays: 300 });
    const used = await metered(async () => finished(await ok("POST", "/v1/retention/run", {})));
    expect(used.d1RowsRead).toBeLessThan(LENGTH / 3);
  });
});
