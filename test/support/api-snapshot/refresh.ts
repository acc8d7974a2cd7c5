// Makes today's API the one that later versions must keep: test/fixtures/openapi.json.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import buildFirst from "../build-first.ts";
import { startServer } from "../server.ts";
import { breakingChanges } from "./breaking.ts";

const file = new URL("../../fixtures/openapi.json", import.meta.url);

const cleanUp = await buildFirst();
const server = await startServer();
const { body: api } = await server.api("GET", "/openapi.json").finally(server.stop);
cleanUp();

const broken = existsSync(file) ? breakingChanges(JSON.parse(readFileSync(file, "utf8")), api) : [];
for (const change of broken) console.log(`No longer promised: ${change}`);

// Wording promises nothing. A line for each path and schema keeps a diff readable.
const withoutWords = (key, value) =>
  /^(description|summary|tags)$/.test(key) && value?.constructor !== Object ? undefined : value;
const lines = (entries) =>
  Object.entries(entries)
    .map(([name, value]) => `${JSON.stringify(name)}: ${JSON.stringify(value, withoutWords)}`)
    .join(",\n");
const [paths, schemas] = [api.paths, api.components.schemas].map(lines);
writeFileSync(file, `{"paths": {\n${paths}\n}, "components": {"schemas": {\n${schemas}\n}}}\n`);
console.log(`Kept ${Object.keys(api.paths).length} paths in test/fixtures/openapi.json.`);
