-- Older verdicts move to R2, in segments. D1 keeps a row for each segment, and none for a verdict.

ALTER TABLE retention ADD COLUMN archive_after_days INTEGER;

CREATE TABLE archive_progress (
  id INTEGER PRIMARY KEY CHECK (id = 1),
  segments_made INTEGER NOT NULL DEFAULT 0,
  revision INTEGER NOT NULL DEFAULT 0,
  move_before TEXT,
  cursor TEXT,
  check_at INTEGER NOT NULL,
  held_until INTEGER NOT NULL DEFAULT 0,
  searched INTEGER NOT NULL DEFAULT 0
);
INSERT INTO archive_progress (id, check_at) VALUES (1, (unixepoch() + 600) * 1000);

-- Each isolate remembers that there is no archive for as long as the epoch stands.
CREATE TRIGGER epoch_on_first_segment AFTER UPDATE OF segments_made ON archive_progress
WHEN OLD.segments_made = 0
BEGIN
  UPDATE installation SET epoch = hex(randomblob(8));
END;

CREATE TABLE archive_segments (
  seq INTEGER PRIMARY KEY,
  key TEXT NOT NULL,
  first_id TEXT NOT NULL,
  last_id TEXT NOT NULL,
  last_seq INTEGER NOT NULL,
  count INTEGER NOT NULL,
  unerased INTEGER NOT NULL,
  needed_until INTEGER,
  rubrics TEXT NOT NULL,
  blocks TEXT NOT NULL
);
CREATE INDEX archive_segments_by_id ON archive_segments (last_id, first_id);
CREATE INDEX archive_segments_unerased ON archive_segments (first_id) WHERE unerased > 0;
CREATE INDEX archive_segments_needed ON archive_segments (needed_until) WHERE needed_until IS NOT NULL;

-- Objects that are, or may turn out to be, no segment's current one.
CREATE TABLE discarded_segments (
  key TEXT PRIMARY KEY,
  segment INTEGER NOT NULL
) WITHOUT ROWID;

-- Archived evaluations that have been changed or removed in D1, and not yet in their segment.
CREATE TABLE archive_changes (
  seq INTEGER PRIMARY KEY AUTOINCREMENT,
  id TEXT NOT NULL UNIQUE,
  segment INTEGER NOT NULL
);

-- A row with a segment has been recalled: it is archived, and is here because something needs it.
ALTER TABLE evaluations ADD COLUMN segment INTEGER;
CREATE INDEX evaluations_recalled ON evaluations (segment) WHERE segment IS NOT NULL;

ALTER TABLE batches ADD COLUMN archived_unerased INTEGER NOT NULL DEFAULT 0;
ALTER TABLE erasures ADD COLUMN segment INTEGER NOT NULL DEFAULT 0;

CREATE INDEX evaluations_human ON evaluations (rubric_id, subject_digest)
  WHERE evaluator_type = 'Human';
CREATE INDEX evaluations_unerased ON evaluations (id) WHERE erased_at IS NULL;
CREATE INDEX evaluations_by_rubric_outcome ON evaluations (rubric_id, outcome, id)
  WHERE outcome IS NOT NULL;
CREATE INDEX evaluations_by_context ON evaluations (context_id, id) WHERE context_id IS NOT NULL;
CREATE INDEX evaluations_by_purpose ON evaluations (purpose, id) WHERE purpose <> 'Evaluation';
CREATE INDEX evaluations_by_key ON evaluations (created_by, id) WHERE created_by <> 'admin';

-- A commit that is repeated after its row has moved must not store the row again. A writer that has
-- looked in the archive says so with `searched`, for the length of its transaction.
CREATE TRIGGER evaluations_not_doubled BEFORE INSERT ON evaluations
WHEN NEW.segment IS NULL AND NEW.evaluator_type <> 'Human'
  AND EXISTS (SELECT 1 FROM archive_segments WHERE first_id <= NEW.id AND last_id >= NEW.id
    AND last_id < printf('%08x', ((unixepoch(NEW.created_at) + 2 * 86400) * 1000) >> 16))
  AND NOT (SELECT searched FROM archive_progress)
  AND NOT EXISTS (SELECT 1 FROM evaluations WHERE id = NEW.id)
BEGIN
  SELECT RAISE(ABORT, 'The evaluation may be in the archive.');
END;

CREATE TRIGGER archive_notes_change
AFTER UPDATE OF status, erased_at, calls_key, metadata, context_id, idempotency_key ON evaluations
WHEN OLD.segment IS NOT NULL
BEGIN
  DELETE FROM archive_changes WHERE id = OLD.id;
  INSERT INTO archive_changes (id, segment) VALUES (OLD.id, OLD.segment);
END;

