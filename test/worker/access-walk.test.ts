// One key makes something of every kind, and others then name those things at every route, page and
// tool. A new one fails the first test until it has a request here, or a reason to need none.
import { env } from "cloudflare:workers";
import { expect, it } from "vitest";
import { YES_NO } from "../support/rubrics.ts";
import { verdict } from "../support/scripted-control.ts";
import { type Ask, doors } from "../support/walk.ts";
import { eventually, keyWith, ok, publish, scripted } from "../support/worker.ts";

const TEXT = "the-owners-text";
const RATIONALE = "the-judges-reason";
const rubric = "walked";

const judged = verdict({ right: { answer: "No", rationale: RATIONALE } });
const model = await scripted(judged);
const criteria = [{ key: "right", name: "Right", scale: "yesNo" }];
const settings = { model: model.name };
await publish({
  key: rubric,
  name: "Walked",
  passThreshold: 0.5,
  scales: { yesNo: YES_NO },
  criteria,
  settings,
});
await ok("POST", "/v1/agents", { name: "bot", links: [{ purpose: "SelfCheck", rubric }] });

const owner = await keyWith("evaluate");
const make = (path, body, method = "POST") => ok(method, path, body, { key: owner });
const subject = { text: TEXT };
const named = { subjectType: "ticket", subjectId: "t1" };
const { digest } = await make("/v1/subjects/ticket/t1", subject, "PUT");
const evaluation = await make("/v1/evaluations", { rubric, ...named });
const items = [{ subjectId: "b1", subject }];
const batch = await make("/v1/batches", { rubric, items });
const openBatch = await make("/v1/batches", { rubric, items: [], total: 1 });
const definition = { name: "suite", rubric, cases: [{ name: "case", input: "Hi" }] };
const [run, openRun] = [
  await make("/v1/runs", { definition, sendOutputs: true }),
  await make("/v1/runs", { definition, sendOutputs: true }),
];
const outputs = { offset: 0, outputs: [{ subject }] };
await make(`/v1/runs/${run.id}/outputs`, outputs);
await make("/v1/agents/bot/runs", { id: "r1", message: TEXT });
await eventually(`/v1/batches/${batch.id}`, { status: "Done" });
await eventually(`/v1/runs/${run.id}`, { status: "Done" });
const pairJudge = { model: (await scripted({})).name };
const pair = { rubric, a: TEXT, b: "Other", settings: pairJudge };
const comparison = await make("/v1/comparisons", pair);
await ok("POST", "/v1/tests", { name: "gate", rubric, input: "Hi", output: "Hello" });

const answers = [{ key: "right", level: "Yes" }];
const review = { reviewer: "ann", answers };
await ok("POST", "/v1/reviews", { rubric, ...named, ...review });
// Another subject is in the queue, and a reviewer holds it.
const holder = await keyWith("review");
const task = await ok("POST", "/v1/tasks", { rubric, subject: { text: "Queued" } });
await ok("POST", `/v1/tasks/${task.id}/save`, review, { key: holder });

const at = ({ id }, body?): Ask => ({ params: { id }, body });
const sending = (...bodies): Ask[] => bodies.map((body) => ({ body }));
const names = [
  named,
  { subjectId: "b1" },
  { subjectId: digest },
  { subjectType: "agent-run", subjectId: "r1" },
  { subjectType: "test-run", subjectId: `${run.id}:0` },
];
const eachName = (rest) => sending(...names.map((name) => ({ ...name, ...rest })));
const records = names.map(({ subjectType: type = "content", subjectId: id }) => ({ type, id }));
const history = [{}, { subjects: "last" }, { subjectDigest: digest }, { batch: batch.id }].map(
  (query) => ({ query }),
);
const ofRubric = { params: { ref: rubric, key: rubric } };
const each = (asks: Ask | Ask[], ...doorNames) => doorNames.map((name) => [name, [asks].flat()]);

