import { structureOf } from "../core/json.ts";
import { isRecord } from "../core/values.ts";

/** Something in a subject that is not text. Only an image whose bytes are there has a `url`. */
export interface Attachment {
  kind: "image" | "other";
  url?: string;
}

type Fields = Record<string, unknown>;

/** How each format's base64 begins, for a part that names no media type. */
const SIGNATURES = {
  png: /^iVBORw0KGg/,
  jpeg: /^[/_]9j[/_]/,
  gif: /^R0lGOD/,
  webp: /^UklGR.{6}XRUJQ/,
};
/** How the base64 of PDF, WAV, MP3, Ogg and FLAC begins. */
const OTHER_SIGNATURE = /^(JVBERi0|UklGR|SUQz|T2dnUw|ZkxhQ)/;
/** A shorter text could begin like a file by chance. */
const SHORTEST_FILE = 64;
const BASE64 = /^[\w+/=\s-]+$/;
const IMAGE_DATA_URL = /^data:image\/(png|jpeg|gif|webp);base64,[A-Za-z0-9+/=\s]+$/;
const OTHER_DATA_URL = /^data:(audio\/|video\/|application\/pdf)[\w.+;=-]{0,100};base64,/;
const IMAGE_IN_TEXT = /data:image\/(?:png|jpeg|gif|webp);base64,[A-Za-z0-9+/=]+/g;
const OPENS_MARKDOWN_IMAGE = /!\[[^\]\n]*\]\($/;
/** A `data:` URL up to this long, such as an icon in a page's code, stays part of the text. */
const LONGEST_ICON = 2000;
const MAY_HOLD_FILE = /;base64,|"(iVBORw0KGg|\\?\/9j\\?\/|R0lGOD|UklGR|JVBERi0|SUQz|T2dnUw|ZkxhQ)/;
/** Part types that only a message format uses, and those that ordinary data may use too. */
const FORMAT_TYPES = /^(image_url|image_file|video_url|audio_url|input_(image|audio|file))$/;
const PLAIN_TYPES = /^(image|audio|video|file|document|media|blob|uri)$/;
/** Fields under which a part may nest its bytes and media type. */
const HOLDERS = ["image_url", "source", "file", "inlineData", "inline_data"];
const GEMINI_FIELDS = ["inlineData", "inline_data", "fileData", "file_data"];
const POINTERS = ["url", "uri", "image_url", "image", "data", "base64", "file_data", "file_id"];
const BYTES_FIELDS = [...POINTERS, "content"];

function firstText(holder: Fields, names: string[]): string | undefined {
  return names.map((name) => holder[name]).find((value) => typeof value === "string");
}

function imageUrl(bytes: string, mediaType = ""): string | undefined {
  if (bytes.startsWith("data:image/")) return bytes;
  const format = Object.entries(SIGNATURES).find(([, start]) => start.test(bytes))?.[0];
  const type = /^image\/[\w.+-]+$/.test(mediaType) ? mediaType : format && `image/${format}`;
  if (!type || !BASE64.test(bytes)) return undefined;
  // Google's Python SDK writes URL-safe base64.
  const standard = bytes.replace(/\s/g, "").replaceAll("-", "+").replaceAll("_", "/");
  return `data:${type};base64,${standard}`;
}

/** The attachment that a whole text is, as a `data:` URL or as bare base64. */
function fileIn(text: string): Attachment | undefined {
  if (IMAGE_DATA_URL.test(text)) return { kind: "image", url: text };
  if (OTHER_DATA_URL.test(text)) return { kind: "other" };
  if (text.length < SHORTEST_FILE || text.startsWith("data:") || text.includes(" "))
    return undefined;
  const url = imageUrl(text);
  if (url) return { kind: "image", url };
  return OTHER_SIGNATURE.test(text) && BASE64.test(text) ? { kind: "other" } : undefined;
}

/** `inMessage` says that the value is one of a message's parts, and so cannot be plain data. */
function attachmentIn(value: unknown, inMessage: boolean): Attachment | undefined {
  if (typeof value === "string") return fileIn(value);
  if (!isRecord(value)) return undefined;
  const type = typeof value.type === "string" ? value.type : "";
  const gemini = GEMINI_FIELDS.map((name) => value[name]).find(isRecord);
  if (!gemini && !FORMAT_TYPES.test(type) && !PLAIN_TYPES.test(type)) return undefined;

  const holder = gemini ?? HOLDERS.map((name) => value[name]).find(isRecord) ?? value;
  // A document that is given as text is read like any other text.
  if (holder.type === "text" || holder.type === "content" || "text" in holder) return undefined;
  const mediaType = firstText(holder, ["mediaType", "media_type", "mimeType", "mime_type"]);
  const isImage =
    type.includes("image") || value.modality === "image" || mediaType?.startsWith("image/");
  const bytes = firstText(holder, BYTES_FIELDS) ?? "";
  const url = isImage || bytes.startsWith("data:image/") ? imageUrl(bytes, mediaType) : undefined;
  if (url) return { kind: "image", url };
  // Tools that list files or find documents use these types too, with nothing attached.
  const isListing = /^(file|document)$/.test(type) && !POINTERS.some((name) => name in holder);
  const isAttached = FORMAT_TYPES.test(type) || (inMessage && !isListing);
  return isAttached ? { kind: isImage ? "image" : "other" } : undefined;
}

/** Ollama's messages list their images beside the content, as bare base64. */
export function listedImages(images: unknown): unknown {
  if (!Array.isArray(images)) return images;
  return images.map((image) => (typeof image === "string" ? { type: "image", image } : image));
}

/**
 * The attachments at any depth of a value, in order, and the value with "(image)" in place of each
 * image that can be shown. A model cannot see an image that is left in a text as base64.
 */
export function separateAttachments(
  whole: unknown,
  isMessagePart = false,
): { text: unknown; attachments: Attachment[] } {
  const attachments: Attachment[] = [];
  const visit = (value: unknown, inMessage: boolean): unknown => {
    const attachment = attachmentIn(value, inMessage);
    if (attachment) {
      attachments.push(attachment);
      return attachment.url ? "(image)" : value;
    }
    if (typeof value === "string") return MAY_HOLD_FILE.test(value) ? visitText(value) : value;
    if (Array.isArray(value)) return value.map((item) => visit(item, inMessage));
    if (!isRecord(value)) return value;
    const isTurn = typeof value.role === "string";
    return Object.fromEntries(
      Object.entries(value).map(([name, item]) => {
        if (isTurn && name === "images") return [name, visit(listedImages(item), true)];
        return [name, visit(item, (isTurn || inMessage) && /^(content|parts)$/.test(name))];
      }),
    );
  };
  /** A tool's result is often JSON in a string. */
  const visitText = (text: string): unknown => {
    const [found, structure] = [attachments.length, structureOf(text)];
    if (structure === text) {
      return text.replace(IMAGE_IN_TEXT, (url, at: number) => {
        const isMarkdown = OPENS_MARKDOWN_IMAGE.test(text.slice(Math.max(0, at - 200), at));
        if (url.length <= LONGEST_ICON && !isMarkdown) return url;
        attachments.push({ kind: "image", url });
        return "image";
      });
    }
    const visited = visit(structure, false);
    return attachments.length > found ? visited : text;
  };
  const text = visit(whole, isMessagePart);
  return { text: attachments.length > 0 ? text : whole, attachments };
}
