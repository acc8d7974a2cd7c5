import { distance } from "fastest-levenshtein";
import { inputError } from "../core/errors.ts";
import { looseName } from "../core/values.ts";
import { referencedPath } from "../rubric/rule.ts";
import { pathsOf, type Rubric } from "../rubric/schema.ts";
import { leaves } from "../rubric/tree.ts";
import { FLAGS, type MappingHint } from "./advice.ts";
import type { Column } from "./columns.ts";
import { isDirective } from "./grid.ts";
import type { Table } from "./table.ts";

// Which header holds which part of a subject.

/** Headers that can only mean what a model wrote. */
const MODELS_OWN = `modelOutput modelResponse modelAnswer prediction predictedAnswer generatedAnswer
  generatedText generation actualResponse actualAnswer predict`.split(/\s+/);

/** What was asked, and what an answer is held against. */
export const QUESTION_COLUMNS = {
  input: {
    aliases: ["question", "prompt", "query", "userInput", "inputs", "modelInput"],
    standIns: "always",
  },
  instruction: {},
  context: {
    aliases: ["contexts", "retrievedContext", "retrievedContexts", "retrievalContext"],
    standIns: "always",
  },
  reference: {
    aliases: `expectedOutput groundTruth referenceAnswer expected references groundTruths
      expectedAnswer expectedResponse referenceOutput goldAnswer correctAnswer`.split(/\s+/),
    standIns: "always",
  },
  messages: { aliases: ["conversation", "conversations"] },
} satisfies Record<string, Column>;

export const SUBJECT_COLUMNS = {
  output: { aliases: ["actualOutput", "response", "completion", "reply", "actual", ...MODELS_OWN] },
  ...QUESTION_COLUMNS,
  /** The output, or the reference if there is an output: data sets use the word for both. */
  answer: {},
  tools: {},
  files: {},
  /** With `output`, what a provider's batch gives for a request. */
  result: {},
  error: {},
} satisfies Record<string, Column>;

const OF_A_MODEL =
  /\b(model|llm|gpt|chatgpt|claude|gemini|llama|ai|bot|assistant|agent|actual|candidate|generated|predicted|pred)\b/;
/** A column that is headed by a model's name alone, such as "gpt-4o mini", holds what that model wrote. */
const A_MODEL =
  /^(llm|bot|chatbot|assistant|candidate|hypothesis|(chat )?gpt|chatgpt|claude|gemini|gemma|llama|mistral|mixtral|qwen|deep ?seek|grok|phi)( ([a-z]|mini|nano|turbo|pro|flash|haiku|sonnet|opus|instruct|chat|said|says))*$/;
const OF_A_PERSON = /\b(gold|golden|expected|correct|true|reference|ref|ideal|human|user|target)\b/;
const ENDS_AS_OUTPUT =
  /\b(output|response|completion|answer|reply|prediction|predict|pred|generation|generated|predicted|result)s?( text)?$/;
/** Words by which a column that no alias names may still be a field. */
const HINTS: Record<string, RegExp> = {
  input: /\b(input|question|prompt|query|task|request)s?\b/,
  context: /\b(context|passage|document|doc|chunk|retrieved|evidence)s?\b/,
  reference:
    /\b(reference|ref|gold|golden|truth|expected|correct|ideal|target|solution|answer)s?\b/,
  toolCalls: /\b(tool|function)s? ?(call|called|use|used)s?\b/,
};
/** A column about a field, such as "question id", is not the field. */
const ABOUT_IT = /\b(id|ids|tokens|count|length|time|ms|score|type|version|url|date|number|no)$/;
/** Real words that are close to a field's name, and so are not typing mistakes. */
const REAL_WORDS = ["content", "contents", "contest", "expect", "quest"];

function wordsOf(header: string): string {
  return header
    .replace(/(?<=[a-z])(?=[A-Z])/g, " ")
    .toLowerCase()
    .replace(/[^a-z]+/g, " ")
    .trim();
}

/** The unused header that looks as if it held the field. */
function likelyHeader(field: string, unused: readonly string[]): string | undefined {
  return unused.find((header) => {
    const words = wordsOf(header);
    return !isDirective(header) && HINTS[field]?.test(words) && !ABOUT_IT.test(words);
  });
}

