-- Who a figure counts, how they were drawn, and who is missing.

-- With the subject's type and digest, which record an evaluation is about. A subject that was given
-- no id is known by its content and its context. `occasion` is then the stand-in that erasure would
-- leave for that context, so that erasing never makes two records of one.
ALTER TABLE evaluations ADD COLUMN occasion TEXT;
ALTER TABLE evaluations ADD COLUMN record TEXT GENERATED ALWAYS AS (
  iif(subject_id = subject_digest, coalesce(occasion, context_id, ''), subject_id)
) VIRTUAL;

DROP INDEX evaluations_shuffled;
CREATE INDEX evaluations_shuffled ON evaluations (rubric_id, subject_digest, record)
  WHERE subject_digest > '';

-- The daily totals are derived, and the next read works them out again.
-- `total` is in millionths, and `role` says in which groupings the rows count.
DROP TABLE stats_days;
CREATE TABLE stats_days (
  rubric_id TEXT NOT NULL,
  major INTEGER NOT NULL,
  day TEXT NOT NULL,
  judge TEXT NOT NULL,
  role INTEGER NOT NULL,
  measure TEXT NOT NULL,
  size INTEGER NOT NULL,
  total INTEGER NOT NULL,
  squares REAL NOT NULL,
  PRIMARY KEY (rubric_id, major, day, judge, role, measure)
) WITHOUT ROWID;
DELETE FROM stats_changes;
DELETE FROM stats_stale_days;
UPDATE stats_progress SET seq = 0;

-- Traffic that was sampled for a rubric and got no evaluation. `key` is a hash.
CREATE TABLE passed_over (
  key TEXT PRIMARY KEY,
  rubric_id TEXT NOT NULL,
  major INTEGER,
  minute TEXT NOT NULL,
  reason TEXT NOT NULL CHECK (reason IN ('capped', 'agentFailed')),
  source TEXT,
  agent_id TEXT,
  count INTEGER NOT NULL
) WITHOUT ROWID;
CREATE INDEX passed_over_by_rubric ON passed_over (rubric_id, minute);

-- Statistics begin where retention's removals end.
CREATE INDEX erasures_by_removal ON erasures (scope ->> 'removeBefore') WHERE removed > 0;

-- A draw takes records, so content that many share can be drawn more than once. `draw` is a UUID v7
-- that those drawn together share. A record is named by `evaluation_id` when Assay drew it, and by
-- `subject_id` when an import says that it was drawn.
ALTER TABLE random_draws RENAME TO drawn_contents;
CREATE TABLE random_draws (
  seq INTEGER PRIMARY KEY,
  rubric_id TEXT NOT NULL,
  subject_digest TEXT NOT NULL,
  already_picked INTEGER NOT NULL,
  draw TEXT,
  evaluation_id TEXT NOT NULL DEFAULT '',
  subject_id TEXT NOT NULL DEFAULT '',
  UNIQUE (rubric_id, subject_digest, evaluation_id, subject_id)
);
INSERT INTO random_draws (seq, rubric_id, subject_digest, already_picked)
SELECT seq, rubric_id, subject_digest, already_picked FROM drawn_contents;
DROP TABLE drawn_contents;
