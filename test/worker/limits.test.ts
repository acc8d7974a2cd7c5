import { createExecutionContext } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { describe, expect, it } from "vitest";
import { LIMITS } from "../../src/core/limits.ts";
import worker from "../../src/index.ts";
import { group, leaf, modelRubric, rubricOf, ruleRubric, times } from "../support/rubrics.ts";
import { modelPeakConcurrency, verdict } from "../support/scripted-control.ts";
import { ADMIN_KEY, api, eventually, modelUrl, ok, publish, scripted } from "../support/worker.ts";

const MIB = 2 ** 20;
const nested = (depth, criteria) =>
  depth === 1 ? criteria : [group(`level-${depth}`, nested(depth - 1, criteria))];

it("judges a 2 MB subject on 200 criteria 10 levels deep, waited for and in a batch", async () => {
  const criteria = times(200, (at) => leaf(`c${at}`, { evidenceRequired: true }));
  const { key: rubric } = await publish(rubricOf(nested(10, criteria)));
  const lineAt = (at) => `This is line ${at} of a long report.`;
  const subject = { output: times(60_000, lineAt).join("\n") };
  expect(subject.output.length).toBeGreaterThan(2 * MIB);
  const answers = criteria.map(({ key }, at) => [
    key,
    { answer: at % 2, quotes: [lineAt(at * 300)] },
  ]);
  const settings = { model: (await scripted(verdict(Object.fromEntries(answers)))).name };

  const judged = await ok("POST", "/v1/evaluations", { rubric, subject, settings });
  expect(judged).toMatchObject({ score: 0.5, warnings: [] });
  expect(judged.criteria.at(-1).quotes).toEqual([lineAt(199 * 300)]);
  const kept = await ok("GET", `/v1/evaluations/${judged.id}/subject`);
  expect(JSON.stringify(kept)).toContain(JSON.stringify(subject.output));
  const { id } = await ok("POST", "/v1/batches", { rubric, items: [{ subject }], settings });
  await eventually(`/v1/batches/${id}`, { status: "Done", submitted: 1 });
});

describe("past a limit", () => {
  const judging = (fields) => [
    "/v1/evaluations",
    { rubric: ruleRubric(), subject: { output: "Hi" }, ...fields },
  ];
  const judgingBy = (criteria) => judging({ rubric: rubricOf(criteria) });
  const text = (length) => "x".repeat(length + 1);
  const runaway = `${"{{#criteria}}".repeat(10)}{{name}}${"{{/criteria}}".repeat(10)}`;

  it.each([
    [413, "16 MiB", () => judging({ subject: { output: text(LIMITS.requestBytes) } })],
    [413, LIMITS.subjectBytes, () => judging({ subject: { output: text(LIMITS.subjectBytes) } })],
    [400, LIMITS.jsonDepth, () => ["/v1/evaluations", "[".repeat(1e5) + "]".repeat(1e5)]],
    [413, LIMITS.jsonValues, () => ["/v1/evaluations", "[".repeat(8e6) + "]".repeat(8e6)]],
    [413, LIMITS.jsonValues, () => ["/v1/batches", `{"items":[${"{},".repeat(5e6)}{}]}`]],
    [
      400,
      LIMITS.itemsPerRequest,
      () => ["/v1/batches", { rubric: "a", items: Array(1e5 + 1).fill(0) }],
    ],
    [400, LIMITS.criteria, () => judgingBy(times(LIMITS.criteria + 1, (at) => leaf(`c${at}`)))],
    [400, LIMITS.nesting, () => judgingBy(nested(LIMITS.nesting + 1, [leaf("a")]))],
    [400, LIMITS.rubricBytes, () => judgingBy([leaf("a", { description: text(MIB) })])],
    [400, LIMITS.metadataBytes, () => judging({ metadata: { a: text(LIMITS.metadataBytes) } })],
    [400, LIMITS.extensionsBytes, () => judging({ settings: { extensions: { a: text(MIB) } } })],
    [400, LIMITS.labelLength, () => judging({ subjectId: text(LIMITS.labelLength) })],
    [400, LIMITS.samples, () => judging({ settings: { samples: LIMITS.samples + 1 } })],
    [400, LIMITS.templateBytes, () => ["/v1/prompts", { name: "a", template: text(MIB) }]],
    [400, "sections nested", () => ["/v1/prompts", { name: "a", template: runaway }]],
  ])("the reply is %i and names %s", async (status, limit, request) => {
    const reply = await api("POST", ...request());
    expect(reply.body.error.message).toContain(String(limit));
    expect(reply.status).toBe(status);
  });

  it("a body that never ends is read no further", async () => {
    let sent = 0;
    const body = new ReadableStream({
      pull(stream) {
        sent += MIB;
        stream.enqueue(new Uint8Array(MIB).fill(32));
      },
    });
    const headers = { Authorization: `Bearer ${ADMIN_KEY}` };
    const request = new Request("http://assay.test/v1/batches", { method: "POST", headers, body });
    expect((await worker.fetch(request, env, createExecutionContext())).status).toBe(413);
    expect(sent).toBeLessThan(LIMITS.requestBytes + 4 * MIB);
  });

  const flood = (item) => Array(300_000).fill(item);
  it.each([
    ["unknown fields", () => judging(Object.fromEntries(flood(0).map((_, at) => [`f${at}`, 0])))],
    ["one huge name", () => judging({ [text(8 * MIB)]: 0 })],
    ["bad messages", () => judging({ subject: { messages: flood({ rolle: 1 }) } })],
    [
      "bad answers",
      () => ["/v1/score", { rubric: ruleRubric(), answers: flood({ key: "a", x: 1 }) }],
    ],
    ["bad grades", () => ["/v1/calibrate", { samples: flood({ expected: 7, actual: 7 }) }]],
    [
      "late bad grades",
      () => ["/v1/calibrate", { samples: [], unlabelled: [...flood(1), ...flood("")] }],
    ],
  ])("a flood of %s gets a short refusal", async (_, request) => {
    const { status, body } = await api("POST", ...request());
    expect(status).toBe(400);
    expect(JSON.stringify(body).length).toBeLessThan(200_000);
    expect(body.error.message).not.toMatch(/\d{5} more/);
  });

  it.each([
    ["directly", {}],
    ["through a relay", { "Idempotency-Key": "relayed" }],
  ])("a model's endless reply is cut off and hung up on, %s", async (_, headers) => {
    const { name } = await scripted({ endless: true });
    const [path, request] = judging({ rubric: modelRubric(), settings: { model: name } });
    const { status, body } = await api("POST", path, request, { headers });
    expect([status, body.evaluation.score, body.evaluation.usage.calls]).toEqual([424, null, 3]);
    expect(body.error.message).toContain(`${LIMITS.modelReplyBytes} bytes`);
    expect(await modelPeakConcurrency(modelUrl, name)).toBeLessThan(3);
  });
});
