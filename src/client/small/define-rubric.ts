import { invalid, type Problem } from "../../core/errors.ts";
import { didYouMean } from "../../core/shapes.ts";
import { isRecord, looseName, numberFrom } from "../../core/values.ts";
import { Findings, type Path } from "../../rubric/findings.ts";
import { namingProblems } from "../../rubric/names.ts";
import type { Rubric } from "../../rubric/schema.ts";
import {
  expandShorthand,
  type FlatRubric,
  isShorthand,
  shorthandPath,
} from "../../rubric/shorthand.ts";
import { validateRubric } from "../../rubric/validate.ts";
import { SHAPES, type Shape } from "./shapes.ts";

/** The fields that the API adds to a rubric, which may then be defined again as it was fetched. */
const FETCHED = /^(id|versionId|version|status|bump|createdAt|publishedAt)$/;

function refuseAny(problems: Problem[]): void {
  if (problems.length > 0) throw invalid("invalid_rubric", "The rubric", problems);
}

/**
 * `defineRubric` without zod. It gives the same rubric, and leaves rules, paths and sizes for the
 * server to check.
 */
export function defineRubric(definition: unknown): Rubric {
  const given = isRecord(definition) ? definition : {};
  const written = Object.fromEntries(
    Object.entries(given).filter(
      ([name]) => name !== "$schema" && !("versionId" in given && FETCHED.test(name)),
    ),
  );
  const isFlat = isShorthand(written);
  const found = new Findings();
  const read = conform(found, [], SHAPES[isFlat ? "FlatRubric" : "Rubric"] as Shape, written);
  refuseAny(found.problems);
  const rubric = isFlat ? expandShorthand(read as FlatRubric) : (read as Rubric);
  refuseAny(
    [...namingProblems(rubric, "key"), ...validateRubric(rubric).problems].map((problem) =>
      isFlat ? { ...problem, path: shorthandPath(problem.path) } : problem,
    ),
  );
  return rubric;
}

const KINDS: Record<string, string> = {
  string: "text",
  number: "a number",
  integer: "a whole number",
  boolean: "true or false",
  array: "a list",
  object: "an object",
};

const isSame = (choice: unknown, value: unknown): boolean =>
  typeof value === "string" && looseName(String(choice)) === looseName(value);

/** Of a union, the option that a value's `type` field or its own kind points to. */
function optionMeant(options: Shape[], value: unknown): Shape {
  const kind = Array.isArray(value) ? "array" : typeof value;
  const meant = options.find(({ type, properties }) => {
    const tag = (properties?.type as Shape | undefined)?.const;
    return tag ? isRecord(value) && isSame(tag, value.type) : type === kind;
  });
  return meant ?? (options[0] as Shape);
}

/**
 * What `tidy` and a zod schema do together, for the JSON Schema of that schema: gives the value as
 * people meant it, and refuses what has the wrong shape.
 */
function conform(found: Findings, at: Path, shape: Shape, value: unknown): unknown {
  const { $ref, type, minimum = -Infinity, maximum = Infinity } = shape;
  const options = shape.anyOf ?? shape.oneOf;
  const choices = shape.const ? [shape.const] : shape.enum;
  if ($ref) return conform(found, at, SHAPES[$ref.replace("#/$defs/", "")] as Shape, value);
  if (options) return conform(found, at, optionMeant(options, value), value);
  if (Array.isArray(type)) {
    const types = type.map((one): Shape => ({ type: one }));
    return conform(found, at, optionMeant(types, value), value);
  }
  if (choices) {
    const listed = choices.map((choice) => JSON.stringify(choice)).join(", ");
    const choice = choices.find((one) => isSame(one, value));
    return choice ?? found.refuse(at, `Give one of ${listed}.`);
  }
  if (!type) return value;
  const number = numberFrom(value);
  if (number !== undefined && (type === "number" || (type === "integer" && number % 1 === 0))) {
    if (number < minimum) found.refuse(at, `Give at least ${minimum}.`);
    if (number > maximum) found.refuse(at, `Give at most ${maximum}.`);
    return number;
  }
  if (type === "string" && /^(string|number|boolean)$/.test(typeof value)) return String(value);
  if (type === "boolean" && typeof value === "boolean") return value;
  if (type === "object" && isRecord(value)) return conformFields(found, at, shape, value);
  if (type === "array") {
    const item = shape.items as Shape;
    const list = Array.isArray(value) || item.properties || item.$ref ? value : [value];
    if (Array.isArray(list)) return list.map((one, i) => conform(found, [...at, i], item, one));
  }
  return found.refuse(at, `Give ${KINDS[type]}.`);
}

function conformFields(
  found: Findings,
  at: Path,
  { properties = {}, additionalProperties, required = [] }: Shape,
  record: Record<string, unknown>,
): Record<string, unknown> {
  for (const name of required.filter((one) => record[one] == null)) {
    found.refuse([...at, name], "This field is required.");
  }
  const fields = Object.entries(record).flatMap(([name, value]) => {
    const shape = (Object.hasOwn(properties, name) ? properties[name] : additionalProperties) as
      | Shape
      | undefined;
    if (!shape) {
      const near = didYouMean(name, Object.keys(properties));
      found.refuse([...at, name], `Unknown field ${JSON.stringify(name)}.${near}`);
    }
    const isBlank = !shape || (value == null && Object.keys(shape).length > 0);
    return isBlank ? [] : [[name, conform(found, [...at, name], shape, value)]];
  });
  return Object.fromEntries(fields);
}
