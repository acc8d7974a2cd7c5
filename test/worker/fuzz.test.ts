import * as fc from "fast-check";
import { expect, it } from "vitest";
import { AssayError } from "../../src/core/errors.ts";
import { resolveVersion } from "../../src/engine/versions.ts";
import { seededRandom } from "../../src/stats/random.ts";
import { exampleOf, soundRequests } from "../support/api-fuzz/examples.ts";
import { ODD_TEXTS, ODD_VALUES, pathsIn, replaced } from "../support/odd-values.ts";
import { modelRubric } from "../support/rubrics.ts";
import { api, context, eventually, modelUrl, ok, publish } from "../support/worker.ts";

const TRIES_PER_FIELD = 3;
const RAW_BODIES = ["null", "[]", "7", '"', "\0", '{"__proto__":{"name":"a"}}'];

/** What a careless merge or assignment by path would follow into a prototype. */
const POLLUTING = JSON.parse(
  '{"__proto__": {"polluted": "a"}, "constructor": {"prototype": {"polluted": "a"}}}',
);

/** Every property that an object, list, text or function inherits, and their constructors' own. */
const inherited = () =>
  [Object, Array, String, Function]
    .flatMap((kind) => [kind, kind.prototype].map((holder) => [kind.name, holder]))
    .flatMap(([kind, holder]) =>
      Object.entries(Object.getOwnPropertyDescriptors(holder)).map(([name, { value }]) => ({
        name: `${kind}: ${name}`,
        value,
      })),
    );
const inheritedAtFirst = inherited();

const { paths, components } = await ok("GET", "/openapi.json");
const sound = await soundRequests({ ok, eventually, modelUrl });
const ends = ({ method, path }) => Number(method === "delete" || /cancel|retire|submit/.test(path));
const operations = Object.entries(paths)
  .flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => ({ ...operation, method, path })),
  )
  .sort((a, b) => ends(a) - ends(b));

/** Bad percent-encoding goes as it is, and a lone surrogate as the bytes that it would be. */
const inUrl = (text) =>
  text.startsWith("%") ? text : text.isWellFormed() ? encodeURIComponent(text) : "%ED%A0%80";

const isRecord = (value) => typeof value === "object" && value !== null && !Array.isArray(value);

function* oddRequests({ path, parameters = [], requestBody }) {
  const random = seededRandom(path);
  const pick = (list) => list[Math.floor(random() * list.length)];
  const some = (list) => Array.from({ length: TRIES_PER_FIELD }, () => pick(list));
  const needed = parameters.filter((one) => one.in === "query" && one.required);
  const base = needed.map(({ name }) => `${name}=${sound.query[name] ?? "a"}&`).join("");
  const urlWith = (odd = {}) =>
    `${path.replace(/\{(\w+)\}/g, (_, name) => odd[name] ?? sound.nameIn(path, name))}?${base}`;

  const schema = requestBody?.content["application/json"]?.schema;
  const full = schema && exampleOf(schema, components.schemas, modelUrl);
  const required = Object.entries(full ?? {}).filter(([name]) => schema.required?.includes(name));
  const body = schema && (sound.bodies[path] ?? Object.fromEntries(required));

  for (const { name, in: place } of parameters) {
    for (const text of [...some(ODD_TEXTS), ...some(ODD_TEXTS)].map(inUrl)) {
      if (place === "path") yield [urlWith({ [name]: text }), body];
      if (place === "header") yield [urlWith(), body, { [name]: text }];
      const field = name === "metadata" ? `metadata.${text}` : name;
      if (place === "query") yield [`${urlWith()}${field}=${text}`, body];
    }
  }
  if (!schema) return;
  for (const raw of RAW_BODIES) yield [urlWith(), raw];
  yield [urlWith(), JSON.stringify({ ...body, ...POLLUTING })];
  const fields = { ...(typeof full === "object" && full), ...body };
  for (const [name, value] of Object.entries(fields)) {
    for (const odd of [...some(ODD_VALUES), ...some(ODD_TEXTS)]) {
      const damaged = replaced(value, pick(pathsIn(value)), odd);
      yield [urlWith(), JSON.stringify({ ...body, [name]: damaged })];
    }
    // Not left to chance, and beside sound fields, so that it reaches the code that stores them.
    if (isRecord(value)) {
      yield [urlWith(), JSON.stringify({ ...body, [name]: { ...value, ...POLLUTING } })];
    }
  }
}

// First, since the odd requests below publish rubrics under these very names.
it("resolves any ref to the one rubric that it names, or refuses it", async () => {
  const { id, versionId } = await publish(modelRubric({ key: "k", name: "x@y" }));
  const names = ["k", "x@y", id];
  const suffixes = ["", "@1.0.0", `@${versionId}`];
  const valid = names.flatMap((name) => suffixes.map((suffix) => name + suffix));
  const part = fc.oneof(fc.constantFrom(...names, ...suffixes), fc.constantFrom(...ODD_TEXTS));
  const refs = fc.array(part, { minLength: 1, maxLength: 3 }).map((parts) => parts.join(""));
  const ctx = context();
  await fc.assert(
    fc.asyncProperty(refs, async (ref) => {
      const found = await resolveVersion(ctx, ref).catch((error) => {
        expect(error).toBeInstanceOf(AssayError);
      });
      expect(found?.pin.versionId).toBe(valid.includes(ref) ? versionId : undefined);
    }),
    { seed: 5, numRuns: 300, examples: valid.map((ref) => [ref]) },
  );
});

it.each(operations)("$method $path never fails on odd input", async (operation) => {
  const failures = [];
  for (const [url, body, headers] of oddRequests(operation)) {
    const { status } = await api(operation.method.toUpperCase(), url, body, { headers });
    if (status >= 500) failures.push(`${url.slice(0, 200)} ${String(body).slice(0, 600)}`);
  }
  expect(failures.slice(0, 5)).toEqual([]);
});

it("finishes all the odd work that it accepted, with no prototype changed", async () => {
  await eventually("/v1/evaluations?status=Pending", { items: [] });
  expect(inherited()).toEqual(inheritedAtFirst);
});
