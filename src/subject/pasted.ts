// A subject from texts that a person has pasted, each into a box of its own.
import { AssayError } from "../core/errors.ts";
import { structureOf } from "../core/json.ts";
import { LIMITS } from "../core/limits.ts";
import { defined, isRecord } from "../core/values.ts";
import { Subject } from "./content.ts";
import { readConversation, readMessages } from "./conversation/read.ts";
import { looksLikeTranscript, readTranscript } from "./conversation/transcript.ts";
import { isAssistant } from "./conversation/turn.ts";
import { replyIn } from "./view.ts";

export type Pasted = Record<"input" | "output" | "context" | "reference" | "whole", string>;

function refuse(code: string, message: string, hint: string): never {
  throw new AssayError(400, { code, message, hint });
}

/** Rules reach into fields, so a pasted JSON object is kept as one. */
const textOrJson = (text: string): unknown => structureOf(text) || undefined;

/** An output is judged as it was typed, unless it is an assistant's turns. */
const textOrTurns = (text: string): unknown =>
  replyIn(structureOf(text)) ? structureOf(text) : text || undefined;

/** JSON, or JSON Lines as a list. Undefined for a text that is meant as neither. */
function jsonIn(text: string): unknown {
  if (!/^\s*(\{|\[\s*[[{\]])/.test(text)) return undefined;
  const whole = structureOf(text);
  if (whole !== text) return whole;
  const lines = text.trim().split(/\s*\n/).map(structureOf);
  if (lines.every(isRecord)) return lines;
  refuse(
    "invalid_json",
    "The conversation is not valid JSON.",
    "Check its quotes, commas and braces.",
  );
}

/** A transcript, messages in any format that is known, or a subject's own fields. */
function wholeIn(text: string): Record<string, unknown> {
  const json = jsonIn(text);
  if (json === undefined) return { messages: readTranscript(text) };
  if (!isRecord(json)) return { messages: json };
  if (Object.keys(json).every((name) => Object.hasOwn(Subject.shape, name))) return json;
  // A provider's request or reply. Its model and sampling settings are no part of what was said.
  const { turns, rest = {} } = readConversation(json) ?? {};
  if (!turns) return json;
  const own = Object.entries(rest).filter(([name]) => Object.hasOwn(Subject.shape, name));
  return { messages: turns, ...Object.fromEntries(own) };
}

/** Which box holds a conversation, where it is the only one of the three that is filled in. */
function misplaced({ input, output, whole }: Pasted): "input" | "output" | undefined {
  if (whole.trim() || Boolean(input.trim()) === Boolean(output.trim())) return undefined;
  if (looksLikeTranscript(output)) return "output";
  return looksLikeTranscript(input) || replyIn(structureOf(input)) ? "input" : undefined;
}

/** An output may be a dialogue that a model wrote, so a refusal says how to have it judged as one. */
function conversationInOutput(text: string): Record<string, unknown> {
  try {
    return { messages: readTranscript(text) };
  } catch (error) {
    if (!(error instanceof AssayError)) throw error;
    const { code, message, hint } = error.details;
    refuse(code, message, `${hint} If all of it is one output, fill in the input too.`);
  }
}

function requireReply(subject: Record<string, unknown>): void {
  const turns = Array.isArray(subject.messages) && readMessages(subject.messages);
  if (!turns || subject.output !== undefined || turns.some(isAssistant)) return;
  refuse(
    "no_reply",
    "The conversation has no turn of the assistant's, so there is nothing to judge.",
    "Name that speaker Assistant, or paste the reply as the output.",
  );
}

/** Undefined when every box was left empty. A conversation is taken in whichever box it is alone. */
export function subjectOfPasted(pasted: Pasted): unknown {
  if (Object.values(pasted).some((text) => text.length > LIMITS.subjectBytes)) {
    const message = `The subject is over the limit of ${LIMITS.subjectBytes / 2 ** 20} MiB.`;
    throw new AssayError(413, {
      code: "subject_too_large",
      message,
      hint: "Paste the part that matters.",
    });
  }
  const box = misplaced(pasted);
  const texts = box ? { ...pasted, input: "", output: "", whole: pasted[box] } : pasted;
  const given = defined({
    input: textOrJson(texts.input),
    output: textOrTurns(texts.output),
    context: textOrJson(texts.context),
    reference: texts.reference || undefined,
  });
  const filled = Object.keys(given);
  if (!texts.whole.trim()) return filled.length > 0 ? given : undefined;
  const whole = box === "output" ? conversationInOutput(texts.whole) : wholeIn(texts.whole);
  const clash = filled.find((name) => name in whole || name === "input" || !("messages" in whole));
  if (clash) {
    refuse(
      "two_subjects",
      `Both the ${clash} and a conversation or whole subject are filled in.`,
      "Empty one or the other.",
    );
  }
  const subject = { ...whole, ...given };
  requireReply(subject);
  return subject;
}
