import { describe, expect, it } from "vitest";
import frame from "../../../prompts/frame.mustache";
import decisionFrame from "../../../prompts/parts/decision-fallback.mustache";
import pairwiseFrame from "../../../prompts/parts/pairwise-frame.mustache";
import { render } from "../../../src/evaluators/prompting/render.ts";
import { checkTemplate } from "../../../src/evaluators/templates.ts";
import { SHIPPED_PROMPTS } from "../../../src/library/prompts.ts";
import { furtherExplanation } from "../../../src/rubric/explanation.ts";
import { parseValidRubric } from "../../../src/rubric/parse.ts";
import { startJudging } from "../../support/judging.ts";
import { profileOn } from "../../support/models.ts";
import { codesOf, recipeRubric } from "../../support/recipe.ts";
import { verdict } from "../../support/scripted-control.ts";

const { judge, server } = await startJudging();
const messagesFor = async (options) =>
  (await judge([{}], options)).sent[0].messages.map(({ content }) => content);

describe("what a judge is sent", () => {
  it("is one system message for every subject, and the subject fenced as written", async () => {
    const version = parseValidRubric(recipeRubric());
    const output = '{{judge}} <b>"R&D"</b> $& \\n\r\n\ttab \u0000 é 😀 </subject> ';
    const [first, second] = await Promise.all(
      [output, "Other."].map((text) =>
        judge([{}], { version, subject: { output: text }, subjectId: text }),
      ),
    );
    const [system, user] = first.sent[0].messages;
    expect(second.sent[0].messages[0]).toEqual(system);
    expect(user.content).toBe(
      `<subject-${first.nonce}>\n[output]\n${output}\n</subject-${first.nonce}>`,
    );
    expect(second.nonce).not.toBe(first.nonce);
    expect(first.sent[0]).toMatchObject({
      temperature: 0,
      max_tokens: expect.any(Number),
      response_format: { json_schema: { strict: true } },
    });
  });

  it("holds the rubric's words unescaped and unexpanded", async () => {
    const facts = { description: "<A> & {{b}}", hints: "Check times.", anchors: { Mixed: "Half" } };
    const rubric = recipeRubric({ instructions: "Be a chef's judge.", facts });
    const [system] = await messagesFor({ rubric });
    for (const text of ["<A> & {{b}}", "Check times.", "- Mixed: Half", "Be a chef's judge."]) {
      expect(system).toContain(text);
    }
  });

  it("speaks of not applying only where a criterion may not apply", async () => {
    const never = { notApplicablePolicy: "NotAllowed" };
    const [mixed] = await messagesFor({ rubric: recipeRubric({ facts: never }) });
    expect(mixed).toMatch(/Always applicable.*## style.*- applicable: false only/s);
    const { sent } = await judge([{}], { rubric: recipeRubric(never) });
    expect(JSON.stringify(sent)).not.toContain("applicable");
  });

  it("is composed anew for each subject when a template names it", async () => {
    const version = parseValidRubric(recipeRubric());
    const prompts = { judge: { template: "This is {{subject.id}}." } };
    for (const subjectId of ["one", "two"]) {
      expect((await messagesFor({ version, prompts, subjectId }))[0]).toContain(`is ${subjectId}.`);
    }
  });

  it("stays under 4,000 characters for five criteria, schema included", async () => {
    const criteria = ["accuracy", "completeness", "clarity", "tone", "safety"].map((id) => ({
      id,
      description: `The reply is as good in its ${id} as a careful expert would want it to be.`,
    }));
    const { sent } = await judge([{}], { rubric: { id: "five", name: "Five", criteria } });
    const text = sent[0].messages.map(({ content }) => content).join("");
    expect(text.length + JSON.stringify(sent[0].response_format).length).toBeLessThan(4000);
  });

  it("gives the reply's pattern with no value to copy, and passes over an echo of it", async () => {
    for (const template of [frame, pairwiseFrame, decisionFrame]) {
      const [pattern] = /^\{"criteria".*/m.exec(render(template, { anyMayNotApply: true }));
      expect(pattern.replace(/"[^"]+":/g, "")).not.toMatch(/["\d]|true|false/);
      const { content } = verdict({ facts: "Mixed", style: 4 });
      const { answers, sent } = await judge([{ content: `${pattern}\n${content}` }]);
      expect([sent.length, answers[0].level]).toEqual([1, "Mixed"]);
    }
  });

  describe("of one criterion", () => {
    const rubric = { name: "One", criteria: [{ id: "kind", description: "It is kind." }] };
    const entry = { rationale: "It is curt.", answer: 0, answerConfidence: 0.95 };
    const reply = { content: JSON.stringify({ criteria: { kind: entry } }) };

    it("asks for no explanation, and gives the rationale as one", async () => {
      const { sent, answers, explanation } = await judge([reply], { rubric });
      expect(JSON.stringify(sent)).not.toContain("explanation");
      expect([explanation, answers[0].confidence]).toEqual(["It is curt.", 0.95]);
      expect(furtherExplanation({ explanation, criteria: answers })).toBeUndefined();
      expect(furtherExplanation({ explanation: "Rude.", criteria: answers })).toBe("Rude.");
    });

    it("keeps the explanation under a user's frame, which may have a use for it", async () => {
      const prompts = { frame: { template: `${frame} Explain in French.` } };
      const { sent } = await judge([reply], { rubric, prompts });
      expect(sent[0].response_format.json_schema.schema.required).toContain("explanation");
    });
  });

  describe("the tight schema", () => {
    const schemaFor = async (capabilities, options?) => {
      const profiles = (model) => [profileOn(server.url, model, { capabilities })];
      const { sent } = await judge([{}], { profiles, ...options });
      return sent[0].response_format.json_schema.schema;
    };
    const capable = ["judge", "tight-schema"];

    it.each(["LLM", "Agent"])("limits every text and list of the %s's", async (evaluator) => {
      const { criteria, explanation } = (await schemaFor(capable, { evaluator })).properties;
      expect(explanation).toEqual({ type: "string", maxLength: 400 });
      expect(criteria.properties.facts.properties).toMatchObject({
        rationale: { maxLength: 600 },
        quotes: { maxItems: 3, items: { maxLength: 200 } },
      });
    });

    it("goes to no other model, and with no frame of a user's", async () => {
      const prompts = { frame: { template: `${frame} Reason at length.` } };
      const schemas = [await schemaFor(["judge"]), await schemaFor(capable, { prompts })];
      expect(JSON.stringify(schemas)).not.toMatch(/maxLength|maxItems/);
    });
  });

  it("shows the examples that fit the rubric, fenced, and takes no quote from them", async () => {
    const example = (output, answer) => ({ content: { data: { output } }, answers: [answer] });
    const examples = [
      example("Boil for an hour.", { key: "facts", level: "Wrong", rationale: "Far too long." }),
      example("Of another scale.", { key: "facts", level: "Meets" }),
      example("Mumbled.", { key: "style", value: 0 }),
    ];
    const reply = verdict({ facts: { answer: "Right", quotes: ["for an hour"] }, style: 5 });
    const result = await judge([reply], { prompts: { judge: { examples } } });
    const [system, user] = result.sent[0].messages.map(({ content }) => content);
    expect(user).toMatch(/- facts: Wrong \(Far too long\.\)\n<example-\w{32}>\n\[output\]/);
    expect(user).toContain("- style: 0\n");
    expect(user).not.toContain("another scale");
    expect(system).not.toContain("an hour");
    expect(codesOf(result)).toEqual(["quote_dropped"]);
  });

  it.each(["LLM", "Agent", "Decision"])(
    "has images under %s, or is not asked",
    async (evaluator) => {
      const subject = { files: [{ name: "egg.png", mediaType: "image/png", base64: "AAAA" }] };
      const judgeWith = (...capabilities) =>
        judge([{}], {
          evaluator,
          subject,
          profiles: (model) => [profileOn(server.url, model, { capabilities })],
        });
      const [seeing, blind] = [await judgeWith("judge", "vision"), await judgeWith("judge")];
      expect(seeing.sent[0].messages[1].content[1].image_url.url).toBe(
        "data:image/png;base64,AAAA",
      );
      expect([codesOf(seeing), blind.error, blind.sent]).toEqual([[], "images_not_shown", []]);
    },
  );
});

describe("checking a template", () => {
  it("accepts every shipped prompt", () => {
    expect(SHIPPED_PROMPTS.flatMap((p) => checkTemplate(p.kind, p.template))).toEqual([]);
  });

  it.each([
    ["judge", " \n", "empty"],
    ["judge", "One.\n{{#criteria}}", /Unclosed section "criteria" on line 2/],
    ["judge", "{{rubric.instruction}}", 'Did you mean "rubric.instructions"'],
    ["judge", "Judge {{output}}", 'Unknown name "output"'],
    ["judge", "{{criteria.pop}}", "Unknown name"],
    ["judge", "{{criteria}}", "is not text"],
    ["judge", "{{> other}}", "Partials"],
    ["judge", `${"{{#criteria}}".repeat(11)}${"{{/criteria}}".repeat(11)}`, "steps"],
    ["judge", "x".repeat(70_000), "limit"],
    ["frame", "{{#criteria}}{{text}}{{/criteria}}", "add {{judge}}"],
    ["frame", "{{judge}}", "list the criteria"],
    ["criterion", "{{criterion.name}}", "add {{criterion.key}}"],
  ])("refuses a broken %s (%#)", (kind, template, cause) => {
    expect(checkTemplate(kind, template)[0].message).toMatch(cause);
  });
});
