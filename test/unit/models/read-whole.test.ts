import { afterAll, describe, expect, it } from "vitest";
import { estimateTokens } from "../../../src/models/usage.ts";
import { chatRequest, profileOn, providerError, sessionOf } from "../../support/models.ts";
import { startScriptedModel } from "../../support/scripted-model.ts";

const server = await startScriptedModel();
afterAll(() => server.close());

const SENTENCES = {
  English: "The kettle was left on the stove until the water had boiled away. ",
  Chinese: "水壶一直放在炉子上，直到水都烧干了。",
  Japanese: "やかんはお湯がなくなるまでコンロにかけられていた。",
  Russian: "Чайник стоял на плите, пока вся вода не выкипела. ",
  JSON: '{"id":1042,"tags":["hot","dry"],"ok":false},',
};
/** How servers cut a prompt of so many tokens. */
const CUTS = {
  "to the context": (tokens, context) => Math.min(tokens, context),
  "a little short of it": (tokens, context) => Math.min(tokens, context - 6),
  "to a context in thousands": (tokens) => Math.min(tokens, 4000),
  "to half of it": (tokens, context) => (tokens > context ? context / 2 + 2 : tokens),
};
/** Tokenizers differ this much from the estimate. */
const TOKENIZERS = [0.6, 1, 2.5];

let count = 0;

/** A model whose server turns the true length of each prompt into a count, or into a reply. */
function modelThat(counts, thrift = 1, fields = {}) {
  const name = `reader-${count++}`;
  server.script(name, ({ messages, max_tokens }) => {
    const read = counts(Math.round(estimateTokens([messages[0].content]) * thrift), max_tokens);
    return typeof read === "number" ? { usage: { prompt_tokens: read } } : read;
  });
  const profiles = [profileOn(server.url, name, fields)];
  async function reads(sentence, tokens) {
    const content = sentence.repeat(tokens / thrift / estimateTokens([sentence]));
    const request = chatRequest({ messages: [{ role: "user", content }] });
    return sessionOf({ profiles })
      .services.chat(request)
      .then(
        () => "whole",
        ({ code }) => code,
      );
  }
  return { reads, requests: () => server.requests(name) };
}

describe.each(Object.entries(SENTENCES))("a prompt in %s", (_, sentence) => {
  it.each(Object.entries(CUTS))("fails only when it is cut %s", async (_, cut) => {
    for (const thrift of TOKENIZERS) {
      const { reads } = modelThat((tokens) => cut(tokens, 4096), thrift);
      const results = [];
      for (const tokens of [500, 2100, 3700, 4600, 20_000])
        results.push(await reads(sentence, tokens));
      expect(results, `tokenizer ${thrift}`).toEqual([
        ...Array(3).fill("whole"),
        ...Array(2).fill("prompt_truncated"),
      ]);
    }
  });
});

describe("a count that leaves doubt", () => {
  const { English } = SENTENCES;

  it("is checked once with a tiny reply, and not again for shorter prompts", async () => {
    const { reads, requests } = modelThat((tokens) => tokens, 0.6);
    expect([await reads(English, 3300), await reads(English, 2700)]).toEqual(["whole", "whole"]);
    expect(requests().map(({ body }) => body.max_tokens)).toEqual([500, 16, 500]);
  });

  it("fails at a context of any size, when much was cut", async () => {
    const { reads } = modelThat((tokens) => Math.min(tokens, 3333));
    expect(await reads(English, 5000)).toBe("prompt_truncated");
  });

  it("fails at the stated context, when the estimate had said that it fits", async () => {
    const { reads } = modelThat((tokens) => Math.min(tokens, 3333), 2, { contextTokens: 3333 });
    expect(await reads(English, 4000)).toBe("prompt_truncated");
  });

  it.each([
    ["a longer prompt is counted as longer", (tokens) => ({ usage: { prompt_tokens: tokens } })],
    ["a longer prompt is refused", () => providerError(400, { code: "context_length_exceeded" })],
  ])("passes at a round size when %s", async (_, second) => {
    let calls = 0;
    const { reads, requests } = modelThat(() => (calls++ === 0 ? 4096 : second(4200)));
    expect([await reads(English, 4096), requests().length]).toEqual(["whole", 2]);
  });

  it.each([3900, 9000])(
    "fails %i tokens on a server that keeps room for the reply",
    async (sent) => {
      const { reads } = modelThat((tokens, cap) => Math.min(tokens, 3333, 4096 - cap * 4), 1);
      expect(await reads(English, sent)).toBe("prompt_truncated");
      const roomy = modelThat((tokens, cap) => Math.min(tokens, 4096 - cap), 1.3);
      expect([await roomy.reads(English, 3400), await roomy.reads(English, sent)]).toEqual([
        "whole",
        "prompt_truncated",
      ]);
    },
  );

  it.each([
    [4096, 1, "prompt_truncated"],
    [Infinity, 0.55, "whole"],
  ])(
    "is checked with the whole cap where a tiny one is refused: %d",
    async (context, thrift, result) => {
      const message =
        "Could not finish the message because max_tokens or model output limit was reached.";
      const counts = (tokens, cap) =>
        cap === 16 ? providerError(400, { message }) : Math.min(tokens, context);
      expect(await modelThat(counts, thrift).reads(English, 4800)).toBe(result);
    },
  );

  it("is no count at all when no context could be so short", async () => {
    expect(await modelThat(() => 10).reads(English, 3400)).toBe("whole");
  });

  it("gives no verdict when it cannot be checked", async () => {
    let calls = 0;
    const { reads } = modelThat(() => (calls++ === 0 ? 4096 : providerError(401)));
    expect(await reads(English, 4500)).toBe("model_rejected");
  });
});

it("counts Chinese and Japanese at several times English's rate for each character", () => {
  const perCharacter = (text) => estimateTokens([text.repeat(100)]) / text.length / 100;
  expect(perCharacter(SENTENCES.English)).toBeLessThan(0.25);
  expect(perCharacter(SENTENCES.Chinese)).toBeGreaterThan(0.6);
  expect(perCharacter(SENTENCES.Japanese)).toBeGreaterThan(0.6);
});
