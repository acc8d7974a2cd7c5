-- Daily totals, so that statistics over a long history need not read every evaluation. They are
-- brought up to date when read, never by a commit, and can always be derived again.

-- Every evaluation up to this seq is in the totals.
CREATE TABLE stats_progress (
  id INTEGER PRIMARY KEY CHECK (id = 1),
  seq INTEGER NOT NULL
);
INSERT INTO stats_progress (id, seq) VALUES (1, 0);

-- `pools` lists [pool, count, total in millionths]. Integers, so that subtracting is exact.
CREATE TABLE stats_days (
  rubric_id TEXT NOT NULL,
  major INTEGER NOT NULL,
  day TEXT NOT NULL,
  judge TEXT NOT NULL,
  measure TEXT NOT NULL,
  pools TEXT NOT NULL,
  PRIMARY KEY (rubric_id, major, day, judge, measure)
);

-- Evaluations whose status has moved on, with the status under which they were totalled.
CREATE TABLE stats_changes (
  seq INTEGER PRIMARY KEY,
  status TEXT NOT NULL
);

CREATE TRIGGER stats_note_change AFTER UPDATE OF status ON evaluations
WHEN OLD.status <> NEW.status AND OLD.seq <= (SELECT seq FROM stats_progress)
BEGIN
  INSERT INTO stats_changes (seq, status) VALUES (OLD.seq, OLD.status) ON CONFLICT DO NOTHING;
END;

-- Days that have lost an evaluation, and are to be totalled afresh.
CREATE TABLE stats_stale_days (
  rubric_id TEXT NOT NULL,
  day TEXT NOT NULL,
  PRIMARY KEY (rubric_id, day)
) WITHOUT ROWID;

CREATE TRIGGER stats_note_deletion AFTER DELETE ON evaluations
WHEN OLD.status NOT IN ('Pending', 'Draft') AND OLD.seq <= (SELECT seq FROM stats_progress)
BEGIN
  INSERT INTO stats_stale_days (rubric_id, day) VALUES (OLD.rubric_id, substr(OLD.created_at, 1, 10))
  ON CONFLICT DO NOTHING;
END;