const ASKS: Record<string, Ask[]> = Object.fromEntries([
  ...each(
    eachName({ rubric }),
    "POST /v1/evaluations",
    "POST /v1/tasks",
    "POST /v1/prompts/preview",
    "tool evaluate_record_against_rubric",
  ),
  ...each(eachName({ rubric, ...review }), "POST /v1/reviews", "tool submit_human_rubric"),
  ...each(
    names.map((name) => ({ body: { rubric, labels: [{ ...name, ...review }] } })),
    "POST /v1/reviews/import",
  ),
  ...each(eachName({}), "tool get_rubric_subject"),
  ...each(
    eachName({}).map((ask) => ({ ...ask, params: { name: "bot" } })),
    "POST /v1/agents/{name}/self-check",
  ),
  ...each(
    { params: { name: "bot" }, body: { id: "r1", message: "Mine" } },
    "POST /v1/agents/{name}/runs",
  ),
  ...each(
    records.map((params) => ({ params })),
    "GET /v1/subjects/{type}/{id}",
  ),
  ...each(
    [...records.filter(({ id }) => id !== digest), { type: "stored-test", id: "gate" }].map(
      (params) => ({
        params,
        body: { text: "Mine", message: "Mine", actualOutput: "Mine" },
      }),
    ),
    "PUT /v1/subjects/{type}/{id}",
  ),
  ...each(
    history,
    "GET /v1/evaluations",
    "GET /v1/evaluations/export",
    "page /evaluations",
    "page /evaluations/export",
  ),
  ...each(
    at(evaluation),
    "GET /v1/evaluations/{id}",
    "GET /v1/evaluations/{id}/calls",
    "GET /v1/evaluations/{id}/subject",
    "page /evaluations/{id}",
    "page /evaluations/{id}/calls",
    "form /evaluations/{id}/review",
  ),
  ...each(
    sending({ rubric, subjectType: "ticket", items: [{ subjectId: "t1" }] }),
    "POST /v1/batches",
    "POST /v1/batches/estimate",
  ),
  ...each(
    at(batch),
    "GET /v1/batches/{id}",
    "GET /v1/batches/{id}/results",
    "GET /v1/batches/{id}/points",
    "GET /v1/batches/{id}/export",
    "page /batches/{id}",
    "page /batches/{id}/export",
  ),
  ...each(at(openBatch, { offset: 0, items }), "POST /v1/batches/{id}/items"),
  ...each(
    at(openBatch),
    "POST /v1/batches/{id}/cancel",
    "POST /v1/batches/{id}/retry",
    "form /batches/{id}/cancel",
    "form /batches/{id}/retry",
  ),
  ...each(
    at(comparison),
    "GET /v1/comparisons/{id}",
    "GET /v1/comparisons/{id}/pair",
    "GET /v1/comparisons/{id}/calls",
  ),
  ...each(sending({ definition, sendOutputs: true, baselineRun: run.id }), "POST /v1/runs"),
  ...each(
    at(run),
    "GET /v1/runs/{id}",
    "GET /v1/runs/{id}/cases",
    "GET /v1/runs/{id}/points",
    "page /runs/{id}",
  ),
  ...each({ ...at(run), query: { baseline: run.id } }, "GET /v1/runs/{id}/comparison"),
  ...each(at(openRun, outputs), "POST /v1/runs/{id}/outputs"),
  ...each(at(openRun), "POST /v1/runs/{id}/cancel", "form /runs/{id}/cancel"),
  ...each(at(task), "GET /v1/tasks/{id}", "DELETE /v1/tasks/{id}", "page /review/{id}"),
  ...each(at(task, { assignee: null }), "POST /v1/tasks/{id}/assign"),
  ...each(at(task, { reviewer: "ann" }), "POST /v1/tasks/{id}/claim", "POST /v1/tasks/{id}/skip"),
  ...each(at(task, review), "POST /v1/tasks/{id}/save", "POST /v1/tasks/{id}/submit"),
  ...each(
    at(task, {}),
    "form /review/{id}/save",
    "form /review/{id}/submit",
    "form /review/{id}/correct",
    "form /review/{id}/skip",
  ),
  ...each(sending({ rubric, reviewer: "ann" }), "POST /v1/tasks/next", "form /review/next"),
  ...each({ query: { rubric, ...named } }, "GET /v1/consensus"),
  ...each(sending({ rubric, ...named }), "tool get_rubric_consensus"),
  ...each(
    { ...ofRubric, body: { baseline: batch.id, candidates: [] } },
    "POST /v1/rubrics/{ref}/alignment",
  ),
  ...each({ params: { name: "gate" } }, "GET /v1/tests/{name}"),
  ...each({}, "GET /v1/recent-outputs"),
  ...each({}, "page /", "GET /v1/overview", "GET /v1/tasks", "page /review"),
  ...each(
    {},
    "GET /v1/batches",
    "GET /v1/runs",
    "GET /v1/comparisons",
    "page /batches",
    "page /runs",
  ),
  ...each(
    ofRubric,
    ...doors
      .filter(({ name, reads }) => reads && /\/rubrics\/\{\w+\}(\/[a-z/]+)?$/.test(name))
      .map(({ name }) => name),
  ),
]);