-- The daily totals keep the archive's share apart, since it cannot be worked out again from D1.
-- The next read totals the rest afresh. `seen` is the last seq that the totals have allowed for.
DROP TABLE stats_days;
CREATE TABLE stats_days (
  rubric_id TEXT NOT NULL,
  major INTEGER NOT NULL,
  day TEXT NOT NULL,
  judge TEXT NOT NULL,
  role INTEGER NOT NULL,
  measure TEXT NOT NULL,
  archived INTEGER NOT NULL,
  size INTEGER NOT NULL,
  total INTEGER NOT NULL,
  squares REAL NOT NULL,
  PRIMARY KEY (rubric_id, major, day, judge, role, measure, archived)
) WITHOUT ROWID;
DELETE FROM stats_changes;
DELETE FROM stats_stale_days;
UPDATE stats_progress SET seq = 0;
ALTER TABLE stats_progress ADD COLUMN seen INTEGER NOT NULL DEFAULT 0;

DROP TRIGGER stats_note_change;
CREATE TRIGGER stats_note_change AFTER UPDATE OF status ON evaluations
WHEN OLD.status <> NEW.status AND OLD.seq <= (SELECT seen FROM stats_progress)
BEGIN
  INSERT INTO stats_changes (seq, status) VALUES (OLD.seq, OLD.status) ON CONFLICT DO NOTHING;
END;

-- A recalled row that comes or goes is no new evaluation and no lost one, so these triggers pass it by.

DROP TRIGGER evaluations_kept;
CREATE TRIGGER evaluations_kept
BEFORE DELETE ON evaluations
WHEN OLD.segment IS NULL
  AND OLD.status NOT IN ('Pending', 'Draft') AND OLD.erased_at IS NULL
BEGIN
  SELECT RAISE(ABORT, 'A finished evaluation is erased before it is deleted.');
END;

DROP TRIGGER evaluations_abandoned;
CREATE TRIGGER evaluations_abandoned AFTER DELETE ON evaluations
WHEN OLD.segment IS NULL
  AND OLD.erased_at IS NULL AND OLD.subject_digest IS NOT NULL
BEGIN
  INSERT INTO former_subjects
  VALUES (OLD.subject_type, OLD.subject_id, OLD.subject_digest, OLD.created_at)
  ON CONFLICT DO NOTHING;
END;

DROP TRIGGER stats_note_deletion;
CREATE TRIGGER stats_note_deletion AFTER DELETE ON evaluations
WHEN OLD.segment IS NULL
  AND OLD.status NOT IN ('Pending', 'Draft') AND OLD.seq <= (SELECT seq FROM stats_progress)
BEGIN
  INSERT INTO stats_stale_days (rubric_id, day) VALUES (OLD.rubric_id, substr(OLD.created_at, 1, 10))
  ON CONFLICT DO NOTHING;
END;

DROP TRIGGER batches_count_item;
CREATE TRIGGER batches_count_item AFTER INSERT ON evaluations
WHEN NEW.segment IS NULL
  AND NEW.batch_id IS NOT NULL
BEGIN
  UPDATE batches SET
    submitted = submitted + (NEW.status = 'Submitted'),
    failed = failed + (NEW.status = 'Failed'),
    calls = calls + NEW.calls,
    input_tokens = input_tokens + NEW.input_tokens,
    output_tokens = output_tokens + NEW.output_tokens,
    cost = cost + iif(NEW.status = 'Failed', coalesce(NEW.cost, 0), NEW.cost)
  WHERE id = NEW.batch_id;
END;

DROP TRIGGER sinks_hear_of_evaluation;
CREATE TRIGGER sinks_hear_of_evaluation AFTER INSERT ON evaluations
WHEN NEW.segment IS NULL
  AND EXISTS (SELECT 1 FROM sinks)
  AND NEW.status IN ('Submitted', 'Failed') AND NEW.purpose NOT IN ('SelfCheck', 'Experiment')
BEGIN
  INSERT INTO sink_events VALUES ('evaluation.' || lower(NEW.status), NEW.id, NEW.rubric_key,
    NEW.metadata, NEW.score IS NOT NULL AND NOT NEW.unjudged, NULL);
END;

DROP TRIGGER payload_claimed_by_evaluation;
CREATE TRIGGER payload_claimed_by_evaluation AFTER INSERT ON evaluations
WHEN NEW.segment IS NULL
  AND NEW.subject_id <> NEW.subject_digest
BEGIN
  DELETE FROM unclaimed_payloads
  WHERE type = NEW.subject_type AND id = NEW.subject_id AND digest = NEW.subject_digest
    AND evaluation_id IN ('', iif(NEW.calls_key <> 'calls/' || NEW.id, '', NEW.id));
END;

DROP TRIGGER erasures_hear_of_evaluation;
CREATE TRIGGER erasures_hear_of_evaluation AFTER INSERT ON evaluations
WHEN NEW.segment IS NULL
  AND EXISTS (SELECT 1 FROM erasures)
BEGIN
  INSERT INTO subject_writes VALUES (NEW.subject_type, NEW.subject_id, NEW.created_at);
END;

-- An import may bring the tags of a recalled row that it does not bring.
DROP TRIGGER evaluation_tags_added;
CREATE TRIGGER evaluation_tags_added AFTER INSERT ON evaluations
WHEN NEW.metadata <> '{}'
BEGIN
  INSERT INTO evaluation_tags (key, value, evaluation_id)
  SELECT key, iif(type IN ('true', 'false'), type, atom), NEW.id
  FROM json_each(NEW.metadata) WHERE atom IS NOT NULL
  ON CONFLICT DO NOTHING;
END;
