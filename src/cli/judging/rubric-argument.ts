import { existsSync } from "node:fs";
import { Option } from "commander";
import type { Document } from "../../files/document.ts";
import { checkRubric, parseRubric } from "../../rubric/parse.ts";
import type { Rubric } from "../../rubric/schema.ts";
import { readDocument } from "../files.ts";

export function rubricOption(): Option {
  return new Option(
    "-r, --rubric <ref|file>",
    "a key, name or id, with any @version; or a YAML or JSON file",
  );
}

/** By its ending, or as the path of something that exists: a rubric's name may hold a slash. */
export function isRubricFile(argument: string): boolean {
  if (argument === "-" || /\.(ya?ml|jsonc?)$/i.test(argument)) return true;
  return /[/\\]/.test(argument) && existsSync(argument);
}

/** A rubric file in its full form, or an error with the line of every problem. */
export async function readRubricFile(path: string, encoding?: string): Promise<Rubric> {
  return validRubricIn(await readDocument(path, encoding));
}

function validRubricIn(document: Document): Rubric {
  const { problems } = checkRubric(document.value);
  if (problems.length > 0) throw document.refuse(problems);
  return parseRubric(document.value);
}

/** What to send as `rubric`: the ref as typed, or the whole rubric that the file holds. */
export async function readRubricArgument(argument: string): Promise<string | Rubric> {
  return isRubricFile(argument) ? readRubricFile(argument) : argument;
}
