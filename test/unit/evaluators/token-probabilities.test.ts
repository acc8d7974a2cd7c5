import { readFileSync } from "node:fs";
import { rootMeanSquare } from "simple-statistics";
import { describe, expect, it } from "vitest";
import { choiceOn, likeliest } from "../../../src/evaluators/decision/choices.ts";
import { sharesIn, spellingsOf } from "../../../src/evaluators/decision/tokens.ts";
import { tokensIn } from "../../../src/models/logprobs.ts";
import { score } from "../../../src/rubric/score.ts";
import { logprobsOf } from "../../support/scripted-model-bodies.ts";
import { describeShared, sharedPath } from "../../support/shared.ts";

const choice = (labels, key = "k") =>
  choiceOn({
    key,
    scale: {
      type: "levels",
      levels: labels.map((label, at) => ({ label, value: at / (labels.length - 1) })),
    },
  });
const shares = (choices, tokens, text = tokens.map(([token]) => token).join("")) =>
  sharesIn(text, tokensIn(logprobsOf(tokens)), choices).map((all) =>
    all?.map((one) => Number(one.toFixed(3))),
  );
const YES_NO = [choice(["No", "Yes"])];
const answering = (...tokens) => [['{"'], ["k"], ['":"'], ...tokens, ['"}']];

describe("probabilities from tokens", () => {
  it("adds up a label's spellings, and shares out what fell on no label", () => {
    const others = { " Yes": 0.1, yes: 0.1, No: 0.2, The: 0.15, Nothing: 0.05 };
    expect(shares(YES_NO, answering(["Yes", 0.4, others]))).toEqual([[0.25, 0.75]]);
  });

  it("does not sharpen a flat answer that has more labels than the server lists", () => {
    const listed = { B: 0.12, C: 0.12, D: 0.12, E: 0.12 };
    expect(shares([choice([..."ABCDEFGHIJ"])], answering(["A", 0.12, listed]))).toEqual([
      [...Array(5).fill(0.12), ...Array(5).fill(0.08)],
    ]);
  });

  it("gives none where most of the probability fell on no label", () => {
    expect(shares(YES_NO, answering(["Yes", 0.02, { I: 0.9, No: 0.01 }]))).toEqual([undefined]);
  });

  it("reads a token that holds the quote before the label, or after it", () => {
    const tokens = [['{"k": '], ['"Yes', 0.5, { '"No"': 0.3, No: 0.2 }], ['"}']];
    expect(shares(YES_NO, tokens)).toEqual([[0.5, 0.5]]);
  });

  it("counts a label that comes after other spaces than the written one", () => {
    const tokens = [['{"k":'], ['"Yes', 0.6, { ' "No': 0.4 }], ['"}']];
    expect(shares(YES_NO, tokens)).toEqual([[0.4, 0.6]]);
  });

  it("counts a label without its letter against one that has it", () => {
    const tokens = answering(["A", 0.6, { Met: 0.4 }], [". Not met"]);
    expect(shares([choice(["Not met", "Not quite", "Met"])], tokens)).toEqual([[0.6, 0, 0.4]]);
  });

  it("gives none for a nested key, or for tokens that are not the reply's", () => {
    expect(shares(YES_NO, [['{"example":{"k":"'], ["Yes"], ['"}}']])).toEqual([undefined]);
    expect(shares(YES_NO, answering(["Yes", 0.9]), '{"k":"No"}')).toEqual([undefined]);
  });

  it("follows the written tokens until they tell two labels apart", () => {
    const tokens = answering(["M", 0.8, { Partial: 0.2 }], ["eets", 0.75, { iss: 0.25 }]);
    expect(shares([choice(["Miss", "Partial", "Meets"])], tokens)).toEqual([[0.2, 0.2, 0.6]]);
  });

  it.each([
    [["Not met", "Not quite", "Met"]],
    [["1", "5", "10"]],
    [["0", "0.5", "1"]],
    [["差", "好", "很好"]],
    [['"So-so"', "Fine", "Good"]],
  ])("leads each of %j with a letter, and reads the letters", (labels) => {
    const spellings = spellingsOf(choice(labels));
    expect(spellings).toEqual(labels.map((label, at) => `${"ABC"[at]}. ${label}`));
    const rest = JSON.stringify(spellings[2]).slice(2, -1);
    expect(
      shares([choice(labels)], answering(["C", 0.5, { A: 0.1, B: 0.4 }], [rest, 0.3])),
    ).toEqual([[0.1, 0.4, 0.5]]);
  });

  it("reads grades that are written as numbers", () => {
    const grade = (key) => choiceOn({ key, scale: { type: "numeric", min: 0, max: 2, step: 1 } });
    const tokens = [
      ['{"a":'],
      [" 2", 0.4, { " 1": 0.3, " 0,": 0.1, " 12": 0.2 }],
      [', "b": '],
      ["0", 0.9, { 1: 0.1 }],
      ["\n}"],
    ];
    expect(shares([grade("a"), grade("b")], tokens)).toEqual([
      [0.125, 0.375, 0.5],
      [0.9, 0.1, 0],
    ]);
  });

  it("reads a label that was written without its letter", () => {
    const tokens = answering(["Not", 0.6, { Met: 0.4 }], [" quite", 0.5, { " met": 0.5 }]);
    expect(shares([choice(["Not met", "Not quite", "Met"])], tokens)).toEqual([[0.3, 0.3, 0.4]]);
  });

  it("finds each key wherever it stands, after thinking and in any script", () => {
    const tokens = [
      ['<think>{"a":"Yes"}</think>\n```json\n{\n "ключ" : "'],
      ["No", 0.9, { Yes: 0.1 }],
      ['",\n "a": "'],
      ["Yes", 0.7, { No: 0.3 }],
      ['"}```'],
    ];
    const choices = ["a", "ключ", "absent"].map((key) => choice(["No", "Yes"], key));
    expect(shares(choices, tokens)).toEqual([[0.3, 0.7], [0.9, 0.1], undefined]);
  });

  it("gives none for a key that is answered twice, or with no label", () => {
    expect(shares(YES_NO, [['{"k":"'], ["Yes"], ['","k":"'], ["No"], ['"}']])).toEqual([undefined]);
    expect(shares(YES_NO, answering(["Yes", 0.9], ["terday"]))).toEqual([undefined]);
  });
});

describeShared("recorded probabilities of gpt-3.5-turbo-16k", () => {
  it("are nearer to people's ratings by the expected score than by the likeliest level", () => {
    const scale = { type: "numeric", min: 1, max: 4, step: 1 };
    const rubric = {
      name: "Satisfied",
      scales: { scale },
      criteria: [{ key: "Q0", name: "Q0", scale: "scale" }],
    };
    const rows = readFileSync(sharedPath("data/llm-rubric.jsonl"), "utf8")
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
    const errorBy = (scoreBy) =>
      rootMeanSquare(
        rows.map(({ human, judgeProbs }) => {
          const answer = likeliest(choiceOn({ key: "Q0", scale }), judgeProbs.Q0);
          return score(rubric, [answer], { scoreBy }).score - (human.Q0 - 1) / 3;
        }),
      );
    expect(errorBy("answer")).toBeCloseTo(0.4, 2);
    expect(errorBy("expected")).toBeCloseTo(0.32, 2);
  });
});
