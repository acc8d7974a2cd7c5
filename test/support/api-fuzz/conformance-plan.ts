// Fills a server with real records, and lists a sound request for each operation that reaches them.
import { expect, vi } from "vitest";
import { OTHER_SECRET, SECRET, signed } from "../platforms.ts";
import { grouping } from "../proposals.ts";
import { modelRubric, times } from "../rubrics.ts";
import { verdict } from "../scripted-control.ts";
import { soundRequests } from "./examples.ts";

const LABELLED = 60;

function clientOf(server) {
  async function ok(method, path, body?, headers?) {
    const reply = await server.api(method, path, body, headers);
    expect(reply.status, `${path} ${JSON.stringify(reply.body)}`).toBeLessThan(300);
    return reply.body;
  }
  const eventually = (path, expected) =>
    vi.waitFor(async () => expect(await ok("GET", path)).toMatchObject(expected), {
      timeout: 90_000,
      interval: 200,
    });
  return { ok, eventually, modelUrl: server.model.url };
}

/** Verdicts and labels that mostly agree, which statistics need before they give any figure. */
async function labelledHistory({ ok, eventually }, model, { rubric, settings }) {
  const answersAt = (level) => ["accuracy", "tone"].map((key) => ({ key, level }));
  const replies = ["Poor", "Good"].map((level) => ({
    when: `${level} reply`,
    ...verdict({ accuracy: level, tone: level }),
  }));
  model.script(settings.model, replies);
  const items = times(LABELLED + 10, (index) => ({
    subjectId: `s${index}`,
    subject: { input: `Question ${index}`, output: `${index % 2 ? "Good" : "Poor"} reply` },
    metadata: { release: index % 3 ? "new" : "old" },
  }));
  const batch = await ok("POST", "/v1/batches", { rubric, items });
  await eventually(`/v1/batches/${batch.id}`, { status: "Done" });
  const labels = items.slice(0, LABELLED).map(({ subjectId, subject }, index) => ({
    subjectId,
    subject,
    reviewer: "Ada",
    answers: answersAt(index % 2 && index % 7 ? "Good" : "Poor"),
  }));
  await ok("POST", "/v1/reviews/import", { rubric, labels, random: true });
  return batch.id;
}

/** A finished run with a baseline, whose case has criteria of its own. */
async function comparedRun({ ok, eventually }, rubric) {
  const cases = [{ name: "a", output: "Until six.", criteria: ["Names an hour"] }];
  const finished = async (fields) => {
    const { id } = await ok("POST", "/v1/runs", {
      definition: { name: "b", rubric, cases },
      ...fields,
    });
    await eventually(`/v1/runs/${id}`, { status: "Done" });
    return id;
  };
  return finished({ baselineRun: await finished({}) });
}

/** The requests that carry an export into the server `empty`. */
async function importOf({ ok }, { url, key, api }) {
  const { header, cursor: start } = await ok("POST", "/v1/exports");
  const parts = [];
  for (let cursor = start; cursor; ) {
    const { part, nextCursor } = await ok("POST", "/v1/exports/next", { cursor });
    if (part) parts.push(part);
    cursor = nextCursor;
  }
  // An export is refused after an erasure, and the first server is about to make one.
  const { body: unchanged } = await api("POST", "/v1/exports");
  const [server, id] = [{ url, key }, "0".repeat(64)];
  return {
    "POST /v1/exports/next": [{ server, body: { cursor: unchanged.cursor } }],
    "PUT /v1/imports/{id}": [{ server, params: { id }, body: header }],
    "PUT /v1/imports/{id}/parts/{index}": parts.map((body, index) => ({
      server,
      params: { id, index },
      body,
    })),
    "PUT /v1/imports/{id}/end": [{ server, params: { id }, body: { header, parts: parts.length } }],
  };
}

