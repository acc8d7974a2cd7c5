import * as fc from "fast-check";
import Papa from "papaparse";
import { describe, expect, it } from "vitest";
import { paint, printable } from "../../src/cli/terminal/text.ts";
import { jsonWithoutCiCommands } from "../../src/core/ci-commands.ts";
import { csvLines } from "../../src/files/csv.ts";

const textOf = (...pieces) =>
  fc.array(fc.constantFrom(...pieces), { maxLength: 12 }).map((all) => all.join(""));
const seeded = { seed: 1, numRuns: 2000 };

describe("in a CI log", () => {
  const blanks = [
    " ",
    "\t",
    "\n",
    "\r",
    "\u00a0",
    "\u200b",
    "\u0085",
    "\u001b[0m",
    paint("red", ""),
  ];
  const text = textOf(...blanks, ":", "::", "error", "#", "##", "vso", "[", '"', "\\");

  /** As the runners read a log. */
  const commandsIn = (log) =>
    log
      .replaceAll("\u200b", "")
      .split(/[\r\n]/)
      .filter((line) => line.trimStart().startsWith("::") || /##(vso)?\[/.test(line));

  it("no text is a command", async () => {
    await fc.assert(
      fc.property(text, (given) => commandsIn(printable(given)).length === 0),
      seeded,
    );
  });

  it("no JSON is one, and its value is kept", async () => {
    const holds = (given) => {
      const json = jsonWithoutCiCommands(JSON.stringify({ [given]: [given] }, null, 2));
      expect([commandsIn(json), JSON.parse(json)]).toEqual([[], { [given]: [given] }]);
    };
    await fc.assert(fc.property(text, holds), seeded);
  });

  it("other text is left alone", () => {
    const prose = "## Heading\nstd::vector, http://[::1]/ and #1 [sic]\n: yes";
    expect(printable(prose)).toBe(prose);
  });
});

describe("in a spreadsheet", () => {
  const text = textOf(",", ";", "\t", "|", "\n", "\r", " ", '"', "=", "+", "-", "@", "A1");

  /** As Excel reads a file: a quote counts only at the start of a cell. */
  function cellsIn(csv, separator) {
    const cell = new RegExp(`(?:"((?:[^"]|"")*)"?)?([^${separator}\r\n]*)`, "g");
    return Array.from(csv.matchAll(cell), ([, quoted = "", rest]) => quoted + rest);
  }

  it.each([",", ";", "\t", "|"])(
    "that parts cells at %j, no text is a formula",
    async (separator) => {
      const holds = (row) =>
        cellsIn(csvLines([row, row]), separator).every((cell) => !/^\s*[=+\-@]/.test(cell));
      await fc.assert(fc.property(fc.array(text, { maxLength: 3 }), holds), seeded);
    },
  );

  it("a separator is quoted, and numbers and prose are as they were", () => {
    const row = ["a;=1+1", "yes; no - maybe, +1", -0.5];
    expect(csvLines([row])).toBe(`"a;'=1+1","yes; no - maybe, +1",-0.5\r\n`);
    expect(Papa.parse(csvLines([["x;y", "z"]])).data[0]).toEqual(["x;y", "z"]);
  });
});
