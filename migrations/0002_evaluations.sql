-- Subjects, verdicts and batches. Payloads and raw model calls are in R2.

CREATE TABLE subjects (
  type TEXT NOT NULL,
  id TEXT NOT NULL,
  digest TEXT NOT NULL,
  stored_at TEXT NOT NULL,
  stored_by TEXT NOT NULL,
  PRIMARY KEY (type, id)
) WITHOUT ROWID;
CREATE INDEX subjects_by_digest ON subjects (digest);

CREATE TABLE batches (
  id TEXT PRIMARY KEY,
  total INTEGER NOT NULL,
  received INTEGER NOT NULL,
  submitted INTEGER NOT NULL DEFAULT 0,
  failed INTEGER NOT NULL DEFAULT 0,
  retries_asked INTEGER NOT NULL DEFAULT 0,
  retries_done INTEGER NOT NULL DEFAULT 0,
  calls INTEGER NOT NULL DEFAULT 0,
  input_tokens INTEGER NOT NULL DEFAULT 0,
  output_tokens INTEGER NOT NULL DEFAULT 0,
  cost REAL DEFAULT 0,
  cancelled INTEGER NOT NULL DEFAULT 0,
  status TEXT GENERATED ALWAYS AS (
    iif(cancelled, 'Cancelled',
      iif(submitted + failed >= total AND retries_done >= retries_asked, 'Done', 'Running'))
  ) VIRTUAL,
  concurrency INTEGER NOT NULL,
  idempotency_key TEXT UNIQUE,
  request_hash TEXT,
  created_by TEXT NOT NULL,
  created_at TEXT NOT NULL,
  shared TEXT NOT NULL,
  plan TEXT NOT NULL
);

-- An id is a UUID v7, so its order is the order of creation and a period is a range of ids.
-- The long columns come last, where a scan of the figures need not read them.
CREATE TABLE evaluations (
  seq INTEGER PRIMARY KEY AUTOINCREMENT,
  id TEXT NOT NULL UNIQUE,
  status TEXT NOT NULL CHECK (
    status IN ('Pending', 'Draft', 'Submitted', 'Failed', 'Superseded', 'Withdrawn')
  ),
  purpose TEXT NOT NULL,
  rubric_id TEXT NOT NULL,
  rubric_key TEXT NOT NULL,
  version_id TEXT NOT NULL REFERENCES rubric_versions (id),
  version TEXT,
  major INTEGER,
  subject_type TEXT NOT NULL,
  subject_id TEXT NOT NULL,
  subject_digest TEXT,
  context_id TEXT,
  agent_id TEXT,
  evaluator TEXT NOT NULL,
  evaluator_type TEXT NOT NULL,
  fingerprint TEXT,
  rater TEXT,
  model TEXT,
  score REAL,
  outcome TEXT,
  passed INTEGER,
  unjudged INTEGER NOT NULL,
  reused_from TEXT,
  pass_threshold REAL,
  calls INTEGER NOT NULL,
  input_tokens INTEGER NOT NULL,
  output_tokens INTEGER NOT NULL,
  cost REAL,
  batch_id TEXT,
  batch_index INTEGER,
  idempotency_key TEXT,
  request_hash TEXT,
  created_by TEXT NOT NULL,
  created_at TEXT NOT NULL,
  finished_at TEXT,
  erased_at TEXT,
  calls_key TEXT,
  calls_offset INTEGER,
  calls_length INTEGER,
  model_reason TEXT,
  settings TEXT NOT NULL,
  prompts TEXT NOT NULL,
  warnings TEXT NOT NULL,
  error TEXT,
  metadata TEXT NOT NULL,
  results TEXT,
  notes TEXT,
  CHECK (status NOT IN ('Pending', 'Draft', 'Failed') OR coalesce(score, outcome, passed) IS NULL),
  CHECK (status <> 'Submitted' OR (results IS NOT NULL AND subject_digest IS NOT NULL))
);
CREATE INDEX evaluations_by_rubric ON evaluations (rubric_id, id);
CREATE INDEX evaluations_by_subject ON evaluations (subject_id, id);
CREATE INDEX evaluations_by_digest ON evaluations (subject_digest, id);
CREATE INDEX evaluations_by_outcome ON evaluations (outcome, id);
CREATE INDEX evaluations_by_model ON evaluations (model, id) WHERE model IS NOT NULL;
CREATE INDEX evaluations_by_agent ON evaluations (agent_id, id) WHERE agent_id IS NOT NULL;
-- The commonest value is left out of these, as the newest rows already hold a page of it.
CREATE INDEX evaluations_by_status ON evaluations (status, id) WHERE status <> 'Submitted';
CREATE INDEX evaluations_by_evaluator ON evaluations (evaluator, id) WHERE evaluator <> 'LLM';
CREATE INDEX evaluations_by_type ON evaluations (subject_type, id) WHERE subject_type <> 'content';
CREATE UNIQUE INDEX evaluations_by_batch ON evaluations (batch_id, batch_index)
  WHERE batch_id IS NOT NULL AND status <> 'Superseded';
