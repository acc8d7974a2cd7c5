import Papa from "papaparse";
import { describe, expect, it } from "vitest";
import { contentOf } from "../../../src/subject/content.ts";
import { viewOf } from "../../../src/subject/view.ts";
import { REFUND_RUN } from "../../support/conversations.ts";
import { readBatch, refusal } from "../../support/tables.ts";

const lines = (...rows) => rows.map((row) => JSON.stringify(row)).join("\n");
const csv = (text, mapping) => readBatch("a.csv", text, { mapping });
const jsonl = (text, mapping) => readBatch("a.jsonl", text, { mapping });
const user = (content) => ({ role: "user", content });
const assistant = (content) => ({ role: "assistant", content });

describe("a row's columns", () => {
  it.each([
    ["question,answer\nQ,A", { input: "Q", output: "A" }],
    ["question,answer,prediction\nQ,G,A", { input: "Q", output: "A", reference: "G" }],
    ["instruction,input,output\nDo,Q,A", { input: "Do\n\nQ", output: "A" }],
    ["instruction,input,output\nDo,,A", { input: "Do", output: "A" }],
    ["input,prompt,output,response\n,Q,,A", { input: "Q", output: "A" }],
    ["output,reference,ground truth\nA,,G", { output: "A", reference: "G" }],
    ["output,output\n,A", { output: "A" }],
    ["input,output\nQ,", { input: "Q", output: "" }],
    ["output,team\n,x", { output: "" }],
    ["output,__expected\nA,B", { output: "A" }],
    ["output, note\n  A,x", { output: "  A" }],
    ['input, output\nQ, "  A"', { input: "Q", output: "  A" }],
  ])("of %j give %j", async (text, subject) => {
    expect((await csv(text)).subjects[0]).toEqual(subject);
  });

  it.each([
    [
      "question,answer,llm_answer\nQ,G,A",
      /"answer" and "llm_answer".*\n.*--column output=llm_answer/,
    ],
    ["question,answer,GPT-4o mini\nQ,G,A", /--column output="GPT-4o mini"/],
    ["output,generated_text\nG,A", /either could be/],
    ["answer,model_output\nG,", /"model_output", which is empty/],
    ["output,contxt\nA,C", /no "context", and its column "contxt" is not used/],
    ["output,expected\nA,icontains: x", /a.csv:2: "expected" holds an assertion/],
    ["input,output,cost\n,,USD\nQ,A,1", /a.csv:2: It fills only cost/],
  ])("of %j are refused", async (text, cause) => {
    expect(await refusal(csv(text))).toMatch(cause);
  });

  it("are named where the judge will not see them", async () => {
    const { said, items } = await csv("answer,gpt4 score,model,empty,\nA,1,m,,x");
    expect(said).toContain("does not see: gpt4 score, model, column 5.");
    expect(items[0].metadata).toEqual({ "gpt4 score": "1", model: "m", "column 5": "x" });
  });

  it.each([
    ["run.said.0.text", "A"],
    ["run.said[1].text", "B"],
    ["run.said.*.text", ["A", "B"]],
  ])("may be chosen by the path %s", async (path, output) => {
    const run = { said: [{ text: "A" }, { text: "B" }] };
    const inCell = Papa.unparse([{ run: JSON.stringify(run) }]);
    for (const read of [jsonl(lines({ run }), { output: path }), csv(inCell, { output: path })]) {
      expect((await read).items).toEqual([{ subject: { output }, metadata: {} }]);
    }
  });

  it("are not chosen by a path that leads nowhere", async () => {
    const reading = jsonl(lines({ run: { said: "A" } }), { output: "run.sad" });
    expect(await refusal(reading)).toMatch(/anything at "run.sad".\n.*It has: said/);
  });
});

describe("a cell", () => {
  it.each([
    [`['1969', "it's"]`, ["1969", "it's"]],
    ['["a", "b"]', ["a", "b"]],
    ["['a' 'b'\n 'c']", ["a", "b", "c"]],
    ["('a', 'caf\\xe9')", ["a", "café"]],
    ["[1969, 1970]", ["1969", "1970"]],
    ["[citation needed]", "[citation needed]"],
    ["[a](b)", "[a](b)"],
  ])("holding %s is the reference %j", async (reference, value) => {
    const { subjects } = await csv(Papa.unparse([{ output: "19", reference }]));
    expect(subjects).toEqual([{ output: "19", reference: value }]);
  });

  it("of JSON keeps long integers, and reads what Python writes", async () => {
    const text = '{"output": [1790000000000000001, -Infinity, "NaN"], "reference": NaN}';
    const subjects = [{ output: ["1790000000000000001", "-Infinity", "NaN"] }];
    expect((await jsonl(text)).subjects).toEqual(subjects);
    expect((await readBatch("a.json", `[${text},]`)).subjects).toEqual(subjects);
  });
});

