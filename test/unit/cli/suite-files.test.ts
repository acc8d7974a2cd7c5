import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { parse } from "yaml";
import { z } from "zod";
import { addCase } from "../../../src/cli/suites/add-case.ts";
import { jsonSchemas } from "../../../src/cli/suites/json-schemas.ts";
import { casesIn, loadSuite } from "../../../src/cli/suites/load.ts";
import { checkout, scratchFolder } from "../../support/cli.ts";

async function load(files, notes = []) {
  const suite = await loadSuite(join(scratchFolder(files), "s.yaml"), (note) => notes.push(note));
  return casesIn(suite).map(({ test }) => test);
}

describe("reading a suite", () => {
  it("reads the same cases inline, from a spreadsheet and from JSON Lines", async () => {
    const inline = await load({
      "s.yaml":
        "cases:\n- {name: 7, input: Hi, output: '', critical: true, oracles: [{type: LLM-judge, config: {criteria: [Kind, Brief]}}]}",
    });
    const notes = [];
    const csv =
      '\ufeffMy cases\r\n\r\nID;Question;Output;Critical;Criteria;Owner\r\n7;Hi;;Yes;"Kind\r\nBrief";me\r\n;;;;;\r\n';
    expect(await load({ "s.yaml": "cases: c.csv", "c.csv": csv }, notes)).toEqual(inline);
    expect(notes.join()).toMatch(/"Question" as input.*did not use Owner/);
    const line = { id: 7, input: "Hi", output: "", critical: true, criteria: ["Kind", "Brief"] };
    expect(await load({ "s.yaml": "cases: [c.jsonl]", "c.jsonl": JSON.stringify(line) })).toEqual(
      inline,
    );
  });

  it("names a case by its input, wherever it stands", async () => {
    const [a, b, again] = await load({ "s.yaml": "cases: [{input: a}, {input: b}, {input: a}]" });
    const [moved] = await load({ "s.yaml": "cases: [{input: b, output: new}]" });
    expect([moved.name, again.name]).toEqual([b.name, `${a.name}-2`]);
  });

  it.each([
    [{ "s.yaml": "name: x\ngate:\n  minPassrate: 1" }, /s.yaml:3.*Did you mean ."minPassRate/],
    [{ "s.yaml": "gate: {minPassRate: 80}" }, /s.yaml:1.*from 0 to 1/],
    [{ "s.yaml": "cases:\n- input: a\n- inptu: b" }, /s.yaml:3: cases\[1\].inptu/],
    [{ "s.yaml": "cases:\n- {name: a}\n- c.csv", "c.csv": "name,input\na,x" }, /c.csv:2.*s.yaml:2/],
    [{ "s.yaml": "cases: c.csv", "c.csv": "input,critical\na,\nb,maybe" }, /c.csv:3.*yes or no/],
    [{ "s.yaml": "cases: c.csv", "c.csv": "Ask,Say\na,b" }, /no column.*columns: \{input/],
    [{ "s.yaml": "name: x\nrubric: gone.yaml" }, /no such file.*s.yaml:2/],
    [{ "s.yaml": "rubric:\n  name: x\n  criteria: []" }, /s.yaml:3: rubric.criteria/],
    [{ "s.yaml": "suites: [t.yaml]", "t.yaml": "suites: [s.yaml]" }, /includes itself.*t.yaml:1/],
    [{ "s.yaml": "suites:\n- name: a\n  repeats: 2" }, /s.yaml:3.*whole run/],
    [{ "s.yaml": "target: {command: x, model: y}" }, /one of: command/],
    [{ "s.yaml": "- input: a" }, /A suite has fields/],
  ])("refuses %j, naming the place", async (files, cause) => {
    const error = await load(files).catch((thrown) => thrown);
    expect(JSON.stringify(error.details)).toMatch(cause);
  });
});

describe("adding a case", () => {
  const added = { name: "new", input: "two\n\n  lines: # here\n" };
  const edit = async (name, text) => {
    const path = join(scratchFolder({ [name]: text }), name);
    await addCase(path, added);
    return readFileSync(path, "utf8");
  };

  it.each([
    "# one\ncases:\n    - input:   a # two\n\n# three\ngate: {}\n",
    "# one\r\ncases:\r\n- c.csv # two\r\n# three",
    "# one\ncases:\n  - input: |\n      a\n  # two\n  - input: b # three",
    "# one\ncases: [c.csv] # two\n# three\n",
    "# one\ncases: c.csv # two\nname: x # three\n",
    "# one\nname: x # two\n# three\n",
    "# one\nname: x # two\ncases: # three\n",
  ])("keeps the comments and cases of %j", async (text) => {
    const edited = await edit("s.yaml", text);
    expect(parse(edited).cases).toEqual([...[parse(text).cases ?? []].flat(), added]);
    for (const comment of ["# one", "# two", "# three"]) expect(edited).toContain(comment);
    expect(/(?<!\r)\n/.test(edited)).toBe(!text.includes("\r"));
  });

  it("leaves a block list's lines as they were, and JSON as JSON", async () => {
    expect(await edit("s.yaml", "cases:\n    -   input:   a\n")).toMatch(
      /^cases:\n {4}- {3}input: {3}a\n {4}- name/,
    );
    expect(JSON.parse(await edit("s.json", '{"cases": "c.csv"}')).cases).toEqual(["c.csv", added]);
  });
});

describe("the JSON Schemas", () => {
  const shipped = (name) => JSON.parse(readFileSync(join(checkout, "schemas", name), "utf8"));

  it.each(Object.entries(jsonSchemas()))("%s is current (npm run schemas)", (name, schema) => {
    expect(shipped(name)).toEqual(schema);
  });

  it.each(["suite", "rubric"])("accept the example %s, and no unknown field", (name) => {
    const schema = z.fromJSONSchema(shipped(`${name}.schema.json`));
    const example = parse(readFileSync(join(checkout, `examples/suite/${name}.yaml`), "utf8"));
    expect(schema.safeParse(example).error).toBeUndefined();
    expect(schema.safeParse({ ...example, rubrik: 1 }).success).toBe(false);
  });
});
