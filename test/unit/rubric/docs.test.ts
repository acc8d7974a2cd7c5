import { readdirSync, readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { parse } from "yaml";
import { answerByRules } from "../../../src/evaluators/deterministic/evaluator.ts";
import { checkRubric, parseValidRubric } from "../../../src/rubric/parse.ts";
import { Rule } from "../../../src/rubric/schema.ts";
import { score } from "../../../src/rubric/score.ts";
import { leaves } from "../../../src/rubric/tree.ts";

const root = new URL("../../../", import.meta.url);
const read = (path) => readFileSync(new URL(path, root), "utf8");

describe("docs/rubrics.md and docs/rules.md", () => {
  const page = read("docs/rubrics.md") + read("docs/rules.md");
  const examples = [...page.matchAll(/```yaml\n(.*?)```/gs)].map(([, text]) => parse(text));
  const named = (name) => parseValidRubric(examples.find((example) => example.name === name));

  it("has valid examples, free of warnings, and names every operator", () => {
    for (const example of examples)
      expect(checkRubric(example)).toEqual({ valid: true, problems: [], warnings: [] });
    for (const operator of Rule.shape.operator.options) expect(page).toContain(`\`${operator}\``);
  });

  it("works its score out rightly", () => {
    const answers = [
      { key: "correct", level: "Meets" },
      { key: "plain", level: "Partial" },
      { key: "typos", value: 1 },
    ];
    expect(page).toContain(`= ${score(named("Policy answer"), answers).score}.`);
  });

  it("shows a rule that reads JSON output", () => {
    const data = { output: '{"total": 12.5}', reference: { total: 12.5 } };
    expect(answerByRules(leaves(named("Extraction")), { data })).toMatchObject([{ value: 1 }]);
  });
});

it("docs/library.md lists every shipped rubric with its criteria, and every judge", () => {
  const rows = read("docs/library.md").split("\n");
  const rowOf = (name) => rows.find((row) => row.startsWith(`| \`${name}\` `));
  for (const file of readdirSync(new URL("rubrics", root))) {
    const { key, criteria } = parse(read(`rubrics/${file}`));
    // A rubric of one criterion, or of none, is described in words.
    if (criteria.length < 2) {
      expect(rows.join("\n")).toContain(`\`${key}\``);
      continue;
    }
    const isBuiltIn = file.startsWith("builtin");
    const isWeighed = criteria.some(({ weight }) => weight !== undefined);
    const shown = criteria.map(({ key, gate, weight = 1 }) =>
      isWeighed ? `${key} (${weight})` : gate && !isBuiltIn ? `**${key}**` : key,
    );
    expect(rowOf(key)).toContain(shown.join(", "));
  }
  for (const file of readdirSync(new URL("prompts/judges", root))) {
    expect(rows.join("\n")).toContain(`\`${file.replace(".mustache", "")}\``);
  }
});
