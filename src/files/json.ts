import {
  findNodeAtLocation,
  type Node,
  type ParseError,
  parseTree,
  printParseErrorCode,
} from "jsonc-parser";
import { parseExact } from "../core/json.ts";
import { lineFinder, type Parsed, syntaxError } from "./text.ts";

const CAUSES: Record<string, string> = {
  InvalidSymbol: 'this is not a JSON value. Text goes in straight "double quotes"',
  UnexpectedEndOfString: "a string is not closed. A line break inside one is written \\n",
  InvalidEscapeCharacter: "a backslash inside a string is written \\\\",
  InvalidCharacter: "a string holds a raw control character. A tab is written \\t",
  EndOfFileExpected: "there is more after the end of the value",
};

const STRING_OR_NOT_FINITE = /("[^"\\\n]*(?:\\.[^"\\\n]*)*")|\bNaN\b|-?\bInfinity\b/g;

/**
 * Replaces Python's NaN with null, and its Infinity with text. Only for data: a rubric whose
 * threshold became null would have no threshold.
 */
export function withoutNotFinite(text: string): string {
  if (!/NaN|Infinity/.test(text)) return text;
  return text.replace(
    STRING_OR_NOT_FINITE,
    (word, string?: string) => string ?? (word === "NaN" ? "null" : `"${word}"`),
  );
}

/** The library's own `getNodeValue` rounds long integers. */
function valueAt({ type, children = [], offset, length }: Node, text: string): unknown {
  const within = (node: Node): unknown => valueAt(node, text);
  if (type === "array" || type === "property") return children.map(within);
  if (type === "object") return Object.fromEntries(children.map(within) as [string, unknown][]);
  return parseExact(text.slice(offset, offset + length));
}

/**
 * JSON, with the comments and trailing commas that editors allow. An integer too long for a number
 * becomes the text of its digits. It starts on `firstLine`.
 */
export function parseJson(text: string, name: string, firstLine = 1): Parsed {
  const lineAt = lineFinder(text);
  let tree: Node | undefined;
  // Many times slower than JSON.parse, so used only when JSON.parse fails or to find a line.
  const positioned = (): Node => {
    const errors: ParseError[] = [];
    tree ??= parseTree(text, errors, { allowTrailingComma: true });
    const [first] = errors;
    if (tree && !first) return tree;
    const code = first ? printParseErrorCode(first.error) : "ValueExpected";
    const cause = CAUSES[code] ?? code.replace(/\B[A-Z]/g, " $&").toLowerCase();
    const line = firstLine - 1 + lineAt(first?.offset ?? 0);
    throw syntaxError(name, line, `Not valid JSON: ${cause}.`);
  };
  const lineOf: Parsed["lineOf"] = (path) => {
    let node = positioned();
    for (const step of path) {
      const child = findNodeAtLocation(node, [step]);
      if (!child) break;
      node = child;
    }
    return firstLine - 1 + lineAt(node.offset);
  };
  try {
    return { value: parseExact(text), lineOf };
  } catch {
    return { value: valueAt(positioned(), text), lineOf };
  }
}
