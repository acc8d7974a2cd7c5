// A model names the failure modes, and then places each note. Assay does the counting.
import pLimit from "p-limit";
import wording from "../../../prompts/parts/failure-modes.mustache";
import type { Mark } from "../../api/proposals.ts";
import { JudgeFailure } from "../../core/errors.ts";
import { LIMITS } from "../../core/limits.ts";
import { clipped } from "../../core/phrases.ts";
import { chunks } from "../../core/values.ts";
import { render } from "../../evaluators/prompting/render.ts";
import { Fields, valuesOf } from "../../evaluators/reply/json.ts";
import type { ChatRequest } from "../../models/calls.ts";
import { keyMaker, slug } from "../../rubric/names.ts";
import { ownWordsFilter } from "../../rubric/own-words.ts";
import { fence, freshNonce } from "../../subject/message.ts";
import type { Writer } from "../writer.ts";

export interface Read {
  /** The subject. The model is not shown it, since a small one gives it back as an anchor. */
  text: string;
  mark?: Mark;
  /** On one line, and empty if there is none. */
  note: string;
}

export interface Mode {
  key: string;
  fault: string;
  criterion: string;
  met?: string;
  notMet?: string;
}

/** A call has to fit a small model's context. */
const CHARACTERS = { complaints: 16_000, praise: 2000 };
const NOTES_PER_CALL = 20;
const CALLS_AT_ONCE = 4;
const FAULTS_PER_NOTE = 3;
/** No key has an underscore, so no mode can take this name. */
const OTHER = "something_else";
const LONGEST = { name: 100, anchor: 400 };

export const instructions = (): string => render(wording, { instructions: true });

export function notesOn(outputs: Read[], mark: Mark): string[] {
  return [...new Set(outputs.flatMap((one) => (one.mark === mark && one.note) || []))];
}

function objectOf(properties: Record<string, object>): Record<string, unknown> {
  const required = Object.keys(properties);
  return { type: "object", properties, required, additionalProperties: false };
}

function messagesOf(system: object, data: string): ChatRequest["messages"] {
  return [
    { role: "system", content: render(wording, system) },
    { role: "user", content: fence(data, freshNonce({ data }), "notes") },
  ];
}

/** Short notes stay whole, and the long ones share what is left. */
function fitted(notes: string[], room: number): string[] {
  const lengths = notes.map((note) => note.length).sort((a, b) => a - b);
  let [left, most] = [room, 0];
  for (const [at, length] of lengths.entries()) {
    most = Math.min(length, Math.floor(left / (lengths.length - at)));
    left -= most;
  }
  return notes.map((note) => clipped(note, most));
}

export async function findModes(writer: Writer, outputs: Read[]): Promise<Mode[]> {
  const shown = {
    praise: fitted(notesOn(outputs, "good").slice(0, NOTES_PER_CALL), CHARACTERS.praise),
    complaints: fitted(notesOn(outputs, "bad"), CHARACTERS.complaints),
  };
  const most = Math.min(LIMITS.failureModes, shown.complaints.length * FAULTS_PER_NOTE);
  const text = { type: "string" };
  const items = objectOf({ fault: text, criterion: text, notMet: text, met: text });
  const reply = await writer.ask({
    label: "failure modes",
    messages: messagesOf({ find: { most } }, render(wording, { shown })),
    // Without a summary first, a small model makes a mode of each note in turn.
    replySchema: objectOf({ summary: text, modes: { type: "array", items, maxItems: most } }),
    maxTokens: 2000,
    temperature: 0,
  });
  const ownWords = ownWordsFilter(outputs.map((one) => one.text));
  const keyFor = keyMaker();
  const seen = new Set<string>();
  return valuesOf(reply, "modes")
    .flat()
    .filter((mode) => mode instanceof Fields)
    .flatMap((mode) => {
      const field = (name: string, longest: number): string | undefined =>
        ownWords(valuesOf(mode, name)[0], longest);
      const [fault, criterion] = [field("fault", LONGEST.name), field("criterion", LONGEST.name)];
      if (!fault || !criterion || !slug(fault) || seen.has(slug(fault))) return [];
      seen.add(slug(fault));
      const [met, notMet] = [field("met", LONGEST.anchor), field("notmet", LONGEST.anchor)];
      return { key: keyFor(criterion), fault, criterion, met, notMet };
    })
    .slice(0, most);
}

async function placeSome(writer: Writer, modes: Mode[], notes: string[]): Promise<Mode[][]> {
  const named = modes.map((mode) => ({ ...mode, key: slug(mode.fault) }));
  const faults = {
    type: "array",
    items: { type: "string", enum: [...named.map(({ key }) => key), OTHER] },
    minItems: 1,
    maxItems: FAULTS_PER_NOTE,
  };
  const reply = await writer.ask({
    label: "notes",
    messages: messagesOf(
      { sort: { modes: named, other: OTHER } },
      notes.map((note, at) => `${at + 1}. ${note}`).join("\n"),
    ),
    replySchema: objectOf(Object.fromEntries(notes.map((_, at) => [at + 1, faults]))),
    maxTokens: 2000,
    temperature: 0,
  });
  return notes.map((_, at) => {
    const given = valuesOf(reply, String(at + 1)).flat();
    // A note that the model skipped would make every count too low.
    if (given.length === 0) throw new JudgeFailure("bad_reply", "The model left out some notes.");
    const names = given.map((name) => slug(String(name)));
    return modes.filter(({ fault }) => names.includes(slug(fault)));
  });
}

/** The modes of each note. Equal notes are asked about once, and so are placed alike. */
export async function placeNotes(
  writer: Writer,
  modes: Mode[],
  notes: string[],
): Promise<Map<string, Mode[]>> {
  const parts = chunks(notes, NOTES_PER_CALL);
  const placed = await pLimit(CALLS_AT_ONCE).map(parts, (part) => placeSome(writer, modes, part));
  return new Map(placed.flat().map((held, at) => [notes[at] ?? "", held]));
}
