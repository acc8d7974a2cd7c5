import type { RefOrRubric } from "../../api/rubrics.ts";
import { AuthError } from "../../client/errors.ts";
import { type Coverage, checkFields, type MappingHint } from "../../files/subject-columns.ts";
import { parseRubric } from "../../rubric/parse.ts";
import type { Cli } from "../action.ts";

/** Holds a file's columns against the fields that its rubric reads, before anything is judged. */
export async function checkColumns(
  cli: Cli,
  given: RefOrRubric,
  coverage: Coverage,
  say?: MappingHint,
): Promise<void> {
  try {
    const rubric =
      typeof given === "string"
        ? await (await cli.connect()).rubrics.get(given)
        : parseRubric(given);
    checkFields(rubric, coverage, cli.note, say);
  } catch (error) {
    // A key may judge by a rubric that it may not read.
    if (!(error instanceof AuthError && error.status === 403)) throw error;
    cli.note("The columns were not checked against the rubric, which needs the read scope.");
  }
}