CREATE UNIQUE INDEX evaluations_by_idempotency_key ON evaluations (idempotency_key)
  WHERE idempotency_key IS NOT NULL;

CREATE TRIGGER evaluations_frozen
BEFORE UPDATE OF
  id, purpose, rubric_id, rubric_key, version_id, version, major, subject_type, subject_id,
  subject_digest, context_id, agent_id, evaluator, evaluator_type, fingerprint, rater, model, score,
  outcome, passed, unjudged, reused_from, pass_threshold, calls, input_tokens, output_tokens, cost,
  batch_id, batch_index, created_by, created_at, finished_at, model_reason, settings, prompts,
  warnings, metadata, results
ON evaluations
WHEN OLD.status NOT IN ('Pending', 'Draft')
BEGIN
  SELECT RAISE(ABORT, 'The scores and provenance of a finished evaluation never change.');
END;

CREATE TRIGGER evaluations_status_moves_on
BEFORE UPDATE OF status ON evaluations
WHEN OLD.status NOT IN ('Pending', 'Draft') AND NEW.status NOT IN ('Superseded', 'Withdrawn')
BEGIN
  SELECT RAISE(ABORT, 'A finished evaluation can only be superseded or withdrawn.');
END;

CREATE TRIGGER evaluations_words_only_erased
BEFORE UPDATE OF notes, error ON evaluations
WHEN OLD.status NOT IN ('Pending', 'Draft') AND (NEW.erased_at IS NULL OR NEW.notes IS NOT NULL)
BEGIN
  SELECT RAISE(ABORT, 'The words of a finished evaluation can be erased, never rewritten.');
END;

CREATE TRIGGER evaluations_kept
BEFORE DELETE ON evaluations
WHEN OLD.status NOT IN ('Pending', 'Draft') AND OLD.erased_at IS NULL
BEGIN
  SELECT RAISE(ABORT, 'A finished evaluation is erased before it is deleted.');
END;

-- Each scalar of an evaluation's metadata, as the text that a filter would give.
CREATE TABLE evaluation_tags (
  key TEXT NOT NULL,
  value TEXT NOT NULL,
  evaluation_id TEXT NOT NULL,
  PRIMARY KEY (key, value, evaluation_id)
) WITHOUT ROWID;

CREATE TRIGGER evaluation_tags_added AFTER INSERT ON evaluations
WHEN NEW.metadata <> '{}'
BEGIN
  INSERT INTO evaluation_tags (key, value, evaluation_id)
  SELECT key, iif(type IN ('true', 'false'), type, atom), NEW.id
  FROM json_each(NEW.metadata) WHERE atom IS NOT NULL;
END;

CREATE TRIGGER evaluation_tags_removed AFTER DELETE ON evaluations
WHEN OLD.metadata <> '{}'
BEGIN
  DELETE FROM evaluation_tags WHERE evaluation_id = OLD.id AND (key, value) IN (
    SELECT key, CAST(iif(type IN ('true', 'false'), type, atom) AS TEXT) FROM json_each(OLD.metadata)
  );
END;

-- Counted by trigger, so that a commit repeated after a crash counts nothing twice.
CREATE TRIGGER batches_count_item AFTER INSERT ON evaluations
WHEN NEW.batch_id IS NOT NULL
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

CREATE TRIGGER batches_count_retry AFTER UPDATE OF status ON evaluations
WHEN OLD.batch_id IS NOT NULL AND OLD.status = 'Failed' AND NEW.status = 'Superseded'
BEGIN
  UPDATE batches SET failed = failed - 1, retries_done = retries_done + 1 WHERE id = OLD.batch_id;
END;
