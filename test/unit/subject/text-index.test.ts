import * as fc from "fast-check";
import { expect, it } from "vitest";
import { searcher } from "../../../src/subject/search.ts";

it.each(["ab", "abcdefgh😀"])(
  "finds exactly what `includes` finds, in texts of %s",
  async (letters) => {
    const unit = fc.constantFrom(...letters);
    const texts = fc.string({ unit, maxLength: 4000, size: "max" });
    const cuts = fc.array(fc.tuple(fc.nat(4000), fc.nat(40), fc.string({ unit, maxLength: 1 })), {
      minLength: 80,
    });
    await fc.assert(
      fc.property(texts, cuts, (text, quotes) => {
        const includes = searcher(text);
        for (const [at, length, extra] of quotes) {
          const start = at % (text.length + 1);
          for (const sought of [
            text.slice(start, start + length) + extra,
            extra + text.slice(-length),
          ]) {
            expect(includes(sought)).toBe(text.includes(sought));
          }
        }
      }),
      { seed: 4, numRuns: 60 },
    );
  },
);
