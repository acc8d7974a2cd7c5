import { AssayError } from "../core/errors.ts";
import { parseExact } from "../core/json.ts";
import { defined, numberFrom } from "../core/values.ts";

/** A posted form's fields. */
export class Form {
  readonly #fields: URLSearchParams;

  constructor(body = "") {
    this.#fields = new URLSearchParams(body);
  }

  has(name: string): boolean {
    return this.#fields.has(name);
  }

  /** As typed. Browsers send every line break as CRLF. */
  text(name: string): string {
    return (this.#fields.get(name) ?? "").replaceAll("\r\n", "\n");
  }

  /** Trimmed, and undefined when left empty. */
  optional(name: string): string | undefined {
    return this.text(name).trim() || undefined;
  }

  /** What is not a number is passed on as typed, for a schema to refuse in its own words. */
  number(name: string): number | string | undefined {
    const typed = this.optional(name);
    return numberFrom(typed) ?? typed;
  }

  /** The named fields that were filled in. */
  pick(...names: string[]): Record<string, string | undefined> {
    return defined(Object.fromEntries(names.map((name) => [name, this.optional(name)])));
  }

  all(name: string): string[] {
    return this.#fields.getAll(name);
  }

  json(name: string, label: string): unknown {
    const typed = this.optional(name);
    try {
      return typed && parseExact(typed);
    } catch {
      throw new AssayError(400, {
        code: "invalid_json",
        message: `${label} is not valid JSON.`,
        hint: "Check its quotes, commas and braces.",
      });
    }
  }
}
