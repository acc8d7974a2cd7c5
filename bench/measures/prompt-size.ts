import { sum } from "simple-statistics";
import { single } from "../support/contestants.ts";
import { loadPeers } from "../support/peers.ts";
import { atMost, table } from "../support/report.ts";
import { type ChatBody, onStage } from "../support/stage.ts";
import { freshSubjects } from "../support/workload.ts";

const messagesOf = ({ messages }: ChatBody): string =>
  messages.map(({ content }) => content).join("");
const schemaOf = (body: ChatBody): string => JSON.stringify(body.tools ?? body.response_format);

function sharedStart(text: string, other: string): number {
  let length = 0;
  while (length < text.length && text[length] === other[length]) length++;
  return length;
}

/** The cacheable prefix is what a request's messages begin with whatever the subject. */
export function promptSize(): Promise<void> {
  return onStage(async (stage) => {
    const field = { Assay: single(stage, {}), ...(await loadPeers(stage, "judge-0")) };
    const sizes: Record<string, number> = {};
    const rows: (string | number)[][] = [];
    for (const [name, contestant] of Object.entries(field)) {
      const calls = await stage.recording(() => contestant(freshSubjects(1)));
      const others = (await stage.recording(() => contestant(freshSubjects(1)))).map(messagesOf);
      const texts = calls.map(messagesOf);
      const messages = texts.join("").length;
      const all = messages + calls.map(schemaOf).join("").length;
      const prefixes = texts.map((text) =>
        Math.max(...others.map((other) => sharedStart(text, other))),
      );
      sizes[name] = messages;
      rows.push([
        name,
        calls.length,
        messages,
        `${Math.round((100 * sum(prefixes)) / messages)}%`,
        all,
      ]);
    }
    table(["", "Calls", "Prompt characters", "Cacheable prefix", "With reply schemas"], rows);
    atMost("prompt characters", sizes.Assay, sizes.autoevals / 3);
  });
}
