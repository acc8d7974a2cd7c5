import { readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { LIMITS } from "../../src/core/limits.ts";

const UNITS = { KiB: 2 ** 10, MiB: 2 ** 20 };

it("has a row in docs/limits.md for each of LIMITS, with its value", () => {
  const page = readFileSync(new URL("../../docs/limits.md", import.meta.url), "utf8");
  const rows = page.matchAll(/\| +([\d,]+) ?(KiB|MiB)? +\| +`(\w+)` +\|$/gm);
  const stated = [...rows].map(([, figure, unit, name]) => [
    name,
    Number(figure.replaceAll(",", "")) * (UNITS[unit] ?? 1),
  ]);
  expect(Object.fromEntries(stated)).toEqual(LIMITS);
});
