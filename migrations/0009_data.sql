-- Erasure, retention and imports.

ALTER TABLE installation ADD COLUMN importing TEXT;

CREATE TABLE imports (
  id TEXT PRIMARY KEY,
  received INTEGER NOT NULL,
  started_at TEXT NOT NULL,
  finished_at TEXT
);

CREATE TABLE retention (
  id INTEGER PRIMARY KEY CHECK (id = 1),
  erase_after_days INTEGER,
  remove_after_days INTEGER
);

-- An erasure walks the evaluations in steps. `cursor` is where it goes on after a failure.
CREATE TABLE erasures (
  id TEXT PRIMARY KEY,
  scope TEXT NOT NULL,
  cursor TEXT,
  unsettled INTEGER NOT NULL DEFAULT 0,
  due_at INTEGER,
  erased INTEGER NOT NULL DEFAULT 0,
  removed INTEGER NOT NULL DEFAULT 0,
  records INTEGER NOT NULL DEFAULT 0,
  comparisons INTEGER NOT NULL DEFAULT 0,
  created_at TEXT NOT NULL,
  finished_at TEXT
);
CREATE INDEX erasures_due ON erasures (due_at) WHERE due_at IS NOT NULL;

-- D1 and R2 share no transaction, so what is to leave R2 is noted here first.
CREATE TABLE discarded_calls (
  key TEXT NOT NULL,
  start INTEGER NOT NULL,
  length INTEGER NOT NULL,
  PRIMARY KEY (key, start)
) WITHOUT ROWID;

-- A row outlasts its payload by a day, to tell a writer of the same content to write it again.
CREATE TABLE discarded_payloads (
  digest TEXT PRIMARY KEY,
  state TEXT NOT NULL CHECK (state IN ('Queued', 'Deleting', 'Deleted')),
  on_request INTEGER NOT NULL,
  due_at INTEGER NOT NULL
) WITHOUT ROWID;
CREATE INDEX discarded_payloads_due ON discarded_payloads (due_at);

-- Content that a name once stood for and that no other row would lead an erasure to.
CREATE TABLE former_subjects (
  type TEXT NOT NULL,
  id TEXT NOT NULL,
  digest TEXT NOT NULL,
  stored_at TEXT NOT NULL,
  PRIMARY KEY (type, id, digest)
) WITHOUT ROWID;
CREATE INDEX former_subjects_by_time ON former_subjects (stored_at);
CREATE INDEX subjects_by_time ON subjects (stored_at);

CREATE TRIGGER subjects_replaced AFTER UPDATE OF digest ON subjects
WHEN OLD.digest <> NEW.digest
BEGIN
  INSERT INTO former_subjects VALUES (OLD.type, OLD.id, OLD.digest, OLD.stored_at)
  ON CONFLICT DO NOTHING;
END;

CREATE TRIGGER subjects_deleted AFTER DELETE ON subjects
BEGIN
  INSERT INTO former_subjects VALUES (OLD.type, OLD.id, OLD.digest, OLD.stored_at)
  ON CONFLICT DO NOTHING;
END;

CREATE TRIGGER evaluations_abandoned AFTER DELETE ON evaluations
WHEN OLD.erased_at IS NULL AND OLD.subject_digest IS NOT NULL
BEGIN
  INSERT INTO former_subjects
  VALUES (OLD.subject_type, OLD.subject_id, OLD.subject_digest, OLD.created_at)
  ON CONFLICT DO NOTHING;
END;

-- A warning can repeat what a model wrote, so its message is among the words that can be erased.
DROP TRIGGER evaluations_frozen;
CREATE TRIGGER evaluations_frozen
BEFORE UPDATE OF
  id, purpose, rubric_id, rubric_key, version_id, version, major, subject_type, subject_id,
  subject_digest, context_id, agent_id, evaluator, evaluator_type, fingerprint, rater, model, score,
  outcome, passed, unjudged, reused_from, pass_threshold, calls, input_tokens, output_tokens, cost,
  batch_id, batch_index, created_by, created_at, finished_at, model_reason, settings, prompts,
  metadata, results
ON evaluations
WHEN OLD.status NOT IN ('Pending', 'Draft')
BEGIN
  SELECT RAISE(ABORT, 'The scores and provenance of a finished evaluation never change.');
END;

CREATE TRIGGER evaluations_warnings_frozen BEFORE UPDATE OF warnings ON evaluations
WHEN OLD.status NOT IN ('Pending', 'Draft') AND (OLD.erased_at IS NOT NULL OR NEW.erased_at IS NULL)
BEGIN
  SELECT RAISE(ABORT, 'The warnings of a finished evaluation never change, but for erasure.');
END;

-- So is the rationale of an example, once the example's subject has been erased.
DROP TRIGGER prompts_frozen;
CREATE TRIGGER prompts_frozen BEFORE UPDATE ON prompts
WHEN (NEW.kind, NEW.name, NEW.revision, NEW.hash, NEW.shipped, NEW.created_at, NEW.models, NEW.template)
    <> (OLD.kind, OLD.name, OLD.revision, OLD.hash, OLD.shipped, OLD.created_at, OLD.models, OLD.template)
  OR NOT EXISTS (SELECT 1 FROM json_each(OLD.examples)
    JOIN discarded_payloads ON digest = value ->> 'subjectDigest')
BEGIN
  SELECT RAISE(ABORT, 'A prompt revision never changes.');
END;

CREATE TRIGGER epoch_on_prompt_update AFTER UPDATE ON prompts
BEGIN
  UPDATE installation SET epoch = hex(randomblob(8));
END;
