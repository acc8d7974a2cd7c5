// Fills a server with something of every kind, and reads it all back.
import { verdict } from "./scripted-control.ts";

const STOCK_SECRET = `whsec_${btoa("a sample secret of some length")}`;

async function call(server, method, path, body?, headers?) {
  const reply = await server.api(method, path, body, headers);
  if (reply.status < 300 || reply.status === 424) return reply.body;
  throw new Error(`${method} ${path}: ${reply.status} ${JSON.stringify(reply.body)}`);
}

export async function until(check) {
  for (const deadline = Date.now() + 60_000; !(await check()); ) {
    if (Date.now() > deadline) throw new Error(`This never came true: ${check}`);
    await new Promise((resolve) => setTimeout(resolve, 100));
  }
}

/** For a server from `startJudgingServer`. Nothing is left running. */
export async function stock(server) {
  const post = (path, body?) => call(server, "POST", path, body);
  const done = (path) => until(async () => (await call(server, "GET", path)).status === "Done");
  const rubric = "tone";
  const body = {
    key: rubric,
    name: "Tone",
    passThreshold: 0.5,
    scales: { grade: { type: "numeric", min: 0, max: 3 } },
    criteria: [{ key: "tone", name: "Tone", scale: "grade" }],
  };
  await post("/v1/rubrics", body);
  await post(`/v1/rubrics/${rubric}/publish`);
  await post("/v1/rubrics", { ...body, passThreshold: 0.6 });
  await post("/v1/keys", { name: "reader", scopes: ["read"] });
  await post("/v1/models", { id: "spare", model: "judge", baseUrl: server.model.url });

  server.model.script("judge", [verdict({ tone: 2 }), { when: "Refuse this", status: 401 }]);
  for (const text of ["First draft", "Grüße, 你好"]) {
    await call(server, "PUT", "/v1/subjects/ticket/t1", { text });
  }
  await post("/v1/evaluations", {
    rubric,
    subjectType: "ticket",
    subjectId: "t1",
    metadata: { team: "a" },
  });
  await post("/v1/evaluations", { rubric, subject: { output: "Refuse this" } });
  const items = ["ann", "bob", "cy"].map((subjectId) => ({
    subjectId,
    subject: { output: `Hello, ${subjectId}` },
  }));
  await done(`/v1/batches/${(await post("/v1/batches", { rubric, items })).id}`);
  await done(`/v1/erasures/${(await call(server, "DELETE", "/v1/subjects/content/cy")).id}`);

  const review = { reviewer: "Sample", answers: [{ key: "tone", value: 1, rationale: "Curt." }] };
  const label = await post("/v1/reviews", { rubric, subjectId: "ann", ...review });
  const task = await post("/v1/tasks", { rubric, subjectId: "bob" });
  await post(`/v1/tasks/${task.id}/save`, review);
  await post("/v1/prompts", {
    name: "taught",
    from: "default",
    examples: [{ evaluationId: label.id }],
  });

  server.model.script("judge", [{}]);
  const keyed = { "Idempotency-Key": "pair" };
  await call(server, "POST", "/v1/comparisons", { rubric, a: "Hi", b: "Hello" }, keyed);
  // The child comes first, so that a row refers to a later one.
  await post("/v1/suites", { name: "greetings", rubric });
  await post("/v1/suites", { name: "all" });
  await post("/v1/suites", { name: "greetings", rubric, parent: "all" });
  await post("/v1/tests", { name: "greets", suite: "greetings", input: "Hi", output: "Hello" });
  await done(`/v1/runs/${(await post("/v1/runs", { suite: "all" })).id}`);
  await post("/v1/agents", { name: "bot", links: [] });
  await post("/v1/agents/bot/runs", { id: "r1", input: "Hi", output: "Hello" });
  await post("/v1/sources", { name: "app", kind: "standard", secret: STOCK_SECRET, rubric });
  const sink = { name: "hook", kind: "webhook", url: server.model.url, enabled: false };
  await post("/v1/sinks", { ...sink, secret: STOCK_SECRET });
  await call(server, "PUT", "/v1/retention", { eraseAfterDays: 36_500 });
}

const LISTS = [
  "evaluations",
  "batches",
  "comparisons",
  "tasks",
  "runs",
  "tests",
  "suites",
  "keys",
  "erasures",
];
const PARTS = {
  evaluations: ["/calls", "/subject"],
  comparisons: ["", "/calls"],
  runs: ["/cases"],
};

/** The replies about what `stock` made, by path. */
export async function readStock(server) {
  const replies = {};
  const read = async (path) => {
    const { status, body } = await server.api("GET", path);
    replies[path] = status === 200 ? body : status;
    return body;
  };
  for (const list of LISTS) {
    for (const { id } of (await read(`/v1/${list}`)).items) {
      for (const part of PARTS[list] ?? []) await read(`/v1/${list}/${id}${part}`);
    }
  }
  for (const path of [
    "rubrics/tone",
    "rubrics/tone/versions",
    "rubrics/tone/stats",
    "subjects/ticket/t1",
    "subjects/agent-run/r1",
    "evaluations?metadata.team=a",
    "prompts/judge/taught",
    "agents/bot",
    "models/spare",
    "retention",
  ]) {
    await read(`/v1/${path}`);
  }
  return replies;
}