describe("a conversation", () => {
  describe.each(Object.entries(REFUND_RUN))("as %s writes it", (_, turns) => {
    it.each(["messages", "output", "input"])("is the same in %s of any file", async (column) => {
      const rest = column === "input" ? { output: "Done" } : {};
      const row = { [column]: turns, ...rest };
      const inCell = Papa.unparse([{ ...row, [column]: JSON.stringify(turns) }]);
      const { subjects } = await csv(inCell);
      expect([subjects, (await jsonl(lines(row))).subjects]).toEqual([[row], [row]]);
      expect(viewOf(contentOf(subjects[0])).messages.length).toBeGreaterThan(2);
    });
  });

  it("may come with a response, tools and files", async () => {
    const beside = { messages: [user("Hi")], tools: [{ name: "f" }], files: [{ text: "t" }] };
    const cells = Object.entries(beside).map(([name, list]) => [name, JSON.stringify(list)]);
    const inCells = Papa.unparse([{ ...Object.fromEntries(cells), response: "Yo" }]);
    expect((await csv(inCells)).subjects).toEqual([{ ...beside, output: "Yo" }]);
  });

  it("is not judged on an earlier reply when its response is missing", async () => {
    const waiting = { messages: [user("Hi"), assistant("Old"), user("More")], response: null };
    for (const rows of [[waiting], [waiting, { messages: [user("Hi")], response: "Yo" }]]) {
      expect(await refusal(jsonl(lines(...rows)))).toContain('a.jsonl:1: It has no "response"');
    }
  });
});

describe("a provider's result", () => {
  const body = (finish_reason) => ({ choices: [{ message: assistant("Hi"), finish_reason }] });
  const message = { type: "message", ...assistant([{ type: "text", text: "Hi" }]) };
  const error = { message: "Slow down" };

  it.each([
    { id: "x", response: { status_code: 200, body: body("stop") }, error: null },
    { result: { type: "succeeded", message: { ...message, stop_reason: "end_turn" } } },
  ])("is judged as its reply: %j", async (line) => {
    expect((await jsonl(lines({ custom_id: "a", ...line }))).items).toMatchObject([
      { subjectId: "a", subject: { output: "Hi" } },
    ]);
  });

  it.each([
    [{ response: { status_code: 429, body: { error } } }, "status 429: Slow down"],
    [{ response: { status_code: 200, body: body("length") } }, "cut off"],
    [{ response: null, error }, "Slow down"],
    [{ response: { error } }, "Slow down"],
    [{ modelOutput: { ...message, stop_reason: "max_tokens" } }, "cut off"],
    [{ result: { type: "errored", error: { error } } }, "Slow down"],
    [{ result: { type: "expired" } }, "expired"],
  ])("has no subject if it failed: %j", async (line, cause) => {
    const [item] = (await jsonl(lines({ custom_id: "a", ...line }))).items;
    expect([item.subject, item.error]).toEqual([undefined, expect.stringContaining(cause)]);
  });

  it("is judged as it is when it is given as the output", async () => {
    expect((await jsonl(lines({ output: { error } }))).subjects).toEqual([{ output: { error } }]);
  });
});

describe("a last row", () => {
  const table = (last) => csv(`id,input,output,cost\na,Q,A,1\nb,Q,A,2\n${last}`);

  it.each([
    "TOTAL,,,3",
    ",,Average,1.5",
    "Total,,,",
    "Total: 2 rows,,,",
    "Mean (n=2),,,1.5",
    "Average cost,,,1.5",
    ",,,3",
  ])("%s is named as a summary", async (last) => {
    expect(await refusal(table(last))).toMatch(/a.csv:4: .* looks like a summary/);
  });

  it.each(["total,What is 1+2?,3,1", "c,Sum,,3", "7,1,2,3"])("%s is data", async (last) => {
    expect((await table(last)).items).toHaveLength(3);
  });

  it("is data when its figure is an answer among texts", async () => {
    expect((await csv("id,output\ngreet,Hi\nsum,42")).items).toHaveLength(2);
  });
});

