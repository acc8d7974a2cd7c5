// Reads each label's probability from the tokens of a reply such as {"tone":"Good"}.
import { sum } from "simple-statistics";
import type { Token, WrittenToken } from "../../models/calls.ts";
import { bytesOf } from "../../models/logprobs.ts";
import type { Leaf } from "../../rubric/tree.ts";
import type { Choice } from "./choices.ts";

const LETTERS = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";
/** With less on the labels, the model mostly wanted to say something else. */
const LEAST_ON_LABELS = 0.5;

/**
 * The labels as the model is to write them. A server gives the alternatives to the tokens that were
 * written and to no others, so labels that may share a first token are each led by a letter.
 */
export function spellingsOf({ labels }: Choice): string[] {
  const starts = labels.map((label) => label.toLowerCase().slice(0, 2));
  const isAmbiguous =
    labels.some((label) => !/^[\w][ !#-[\]-~]*$/.test(label)) ||
    starts.some((start, at) =>
      starts.some((other, place) => place !== at && other.startsWith(start)),
    );
  if (!isAmbiguous || labels.length > LETTERS.length) return labels;
  return labels.map((label, at) => `${LETTERS[at]}. ${label}`);
}

/** A model writes a grade as a number, and its tokens mean little where it is made to quote one. */
function isDigits({ leaf, labels }: Choice): boolean {
  return leaf.scale.type === "numeric" && labels.every((label) => /^\d$/.test(label));
}

/** The leaf with its labels so spelled. */
export function spelled(choice: Choice): Leaf {
  // The reply has room for an answer alone.
  const brief = { rationaleRequired: false, notApplicablePolicy: "NotAllowed" } as const;
  if (isDigits(choice)) return { ...choice.leaf, ...brief };
  const { shown, labels } = choice;
  const spellings = spellingsOf(choice);
  const respell = (label: string): string => spellings[labels.indexOf(label)] ?? label;
  const levels = shown.scale.type === "levels" ? shown.scale.levels : [];
  const anchors = Object.entries(shown.anchors ?? {}).map(([label, text]) => [
    respell(label),
    text,
  ]);
  return {
    ...shown,
    scale: {
      type: "levels",
      levels: levels.map(({ label, value }) => ({ label: respell(label), value })),
    },
    anchors: Object.fromEntries(anchors),
    ...brief,
  };
}

/** A key with the answers that it may have, such as `"tone":"Bad"|"Good"`. */
export function allowedFor(choice: Choice): string {
  const answers = isDigits(choice)
    ? choice.labels
    : spellingsOf(choice).map((label) => JSON.stringify(label));
  return `${JSON.stringify(choice.leaf.key)}:${answers.join("|")}`;
}

const inJson = (text: string): string => bytesOf(JSON.stringify(text).slice(1, -1));

/** The labels that an answer beginning with `written` could be. */
function labelsFitting(spellings: string[], written: string): number[] {
  // A bare number ends at whatever follows it, as a text ends at its quote.
  const begun = written.trimStart().replace(/^(\d+)(?:\s*[,}]|\s+$).*/s, '$1"');
  const fitting = (fold: (text: string) => string): number[] =>
    spellings.flatMap((label, at) => {
      const [whole, part] = [fold(`${label}"`), fold(begun)];
      return whole.startsWith(part) || part.startsWith(whole) ? at : [];
    });
  if (begun === "") return spellings.map((_, at) => at);
  const exact = fitting((text) => text);
  return exact.length > 0 ? exact : fitting((text) => text.toLowerCase());
}

/** The labels as the reply spells them, then with or without letters as it does not. */
type Ways = [string[], string[]];

/**
 * Follows the tokens of the answer that starts at byte `start`. Each token that was not written gives
 * its probability to the label that it begins, or in equal parts to all that it could.
 */
function massOn(ways: Ways, tokens: WrittenToken[], start: number): number[] {
  const [spellings, otherWay] = ways;
  const mass = spellings.map(() => 0);
  const give = (labels: number[], amount: number): void => {
    for (const at of labels) mass[at] = (mass[at] ?? 0) + amount / labels.length;
  };
  let [offset, answer, reach] = [0, "", 1];
  let opening: Token[] | undefined;
  for (const { bytes, probability, alternatives } of tokens) {
    // The first token of an answer may begin with the quote before it.
    const lead = bytes.slice(0, Math.max(0, start - offset));
    offset += bytes.length;
    if (offset <= start) continue;
    opening ??= alternatives;
    for (const other of alternatives) {
      // Another token may lead up to the answer with other spaces and quotes.
      const begun = answer + (lead ? other.bytes.replace(/^[\s":]*/, "") : other.bytes);
      if (other.bytes === bytes || begun.trim() === "") continue;
      const meant = labelsFitting(spellings, begun);
      give(meant.length > 0 ? meant : labelsFitting(otherWay, begun), reach * other.probability);
    }
    answer += bytes.slice(lead.length);
    reach *= probability;
    const fitting = labelsFitting(spellings, answer);
    if (fitting.length > 1 && !/(?<!\\)"/.test(answer)) continue;
    give(fitting, reach);
    break;
  }
  return withUnlisted(mass, opening ?? []);
}

/**
 * Where a server lists fewer alternatives than there are labels, those that it had no room for share
 * what is left, up to the least that it listed. Left at 0, they would make a doubt look like confidence.
 */
function withUnlisted(mass: number[], listed: Token[]): number[] {
  if (listed.length === 0 || listed.length >= mass.length) return mass;
  const shown = listed.map(({ probability }) => probability);
  const left = Math.max(0, 1 - sum(shown)) / mass.filter((one) => one === 0).length;
  return mass.map((one) => one || Math.min(left, ...shown));
}

interface Written {
  start: number;
  /** Closed by a quote, though it be a number. */
  answer: string;
}

/** The answers in the outermost object. None for a key that is there twice. */
function answersIn(reply: string): Map<string, Written | undefined> {
  const answers = new Map<string, Written | undefined>();
  const from = reply.lastIndexOf("</think>") + 1;
  const pieces = /"((?:[^"\\]|\\.)*)"(?:\s*:\s*(?:"((?:[^"\\]|\\.)*)"|(\d+)(?=\s*[,}])))?|[{}]/dgs;
  pieces.lastIndex = Math.max(from, reply.indexOf("{", from));
  let depth = 0;
  for (const { 0: piece, 1: key = "", 2: text, 3: number, indices } of reply.matchAll(pieces)) {
    depth += Number(piece === "{") - Number(piece === "}");
    const start = (indices?.[2] ?? indices?.[3])?.[0];
    if (start === undefined || depth !== 1) continue;
    answers.set(key, answers.has(key) ? undefined : { start, answer: `${text ?? number}"` });
  }
  return answers;
}

/** For each choice, its labels' shares of the probability that fell on any. Undefined where that was too little. */
export function sharesIn(
  text: string,
  tokens: WrittenToken[],
  choices: Choice[],
): (number[] | undefined)[] {
  const inTokens = answersIn(tokens.map(({ bytes }) => bytes).join(""));
  const inText = answersIn(bytesOf(text));
  return choices.map((choice) => {
    const key = inJson(choice.leaf.key);
    const written = inTokens.get(key);
    // The tokens that a server sends need not be those of the reply.
    if (!written || written.answer !== inText.get(key)?.answer) return undefined;
    const [lettered, bare] = [spellingsOf(choice).map(inJson), choice.labels.map(inJson)];
    // A server that holds no reply to its schema may let the model leave the letter out.
    const isBare = labelsFitting(lettered, written.answer).length === 0;
    const ways: Ways = isBare ? [bare, lettered] : [lettered, bare];
    if (labelsFitting(ways[0], written.answer).length !== 1) return undefined;
    const mass = massOn(ways, tokens, written.start);
    const total = sum(mass);
    return total >= LEAST_ON_LABELS ? mass.map((one) => one / total) : undefined;
  });
}
