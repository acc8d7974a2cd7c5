// The build runs this module and ships the values of its exports, so zod stays behind.
import { z } from "zod";
import { Rubric } from "../../rubric/schema.ts";
import { FlatRubric } from "../../rubric/shorthand.ts";

export type Shape = z.core.JSONSchema.JSONSchema;

const UNREAD = /^(description|propertyNames|exclusiveMinimum|(min|max)(Length|Items))$/;

/** Both forms of a rubric as JSON Schema, by id, without what `conform` does not read. */
export const SHAPES = z.toJSONSchema(z.tuple([Rubric, FlatRubric]), {
  override({ jsonSchema }) {
    for (const [keyword, value] of Object.entries(jsonSchema)) {
      if (UNREAD.test(keyword) || value === false) delete jsonSchema[keyword];
    }
    if (jsonSchema.enum || jsonSchema.const) delete jsonSchema.type;
  },
}).$defs as Record<string, Shape>;
