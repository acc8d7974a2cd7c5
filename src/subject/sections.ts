import { isRecord } from "../core/values.ts";
import { type Attachment, listedImages, separateAttachments } from "./attachments.ts";
import type { Content, SubjectFile } from "./content.ts";
import { type Conversation, readConversation, readMessages } from "./conversation/read.ts";
import { isTextPart, type ToolCall, type Turn } from "./conversation/turn.ts";
import { replyIn } from "./view.ts";

/** One labelled piece of what a judge is shown. */
export interface Section {
  label: string;
  /** A string is shown as written, anything else as JSON. */
  value: unknown;
  image?: { name: string; url: string };
  /** The kinds of attachment in the value that no judge can be shown. */
  unshown?: Attachment["kind"][];
  /** In a conversation: who spoke, or `call` or `reasoning`. */
  voice?: string;
}

const CALL_ORDER = ["tools", "input", "context", "messages", "reference", "output"];
/** The fields that are judged: an output, a test run's output, and the two of a comparison. */
const JUDGED = ["output", "actualOutput", "first", "second"];
const LONGEST_TURN_LABEL = 300;

/** A name from the subject, quoted where it could otherwise break out of its label. */
function named(name: unknown): string {
  const isPlain = typeof name === "string" && /^[\p{L}\p{N}_ ./:-]+$/u.test(name);
  return isPlain ? name : JSON.stringify(name);
}

function imageSection(label: string, name: string, url: string): Section {
  return { label, value: "(image)", image: { name, url } };
}

/** A section for the value, then one for each image that was in it. */
function valueSections(label: string, given: unknown, isMessagePart = false): Section[] {
  const { text: value, attachments } = separateAttachments(given, isMessagePart);
  if (attachments.length === 0) return [{ label, value }];
  const images = attachments.flatMap(({ url }) =>
    url ? imageSection(label, `image in ${label}`, url) : [],
  );
  if (value === "(image)") return images;
  const unshown = attachments.flatMap(({ kind, url }) => (url ? [] : kind));
  return [{ label, value, unshown }, ...images];
}

function partSections(label: string, part: unknown, role: string): Section[] {
  if (isTextPart(part)) return valueSections(label, part.text);
  return valueSections(label, part, role !== "tool");
}

function toolCallSection(turn: string, { id, function: call }: ToolCall): Section {
  const label = `${turn} calls ${named(call.name)}${id ? `, id ${named(id)}` : ""}`;
  return { label, value: call.arguments, voice: "call" };
}

/** A turn's labels. Every part repeats its label, so very long names go in fields instead. */
function turnLabels(
  { role, name, tool_call_id, is_error }: Turn,
  number: string,
): { turn: string; label: string; unlabelled?: object } {
  const turn = `${number}: ${named(role)}${name == null ? "" : ` ${named(name)}`}`;
  const result = tool_call_id == null ? turn : `${turn}, result of ${named(tool_call_id)}`;
  const label = is_error ? `${result}, failed` : result;
  if (label.length <= LONGEST_TURN_LABEL) return { turn, label };
  return { turn: number, label: number, unlabelled: { role, name, tool_call_id, is_error } };
}

function turnSections(message: Turn, number: string): Section[] {
  const { role, name: _name, tool_call_id: _id, is_error: _failed, content, ...fields } = message;
  const { reasoning, tool_calls = [], ...others } = role === "assistant" ? fields : ({} as Turn);
  const { turn, label, unlabelled } = turnLabels(message, number);
  const thought = `${turn}, hidden reasoning, which was not said`;
  const sections = [
    ...(reasoning ? [{ label: thought, value: reasoning, voice: "reasoning" }] : []),
    ...[content ?? []].flat().flatMap((part) => partSections(label, part, role)),
    ...tool_calls.map((call) => toolCallSection(turn, call)),
    ...Object.entries({ ...unlabelled, ...(role === "assistant" ? others : fields) })
      .filter(([, value]) => value != null)
      .flatMap(([field, value]) =>
        valueSections(
          `${turn}, ${named(field)}`,
          field === "images" ? listedImages(value) : value,
          field === "images",
        ),
      ),
  ];
  return (sections.length > 0 ? sections : [{ label, value: "" }]).map((section) => ({
    voice: role,
    ...section,
  }));
}

function conversationIn(field: string, value: unknown): Conversation | undefined {
  if (JUDGED.includes(field)) return replyIn(value);
  if (field === "input") return readConversation(value);
  const turns = field === "messages" && Array.isArray(value) && readMessages(value);
  return turns && turns.length > 0 ? { turns, rest: {} } : undefined;
}

function fieldSections(field: string, value: unknown): Section[] {
  const { turns, rest = {} } = conversationIn(field, value) ?? {};
  if (!turns) return valueSections(named(field), value);
  const place = field === "messages" ? "turn" : `${field}, turn`;
  return [
    ...turns.flatMap((turn, index) => turnSections(turn, `${place} ${index + 1}`)),
    ...Object.entries(rest).flatMap(([name, item]) =>
      valueSections(`${field}, ${named(name)}`, item),
    ),
  ];
}

function dataSections(data: unknown): Section[] {
  if (data == null) return [];
  if (!isRecord(data)) return valueSections("data", data);
  const fields = Object.entries(data).filter(([, value]) => value !== undefined);
  // Equal digests must give equal prompts, whatever order the fields arrived in.
  if (fields.every(([name]) => CALL_ORDER.includes(name))) {
    fields.sort(([a], [b]) => CALL_ORDER.indexOf(a) - CALL_ORDER.indexOf(b));
  }
  return fields.flatMap(([name, value]) => fieldSections(name, value));
}

function fileSection(file: SubjectFile, index: number): Section {
  const name = file.name ?? String(index + 1);
  const label = `file ${named(name)}`;
  if (file.base64 === undefined) return { label, value: file.text ?? "" };
  const url = `data:${file.mediaType};base64,${file.base64.replace(/\s/g, "")}`;
  return imageSection(label, name, url);
}

export function sectionsOf({ text, data, files = [] }: Content): Section[] {
  // An agent run's text repeats its data's `message`, and is shown only once.
  const isRepeated = isRecord(data) && data.message === text;
  return [
    ...(text && !isRepeated ? [{ label: "text", value: text }] : []),
    ...dataSections(data),
    ...files.map(fileSection),
  ];
}
