import { didYouMean } from "../../core/shapes.ts";
import { looseName } from "../../core/values.ts";
import { usageError } from "../errors.ts";

export interface Column {
  /** Other headers that mean the same, the likeliest first. */
  aliases?: readonly string[];
  required?: boolean;
}

export interface TableOptions<Name extends string> {
  columns: Record<Name, Column>;
  /** Column to header, as the user gave it with `--column NAME=HEADER`. It beats the names. */
  mapping?: Record<string, string | undefined>;
}

/** A file's cells under their headers, before any is given a meaning. */
export interface Grid {
  headers: string[];
  /** `fault` says why a row could not be read. */
  records: { readonly line: number; cells: unknown[]; fault?: string }[];
}

const HEADERS_SHOWN = 30;

/** Every header that would be recognised, in its loose form. */
export function knownHeaders({ columns, mapping = {} }: TableOptions<string>): Set<string> {
  const names = Object.entries(columns).flatMap(([name, { aliases = [] }]) => [name, ...aliases]);
  return new Set([...names, ...Object.values(mapping).flatMap((to) => to ?? [])].map(looseName));
}

/** The position among the headers of each column that the file has. */
export function matchColumns(
  file: string,
  headers: readonly string[],
  { columns, mapping = {} }: TableOptions<string>,
): Map<string, number> {
  const loose = headers.map(looseName);
  const positions = new Map<string, number>();
  const take = (name: string, header: string): void => {
    const position = loose.indexOf(looseName(header));
    if (position !== loose.lastIndexOf(looseName(header))) {
      throw usageError(`${file} has two columns named "${header}".`, "Rename or remove one.");
    }
    positions.set(name, position);
  };
  const missing = (header: string, advice: string): Error =>
    usageError(
      `${file} has no column "${header}".${didYouMean(header, headers)}`,
      `Its columns are: ${headers.filter(Boolean).slice(0, HEADERS_SHOWN).join(", ")}.${advice}`,
    );

  const names = Object.keys(columns);
  for (const [typed, header] of Object.entries(mapping)) {
    if (header === undefined) continue;
    const name = names.find((known) => looseName(known) === looseName(typed));
    if (!name) throw usageError(`Cannot map a column to "${typed}".`, `Use ${names.join(", ")}.`);
    if (!loose.includes(looseName(header))) throw missing(header, "");
    take(name, header);
  }
  for (const [name, { aliases = [], required }] of Object.entries(columns)) {
    if (positions.has(name)) continue;
    const taken = new Set(positions.values()).add(-1);
    const header = [name, ...aliases].find((one) => !taken.has(loose.indexOf(looseName(one))));
    if (header) take(name, header);
    else if (required) throw missing(name, ` Choose one with --column ${name}=HEADER.`);
  }
  return positions;
}
