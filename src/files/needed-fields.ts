import { inputError } from "../core/errors.ts";
import { referencedPath } from "../rubric/rule.ts";
import { pathsOf, type Rubric } from "../rubric/schema.ts";
import { leaves } from "../rubric/tree.ts";
import { asFlag, likelyHeader, type MappingHint } from "./subject-columns.ts";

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
  say: MappingHint = asFlag,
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
