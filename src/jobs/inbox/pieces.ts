const PIECE_BYTES = 1_000_000;

/** Stores a part of a delivery, and says whether it was new. */
export function addPart(sql: SqlStorage, seq: number, name: string, bytes: Uint8Array): boolean {
  const insert = "INSERT OR IGNORE INTO pieces VALUES (?, ?, ?, ?) RETURNING position";
  for (let start = 0; start < bytes.length; start += PIECE_BYTES) {
    const piece = bytes.slice(start, start + PIECE_BYTES).buffer;
    if (sql.exec(insert, seq, name, start, piece).toArray().length === 0) return false;
  }
  return true;
}

export function readParts(sql: SqlStorage, seq: number): Promise<Uint8Array[]> {
  const query = "SELECT part, bytes FROM pieces WHERE delivery = ? ORDER BY part, position";
  const rows = sql.exec<{ part: string; bytes: ArrayBuffer }>(query, seq);
  return Promise.all(
    [...Map.groupBy(rows, ({ part }) => part).values()].map((pieces) =>
      new Blob(pieces.map(({ bytes }) => bytes)).bytes(),
    ),
  );
}