/** A source with a delivery and a sink with one, and requests whose every address is the mock's. */
async function integrations({ ok, eventually, modelUrl }, mockUrl, rubric) {
  const event = { input: "Open?", output: "Until six." };
  await ok("PATCH", "/v1/sinks/a", { url: mockUrl, enabled: true });
  await ok("POST", "/v1/sources", { name: "traces", kind: "otlp", rubric });
  await ok("POST", "/v1/hooks/a", event, signed("a", JSON.stringify(event)));
  await eventually("/v1/sources/a", { counts: { received: 1, waiting: 0 } });
  const source = {
    name: "b",
    kind: "openai",
    secret: SECRET,
    apiKey: "k",
    baseUrl: mockUrl,
    rubric,
  };
  const sink = { name: "b", kind: "langfuse", secret: "s", publicKey: "p", url: mockUrl };
  const { items } = await ok("GET", "/v1/sources/a/deliveries");
  const delivery = [{ params: { name: "a", id: items[0].id } }];
  const rotation = [{ body: { secret: OTHER_SECRET } }];
  return {
    "POST /v1/models": [{ body: { id: "b", model: "b", baseUrl: modelUrl, inputPrice: 1 } }],
    "POST /v1/sources": [{ body: source }, { body: source }],
    "POST /v1/sinks": [{ body: sink }, { body: sink }],
    "PATCH /v1/sources/{name}": [{ body: { dailyCap: 100 } }, { body: { dailyCap: -1 } }],
    "PATCH /v1/sinks/{name}": [{ body: { enabled: false } }, { body: { enabled: 7 } }],
    "POST /v1/sources/{name}/rotate": rotation,
    "POST /v1/sinks/{name}/rotate": rotation,
    "GET /v1/sources/{name}/deliveries/{id}": delivery,
    "DELETE /v1/sources/{name}/deliveries/{id}": delivery,
    "POST /v1/sources/{name}/test": [{ body: event }],
    // A signature is of the bytes, and Python writes an empty object as JavaScript does.
    "POST /v1/hooks/{name}": [{ body: {}, headers: signed("b", "{}") }],
    "POST /v1/traces": [{ body: { resourceSpans: [] } }],
  };
}