it("refuses rows that each bring a field of their own", async () => {
  const rows = Array.from({ length: 3000 }, (_, at) => ({ output: "A", [`id-${at}`]: 1 }));
  await expect(jsonl(lines(...rows))).rejects.toThrow("over 2000 different fields");
});

describe("a gold answer is not judged in place of the model's", () => {
  it.each([
    "question,answer,result",
    "question,answer,rag_result",
    "question,answer,GPT-4o (temp 0)",
    "instruction,output,response",
    "instruction,output,predict",
  ])("under %s", async (header) => {
    expect(await refusal(csv(`${header}\nQ,Paris,Lyon`))).toContain("either could be");
  });

  it("beside a conversation that has its reply", async () => {
    const messages = [user("Q"), assistant("Lyon")];
    const { subjects } = await jsonl(lines({ messages, answer: "Paris" }));
    expect(subjects).toEqual([{ messages, reference: "Paris" }]);
  });
});

it.each([
  ["[np.str_('1969'), np.str_('in (1969')]", ["1969", "in (1969"]],
  [
    "{'text': array(['a'], dtype=object), 'at': array([3, 4], dtype=int32)}",
    { text: ["a"], at: [3, 4] },
  ],
])("reads NumPy's %s", async (cell, reference) => {
  expect((await csv(`output,reference\nA,"${cell}"`)).subjects[0].reference).toEqual(reference);
});

it("gives no score to a failed reply, whatever path picks its words", async () => {
  const line = (custom_id, finish_reason) => ({
    ...{ id: "batch_req", custom_id },
    response: { status_code: 200, body: { choices: [{ message: assistant("A"), finish_reason }] } },
  });
  const { items } = await jsonl(lines(line("a", "stop"), line("b", "length")), {
    output: "response.body.choices.0.message.content",
  });
  expect(items).toMatchObject([
    { subjectId: "a", subject: { output: "A" } },
    { subjectId: "b", error: expect.stringContaining("cut off") },
  ]);
  const saved = await jsonl(lines({ response: { error: "429" } }, { response: {} }));
  expect(saved.subjects).toEqual([undefined, undefined]);
});

it.each([
  ["a.csv", 'response\nA\n""\n\nB\n', ["A", "", "B"]],
  ["a.md", "| question | response |\n|---|:---:|\n| Q | A |", ["A"]],
  [
    "a.json",
    '{"0":{"question":"Q","response":"A"},"1":{"question":"Q","response":"B"}}',
    ["A", "B"],
  ],
])("neither drops nor adds a row of %s", async (name, text, outputs) => {
  expect((await readBatch(name, text)).subjects.map(({ output }) => output)).toEqual(outputs);
});

it.each(["Accuracy,,50%", "Total,2 questions,1 correct"])("names the footer %s", async (footer) => {
  const text = `question,response,correct\nQ,A,1\nR,B,0\n${footer}`;
  expect(await refusal(csv(text))).toContain("looks like a summary");
});

it("refuses a conversation in which nobody has replied", async () => {
  expect(await refusal(jsonl(lines({ messages: [user("Q")] })))).toContain("no reply");
});

describe("a transcript in a cell", () => {
  const sheet = (row) => csv(Papa.unparse([row]));

  it.each([
    [{ conversation: "User: Hi\nAssistant: Stop" }, { messages: [user("Hi"), assistant("Stop")] }],
    [
      { messages: "[10:02] Customer: Hi\n[10:03] Agent: Yes" },
      { messages: [user("Hi"), assistant("Yes")] },
    ],
    [
      { conversation: "User: Hi", output: "Ho" },
      { messages: [user("Hi")], output: "Ho" },
    ],
    [{ conversation: "Question: refunds", output: "Ho" }, { output: "Ho" }],
  ])("is read as when it is pasted: %j", async (row, subject) => {
    expect((await sheet(row)).subjects).toEqual([subject]);
  });

  it.each([
    ["Kunde: Hallo\nAgent: Ja", /In "Conversation": Line 1 .*“Kunde”.* rename it “User”/],
    ["Just words", /In "Conversation": .* who speaks.* a column named output/],
    ['[{"role": "user"', /"Conversation" is not valid JSON/],
  ])("is refused under the file's own header: %j", async (Conversation, cause) => {
    expect(await refusal(sheet({ Conversation }))).toMatch(cause);
  });
});
