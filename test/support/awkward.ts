// Content that pages must survive: markup and script in every field, and very long text.
import { verdict } from "./scripted-control.ts";

export const MARKUP = `</textarea></title>"'><img src=x onerror=alert(1)><script>alert(2)</script><b id=injected>`;
const UNBROKEN = "Donaudampfschifffahrt".repeat(4);

/** Stores a rubric, verdicts, a task, a batch, a run and a key, and gives the pages that show them. */
export async function storeAwkward(server, model, key, text) {
  const post = async (path, body?) => {
    const reply = await server.api("POST", path, body);
    if (reply.status >= 300 && reply.status !== 424) throw new Error(JSON.stringify(reply.body));
    return reply.body;
  };
  const short = text.slice(0, 95);
  const levels = [
    { label: "No", value: 0 },
    { label: short, value: 1 },
  ];
  const leaf = { scale: "s", description: text, anchors: { No: text }, hints: text };
  const rubric = {
    key,
    name: text.slice(0, 190),
    instructions: text,
    passThreshold: 0.7,
    settings: { model: key },
    scales: { s: { type: "levels", levels }, n: { type: "numeric", min: 0, max: 100 } },
    criteria: [
      {
        key: "g",
        name: text,
        criteria: [{ key: short, name: text, gate: { minimum: 1 }, ...leaf }],
      },
      { key: "constructor", name: "Overall", scale: "n" },
    ],
  };
  await post("/v1/rubrics", rubric);
  await post(`/v1/rubrics/${key}/publish`);
  await post("/v1/rubrics", { ...rubric, instructions: `${text}!` });
  await post("/v1/keys", { name: short, scopes: ["read"] });

  // An object of this shape is what Hono's JSX takes for markup that it has already escaped.
  const posing = { isEscaped: true, toString: text };
  const call = { id: "1", type: "function", function: { name: short, arguments: text } };
  const messages = [
    { role: "user", content: text },
    { role: "assistant", tool_calls: [call] },
    { role: "tool", tool_call_id: "1", content: posing },
    { role: "assistant", content: `Well then. ${text}` },
  ];
  const about = {
    subjectId: short,
    subject: { messages },
    metadata: { [short]: short, posing: { isEscaped: true } },
  };
  const reply = (answer) =>
    verdict(
      {
        [short]: { answer, rationale: text, quotes: [short, "not in the subject"] },
        constructor: 80,
      },
      text,
    );
  model.script(key, [{ status: 401, body: { error: { message: text } } }]);
  const { evaluation: failed } = await post("/v1/evaluations", { rubric: key, ...about });
  model.script(key, [reply("No"), reply(short), reply("No")]);
  const judged = await post("/v1/evaluations", { rubric: key, ...about, settings: { samples: 3 } });
  const { metadata: _, ...subject } = about;
  const done = await post("/v1/tasks", { rubric: key, ...subject });
  const answers = [
    { key: short, level: short, rationale: text },
    { key: "constructor", value: 90 },
  ];
  await post(`/v1/tasks/${done.id}/submit`, { reviewer: short, answers, explanation: short });
  const task = await post("/v1/tasks", { rubric: key, ...subject });
  const batch = await post("/v1/batches", { rubric: key, items: [about] });
  const definition = { name: short, rubric: key, cases: [{ name: short, output: text }] };
  const run = await post("/v1/runs", { definition });

  const tabs = ["", "/trend", "/change", "/calibration", "/diff", "/publish"];
  return [
    `/evaluations/${judged.id}`,
    `/evaluations/${judged.id}/calls`,
    `/evaluations/${failed.id}`,
    `/evaluations?${new URLSearchParams({ [`metadata.${short}`]: short })}`,
    ...tabs.map((tab) => `/rubrics/${key}${tab}`),
    `/editor?rubric=${key}`,
    `/editor?rubric=${key}&as=yaml`,
    `/review/${task.id}`,
    `/review/${done.id}`,
    `/batches/${batch.id}`,
    `/runs/${run.id}`,
    ...["/", "/rubrics", "/review", "/runs", "/settings/keys"],
  ];
}

export const LONG =
  `${UNBROKEN} ${"A sentence that goes on for rather longer than anyone meant. ".repeat(6)}`.trim();
