// Sound requests for the routes, so that one odd value in them gets past every other check.
import { SECRET } from "../platforms.ts";
import { modelRubric } from "../rubrics.ts";

/** A value for a schema of the API description, with every field. URLs lead to the test's model. */
export function exampleOf(given, schemas, modelUrl, name = "", depth = 0) {
  const schema = given.$ref ? schemas[given.$ref.split("/").at(-1)] : given;
  const inner = (one, innerName = name) => exampleOf(one, schemas, modelUrl, innerName, depth + 1);
  const [choice] = schema.anyOf ?? schema.oneOf ?? schema.allOf ?? [];
  if (choice) return inner(choice);
  if (schema.enum) return schema.enum[0];
  if (/url$/i.test(name)) return modelUrl;
  const [type] = [schema.type].flat();
  if (type === "array") return depth > 6 ? [] : [inner(schema.items ?? {})];
  if (type === "object") {
    const fields = Object.entries(schema.properties ?? { a: schema.additionalProperties || {} });
    return Object.fromEntries(fields.map(([key, one]) => [key, inner(one, key)]));
  }
  return { boolean: true, integer: 1, number: 1 }[type] ?? "a";
}

/** Makes one of each thing, and gives what names it in a path and a sound body for each route. */
export async function soundRequests({ ok, eventually, modelUrl }) {
  const settings = { model: `scripted-${crypto.randomUUID()}` };
  const whole = modelRubric({ settings });
  const { key: rubric } = await ok("POST", "/v1/rubrics", whole);
  await ok("POST", `/v1/rubrics/${rubric}/publish`);
  const subject = { input: "Open?", output: "Until six." };
  const about = { rubric, subject, subjectType: "ticket", subjectId: "1" };
  const answers = ["accuracy", "tone"].map((key) => ({ key, level: "Good", rationale: "Sound." }));
  const batch = { rubric, items: [{ subjectId: "1", subject, metadata: { a: 1 } }], total: 2 };
  const bodies = {
    "/v1/rubrics": whole,
    "/v1/evaluations": { ...about, settings, metadata: { a: 1 } },
    "/v1/batches": batch,
    "/v1/comparisons": { rubric, input: "Open?", a: "Yes", b: "No" },
    "/v1/prompts": { kind: "judge", name: "a", template: "Be fair." },
    "/v1/models": { id: "a", model: "a", baseUrl: modelUrl },
    "/v1/agents": { name: "a", links: [{ purpose: "SelfCheck", rubric }] },
    "/v1/suites": { name: "a", rubric },
    "/v1/tests": { name: "a", suite: "a", rubric, ...subject },
    "/v1/runs": { definition: { name: "a", rubric, cases: [{ name: "a" }] }, sendOutputs: true },
    "/v1/tasks": about,
    "/v1/keys": { scopes: ["read"] },
    "/v1/sources": { name: "a", kind: "standard", secret: SECRET, rubric },
    "/v1/sinks": { name: "a", kind: "webhook", secret: SECRET, url: modelUrl, enabled: false },
  };
  const ids = {};
  for (const [path, body] of Object.entries(bodies)) {
    const made = await ok("POST", path, body);
    ids[path] = made.id;
  }
  await eventually(`/v1/batches/${ids["/v1/batches"]}`, { submitted: 1 });
  const label = { subjectType: "ticket", subjectId: "1", reviewer: "a", answers };
  return {
    nameIn: (path, name) =>
      ({ ref: rubric, kind: "judge", id: ids[path.split("/", 3).join("/")] })[name] ?? "a",
    query: { rubric, subjectType: "ticket", subjectId: "1" },
    bodies: {
      ...bodies,
      "/v1/rubrics/validate": whole,
      "/v1/rubrics/diff": { base: rubric, draft: whole },
      "/v1/score": { rubric, answers },
      "/v1/subjects/{type}/{id}": subject,
      "/v1/batches/estimate": batch,
      "/v1/batches/{id}/items": { offset: 1, items: batch.items },
      "/v1/prompts/preview": about,
      "/v1/runs/{id}/outputs": { offset: 0, outputs: [{ subject }] },
      "/v1/agents/{name}/self-check": { subject },
      "/v1/agents/{name}/runs": { message: "Until six." },
      "/v1/tasks/{id}/save": { answers },
      "/v1/tasks/{id}/submit": { answers },
      "/v1/reviews": { ...about, reviewer: "a", answers },
      "/v1/reviews/import": { rubric, labels: [label] },
      "/mcp": { jsonrpc: "2.0", id: 1, method: "tools/call", params: { name: "a", arguments: {} } },
    },
  };
}
