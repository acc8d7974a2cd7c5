import { z } from "zod";
import { JudgeFailure } from "../../src/core/errors.ts";
import { parseOrRefuse, strict } from "../../src/core/shapes.ts";
import type { Evaluator } from "../../src/evaluators/contract.ts";
import { nearestAnswer } from "../../src/rubric/scale.ts";
import type { Settings } from "../../src/rubric/settings.ts";
import { leaves } from "../../src/rubric/tree.ts";

const Options = strict({ ignore: z.array(z.string().toLowerCase()).default([]) });
const Texts = z.object({ output: z.string(), reference: z.string() });

function optionsIn({ extensions }: Settings): z.infer<typeof Options> {
  return parseOrRefuse(Options, extensions?.WordOverlap ?? {}, "settings.extensions.WordOverlap");
}

function wordsOf(text: string, ignore: string[]): Set<string> {
  return new Set(text.toLowerCase().match(/[\p{L}\p{N}]+/gu)).difference(new Set(ignore));
}

export const wordOverlap: Evaluator = {
  name: "WordOverlap",
  type: "Custom",
  description: "Answers with the share of the reference's words that the output uses.",

  // Whatever is thrown here refuses the request, and nothing is stored.
  needs(_version, settings) {
    optionsIn(settings);
    return { calls: 0 };
  },

  async evaluate({ version, content, settings }) {
    const { ignore } = optionsIn(settings);
    const { output = "", reference = "" } = Texts.safeParse(content.data).data ?? {};
    const expected = wordsOf(reference, ignore);
    if (expected.size === 0) {
      throw new JudgeFailure(
        "no_reference",
        "WordOverlap needs an output and a reference as text.",
      );
    }
    const used = expected.intersection(wordsOf(output, ignore)).size;
    const answers = leaves(version).map(({ key, scale }) => ({
      key,
      ...nearestAnswer(scale, used / expected.size),
      rationale: `The output uses ${used} of the reference's ${expected.size} words.`,
    }));
    return { answers };
  },
};
