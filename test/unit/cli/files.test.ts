import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, describe, expect, it } from "vitest";
import { z } from "zod";
import { readDocument, readTable, readText } from "../../../src/cli/files.ts";
import { strict } from "../../../src/core/shapes.ts";
import { SAMPLE_COLUMNS, samplesIn } from "../../../src/files/samples.ts";
import { scratchFolder } from "../../support/cli.ts";
import { refusal as wholeRefusal } from "../../support/tables.ts";

const folder = scratchFolder();
afterAll(() => rmSync(folder, { recursive: true }));

function file(name, content) {
  writeFileSync(join(folder, name), content);
  return join(folder, name);
}

const refusal = async (reading) => (await wholeRefusal(reading)).replaceAll(`${folder}/`, "");

describe("text", () => {
  it.each([
    ["a byte-order mark", "\ufeffcafé\n☕\n"],
    ["CRLF", "café\r\n☕\r\n"],
    ["CR", "café\r☕\r"],
  ])("is the same with %s", async (_, content) => {
    expect(await readText(file("a.txt", content))).toBe("café\n☕\n");
  });

  it.each([
    ["utf-16", Buffer.from("\ufeffcafé – €5\r\n", "utf16le")],
    ["utf-16be", Buffer.from("\ufeffcafé – €5\n", "utf16le").swap16()],
    ["windows-1252", Buffer.from("caf\xe9 \x96 \x805\r\n", "latin1")],
  ])("in %s is read when that is named, and else refused", async (encoding, content) => {
    const path = file("a.txt", content);
    expect(await readText(path, 99, encoding)).toBe("café – €5\n");
    expect(await refusal(readText(path, 99, "utf-8"))).toMatch(/not UTF-8 text.\n.*--encoding/);
    expect(await refusal(readText(path))).toBe("a.txt is not UTF-8 text.\nSave it as UTF-8.");
  });

  it("is not looked for in a workbook, or among NUL bytes", async () => {
    expect(await refusal(readText(file("a.xls", "PK\x03\x04\0")))).toContain("Save it as .xlsx");
    const path = file("a.txt", Buffer.from("cafe", "utf16le"));
    expect(await refusal(readText(path))).toContain("line 1 holds a NUL");
  });

  it("is refused past its limit, and when missing", async () => {
    expect(await refusal(readText(file("a.txt", "x".repeat(2 ** 21)), 2 ** 20))).toContain("1 MiB");
    expect(await refusal(readText(join(folder, "none")))).toContain("no such file");
  });
});

describe("a document", () => {
  const List = strict({
    items: z.array(strict({ id: z.string(), weight: z.number().optional() })),
  });
  const read = async (name, text) => (await readDocument(file(name, text))).parse(List);

  it.each([
    ["a.yaml", "---\n# note\nitems:\n  - &a {id: a}\n  - {<<: *a, weight: 2}\n---\n"],
    ["a.json", '// note\n{"items": [{"id": "a"}, {"id": "a", "weight": 2},]}'],
    ["a", '{"items": [{"id": "a"}, {"id": "a", "weight": 2}]}'],
  ])("reads from %s", async (name, text) => {
    expect(await read(name, text)).toEqual({ items: [{ id: "a" }, { id: "a", weight: 2 }] });
  });

  it.each([
    ["a.yaml", "items:\n  - id: a\n    wieght: 1\n  - weight: 2\n"],
    ["a.json", '{"items": [\n{"id": "a",\n"wieght": 1},\n{"weight": 2}]}'],
  ])("names the line of each problem in %s", async (name, text) => {
    const shown = await refusal(read(name, text));
    expect(shown).toContain(`${name}:3: items[0].wieght: Unknown field`);
    expect(shown).toContain(`${name}:4: items[1].id:`);
  });

  const bomb = Array.from(
    { length: 9 },
    (_, n) => `k${n + 1}: &a${n + 1} [${`*a${n},`.repeat(9)}]`,
  );
  const merges = Array.from(
    { length: 40 },
    (_, n) => `k${n + 1}: &a${n + 1} {<<: [*a${n}, *a${n}]}`,
  );
  it.each([
    ["a.yaml:2: Not valid YAML", "a: 1\nb: why: this\n"],
    ['a.yaml:3: The key "a" is repeated', "a: 1\nb: 2\na: 3\n"],
    ["a.yaml:2: This alias has no anchor", "a: 1\nb: *bold*\n"],
    ["a.yaml:2: A second YAML document", "a: 1\n---\nb: 2\n"],
    ["a.yaml:3: Not valid YAML", "```yaml\na: 1\nb: why: this\n```"],
    ["a.json is empty", "\n"],
    ["a.yaml is empty", "# nothing\n"],
    ["aliases in a.yaml expand past", `k0: &a0 x\n${bomb.join("\n")}`],
    ["aliases in a.yaml expand past", `k0: &a0 {x: 1}\n${merges.join("\n")}`],
    ["aliases in a.yaml expand past", `a: &a ${"x".repeat(99_999)}\nb: [${"*a,".repeat(999)}]`],
    ["aliases in a.yaml expand past", "a: &a [*a]"],
    ["a.yaml is over the limit of 4 MiB", "- a\n".repeat(2 ** 20 + 1)],
    ["a.json:2: Not valid JSON: comma expected", '{"a": 1\n"b": 2}'],
    ["a.json nests deeper", "[".repeat(100_000)],
  ])("is refused: %s", async (cause, text) => {
    expect(await refusal(read(/a\.\w+/.exec(cause)[0], text))).toContain(cause);
  });
});

