// Real frameworks run an agent against the scripted model, and export its traces to the server.
import { afterAll, beforeAll, describe, expect, it, vi } from "vitest";
import { viewOf } from "../../src/subject/view.ts";
import { installJavaScriptAgents, installPythonAgents, runAgent } from "../support/agents.ts";
import { INSTALL_MS } from "../support/installing.ts";
import { profileOn } from "../support/models.ts";
import { describeWithPython } from "../support/python.ts";
import { startJudgingServer } from "../support/server.ts";
import { CLAIM, IMAGE, INSTRUCTIONS, openShop, QUESTION } from "../support/shop.ts";

let server: Awaited<ReturnType<typeof startJudgingServer>>;
beforeAll(async () => {
  server = await startJudgingServer();
});
afterAll(() => server.stop());

const until = (check) => vi.waitFor(check, { timeout: 60_000, interval: 100 });
const get = async (path) => (await server.api("GET", path)).body;

/** Makes the shop's runs, and gives what a rule reads of each that was judged, by its name. */
async function judgeRuns(name, command, variables) {
  const { model, api, url, key } = server;
  await api("POST", "/v1/models", profileOn(model.url, name, { capabilities: ["vision"] }));
  const source = { name, kind: "otlp", rubric: "builtin:answer-quality", settleMs: 0 };
  await api("POST", "/v1/sources", { ...source, settings: { model: name } });
  await runAgent(command, {
    SHOP: openShop(model),
    OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: `${url}/v1/traces`,
    OTEL_EXPORTER_OTLP_TRACES_HEADERS: `Authorization=Bearer%20${key},X-Assay-Source=${name}`,
    ...variables,
  });
  const counts = { received: 6, sampled: 4, failed: 2, agentFailed: 2 };
  await until(async () => expect(await get(`/v1/sources/${name}`)).toMatchObject({ counts }));
  const evaluations = await until(async () => {
    const { items } = await get(`/v1/evaluations?metadata.source=${name}`);
    expect(items.map(({ status }) => status)).toEqual(Array(4).fill("Submitted"));
    return items;
  });
  const runs = {};
  for (const { id, metadata } of evaluations) {
    const { data } = await get(`/v1/evaluations/${id}/subject`);
    runs[metadata.model] = { ...data, ...viewOf({ data }) };
  }
  return runs;
}

async function checkAgent(name, command, { variables = {}, recordsTools = true } = {}) {
  const runs = await judgeRuns(name, command, variables);
  const lookUp = {
    name: "lookupOrder",
    arguments: { id: "A17" },
    result: { total: 25 },
    failed: false,
  };
  const refund = {
    name: "refund",
    arguments: { id: "A17", amount: 40 },
    result: "card expired",
    failed: false,
  };
  expect(runs.refused).toMatchObject({
    input: [
      { role: "system", content: INSTRUCTIONS },
      { role: "user", content: QUESTION },
    ],
    output: `One moment.\n\n${CLAIM}`,
    lastReply: CLAIM,
    toolCalls: [lookUp, refund],
  });
  expect(JSON.stringify(runs.refused.tools ?? []).includes("Refund an order")).toBe(recordsTools);
  const thrown = { name: "refund", arguments: { amount: 400 }, failed: true };
  expect(runs["tool-throws"]).toMatchObject({
    output: "That failed.",
    toolCalls: [thrown, refund, lookUp],
  });
  expect(runs["long-chat"]).toMatchObject({ output: "It cost 25 euros.", toolCalls: [lookUp] });
  const asked = runs["long-chat"].input.filter(({ role }) => role === "user");
  expect([asked.length, asked.at(-1).content]).toEqual([36, QUESTION]);
  expect(runs.image.output).toBe("A dot.");

  const prompts = server.model.requests(name).map(({ body }) => JSON.stringify(body.messages));
  expect(prompts.find((prompt) => prompt.includes(CLAIM))).toMatch(
    /Refund order A17.*One moment.*lookupOrder.*25.*calls refund.*card expired.*I refunded/,
  );
  expect(prompts.find((prompt) => prompt.includes("A dot."))).toContain(`"url":"${IMAGE}"`);
  expect(prompts.join()).not.toMatch(/langchain_core|Still looking/);
}

describe("in JavaScript", () => {
  beforeAll(installJavaScriptAgents, INSTALL_MS);

  it.each([
    ["ai-sdk-5", "ai-sdk.js", "5"],
    ["ai-sdk-6", "ai-sdk.js", "6"],
    ["ai-sdk-7", "ai-sdk.js", "7"],
    ["langgraph-openinference", "langgraph.js", "openinference"],
    ["langgraph-langfuse", "langgraph.js", "langfuse"],
  ])("%s is judged on what its agent did", (name, ...command) => checkAgent(name, command));
});

describeWithPython("in Python", () => {
  beforeAll(installPythonAgents, INSTALL_MS);

  it.each([
    ["langchain-openinference", "langchain_agent.py", "openinference"],
    ["langchain-openllmetry", "langchain_agent.py", "openllmetry"],
  ])("%s is judged on what its agent did", (name, ...command) => checkAgent(name, command));

  // At the default limit, this instrumentation loses the reply of a long chat altogether.
  it("openai-agents is judged on what its agent did", () =>
    checkAgent("openai-agents", ["openai_agents.py"], {
      variables: { OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT: "10000" },
      recordsTools: false,
    }));
});
