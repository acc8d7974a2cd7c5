import { basename, extname } from "node:path";
import { LIMITS } from "../../core/limits.ts";
import { defined, isRecord } from "../../core/values.ts";
import { isYamlName, parseDocument } from "../../files/document.ts";
import { hasOutput } from "../../subject/case.ts";
import { Subject, type SubjectFile } from "../../subject/content.ts";
import type { Command } from "../command.ts";
import { usageError } from "../errors.ts";
import { nameOf, readBytes, readText } from "../files.ts";
import { encodingOption, repeated } from "../options.ts";

const FIELDS = ["input", "output", "context", "reference"] as const;
const SUBJECT_FIELDS = new Set([...FIELDS, "messages", "tools", "text", "data", "files"]);
type Field = (typeof FIELDS)[number];

export type SubjectOptions = Partial<Record<Field | `${Field}File`, string>> & {
  subject?: string;
  attach?: string[];
  encoding?: string;
};

const MEANINGS: Record<Field, string> = {
  input: "what was asked",
  output: "what is judged",
  context: "what the output was to draw on",
  reference: "a known good answer",
};
const IMAGE_TYPES: Record<string, string> = {
  ".png": "image/png",
  ".jpg": "image/jpeg",
  ".jpeg": "image/jpeg",
  ".gif": "image/gif",
  ".webp": "image/webp",
};

/** Adds the options that say what to judge. `readSubject` reads them. */
export function withSubjectOptions(command: Command): Command {
  command
    .optionsGroup("What to judge (- is standard input):")
    .option("--subject <file>", "a subject in JSON or YAML, or plain text that is the output");
  for (const field of FIELDS) {
    command.option(`--${field} <text>`, MEANINGS[field]);
    command.option(`--${field}-file <file>`, "the same, from a file");
  }
  return command
    .option("--attach <file>", "an image or text file (repeatable)", repeated)
    .addOption(encodingOption())
    .optionsGroup("Options:");
}

export function namesContent(options: SubjectOptions): boolean {
  const flags = FIELDS.flatMap((field) => [options[field], options[`${field}File`]]);
  return [options.subject, options.attach, ...flags].some((given) => given !== undefined);
}

/** Flags override the subject file. Standard input is read when neither gives anything to judge. */
export async function readSubject(options: SubjectOptions): Promise<Subject> {
  const { encoding } = options;
  const flags: Subject = {};
  for (const field of FIELDS) {
    const [text, path] = [options[field], options[`${field}File`]];
    if (text !== undefined && path)
      throw usageError(`Give --${field} or --${field}-file, not both.`);
    flags[field] = path ? plainText(await readText(path, LIMITS.requestBytes, encoding)) : text;
  }
  const files = await Promise.all(
    (options.attach ?? []).map((path) => readAttachment(path, encoding)),
  );
  const isEnough = flags.output !== undefined || files.length > 0;
  const path = options.subject ?? (isEnough ? undefined : "-");
  const subject = { ...(path ? await readSubjectFile(path, encoding) : {}), ...defined(flags) };
  if (files.length === 0) return subject;
  const { files: held = [], ...fields } = subject;
  // With no output, the files are what is judged, and an input is data about them.
  const isAboutFiles = !hasOutput(fields) && Object.keys(fields).length > 0;
  return { ...(isAboutFiles ? { data: fields } : fields), files: [...held, ...files] };
}

async function readSubjectFile(path: string, encoding?: string): Promise<Subject> {
  const text =
    path === "-" && process.stdin.isTTY ? "" : await readText(path, LIMITS.requestBytes, encoding);
  if (path === "-" && text === "") {
    throw usageError(
      "There is nothing to judge.",
      "Give --output TEXT, a file, standard input, or --entity TYPE --record ID.",
    );
  }
  const isDocument = isYamlName(path) || extname(path).toLowerCase() === ".json";
  if (!isDocument && !looksLikeSubject(text)) return { output: plainText(text) };
  const document = parseDocument(text, nameOf(path), (field) => SUBJECT_FIELDS.has(field));
  const { value } = document;
  if (
    isRecord(value) &&
    Object.keys(value).every((field) => FIELDS.some((name) => name === field))
  ) {
    // A flag may yet give the output.
    return value;
  }
  if (!isRecord(value) || !Object.keys(value).some((field) => SUBJECT_FIELDS.has(field))) {
    throw usageError(
      `${document.name} is not a subject: it has no "output" or "messages".`,
      "To judge the file's own text, use --output-file. For a file of many subjects, use `assay batch`.",
    );
  }
  return document.parse(Subject);
}

/** A misspelt subject counts as one, so that it is refused. Any other JSON is judged as an output. */
function looksLikeSubject(text: string): boolean {
  try {
    const value = JSON.parse(text);
    const isMeant = isRecord(value) && ("output" in value || "messages" in value);
    return isMeant || (Object.keys(value).length > 0 && Subject.safeParse(value).success);
  } catch {
    return /^\s*\{\s*"(input|output|context|reference|messages)"\s*:/.test(text);
  }
}

/** Without the newline that editors and `echo` end a file with. */
function plainText(text: string): string {
  return text.replace(/\n$/, "");
}

async function readAttachment(path: string, encoding?: string): Promise<SubjectFile> {
  const [name, mediaType] = [basename(path), IMAGE_TYPES[extname(path).toLowerCase()]];
  if (!mediaType) return { name, text: await readText(path, LIMITS.subjectBytes, encoding) };
  return {
    name,
    mediaType,
    base64: (await readBytes(path, LIMITS.subjectBytes)).toString("base64"),
  };
}
