import { z } from "zod";
import { Rubric } from "../../rubric/schema.ts";
import { FlatRubric } from "../../rubric/shorthand.ts";
import { FileCase, SuiteFile } from "./schema.ts";

const $schema = z.string().optional();
const Path = z.string().describe("A path from this file.");

const RubricFile = z.union([Rubric.extend({ $schema }), FlatRubric.extend({ $schema })]);

const Suite: z.ZodType = SuiteFile.extend({
  cases: z.union([Path, z.array(z.union([Path, FileCase]))]).optional(),
  suites: z.array(z.union([Path, z.lazy(() => Suite)])).optional(),
});

/** What editors complete rubric and suite files from, by the name of its file in schemas/. */
export function jsonSchemas(): Record<string, unknown> {
  const describe = (title: string, schema: z.ZodType): unknown => ({
    title,
    // The draft that YAML editors support best.
    ...z.toJSONSchema(schema, { io: "input", target: "draft-7" }),
  });
  return {
    "rubric.schema.json": describe("Assay rubric", RubricFile),
    "suite.schema.json": describe("Assay suite", Suite),
  };
}
