import type { Bounds } from "../../files/grid.ts";

const MIB = 2 ** 20;

/** A file is read inside one request, and a Worker has 128 MB for all that it is serving. */
export const UPLOAD_BYTES = 5 * MIB;
export const PAST_LIMITS =
  "Split it into smaller files, or use the command line, which takes larger ones.";

export const UPLOAD_BOUNDS: Bounds = {
  rows: 5000,
  values: 250_000,
  yamlBytes: MIB / 4,
  unpackedBytes: 8 * MIB,
  workbookCells: 250_000,
  hint: PAST_LIMITS,
};

/** Each costs up to four reads of R2, of the 10,000 that a request may make. */
export const UPLOAD_LABELS = 1000;

export const UPLOAD_SIZE = `${UPLOAD_BYTES / MIB} MiB`;
export const TOO_LARGE = `The file is over this page's limit of ${UPLOAD_SIZE}.`;
