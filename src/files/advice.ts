/** Spells out how to map a column to a header, for an error's hint. An empty header rules it out. */
export type MappingHint = (column: string, header: string) => string;

/** How a refusal names the choice that would mend it: a flag in a terminal, a control on a page. */
export interface Advice {
  /** Follows "use" or "with". */
  column: MappingHint;
  /** A sentence that says how to name the column's header. */
  chooseColumn(column: string): string;
  chooseSheet: string;
  chooseEncoding: string;
  /** Follows "If the file is UTF-16,". */
  chooseUtf16: string;
  dropExtraColumns: string;
  /** Follows "give". */
  reviewer: string;
  /** Follows "under". */
  subjectType: string;
}

const asFlag: MappingHint = (column, header) =>
  `--column ${column}=${/^[\w.-]*$/.test(header) ? header : JSON.stringify(header)}`;

export const FLAGS: Advice = {
  column: asFlag,
  chooseColumn: (column) => `Choose one with --column ${column}=HEADER.`,
  chooseSheet: "Choose one with --sheet NAME.",
  chooseEncoding:
    'Add --encoding windows-1252 for Excel\'s plain CSV, or --encoding utf-16 for its "Unicode Text" and for PowerShell.',
  chooseUtf16: "add --encoding utf-16",
  dropExtraColumns: "Add --no-extra-columns.",
  reviewer: "--reviewer NAME",
  subjectType: "--entity",
};
