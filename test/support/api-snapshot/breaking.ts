import { schemaChanges } from "./schemas.ts";

/** Undefined for a route that needs no key. */
function scopesOf({ security = [] }) {
  return security.length > 0 ? security.flatMap(({ key }) => key) : undefined;
}

/** A route's parameters, as the fields of one object. Those in the path go by their place. */
function parametersOf({ parameters = [] }) {
  const named = parameters.filter((one) => one.in !== "path");
  // A query or a header has no way to send null.
  const sendable = ({ type, ...schema }) =>
    Array.isArray(type)
      ? { ...schema, type: type.filter((one) => one !== "null") }
      : { ...schema, type };
  return {
    type: "object",
    properties: Object.fromEntries(named.map(({ name, schema }) => [name, sendable(schema)])),
    required: named.filter(({ required }) => required).map(({ name }) => name),
  };
}

function* contentChanges(old, now, at, context) {
  for (const [type, { schema }] of Object.entries(old?.content ?? {})) {
    const heir = now?.content?.[type];
    if (heir) yield* schemaChanges(schema, heir.schema, at, context);
    else yield `${at}: it was removed`;
  }
}

function* operationChanges(old, now, descriptions) {
  const [input, reply] = [true, false].map((isInput) => ({ ...descriptions, isInput, within: [] }));
  const admitted = scopesOf(now);
  for (const scope of admitted ? (scopesOf(old) ?? ["no key"]) : []) {
    if (scope !== "admin" && !admitted.includes(scope)) yield `it no longer admits ${scope}`;
  }
  yield* schemaChanges(parametersOf(old), parametersOf(now), "parameters", input);
  const noBody = { content: { "application/json": { schema: { type: "object" } } } };
  // A request with no body counts as `{}`, so only what a new body requires can break it.
  const bodyChanges = [
    ...contentChanges(old.requestBody ?? noBody, now.requestBody, "body", input),
  ];
  yield* bodyChanges.filter((change) => old.requestBody || change.endsWith("required"));
  for (const [status, response] of Object.entries(old.responses)) {
    yield* contentChanges(response, now.responses[status], `reply ${status}`, reply);
  }
}

function operationsOf({ paths }) {
  const named = Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => [
      `${method.toUpperCase()} ${path.replace(/\{\w+\}/g, "{}")}`,
      operation,
    ]),
  );
  return new Map(named);
}

/** Each way in which a program written against `before` could fail against `after`. */
export function breakingChanges(before, after) {
  const current = operationsOf(after);
  return [...operationsOf(before)].flatMap(([name, old]) => {
    const now = current.get(name);
    const changes = now ? operationChanges(old, now, { before, after }) : ["it was removed"];
    return [...changes].map((change) => `${name}: ${change}`);
  });
}
