import { randomHex } from "../core/hash.ts";
import type { Content } from "./content.ts";
import { type Section, sectionsOf } from "./sections.ts";

const NONCE_BYTES = 16;
const LOOKS_LIKE_LABEL = /^[ \t]{0,8}\[[^\]\n]{1,200}\]/m;

function render(sections: Section[], mark = ""): string {
  return sections
    .map(({ label, value }) => {
      const body = typeof value === "string" ? value : JSON.stringify(value);
      return `[${label}${mark}]\n${body}`;
    })
    .join("\n\n");
}

/** Each field under its label: strings byte for byte, other values as JSON, images by name. */
export function renderContent(content: Content): string {
  return render(sectionsOf(content));
}

/** Encloses untrusted text in tags that it cannot close, since it does not hold the nonce. */
export function fence(text: string, nonce: string, label = "subject"): string {
  return `<${label}-${nonce}>\n${text}\n</${label}-${nonce}>`;
}

/** The user message that shows a subject to a judge. */
export function subjectMessage(content: Content, nonce: string): string {
  const sections = sectionsOf(content);
  // An output could forge a label such as "[reference]". Marking the real labels costs tokens, so
  // they are marked only when some text looks like one.
  const imitatesLabel = sections.some(
    ({ value }) => typeof value === "string" && LOOKS_LIKE_LABEL.test(value),
  );
  if (!imitatesLabel) return fence(render(sections), nonce);
  const mark = ` #${nonce.slice(0, 8)}`;
  return `Only labels ending in${mark} start a field.\n${fence(render(sections, mark), nonce)}`;
}

/** 128 random bits in hex that the content does not contain. */
export function freshNonce(content: Content): string {
  const nonce = randomHex(NONCE_BYTES);
  return JSON.stringify(content).includes(nonce) ? freshNonce(content) : nonce;
}

/** The images among the files and in a conversation's turns, as data URLs, in the order shown. */
export function imagesOf(content: Content): { name: string; url: string }[] {
  return sectionsOf(content).flatMap((section) => section.image ?? []);
}
