import { createHash } from "node:crypto";
import { expect, it } from "vitest";
import { isSampled, matchesFilter } from "../../../src/integrations/sampling.ts";

it("keeps a subject exactly when its hash is below the rate", async () => {
  for (const subjectId of ["a", "run-2", "☃"]) {
    const point = createHash("sha256").update(`r1:${subjectId}`).digest().readUInt32BE() / 2 ** 32;
    const rates = [0, point, point + 2 ** -32, 1];
    const kept = await Promise.all(rates.map((rate) => isSampled("r1", subjectId, rate)));
    expect(kept).toEqual([false, false, true, true]);
  }
});

it("needs every key of a filter, and any value of a list", () => {
  const metadata = { plan: "pro", tier: 2 };
  expect(matchesFilter(metadata)).toBe(true);
  expect(matchesFilter(metadata, { plan: ["free", "pro"], tier: "2" })).toBe(true);
  expect(matchesFilter(metadata, { plan: "pro", tier: 3 })).toBe(false);
  expect(matchesFilter(metadata, { region: "undefined" })).toBe(false);
});
