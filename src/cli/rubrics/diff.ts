import type { DiffQuery } from "../../api/rubrics.ts";
import { type Diff, diffRubrics } from "../../rubric/diff.ts";
import { rubricKey } from "../../rubric/names.ts";
import type { Rubric } from "../../rubric/schema.ts";
import type { Cli } from "../action.ts";
import { usageError } from "../errors.ts";
import { isRubricFile, readRubricFile } from "../judging/rubric-argument.ts";

/** Two files are compared without a server. */
export async function diffArguments(
  cli: Cli,
  first: string,
  second: string | undefined,
  query: DiffQuery,
): Promise<Diff> {
  const load = async (argument: string): Promise<Rubric> =>
    isRubricFile(argument) ? readRubricFile(argument) : (await cli.connect()).rubrics.get(argument);
  if (second === undefined && !isRubricFile(first))
    return (await cli.connect()).rubrics.diff(first, query);
  if (query.to || (query.from && second)) {
    throw usageError(
      "--from and --to are for the versions of one stored rubric.",
      "Write REF@VERSION.",
    );
  }
  const rubric = await load(first);
  if (second !== undefined) return diffRubrics(rubric, await load(second));
  const { rubrics } = await cli.connect();
  return diffRubrics(
    await rubrics.get(rubricKey(rubric) + (query.from ? `@${query.from}` : "")),
    rubric,
  );
}
