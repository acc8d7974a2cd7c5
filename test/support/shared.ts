import { existsSync, readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { describe } from "vitest";

const folder = fileURLToPath(new URL("../../../shared/", import.meta.url));
const present = existsSync(folder);

export const sharedPath = (name) => folder + name;

/** The rows of a JSON Lines file in ../shared. */
export const sharedRows = (name) =>
  readFileSync(sharedPath(name), "utf8").trim().split("\n").map(JSON.parse);

/** A suite over the reference cases and data beside the checkout, skipped where they are absent. */
export function describeShared(title, suite) {
  if (present) describe(title, suite);
  else describe.todo(`${title} (skipped: ../shared is absent)`);
}
