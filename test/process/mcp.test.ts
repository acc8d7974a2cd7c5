import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { DOWN } from "../support/models.ts";
import { modelRubric } from "../support/rubrics.ts";
import { verdict } from "../support/scripted-control.ts";
import { startJudgingServer } from "../support/server.ts";

let server;
const clients = [];

beforeAll(async () => {
  server = await startJudgingServer();
  server.model.script("judge", [verdict({ accuracy: "Good", tone: "Good" })]);
  server.model.script("down", [DOWN]);
});
afterAll(async () => {
  await Promise.all(clients.map((client) => client.close()));
  await server.stop();
});

async function connect(key, options?) {
  const client = new Client({ name: "test", version: "1.0.0" }, options);
  const requestInit = { headers: { Authorization: `Bearer ${key}` } };
  await client.connect(
    new StreamableHTTPClientTransport(new URL("/mcp", server.url), { requestInit }),
  );
  clients.push(client);
  /** Gives the reply, which must be the same as text and as structured content. */
  const call = async (name, input) => {
    const { content, structuredContent, isError } = await client.callTool({
      name,
      arguments: input,
    });
    expect(JSON.parse(content[0].text)).toEqual(structuredContent);
    return { isError, ...structuredContent };
  };
  return { client, call };
}

const SCOPES = {
  evaluate_record_against_rubric: "evaluate",
  get_rubric: "read",
  get_rubric_subject: "read",
  get_rubric_consensus: "read",
  create_rubric_draft: "admin",
  submit_human_rubric: "review",
};

describe.each([
  ["2025-11-25", {}],
  ["2026-07-28", { versionNegotiation: { mode: "auto" } }],
])("the official client, on protocol %s", (protocol, options) => {
  it("lists the six tools, each with a description and a schema", async () => {
    const { client } = await connect(server.key, options);
    expect(client.getNegotiatedProtocolVersion()).toBe(protocol);
    const { tools } = await client.listTools();
    expect(tools.map(({ name }) => name)).toEqual(Object.keys(SCOPES));
    for (const { description, inputSchema } of tools) {
      expect(description).not.toBe("");
      expect(inputSchema).toMatchObject({ type: "object", additionalProperties: false });
    }
    // Some providers refuse a tool whose schema holds a Unicode property escape.
    expect(JSON.stringify(tools)).not.toContain("\\p{");
  });

  it("drafts a rubric, judges a record, records a review and reads their consensus", async () => {
    const { call } = await connect(server.key, options);
    const { key: rubric, status } = await call("create_rubric_draft", { rubric: modelRubric() });
    expect(status).toBe("Draft");
    expect(await call("get_rubric", { rubric: `${rubric}@draft` })).toMatchObject({
      version: null,
      criteria: [{ key: "accuracy" }, { key: "tone" }],
    });
    await server.api("POST", `/v1/rubrics/${rubric}/publish`);
    await server.api("PUT", `/v1/subjects/ticket/${protocol}`, { output: "At nine." });

    const record = { subjectType: "ticket", subjectId: protocol };
    expect((await call("get_rubric_subject", record)).data).toEqual({ output: "At nine." });
    const judged = await call("evaluate_record_against_rubric", { rubric, ...record });
    expect(judged).toMatchObject({ isError: false, status: "Submitted", score: 1 });
    const answers = ["accuracy", "tone"].map((key) => ({ key, level: "Fair" }));
    const review = await call("submit_human_rubric", {
      rubric,
      ...record,
      reviewer: "r1",
      answers,
    });
    expect(review).toMatchObject({ score: 0.5, evaluator: { name: "Human" } });
    const consensus = await call("get_rubric_consensus", { rubric, ...record });
    expect(consensus).toMatchObject({ count: 2, score: 0.75 });
  });
});

it("reports bad input and 'could not judge' as errors, with their cause", async () => {
  const { call } = await connect(server.key);
  const request = { rubric: modelRubric(), subject: { output: "x".repeat(3_000_000) } };
  expect(
    await call("evaluate_record_against_rubric", { ...request, settings: { model: "down" } }),
  ).toMatchObject({ isError: true, score: null, error: { code: "model_unavailable" } });
  const misspelt = await call("evaluate_record_against_rubric", { ...request, setings: {} });
  expect(misspelt.error.message).toContain('Did you mean "settings"?');
  expect((await call("get_rubric", { rubric: "nothing" })).error.code).toBe("rubric_not_found");
  expect((await call("get_rubric")).error.code).toBe("invalid_request");
});

it("needs a key, and for each tool the scope of its route", async () => {
  await expect(connect("not-a-key")).rejects.toThrow();
  for (const scope of ["read", "evaluate", "review"]) {
    const { body } = await server.api("POST", "/v1/keys", { scopes: [scope] });
    const { call } = await connect(body.key);
    for (const [name, needed] of Object.entries(SCOPES)) {
      const { error } = await call(name, {});
      expect(error.code, name).toBe(needed === scope ? "invalid_request" : "scope_missing");
    }
  }
});
