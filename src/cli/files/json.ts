import {
  findNodeAtLocation,
  getNodeValue,
  type Node,
  type ParseError,
  parseTree,
  printParseErrorCode,
} from "jsonc-parser";
import { lineFinder, type Parsed, syntaxError } from "./syntax.ts";

const CAUSES: Record<string, string> = {
  InvalidSymbol: 'this is not a JSON value. Text goes in straight "double quotes"',
  UnexpectedEndOfString: "a string is not closed. A line break inside one is written \\n",
  InvalidEscapeCharacter: "a backslash inside a string is written \\\\",
  InvalidCharacter: "a string holds a raw control character. A tab is written \\t",
  EndOfFileExpected: "there is more after the end of the value",
};

/** JSON, with the comments and trailing commas that editors allow. It starts on `firstLine`. */
export function parseJson(text: string, name: string, firstLine = 1): Parsed {
  const lineAt = lineFinder(text);
  let tree: Node | undefined;
  // Many times slower than JSON.parse, so only for a file that it refuses, or to find a line.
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
    return { value: JSON.parse(text), lineOf };
  } catch {
    return { value: structuredClone(getNodeValue(positioned())), lineOf };
  }
}
