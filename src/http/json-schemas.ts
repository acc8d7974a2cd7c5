// Turns the zod shapes of the routes into the JSON schemas of the API description.
import { z } from "zod";
import { GivenSubject } from "../api/evaluations.ts";
import { RefOrRubric } from "../api/rubrics.ts";

export type JsonSchema = z.core.JSONSchema.JSONSchema;

const refTo = (name: string): JsonSchema => ({ $ref: `#/components/schemas/${name}` });

/**
 * Fields that an action checks later, with the shapes that they usually have. Naming those gives a
 * generated client their types, and the loose choice stays for whatever else the action takes.
 */
const USUAL_SHAPES = new Map<z.core.$ZodType, string[]>([
  [RefOrRubric, ["Rubric", "FlatRubric"]],
  [GivenSubject, ["Subject"]],
]);

function refine(shape: z.core.$ZodType, schema: JsonSchema): void {
  const usual = USUAL_SHAPES.get(shape);
  if (usual) schema.anyOf = [...usual.map(refTo), ...(schema.anyOf ?? [{}])];
  spellOutKeys(schema);
  // What zod says of every whole number, date and map tells a reader nothing.
  if (schema.maximum === Number.MAX_SAFE_INTEGER) delete schema.maximum;
  if (schema.minimum === Number.MIN_SAFE_INTEGER) delete schema.minimum;
  if (schema.format?.startsWith("date")) delete schema.pattern;
  if (JSON.stringify(schema.propertyNames) === '{"type":"string"}') delete schema.propertyNames;
  // `maxItems` says the same of a tuple, and generators cannot read a schema that is `false`.
  if (schema.items === false) delete schema.items;
  // Generators make a type of a list of one value, and many do not know `const`.
  if (schema.const !== undefined) {
    schema.enum = [schema.const];
    delete schema.const;
  }
}

/** A map whose keys are all known is an object with those fields. */
function spellOutKeys(schema: JsonSchema): void {
  const { propertyNames: keys, additionalProperties: value } = schema;
  if (typeof keys !== "object" || !keys.enum || typeof value !== "object") return;
  schema.properties = Object.fromEntries(keys.enum.map((key) => [key, value]));
  delete schema.propertyNames;
  delete schema.additionalProperties;
}

const capitalised = (text: string): string =>
  text.replace(/(?:^|\W)(\w)/g, (_, letter) => letter.toUpperCase());

/**
 * Names each object of a named union, after its first field or that field's one value.
 * openapi-python-client drops a union whose objects have no names.
 */
function nameChoices(named: Record<string, JsonSchema>): void {
  for (const [name, { anyOf, oneOf = anyOf }] of Object.entries(named)) {
    oneOf?.forEach((choice, index) => {
      const [field, schema] = Object.entries(choice.properties ?? {})[0] ?? [];
      if (field === undefined) return;
      const values = typeof schema === "object" ? schema.enum : undefined;
      const wanted = name + capitalised(values?.length === 1 ? String(values[0]) : field);
      const own = wanted in named ? wanted + index : wanted;
      named[own] = choice;
      oneOf[index] = refTo(own);
    });
  }
}

/** Converts the shapes in one go, so that each named shape is described once, under `named`. */
export function jsonSchemasOf(shapes: z.ZodType[]): {
  of: (shape: z.ZodType) => JsonSchema;
  named: Record<string, JsonSchema>;
} {
  const distinct = [...new Set(shapes)];
  const converted = z.toJSONSchema(z.object({ ...distinct } as unknown as z.ZodRawShape), {
    // As output, every reply would be closed to the fields that a later release adds.
    io: "input",
    override: ({ zodSchema, jsonSchema }) => refine(zodSchema, jsonSchema),
  });
  const text = JSON.stringify(converted).replaceAll('"#/$defs/', '"#/components/schemas/');
  const { properties, $defs } = JSON.parse(text);
  nameChoices($defs);
  return { of: (shape) => properties[distinct.indexOf(shape)], named: $defs };
}
