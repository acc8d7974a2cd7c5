import { expect } from "vitest";

/** Every text object of a message's blocks. */
export function textsOf({ blocks }) {
  return blocks.flatMap(({ text, elements = [] }) => (text ? [text] : elements));
}

/** A message as a person reads it: unescaped, with each link as its label. */
export function wordsOf(message) {
  const joined = textsOf(message).map(({ text }) => text.replace(/<[^|>]*\|([^>]*)>/g, "$1"));
  return unescaped(joined.join("\n")).replaceAll("\u200b", "");
}

function unescaped(text) {
  return text.replaceAll("&lt;", "<").replaceAll("&gt;", ">").replaceAll("&amp;", "&");
}

/** A message's links, by label. Of two with one label, the first is given. */
export function linksOf(message) {
  const found = textsOf(message).flatMap(({ text }) => [...text.matchAll(/<([^|>]*)\|([^>]*)>/g)]);
  return Object.fromEntries(found.reverse().map(([, url, label]) => [label, unescaped(url)]));
}

/** Slack's limits, past which it refuses a whole message. */
export function expectWithinLimits(message) {
  expect(message.blocks.length).toBeLessThanOrEqual(50);
  expect(message.text.length).toBeLessThanOrEqual(40_000);
  for (const { text } of textsOf(message)) {
    expect(text.length).toBeGreaterThan(0);
    expect(text.length).toBeLessThanOrEqual(3000);
    expect(text.isWellFormed()).toBe(true);
    expect(text).not.toMatch(/&(?!amp;|lt;|gt;)/);
  }
}
