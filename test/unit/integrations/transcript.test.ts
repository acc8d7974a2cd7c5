import * as fc from "fast-check";
import { expect, it } from "vitest";
import { Transcript } from "../../../src/integrations/sessions.ts";

const says = (role) => (content) => ({ role, content });
const [system, user, assistant] = ["system", "user", "assistant"].map(says);
const calls = (id, name, args = "{}", content = null) => ({
  role: "assistant",
  content,
  tool_calls: [{ id, type: "function", function: { name, arguments: args } }],
});
const result = (id, content) => ({ role: "tool", content, tool_call_id: id });

function joined(...runs) {
  const transcript = new Transcript();
  for (const [history, run] of runs) transcript.add(history, run);
  return transcript.turns;
}

const isSpeech = ({ role, tool_calls }) => role !== "tool" && !tool_calls;
const MEMORIES = {
  "the whole history": (past) => past,
  "nothing of the past": () => [],
  "the history without its tool calls": (past) => past.filter(isSpeech),
  "the last three things said": (past) => past.filter(isSpeech).slice(-3),
};

it.each(Object.keys(MEMORIES))("gives each turn once when a run is sent %s", async (memory) => {
  // Few words, so that people and agents repeat themselves.
  const word = fc.constantFrom("yes", "no", "ok");
  const exchange = fc.tuple(word, fc.array(word, { maxLength: 2 }), word);
  await fc.assert(
    fc.property(fc.array(exchange, { minLength: 1, maxLength: 8 }), (exchanges) => {
      const past = [];
      const runs = exchanges.map(([question, tools, answer], n) => {
        const history = [system("Be brief."), ...MEMORIES[memory](past), user(question)];
        const steps = tools.flatMap((name, k) => [
          calls(`${n}.${k}`, name),
          result(`${n}.${k}`, "1"),
        ]);
        past.push(user(question), ...steps, assistant(answer));
        return [history, [...steps, assistant(answer)]];
      });
      expect(joined(...runs)).toEqual([system("Be brief."), ...past]);
    }),
    { seed: 13, numRuns: 300 },
  );
});

const [q1, a1, q2, a2, q3, a3] = [1, 2, 3].flatMap((n) => [user(`Q${n}`), assistant(`A${n}`)]);
const lookup = calls("c1", "lookup", '{"a":1,"b":2}', "One moment.");
const found = result("c1", '{"price":25}');

it.each([
  [
    "a call that comes back under another id, in other spelling and in two messages",
    [
      [[q1], [lookup, found, a1]],
      [
        [
          q1,
          assistant("One moment."),
          calls("x", "lookup", '{"b": 2, "a": 1}'),
          result("x", "{'price': 25}"),
          a1,
          q2,
        ],
        [a2],
      ],
    ],
    [q1, lookup, found, a1, q2, a2],
  ],
  [
    "a reply in steps that comes back as one message",
    [
      [[q1], [lookup, found, a1]],
      [[q1, assistant("One moment.\n\nA1"), q2], [a2]],
    ],
    [q1, lookup, found, a1, q2, a2],
  ],
  [
    "a tool loop with a trace for each model call",
    [
      [[q1], [lookup]],
      [[q1, lookup, found], [a1]],
    ],
    [q1, lookup, found, a1],
  ],
  [
    "such a loop whose second question makes the same call, and gets another result",
    [
      [[q1], [lookup]],
      [[q1, lookup, found], [a1]],
      [[q2], [lookup]],
      [[q2, lookup, result("c1", "30")], [a2]],
    ],
    [q1, lookup, found, a1, q2, lookup, result("c1", "30"), a2],
  ],
  [
    "text that comes back in parts",
    [
      [[q1], [a1]],
      [[user([{ type: "text", text: "Q1" }]), assistant([{ type: "text", text: "A1" }]), q2], [a2]],
    ],
    [q1, a1, q2, a2],
  ],
  [
    "a call that only a later history shows",
    [
      [[q1], [a1]],
      [[q1, lookup, found, a1, q2], [a2]],
    ],
    [q1, lookup, found, a1, q2, a2],
  ],
  [
    "a trace that never came",
    [
      [[q1], [a1]],
      [[q1, a1, q2, a2, q3], [a3]],
    ],
    [q1, a1, q2, a2, q3, a3],
  ],
  [
    "instructions that change",
    [
      [[system("It is 9:00."), q1], [a1]],
      [[system("It is 9:01."), q1, a1, q2], [a2]],
    ],
    [system("It is 9:00."), q1, a1, system("It is 9:01."), q2, a2],
  ],
  [
    "a question asked inside a longer prompt",
    [
      [[user("Use the menu. Q1")], [a1]],
      [[q1, a1, user("Use the map. Q2")], [a2]],
      [[q1, a1, q2, a2, q3], [a3]],
    ],
    [user("Use the menu. Q1"), a1, user("Use the map. Q2"), a2, q3, a3],
  ],
  [
    "a history of the user's turns alone",
    [
      [[q1], [a1]],
      [[q1, q2], [a2]],
      [[q1, q2, q3], [a3]],
    ],
    [q1, a1, q2, a2, q3, a3],
  ],
  [
    "an answer that was thrown away and asked for again",
    [
      [[q1], [a1]],
      [[q1, a1, q2], [a2]],
      [[q1, a1, q2], [a3]],
    ],
    [q1, a1, q2, a2, q2, a3],
  ],
])("joins %s", (_, runs, whole) => {
  expect(joined(...runs)).toEqual(whole);
});