describe("a table", () => {
  const columns = { subjectId: { aliases: ["id"] }, score: { required: true } };
  const rows = async (name, text, pick, mapping) =>
    (await readTable(file(name, text), columns, { column: mapping })).map(pick);
  const read = (name, text, mapping) =>
    rows(name, text, (row) => [row.text("subjectId"), row.number("score")], mapping);

  it.each([
    ["a.csv", "id,score\na,0.5\nb,1\n"],
    ["a.csv", "Subject ID;SCORE\r\na;0,5\r\nb;1\r\n"],
    ["a.csv", "sep=;\nid;score\na;50 %\nb;100%"],
    ["a.csv", 'Scores, March, final\nBy:,us\n\n,,\nid,score,\na,"0,5",\n,,\n\nb,1\n'],
    ["a.csv", "Score\n\nid, score\na, .5\nid, score\nb, 1.0\n"],
    ["a.csv", ",id,note,note,score\n0,a,x,y,0.5\n1,b,,,1\n"],
    ["a.csv", '"score", "id"\n0.5, "a"\n1, "b"\n'],
    ["a.csv", 'id,score,note\ra,0.5,"two\nlines"\rb,1,\r'],
    ["a.csv", "```csv\nid,score\na,0.5\nb,1\n```\n"],
    ["a.jsonl", '# March\n{"id": "a", "score": 0.5}\n{"id": "b", "score": 1}\n'],
    ["a.tsv", "subject_id\tscore\na\t0.5\nb\t1\n"],
    ["a.jsonl", '{"id": "a", "score": 0.5}\n\n{"ID": "b", "Score": "1"}\n'],
    ["a.json", '{"id": "a", "score": 0.5}\n{"id": "b", "score": 1}\n'],
    ["a.txt", '[{"id": "a", "score": 0.5},\n{"id": "b", "score": 1}]'],
    ["a.json", '{"id": "x", "items": [{"id": "a", "score": 0.5}, {"id": "b", "score": 1}]}'],
    ["a.json", '{"id": ["a", "b"], "score": [0.5, 1]}'],
    ["a.json", '{"id": {"0": "a", "3": "b"}, "score": {"0": 0.5, "3": 1}}'],
    ["a.json", '{"columns": ["id", "score"], "index": [0, 1], "data": [["a", 0.5], ["b", 1]]}'],
    ["a.yaml", "- {id: a, score: 0.5}\n- {id: b, score: 1}\n"],
  ])("is the same from %s holding %j", async (name, text) => {
    expect(await read(name, text)).toEqual([
      ["a", 0.5],
      ["b", 1],
    ]);
  });

  it.each([
    ["a.csv", 'Title\n\nid,score\n"two\nlines",1\n\nb,1\n', [4, 7]],
    ["a.csv", "sep=;\nid;score\na;1\n\nb;1", [3, 5]],
    ["a.jsonl", '\n{"score": 1}\n\n{"score": 1}', [2, 4]],
    ["a.json", '[\n{"score":\n1},\n{"score": 1}]', [2, 4]],
  ])("knows the lines of %s holding %j", async (name, text, lines) => {
    expect(await rows(name, text, (row) => row.line)).toEqual(lines);
  });

  it.each([
    [
      ["1,234", "0,5"],
      [1.234, 0.5],
    ],
    [
      ["1,234", "0.5"],
      [1234, 0.5],
    ],
    [
      ["1.234", "2"],
      [1.234, 2],
    ],
    [
      ["1.234,5", "1 234,5", "57,3%", "−1", " "],
      [1234.5, 1234.5, 0.573, -1, undefined],
    ],
  ])("reads the numbers %j", async (cells, numbers) => {
    const text = `id;score\n${cells.map((cell) => `a;${cell}`).join("\n")}`;
    expect(await rows("a.csv", text, (row) => row.number("score"))).toEqual(numbers);
  });

  it("maps a column by flag, and keeps the other cells", async () => {
    const text = "id,score,Grade,note,note\na,9,1,x,y\n";
    const pick = (row) => [row.number("score"), row.rest()];
    expect(await rows("a.csv", text, pick, { score: "grade" })).toEqual([
      [1, { score: "9", note: "x", "note 2": "y" }],
    ]);
  });

  it.each([
    [{ object: "list", data: [{ output: "a" }, { output: "b" }] }, 2],
    [{ data: [{ price: 1 }, { price: 2 }] }, 1],
    [{ id: "x", data: [{ id: "a" }, { id: "b" }] }, 1],
    [{ output: ["a", "b"] }, 1],
    [{ output: ["a", "b"], context: ["c"] }, 1],
    [{ messages: [{ role: "user" }, { role: "assistant" }], context: ["c", "d"] }, 1],
  ])("finds in the object %j that many rows: %i", async (value, count) => {
    const wanted = { id: {}, output: {}, context: {}, messages: {}, data: {} };
    const table = await readTable(file("a.json", JSON.stringify(value)), wanted);
    expect(table.map((row) => row.line)).toHaveLength(count);
  });

  it.each([
    ['id\tscore\n"Hi," I said\t1\n"open\t1\n', ['"Hi," I said', '"open']],
    ['id\tscore\n"""Hi,"" I said"\t1\n', ['"Hi," I said']],
  ])("reads tab-separated text with or without quoting: %j", async (text, ids) => {
    expect(await rows("a.tsv", text, (row) => row.text("subjectId"))).toEqual(ids);
  });

  it("takes NA and its like for a missing score in a calibration file", async () => {
    const text = "expected,actual\n1,0.5\nNA,0.25\n1,NaN\n0,#N/A\n";
    const table = await readTable(file("a.csv", text), SAMPLE_COLUMNS);
    expect(samplesIn(table, {}, () => {})).toEqual({
      samples: [{ expected: 1, actual: 0.5 }],
      unlabelled: [0.25],
      unjudged: 2,
    });
  });

  it("keeps the commas of a lone column", async () => {
    expect(await read("a.csv", "score\n0,5\n")).toEqual([[undefined, 0.5]]);
  });

  it.each([
    ['a.csv:2: "score" is 1,234, which could be 1234 or 1.234', "id;score\na;1,234\n"],
    ['2 bad rows.\na.csv:2: "score" is "n/a", which is not a number.\na.csv:4', "score\nn/a\n1\n?"],
    ["a.csv:3: This row has 3 cells", "id,score\na,1\nb,0,5\n"],
    ["a.csv:2: A quote that starts a cell", 'id,score\n"a,1\nb,1\n'],
    ['a.csv has two columns named "score"', "score,Score\n1,2\n"],
    ['a.csv has no column "score". Did you mean "scores"?', "name;scores\na;1\nb;score\nc;1"],
    ['a.csv:4: "Total" looks like a summary', "id,score\na,0.25\nb,0.5\nTotal,0.75\n"],
    ["a.csv has no rows", "id,score\n,\n"],
    ["a.jsonl:3: Not valid JSON", '{"score": 1}\n\n{"score": \n'],
    ["a.jsonl:1: Not valid JSON", '{"score": "1\n{"score": 1}\n'],
    ["a.json:2: A row must be an object", '[{"score": 1},\n7]'],
    ['a.jsonl:1: "subjectId" has more digits', '{"id": 1.2345678901234567e19, "score": 1}'],
  ])("is refused: %s", async (cause, text) => {
    expect(await refusal(read(/a\.(csv|jsonl?)/.exec(cause)[0], text))).toContain(cause);
  });

  it("takes 150,000 rows", async () => {
    const all = await read("a.csv", `id;score\n${'"a";0,5\n'.repeat(150_000)}`);
    expect([all.length, all.at(-1)]).toEqual([150_000, ["a", 0.5]]);
  });
});
