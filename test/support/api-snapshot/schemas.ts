// Compares two JSON schemas. Input may only accept more; a reply may only tell more.

const LOWER_BOUNDS = ["minimum", "exclusiveMinimum", "minLength", "minItems"];
const UPPER_BOUNDS = ["maximum", "exclusiveMaximum", "maxLength", "maxItems"];
const ANY = ["object", "array", "string", "number", "boolean", "null"];

/** The schema as a list of choices, each of one type. */
function choicesOf(schema, api) {
  const { $ref, anyOf, oneOf, allOf, ...own } = schema;
  if ($ref) return choicesOf(api.components.schemas[$ref.split("/").at(-1)], api);
  if (allOf) return allOf.flatMap((one) => choicesOf(one, api)).reduce(merged, [own]);
  const options = anyOf ?? oneOf;
  const usual = "default" in own && { default: own.default };
  if (options) return options.flatMap((one) => choicesOf({ ...one, ...usual }, api));
  const values = "const" in own ? [own.const] : own.enum;
  const listed = values?.filter((value) => value !== null);
  // What a nullable schema says of its fields or values is not said of null.
  const choice = (type) => (type === "null" ? { type } : { ...own, type, enum: listed });
  return [own.type ?? ANY].flat().map(choice);
}

function merged([whole], part) {
  if (whole.type && whole.type !== part.type) return [whole];
  const properties = { ...whole.properties, ...part.properties };
  const required = [...(whole.required ?? []), ...(part.required ?? [])];
  return [{ ...whole, ...part, properties, required }];
}

const covers = (wide, narrow) =>
  wide.type === narrow.type || (wide.type === "number" && narrow.type === "integer");

function* narrowings(old, now, at) {
  for (const bound of LOWER_BOUNDS) {
    if (now[bound] > (old[bound] ?? -Infinity)) yield `${at}: ${bound} rose to ${now[bound]}`;
  }
  for (const bound of UPPER_BOUNDS) {
    if (now[bound] < (old[bound] ?? Infinity)) yield `${at}: ${bound} fell to ${now[bound]}`;
  }
  for (const rule of ["pattern", "format"]) {
    if (now[rule] && now[rule] !== old[rule]) yield `${at}: it has a new ${rule}`;
  }
  if (now.enum && !old.enum) yield `${at}: it now takes only some values`;
  if (now.additionalProperties === false && old.additionalProperties !== false) {
    yield `${at}: it now refuses unknown fields`;
  }
  if ("default" in old && JSON.stringify(old.default) !== JSON.stringify(now.default)) {
    yield `${at}: its default changed`;
  }
  for (const name of now.required ?? []) {
    if (!old.required?.includes(name)) yield `${at}.${name}: it is now required`;
  }
}

function* choiceChanges(old, now, at, context) {
  for (const value of now.enum ? (old.enum ?? []) : []) {
    if (!now.enum.includes(value)) yield `${at}: the value ${value} was removed`;
  }
  if (context.isInput) yield* narrowings(old, now, at);
  for (const [name, field] of Object.entries(old.properties ?? {})) {
    if (!Object.hasOwn(now.properties ?? {}, name)) {
      yield `${at}.${name}: it was removed`;
      continue;
    }
    if (!context.isInput && old.required?.includes(name) && !now.required?.includes(name)) {
      yield `${at}.${name}: it may now be absent`;
    }
    yield* schemaChanges(field, now.properties[name], `${at}.${name}`, context);
  }
  for (const part of ["items", "additionalProperties"]) {
    const [before, after] = [old[part] ?? {}, now[part] ?? {}];
    if ((old[part] || now[part]) && typeof before === "object" && typeof after === "object") {
      yield* schemaChanges(before, after, `${at}[]`, context);
    }
  }
}

/** `context` is `{before, after, isInput, within}`: both descriptions, and the refs being compared. */
export function schemaChanges(old, now, at, context) {
  const pair = old.$ref && `${old.$ref} ${now.$ref}`;
  if (context.within.includes(pair)) return [];
  const inner = pair ? { ...context, within: [...context.within, pair] } : context;
  const [olds, nows] = [choicesOf(old, context.before), choicesOf(now, context.after)];
  const added = nows.filter((one) => !olds.some((earlier) => covers(earlier, one)));
  if (!context.isInput && added.length > 0) return [`${at}: it may now be ${added[0].type}`];
  return olds.flatMap((choice) => {
    const heirs = nows.filter((one) => covers(one, choice));
    if (heirs.length === 0)
      return context.isInput ? `${at}: it no longer takes ${choice.type}` : [];
    const changes = heirs.map((heir) => [...choiceChanges(choice, heir, at, inner)]);
    return changes.sort((a, b) => a.length - b.length)[0];
  });
}
