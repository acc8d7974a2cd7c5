import type { DeliveryStatus, SourceDelivery } from "../../api/sources.ts";

/** A stored format: add to it, and never change what is here. */
export const INBOX_SCHEMA = `
  CREATE TABLE IF NOT EXISTS deliveries (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    type TEXT,
    subject_id TEXT,
    status TEXT NOT NULL,
    -- While the delivery is Waiting, the time of its next attempt. After that, of its deletion.
    due_at INTEGER NOT NULL,
    attempts INTEGER NOT NULL DEFAULT 0,
    -- The size of its parts. A change in it shows that spans came during an attempt.
    bytes INTEGER NOT NULL DEFAULT 0,
    rooted INTEGER NOT NULL DEFAULT 0,
    -- The day whose cap it counts against.
    capped_on TEXT,
    received_at TEXT NOT NULL,
    evaluation_ids TEXT NOT NULL DEFAULT '[]',
    error TEXT
  );
  CREATE INDEX IF NOT EXISTS deliveries_due ON deliveries (status = 'Waiting', due_at);
  CREATE INDEX IF NOT EXISTS deliveries_by_status ON deliveries (status);

  -- The only subject text here. A part is cut into pieces, since a row holds 2 MB.
  CREATE TABLE IF NOT EXISTS pieces (
    delivery INTEGER NOT NULL,
    part TEXT NOT NULL,
    position INTEGER NOT NULL,
    bytes BLOB NOT NULL,
    PRIMARY KEY (delivery, part, position)
  );

  CREATE TABLE IF NOT EXISTS counts (name TEXT PRIMARY KEY, n INTEGER NOT NULL) WITHOUT ROWID;

  CREATE TRIGGER IF NOT EXISTS delivery_added AFTER INSERT ON deliveries
  BEGIN
    INSERT INTO counts VALUES ('received', 1), (lower(NEW.status), 1)
    ON CONFLICT DO UPDATE SET n = n + excluded.n;
  END;

  CREATE TRIGGER IF NOT EXISTS delivery_moved AFTER UPDATE OF status ON deliveries
  WHEN OLD.status <> NEW.status
  BEGIN
    INSERT INTO counts VALUES (lower(OLD.status), -1), (lower(NEW.status), 1)
    ON CONFLICT DO UPDATE SET n = n + excluded.n;
    DELETE FROM pieces WHERE delivery = NEW.seq AND NEW.status NOT IN ('Waiting', 'Failed');
  END;

  CREATE TRIGGER IF NOT EXISTS delivery_removed AFTER DELETE ON deliveries
  WHEN OLD.status IN ('Waiting', 'Failed')
  BEGIN
    INSERT INTO counts VALUES (lower(OLD.status), -1), ('discarded', 1)
    ON CONFLICT DO UPDATE SET n = n + excluded.n;
    DELETE FROM pieces WHERE delivery = OLD.seq;
  END;

  -- The traces that are judged with the rest of their session.
  CREATE TABLE IF NOT EXISTS session_traces (
    delivery INTEGER PRIMARY KEY,
    session TEXT NOT NULL,
    -- By the sender's clock. It orders a session's traces.
    began_at REAL NOT NULL,
    -- When its last new span came, and when it stops waiting for more.
    came_at INTEGER NOT NULL DEFAULT 0,
    settled_at INTEGER NOT NULL DEFAULT 0,
    -- Null while its session is open. Then a key that it shares with the traces closed with it.
    closed_as TEXT
  );
  CREATE INDEX IF NOT EXISTS session_traces_together ON session_traces (closed_as, session);

  CREATE TRIGGER IF NOT EXISTS session_trace_removed AFTER DELETE ON deliveries
  BEGIN
    DELETE FROM session_traces WHERE delivery = OLD.seq;
  END;

  -- A replay or a late span clears the error and lowers the count. Deleting the delivery does not.
  CREATE TRIGGER IF NOT EXISTS agent_failure_counted AFTER UPDATE OF error ON deliveries
  WHEN (OLD.error ->> 'code' IS 'agent_failed') <> (NEW.error ->> 'code' IS 'agent_failed')
  BEGIN
    INSERT INTO counts VALUES ('agentFailed', iif(NEW.error ->> 'code' IS 'agent_failed', 1, -1))
    ON CONFLICT DO UPDATE SET n = n + excluded.n;
  END;`;

export type DeliveryRow = {
  seq: number;
  id: string;
  type: string | null;
  subject_id: string | null;
  status: DeliveryStatus;
  attempts: number;
  bytes: number;
  rooted: number;
  capped_on: string | null;
  received_at: string;
  evaluation_ids: string;
  error: string | null;
};

export function deliveryView(row: DeliveryRow): SourceDelivery {
  return {
    id: row.id,
    type: row.type,
    subjectId: row.subject_id,
    status: row.status,
    error: JSON.parse(row.error ?? "null"),
    evaluationIds: JSON.parse(row.evaluation_ids),
    receivedAt: row.received_at,
  };
}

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
