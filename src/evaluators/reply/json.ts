import { numberFrom } from "../../core/values.ts";

/** A JSON object as written. Repeated fields are all kept, since they may disagree. */
export class Fields {
  readonly entries: [name: string, value: Value][] = [];
}
export type Value = Fields | Value[] | string | number | boolean | null;

export interface Parsed {
  /** As much as was read. Nothing is made up to finish it. */
  object: Fields;
  complete: boolean;
  /** Just past the last closing brace that was read. */
  end: number;
  /** How far the parser looked. */
  reached: number;
}

const MAX_DEPTH = 32;
const SPACE = /\s*/y;
const WORD = /[\p{L}\p{N}_.+-]+/uy;
/** In a value, a quote mark ends the string only before punctuation. Any other is text. */
const BEFORE_PUNCTUATION = /\s*[,:}\]]/y;
/** A name ends at its first quote mark, or a name that was cut off would swallow what follows. */
const AT_ONCE = /(?:)/y;
const ESCAPE = /\\(u[\da-fA-F]{4}|.)/gs;
const ESCAPES: Record<string, string> = { n: "\n", r: "\r", t: "\t", b: "\b", f: "\f" };
const LITERALS = new Map<string, Value>([
  ["true", true],
  ["false", false],
  ["null", null],
  ["none", null],
]);

/**
 * Reads the object that opens at `start`, forgiving trailing commas, single quotes, bare words
 * and raw newlines. A JSON repair library would also invent the missing end of an object and
 * hide a repeated field, and either can turn a broken reply into a score.
 */
export function parseObject(text: string, start: number): Parsed {
  const parser = new Parser(text, start + 1);
  const object = new Fields();
  const complete = parser.fields(object, 1);
  return { object, complete, end: parser.lastClose, reached: parser.at };
}

class Parser {
  readonly text: string;
  at: number;
  lastClose: number;

  constructor(text: string, at: number) {
    this.text = text;
    this.at = at;
    this.lastClose = at;
  }

  fields(object: Fields, depth: number): boolean {
    const closed = this.sequence("}", () => {
      const name = this.string(AT_ONCE) ?? this.match(WORD);
      if (name === undefined || !this.take(":")) return false;
      return this.value((value) => object.entries.push([name, value]), depth);
    });
    if (closed) this.lastClose = this.at;
    return closed;
  }

  private sequence(close: string, item: () => boolean): boolean {
    while (!this.take(close)) {
      if (!item()) return false;
      if (!this.take(",")) return this.take(close);
    }
    return true;
  }

  private value(keep: (value: Value) => void, depth: number): boolean {
    if (depth >= MAX_DEPTH) return false;
    if (this.take("{")) {
      const object = new Fields();
      keep(object);
      return this.fields(object, depth + 1);
    }
    if (this.take("[")) {
      const items: Value[] = [];
      keep(items);
      return this.sequence("]", () => this.value((item) => items.push(item), depth + 1));
    }
    const scalar = this.string(BEFORE_PUNCTUATION) ?? this.bareValue();
    if (scalar !== undefined) keep(scalar);
    return scalar !== undefined;
  }

  private bareValue(): Value | undefined {
    const word = this.match(WORD);
    if (word === undefined) return undefined;
    const literal = LITERALS.get(word.toLowerCase());
    return literal === undefined ? (numberFrom(word) ?? word) : literal;
  }

  private string(ending: RegExp): string | undefined {
    const quote = this.text[this.at];
    if (quote !== '"' && quote !== "'") return undefined;
    const start = ++this.at;
    while (this.at < this.text.length) {
      const character = this.text[this.at++];
      if (character === "\\") this.at++;
      else if (character === quote && this.sees(ending)) {
        return this.text.slice(start, this.at - 1).replace(ESCAPE, unescaped);
      }
    }
    return undefined;
  }

  private take(mark: string): boolean {
    this.match(SPACE);
    if (this.text[this.at] !== mark) return false;
    this.at++;
    return true;
  }

  private sees(pattern: RegExp): boolean {
    pattern.lastIndex = this.at;
    return pattern.test(this.text);
  }

  private match(pattern: RegExp): string | undefined {
    if (!this.sees(pattern)) return undefined;
    const start = this.at;
    this.at = pattern.lastIndex;
    return this.text.slice(start, this.at);
  }
}

function unescaped(sequence: string, code: string): string {
  if (code.length > 1) return String.fromCharCode(Number.parseInt(code.slice(1), 16));
  return ESCAPES[code] ?? (`"'\\/`.includes(code) ? code : sequence);
}

/** `trim` knows every Unicode space but U+0085. */
export function trimmed(text: string): string {
  return text.replaceAll("\u0085", " ").trim();
}

export function folded(text: string): string {
  return trimmed(text).normalize().toLowerCase();
}

/** The values of a field, in any letter case. `name` is lower case. */
export function valuesOf(object: Fields, name: string): Value[] {
  return object.entries.filter(([field]) => folded(field) === name).map(([, value]) => value);
}

/** Finds an item by its name as written, or else in another case where only one item fits. */
export function nameFinder<Item>(
  items: readonly Item[],
  nameOf: (item: Item) => string,
): (name: string) => Item | undefined {
  const byFoldedName = Map.groupBy(items, (item) => folded(nameOf(item)));
  return (name) => {
    const near = byFoldedName.get(folded(name)) ?? [];
    if (near.length === 1) return near[0];
    return (
      near.find((item) => nameOf(item) === name) ??
      near.find((item) => nameOf(item) === trimmed(name))
    );
  };
}
