import type { Bounds } from "../../files/grid.ts";

const MIB = 2 ** 20;

/** A file is read inside one request, and a Worker has 128 MB for all that it is serving. */
export const UPLOAD_BYTES = 8 * MIB;
export const PAST_LIMITS =
  "Split it into smaller files, or use the command line, which takes larger ones.";

export const UPLOAD_BOUNDS: Bounds = {
  rows: 5000,
  unpackedBytes: 12 * MIB,
  workbookCells: 500_000,
  hint: PAST_LIMITS,
};

export const UPLOAD_SIZE = `${UPLOAD_BYTES / MIB} MiB`;
export const TOO_LARGE = `The file is over this page's limit of ${UPLOAD_SIZE}.`;
