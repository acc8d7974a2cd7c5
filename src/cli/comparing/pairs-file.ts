import { usageError } from "../errors.ts";
import { readTable } from "../files/table.ts";
import type { NamedPair } from "./compare-pairs.ts";

const COLUMNS = {
  id: {},
  input: { aliases: ["prompt", "question", "instruction"] },
  context: {},
  reference: { aliases: ["expected"] },
  a: { aliases: ["output a", "response a", "answer a"], required: true },
  b: { aliases: ["output b", "response b", "answer b"], required: true },
};

/** A pair without an id is named by its line. */
export async function readPairs(
  path: string,
  mapping?: Record<string, string>,
): Promise<NamedPair[]> {
  const table = await readTable(path, { columns: COLUMNS, mapping });
  return table.map((row) => {
    const missing = (["a", "b"] as const).find((side) => row.value(side) === undefined);
    if (missing) throw usageError(`It has no "${missing}".`);
    // An empty output is a result; an empty cell elsewhere is a field that was not given.
    const filled = (column: keyof typeof COLUMNS): unknown =>
      row.value(column) === "" ? undefined : row.value(column);
    return {
      id: row.text("id") ?? `line ${row.line}`,
      input: filled("input"),
      context: filled("context"),
      reference: filled("reference"),
      a: row.value("a"),
      b: row.value("b"),
    };
  });
}