/** These take no subject's name and no id of a key's work: only configuration, or content itself. */
const NAMING_NOTHING = [
  /^GET \/v1\/(agents|suites|models|prompts)(\/\{\w+\})*(\/revisions)?$/,
  /^GET \/v1\/(evaluators|pauses|rubrics|tests)$/,
  /^POST \/v1\/(rubrics\/(validate|diff)|score|calibrate(\/cascade)?|comparisons|traces|sign-in-links)$/,
  /^(page \/rubrics|(page|form) \/evaluate|tool get_rubric)$/,
  /^(page \/suites(\/\{name\})?|form \/suites\/\{name\}\/run|form \/evaluate\/waiting)$/,
  // These take a file, and uploads.test.ts tries them with each scope. Labels need `read`.
  /^((page|form) \/batches\/new|form \/rubrics\/\{key\}\/labels)(\/preview)?$/,
  // The queue chooses what it draws, and the tools are walked one by one.
  /^(POST \/v1\/rubrics\/\{ref\}\/queue|form \/review\/fill|(GET|POST) \/mcp)$/,
];

const admits = ({ scopes }, held) =>
  scopes !== "public" && held.some((one) => scopes.includes(one));

async function walk(scopes, key, chosen = (_door) => true) {
  const replies = [];
  for (const door of doors.filter((one) => admits(one, scopes) && chosen(one))) {
    for (const ask of ASKS[door.name] ?? []) {
      const { status, body } = await door.open(key, ask);
      const text = JSON.stringify(body);
      expect(status, `${door.name} ${text}`).toBeLessThan(500);
      replies.push({ door: door.name, status, text });
    }
  }
  return replies;
}

const showing = (replies, secret) => [
  ...new Set(replies.flatMap(({ door, text }) => (text.includes(secret) ? door : []))),
];

async function theOwnersThings() {
  const ids = JSON.stringify([openBatch.id, openRun.judgings[0].batchId]);
  const replies = await env.DB.batch([
    env.DB.prepare("SELECT * FROM subjects"),
    env.DB.prepare("SELECT * FROM agent_runs"),
    env.DB.prepare("SELECT * FROM batches WHERE id IN (SELECT value FROM json_each(?))").bind(ids),
    env.DB.prepare("SELECT * FROM tasks WHERE id = ?").bind(task.id),
    env.DB.prepare("SELECT * FROM task_answers WHERE task_id = ?").bind(task.id),
    env.DB.prepare("SELECT id, status FROM evaluations WHERE created_by = 'admin'"),
  ]);
  return replies.map(({ results }) => results);
}

