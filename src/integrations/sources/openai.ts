import { at, listAt, scalarsOf, textAt } from "../json.ts";
import { fetchJson, urlUnder } from "../outbound.ts";
import { type SourceKind, unshapeable } from "./contract.ts";
import { checkStandardSecret, identifyStandard, verifyStandard } from "./signatures.ts";
import { transcriptTurns } from "./transcripts.ts";

const MOST_PAGES = 20;

async function inputItems(responseUrl: string, init: RequestInit): Promise<unknown[]> {
  const items: unknown[] = [];
  const query = new URLSearchParams({ order: "asc", limit: "100" });
  for (let pages = 0; pages < MOST_PAGES; pages++) {
    const page = await fetchJson(`${responseUrl}/input_items?${query}`, init);
    items.push(...listAt(page, "data"));
    if (at(page, "has_more") !== true) return items;
    query.set("after", textAt(page, "last_id") ?? "");
  }
  throw unshapeable(
    `The response has more than ${MOST_PAGES * 100} input items.`,
    "Send the part to judge to a standard source.",
  );
}

/** OpenAI's event holds only an id, so the response and its input are fetched. */
export const openai: SourceKind = {
  options: ["apiKey", "baseUrl"],
  required: ["apiKey"],
  events: ["response.completed"],
  verify: verifyStandard,
  checkSecret: checkStandardSecret,

  identify: identifyStandard,

  async complete(_event, { subjectId = "" }, { apiKey, baseUrl = "https://api.openai.com/v1" }) {
    if (!/^[\w-]+$/.test(subjectId)) {
      throw unshapeable("The event has no response id in data.id.", "Check that OpenAI sent it.");
    }
    const url = urlUnder(baseUrl, `/responses/${subjectId}`);
    const init = { headers: { authorization: `Bearer ${apiKey}` } };
    return { response: await fetchJson(url, init), input: await inputItems(url, init) };
  },

  shape(payload) {
    const response = at(payload, "response");
    const output = transcriptTurns(listAt(response, "output"));
    if (output.length === 0) {
      throw unshapeable("The response has no output.", "Create responses with store: true.");
    }
    const instructions = at(response, "instructions");
    const system = Array.isArray(instructions)
      ? instructions
      : [{ role: "system", content: instructions }];
    const history = transcriptTurns([...system, ...listAt(payload, "input")]);
    const tools = listAt(response, "tools");
    const model = scalarsOf({ model: at(response, "model") });
    return {
      subject: { messages: [...history, ...output], ...(tools.length > 0 && { tools }) },
      metadata: { ...model, ...scalarsOf(at(response, "metadata")) },
    };
  },
};
