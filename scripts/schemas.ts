// Writes schemas/ from the zod shapes. A test fails while it is out of date.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { root } from "../bin/checkout.js";
import { jsonSchemas } from "../src/cli/suites/json-schemas.ts";

for (const [name, schema] of Object.entries(jsonSchemas())) {
  writeFileSync(join(root, "schemas", name), `${JSON.stringify(schema, null, 2)}\n`);
}