function isTypoOf(header: string, name: string): boolean {
  const [typed, meant] = [looseName(header), looseName(name)];
  if (isDirective(header) || typed[0] !== meant[0] || REAL_WORDS.includes(typed)) return false;
  if (typed.startsWith(meant)) return false;
  const sorted = (word: string): string => [...word].sort().join("");
  const allowed = Math.min(typed.length, meant.length) >= 9 ? 2 : 1;
  const edits = Math.abs(typed.length - meant.length) > 2 ? 3 : distance(typed, meant);
  return edits <= allowed || (edits === 2 && sorted(typed) === sorted(meant));
}

/** Refuses a header that is a field's name mistyped, since the judge would do without the field. */
export function refuseMistyped(table: Table<string>, say: MappingHint): void {
  for (const field of ["input", "context", "reference"] as const) {
    if (table.fills(field) || table.isMapped(field)) continue;
    const names = [field, ...QUESTION_COLUMNS[field].aliases].filter((name) => name !== "query");
    const header = table.unused.find((one) => names.some((name) => isTypoOf(one, name)));
    if (!header) continue;
    throw inputError(
      `${table.name} has no "${field}", and its column "${header}" is not used.`,
      `Mend the header, or use ${say(field, header)}. If it is something else, use ${say(field, "")}.`,
    );
  }
}

/** Refuses to guess which of two columns is to be judged, since one is often the right answer. */
export function refuseTwoOutputs(table: Table<string>, judged: string, say: MappingHint): void {
  if (table.isMapped(judged)) return;
  const header = table.headerOf(judged) ?? "";
  const isUnfilled = judged === "output" && !table.fills("output");
  const known = isUnfilled ? "answer" : judged === "answer" ? "result" : "";
  const rival =
    table.unused.find((other) => {
      const words = wordsOf(other);
      if (judged === "answer" && A_MODEL.test(wordsOf(other.replace(/\(.*/, "")))) return true;
      if (!ENDS_AS_OUTPUT.test(words) || OF_A_PERSON.test(words)) return false;
      const isModels =
        (OF_A_MODEL.test(words) && !words.endsWith("result")) ||
        SUBJECT_COLUMNS.output.aliases.map(looseName).includes(looseName(other));
      return isModels || judged === "answer" || isUnfilled;
    }) ?? (table.fills(known) ? table.headerOf(known) : undefined);
  if (!rival) return;
  throw inputError(
    `${table.name} has the columns "${header}"${isUnfilled ? ", which is empty," : ""} and "${rival}", and either could be what is to be judged.`,
    `Choose with ${say("output", rival)} or ${say("output", header)}. If the other is a right answer, map it to reference.`,
  );
}

/** Which fields a file's rows gave the judge, and which columns it did not see. */
export interface Coverage {
  name: string;
  gives(field: string): boolean;
  /** Whether the user has said that no column holds the field. */
  rulesOut(field: string): boolean;
  unseen: readonly string[];
}

const FIELDS = ["input", "context", "reference", "toolCalls"];

/** The fields of a subject that the rubric requires, or that one of its rules reads. */
function fieldsRead(rubric: Rubric): string[] {
  const paths = [
    ...(rubric.requires ?? []).map(pathsOf).flatMap((any) => (any.length === 1 ? any : [])),
    ...leaves(rubric).flatMap(({ rule }) =>
      rule ? [rule.path, ...(rule.values ?? []).map(referencedPath)] : [],
    ),
  ];
  return FIELDS.filter((field) => paths.some((path) => path?.split(".")[0] === field));
}

/**
 * Refuses a file that seems to have, under another header, a field that the rubric reads. A field
 * that is simply absent only gets a note, since a rule may be testing for its absence.
 */
export function checkFields(
  rubric: Rubric,
  { name, gives, rulesOut, unseen }: Coverage,
  note: (text: string) => void,
  say: MappingHint = FLAGS.column,
): void {
  for (const field of fieldsRead(rubric)) {
    if (gives(field) || rulesOut(field)) continue;
    const header = likelyHeader(field, unseen);
    const cause = `The rubric reads "${field}", which no row of ${name} gives`;
    if (header) {
      throw inputError(
        `${cause}, and the column "${header}" is not used.`,
        field === "toolCalls"
          ? 'Calls are read from the turns in "output" or "messages". Put them there, and remove or rename the column.'
          : `If that holds it, use ${say(field, header)}. If no column does, use ${say(field, "")}.`,
      );
    }
    if (field !== "toolCalls") note(`${cause}.`);
  }
}
