import { readFile, writeFile } from "node:fs/promises";
import { isDeepStrictEqual } from "node:util";
import { applyEdits, modify } from "jsonc-parser";
import { isSeq, type Node, parseDocument as parseYaml, stringify } from "yaml";
import { isYamlName, parseDocument } from "../../files/document.ts";
import { usageError } from "../errors.ts";
import { readText } from "../files.ts";
import type { FileCase } from "./schema.ts";

const STYLE = { lineWidth: 0 };

/** Adds a case to the end of a suite file's own, keeping its comments and line endings. */
export async function addCase(path: string, added: FileCase): Promise<void> {
  const text = await readText(path);
  const before = parseDocument(text, path).value as { cases?: unknown };
  const cases = [...[before.cases ?? []].flat(), added];
  const edited = isYamlName(path) ? inYaml(text, added, cases) : inJson(text, before.cases, cases);
  // An anchor or an odd layout could make an edit mean something else, and the file is the user's.
  if (!isDeepStrictEqual(parseDocument(edited, path).value, { ...before, cases })) {
    throw usageError(
      `The case cannot be added to ${path} safely.`,
      "Write its `cases` as a plain list.",
    );
  }
  const hadReturns = (await readFile(path)).includes("\r");
  await writeFile(path, hadReturns ? edited.replaceAll("\n", "\r\n") : edited);
}

function inJson(text: string, earlier: unknown, cases: unknown[]): string {
  const options = { formattingOptions: { insertSpaces: true, tabSize: 2 } };
  const edits = Array.isArray(earlier)
    ? modify(text, ["cases", -1], cases.at(-1), options)
    : modify(text, ["cases"], cases, options);
  return applyEdits(text, edits);
}

/** A block list is added to in the text, which leaves every other line as it is. */
function inYaml(text: string, added: FileCase, cases: unknown[]): string {
  const document = parseYaml(text);
  const list = document.get("cases", true) as Node | undefined;
  if (isSeq(list) && !list.flow && list.range) {
    const [start, end] = list.range;
    const indent = " ".repeat(start - text.lastIndexOf("\n", start) - 1);
    const lines = stringify([added], STYLE).replace(/(?<=^|\n)(?=[^\n])/g, indent);
    const head = text.slice(0, end);
    return `${head}${head.endsWith("\n") ? "" : "\n"}${lines}${text.slice(end)}`;
  }
  const block = document.createNode(cases);
  if (isSeq(list)) block.items.splice(0, list.items.length, ...(list.items as typeof block.items));
  block.commentBefore =
    [list?.commentBefore, list?.comment].filter(Boolean).join("\n") || undefined;
  document.set("cases", block);
  return document.toString(STYLE);
}
