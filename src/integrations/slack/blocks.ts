// Slack's message format. Only Assay's own words and links are sent as markup. Everything that a
// user or a model wrote is sent as plain text, and is made inert as well, because a notification or
// a chat program that imitates Slack reads the fallback text in place of the blocks.

import { shortened } from "../../core/phrases.ts";

/** A message is one note, or a few. */
export interface Note {
  tone: keyof typeof MARKS;
  /** Assay's own words, and never a user's. */
  title: string;
  /** The first says what the note is about. They may hold anyone's text. */
  lines: string[];
  /** The labels are Assay's own words. */
  links: [label: string, url: string | undefined][];
}

const MARKS = {
  good: ":white_check_mark:",
  bad: ":x:",
  unjudged: ":grey_question:",
  plain: ":memo:",
  alarm: ":rotating_light:",
};

/** Slack refuses a whole message for a text that is longer. */
const TEXT_LIMIT = 3000;
const LINE_LENGTH = 400;
const ZERO_WIDTH_SPACE = "\u200b";

function escaped(text: string): string {
  return text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}

/** One line in which nothing reads as a mention, a channel, an address or a reversal of direction. */
function inert(text: string): string {
  const line = shortened(
    text.replace(/[\s\p{Cc}\u202a-\u202e\u2066-\u2069]+/gu, " ").trim(),
    LINE_LENGTH,
  );
  const broken = line.replace(/[@#](?=\S)|:(?=\/\/)|\.(?=\p{L}{2})/gu, `$&${ZERO_WIDTH_SPACE}`);
  return escaped(broken.toWellFormed());
}

/** Escaping can make a text five times as long, so the limit is kept afterwards. */
function fitted(text: string): string {
  if (text.length <= TEXT_LIMIT) return text;
  const kept = text.slice(0, TEXT_LIMIT - 1).replace(/&\w*$/, "");
  return `${kept.toWellFormed()}…`;
}

function blocksOf({ tone, title, lines, links }: Note): object[] {
  const markup = (text: string): object => ({ type: "mrkdwn", text, verbatim: true });
  const plain = { type: "plain_text", text: fitted(lines.map(inert).join("\n")), emoji: false };
  const anchors = links.flatMap(([label, url]) => (url ? `<${escaped(url)}|${label}>` : []));
  return [
    { type: "section", text: markup(`${MARKS[tone]} *${escaped(title)}*`) },
    { type: "section", text: plain },
    ...(anchors.length > 0 ? [{ type: "context", elements: anchors.map(markup) }] : []),
  ];
}

function fallbackOf({ title, lines: [about = ""], links }: Note): string {
  const url = links.find(([, one]) => one)?.[1];
  // A chat program that does not know `mrkdwn: false` would take these for emphasis or code.
  const words = inert(about).replace(/[*_~`[\]]/g, (mark) => LOOKALIKES[mark] ?? mark);
  return `${escaped(title)}. ${words}${url ? ` ${escaped(url)}` : ""}`;
}

const LOOKALIKES: Record<string, string> = {
  "*": "∗",
  _: "＿",
  "~": "∼",
  "`": "ˋ",
  "[": "［",
  "]": "］",
};

export function payloadOf(notes: Note[]): object {
  return {
    text: notes.map(fallbackOf).join("\n"),
    blocks: notes.flatMap((note, index) => [
      ...(index > 0 ? [{ type: "divider" }] : []),
      ...blocksOf(note),
    ]),
    mrkdwn: false,
    unfurl_links: false,
    unfurl_media: false,
  };
}
