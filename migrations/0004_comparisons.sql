-- Pairwise comparisons. The pair, the judge's words and the raw calls are in R2.
CREATE TABLE comparisons (
  id TEXT PRIMARY KEY,
  rubric_id TEXT NOT NULL,
  created_by TEXT NOT NULL,
  calls_key TEXT,
  calls_offset INTEGER,
  calls_length INTEGER,
  summary TEXT NOT NULL
);
CREATE INDEX comparisons_by_rubric ON comparisons (rubric_id, id);
CREATE INDEX comparisons_by_maker ON comparisons (created_by, id);

CREATE TRIGGER comparisons_frozen BEFORE UPDATE ON comparisons
BEGIN
  SELECT RAISE(ABORT, 'A comparison never changes.');
END;

CREATE TABLE comparison_keys (
  idempotency_key TEXT PRIMARY KEY,
  request_hash TEXT NOT NULL,
  comparison_id TEXT NOT NULL UNIQUE,
  held_until INTEGER
);