/** Sound requests that differ from the usual one of their path, or that reach a further status. */
async function specialRequests(client, sound, model) {
  const { ok } = client;
  const { rubric, settings, ...about } = sound.bodies["/v1/evaluations"];
  const baseline = await labelledHistory(client, model, { rubric, settings });
  const run = [{ params: { id: await comparedRun(client, rubric) } }];
  await ok("DELETE", `/v1/rubrics/${rubric}/draft`);
  const improvement = await ok("POST", `/v1/rubrics/${rubric}/improvements`, {
    subjects: LABELLED,
  });
  await ok("PUT", "/v1/subjects/a/gone", about.subject);
  const erasure = await ok("DELETE", "/v1/subjects/a/gone");
  const spare = modelRubric({ key: "spare" });
  const { id: task } = await ok("POST", "/v1/tasks", { rubric, subject: { output: "Other." } });
  const criteria = [{ description: "Names an hour", points: 2, tags: ["hours"] }];
  const items = [{ subject: about.subject, criteria }];
  const points = await ok("POST", "/v1/batches", { rubric: "builtin:checklist", items });
  const oracles = [{ type: "llm-judge", config: { criteria: ["Names an hour"] } }];
  await ok("POST", "/v1/tests", { name: "inline", output: "Until six.", oracles });
  await ok("POST", "/v1/suites", { name: "empty" });
  await ok("POST", "/v1/rubrics", modelRubric({ key: "draft" }));

  model.script("grouper", grouping(["no-date", "rude-tone"]));
  const outputs = ["No date.", "Rude."].map((note) => ({
    subject: about.subject,
    mark: "bad",
    note,
  }));
  const evaluationId = sound.nameIn("/v1/evaluations", "id");
  model.script("broken", [{ status: 400, body: { error: { message: "No." } } }]);
  const broken = (path) => ({ body: { ...sound.bodies[path], settings: { model: "broken" } } });
  const headers = { Accept: "application/json, text/event-stream" };
  const inMcp = (body) => ({ headers, body: { jsonrpc: "2.0", ...body } });
  const [ofSpare, ofImprovement] = [{ ref: "spare" }, { id: improvement.id }].map((params) => [
    { params },
  ]);
  return {
    "POST /v1/rubrics": [{ body: spare }],
    "POST /v1/rubrics/propose": [{ body: { name: "a", model: "grouper", outputs } }],
    "POST /v1/rubrics/import": [
      { body: { name: "a", table: "Criterion,Poor,Good\nTone,Rude,Warm" } },
    ],
    "POST /v1/tests/from-evaluation": [{ body: { evaluationId } }],
    "POST /v1/rubrics/{ref}/publish": ofSpare,
    "POST /v1/rubrics/{ref}/retire": ofSpare,
    "DELETE /v1/rubrics/{ref}/draft": [{ params: { ref: "draft" } }],
    "GET /v1/rubrics/{ref}/diff": [{ query: { from: "1.0.0", to: "1.0.0" } }],
    "GET /v1/rubrics/{ref}/stats": [{ query: { groupBy: "day" } }],
    "GET /v1/rubrics/{ref}/drift": [
      {},
      { query: { key: "release", previous: "old", current: "new" } },
    ],
    "POST /v1/rubrics/{ref}/alignment": [{ body: { baseline, candidates: [baseline] } }],
    "GET /v1/improvements/{id}": ofImprovement,
    "POST /v1/improvements/{id}/advance": ofImprovement,
    "POST /v1/evaluations": [
      {},
      broken("/v1/evaluations"),
      { headers: { Prefer: "respond-async" } },
    ],
    "POST /v1/comparisons": [{}, broken("/v1/comparisons")],
    "GET /v1/evaluations/export": [{}, { query: { format: "jsonl" } }],
    "GET /v1/batches/{id}/points": [{ params: { id: points.id } }],
    "GET /v1/consensus": [{ query: { rubric, subjectId: "s1" } }],
    "POST /v1/calibrate": [
      {
        body: {
          samples: times(40, (n) => ({ expected: n % 2, actual: n / 40 })),
          unlabelled: [0, 1],
        },
      },
    ],
    "POST /v1/calibrate/cascade": [
      { body: { samples: times(99, (n) => ({ confidence: n / 99, changed: n < 5 })) } },
    ],
    "GET /v1/runs/{id}": [...run, {}],
    "GET /v1/runs/{id}/cases": [...run, {}],
    "GET /v1/runs/{id}/points": run,
    "GET /v1/runs/{id}/comparison": run,
    "POST /v1/tests/{name}/promote-criteria": [{ params: { name: "inline" } }],
    "DELETE /v1/suites/{name}": [{ params: { name: "empty" } }],
    "POST /v1/tasks/{id}/assign": [{ body: { assignee: null } }],
    "POST /v1/tasks/{id}/skip": [{ params: { id: task } }],
    "DELETE /v1/tasks/{id}": [{ params: { id: task } }],
    "POST /v1/tasks/{id}/submit": [{ params: { id: sound.nameIn("/v1/tasks", "id") } }],
    "GET /v1/erasures/{id}": [{ params: { id: erasure.id } }],
    "GET /v1/storage": [{}, { headers: { Authorization: "Bearer unknown" } }],
    "PUT /v1/retention": [{ body: { eraseAfterDays: 365 } }],
    "POST /mcp": [
      inMcp({ id: 1, method: "tools/list" }),
      inMcp({ method: "notifications/initialized" }),
      {},
    ],
  };
}

/**
 * Gives the requests in stages: those that end a record come after all that read it. `empty` is a
 * second server, which an import needs.
 */
export async function conformancePlan(server, empty, mockUrl) {
  const client = clientOf(server);
  const sound = await soundRequests(client);
  const special = {
    ...(await importOf(client, empty)),
    ...(await specialRequests(client, sound, server.model)),
    ...(await integrations(client, mockUrl, sound.query.rubric)),
  };
  const { paths } = await client.ok("GET", "/openapi.json");
  const requests = Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).flatMap(([verb, { requestBody }]) => {
      const method = verb.toUpperCase();
      const names = [...path.matchAll(/\{(\w+)\}/g)].map(([, name]) => name);
      const params = Object.fromEntries(names.map((name) => [name, sound.nameIn(path, name)]));
      const body = requestBody && (sound.bodies[path] ?? {});
      const own = special[`${method} ${path}`] ?? [{}];
      return own.map((fields) => ({ method, path, params, body, ...fields }));
    }),
  );
  const ends = ({ method, path }) =>
    method === "DELETE" || /cancel|retire|submit|withdraw/.test(path);
  // What lies inside a record is ended before the record.
  const last = requests.filter(ends).sort((a, b) => b.path.length - a.path.length);
  const stages = [requests.filter((request) => !ends(request)), last];
  return { url: server.url, key: server.key, mockUrl, stages };
}
