import { existsSync } from "node:fs";
import { Option } from "commander";
import {
  type DiffQuery,
  type PublishRequest,
  type RefOrRubric,
  type RubricVersion,
  VersionSummary,
} from "../api/rubrics.ts";
import type { AssayClient } from "../client/client.ts";
import { AuthError, ConflictError, NotFoundError } from "../client/errors.ts";
import type { MappingHint } from "../files/advice.ts";
import type { Document } from "../files/document.ts";
import { type Coverage, checkFields } from "../files/subject-columns.ts";
import { type Diff, diffRubrics } from "../rubric/diff.ts";
import { rubricKey } from "../rubric/names.ts";
import { checkRubric, parseRubric } from "../rubric/parse.ts";
import type { Rubric } from "../rubric/schema.ts";
import type { Cli } from "./command.ts";
import { usageError } from "./errors.ts";
import { readDocument } from "./files.ts";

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

export type Publication = VersionSummary & { alreadyPublished?: true };

/** The latest Published version under the rubric's own key. */
async function publishedAs(
  client: AssayClient,
  rubric: Rubric,
): Promise<RubricVersion | undefined> {
  const key = rubricKey(rubric);
  try {
    const version = await client.rubrics.get(key);
    // A ref also matches the name of some other rubric.
    return version.key === key && version.status === "Published" ? version : undefined;
  } catch (error) {
    if (error instanceof NotFoundError || error instanceof ConflictError) return undefined;
    throw error;
  }
}

/** Publishes a file's rubric. An unchanged one touches nothing, not even an open draft. */
export async function publishRubric(
  client: AssayClient,
  rubric: Rubric,
  request: PublishRequest,
): Promise<Publication> {
  const unchanged = async (): Promise<Publication | undefined> => {
    const latest = await publishedAs(client, rubric);
    if (!latest || diffRubrics(latest, rubric).bump !== "None") return undefined;
    if (request.bump && latest.name !== rubric.name) return undefined;
    return { ...VersionSummary.parse(latest), bump: "None", alreadyPublished: true };
  };
  const publish = async (): Promise<Publication> => {
    const { id, versionId } = await client.rubrics.create(rubric);
    return client.rubrics.publish(`${id}@${versionId}`, request);
  };
  try {
    return (await unchanged()) ?? (await publish());
  } catch (error) {
    // Two runs of one pipeline may race to publish the same file.
    const published = error instanceof ConflictError && (await unchanged());
    if (!published) throw error;
    return published;
  }
}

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