it("has a request for every route, page and tool that is open to more than admins", () => {
  const open = doors.filter((door) => admits(door, ["read", "evaluate", "review"]));
  const forgotten = open.filter(
    ({ name }) => !ASKS[name] && !NAMING_NOTHING.some((one) => one.test(name)),
  );
  expect(forgotten.map(({ name }) => name)).toEqual([]);
  expect(Object.keys(ASKS).filter((name) => !doors.some((door) => door.name === name))).toEqual([]);
});

it("gives a key without read nothing of another key's, and lets it change nothing", async () => {
  const before = await theOwnersThings();
  const scopes = ["evaluate", "review"];
  const replies = await walk(scopes, await keyWith(...scopes));
  const secrets = [TEXT, RATIONALE, evaluation.id, comparison.id];
  // A refusal repeats the id that it was given.
  const given = replies.filter(({ status }) => status < 400);
  for (const secret of [TEXT, RATIONALE]) expect(showing(replies, secret)).toEqual([]);
  for (const secret of [...secrets, batch.id, run.id]) expect(showing(given, secret)).toEqual([]);
  const byName =
    /^(POST \/v1\/(evaluations|tasks|reviews.*|agents.*|runs.*)|\w+ \/v1\/subjects.*|tool .*)$/;
  expect(given.filter(({ door }) => byName.test(door))).toEqual([]);
  expect(await theOwnersThings()).toEqual(before);
});

const everything = ["read", "evaluate", "review"];
const judges = ({ name }) => /^(POST \/v1\/(evaluations|.*self-check)|tool evaluate_)/.test(name);
const asks = (door) => door.reads || judges(door) || door.name.endsWith("alignment");

it("hides the judge's answers from a key with every scope, while it has a task open", async () => {
  const key = await keyWith(...everything);
  const seen = await walk(everything, key, asks);
  // These give a score with no rationale.
  const SCORES = /"(score|actual|aiMean)":0\b/;
  const scoring = (replies) => [
    ...new Set(
      replies.flatMap(({ door, text }) =>
        /runs|consensus|alignment/.test(door) && SCORES.test(text) ? door : [],
      ),
    ),
  ];
  const reports = (replies) => replies.filter(({ door }) => /calibration|drift|change/.test(door));
  const judgedIds = (
    await ok("GET", `/v1/evaluations?subjectDigest=${digest}&evaluator=LLM`)
  ).items.map(({ id }) => id);
  const naming = (replies) => judgedIds.flatMap((id) => showing(reports(replies), id));
  expect(showing(seen, RATIONALE).length).toBeGreaterThan(10);
  expect(scoring(seen).length).toBeGreaterThan(2);
  expect(naming(seen).length).toBeGreaterThan(2);

  const own = [];
  for (const name of [named, { subjectType: "agent-run", subjectId: "r1" }]) {
    own.push(await ok("POST", "/v1/tasks", { rubric, ...name }));
    await ok("POST", `/v1/tasks/${own.at(-1).id}/claim`, { reviewer: "bo" }, { key });
  }
  const blind = await walk(everything, key, asks);
  expect([showing(blind, RATIONALE), scoring(blind), naming(blind)]).toEqual([[], [], []]);
  const filtered = () => ok("GET", "/v1/evaluations?outcome=BelowThreshold", undefined, { key });
  expect((await filtered()).items).toEqual([]);

  for (const { id } of own) {
    await ok("POST", `/v1/tasks/${id}/submit`, { reviewer: "bo", answers }, { key });
  }
  expect((await filtered()).items).not.toEqual([]);
});

it("lets a key with read see what another made, and change none of it", async () => {
  const before = await theOwnersThings();
  const replies = await walk(everything, await keyWith(...everything));
  expect(showing(replies, TEXT)).toContain("GET /v1/subjects/{type}/{id}");
  expect(await theOwnersThings()).toEqual(before);
});
