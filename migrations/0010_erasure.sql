-- Erasure reaches metadata, a stored test's runs, copies, payloads with no row, and late commits.

ALTER TABLE retention ADD COLUMN safe_metadata_keys TEXT NOT NULL DEFAULT '[]';

-- An erased evaluation may lose its metadata and its context too.
DROP TRIGGER evaluations_frozen;
CREATE TRIGGER evaluations_frozen
BEFORE UPDATE OF
  id, purpose, rubric_id, rubric_key, version_id, version, major, subject_type, subject_id,
  subject_digest, agent_id, evaluator, evaluator_type, fingerprint, rater, model, score,
  outcome, passed, unjudged, reused_from, pass_threshold, calls, input_tokens, output_tokens, cost,
  batch_id, batch_index, created_by, created_at, finished_at, model_reason, settings, prompts,
  results
ON evaluations
WHEN OLD.status NOT IN ('Pending', 'Draft')
BEGIN
  SELECT RAISE(ABORT, 'The scores and provenance of a finished evaluation never change.');
END;

CREATE TRIGGER evaluations_particulars_frozen BEFORE UPDATE OF context_id, metadata ON evaluations
WHEN OLD.status NOT IN ('Pending', 'Draft') AND NEW.erased_at IS NULL
BEGIN
  SELECT RAISE(ABORT, 'The metadata and context of a finished evaluation never change, but for erasure.');
END;

CREATE TRIGGER evaluation_tags_changed AFTER UPDATE OF metadata ON evaluations
WHEN OLD.metadata <> NEW.metadata
BEGIN
  DELETE FROM evaluation_tags WHERE evaluation_id = OLD.id AND (key, value) IN (
    SELECT key, CAST(iif(type IN ('true', 'false'), type, atom) AS TEXT) FROM json_each(OLD.metadata)
  );
  INSERT OR IGNORE INTO evaluation_tags (key, value, evaluation_id)
  SELECT key, iif(type IN ('true', 'false'), type, atom), NEW.id
  FROM json_each(NEW.metadata) WHERE atom IS NOT NULL;
END;

-- Whether a run's cases were stored tests. Null for a run from before this was recorded.
ALTER TABLE runs ADD COLUMN of_stored_tests INTEGER;
CREATE INDEX run_cases_by_name ON run_cases (name);

-- R2 is written before D1, so what a name is about to put there is noted here first.
-- `evaluation_id` is that of a request that also writes raw calls, and is otherwise empty.
CREATE TABLE unclaimed_payloads (
  type TEXT NOT NULL,
  id TEXT NOT NULL,
  digest TEXT NOT NULL,
  evaluation_id TEXT NOT NULL,
  noted_at TEXT NOT NULL,
  PRIMARY KEY (type, id, digest, evaluation_id)
) WITHOUT ROWID;
CREATE INDEX former_subjects_by_digest ON former_subjects (digest);

-- A coordinator that takes a request over writes its calls elsewhere, and claims none of its own.
CREATE TRIGGER payload_claimed_by_evaluation AFTER INSERT ON evaluations
WHEN NEW.subject_id <> NEW.subject_digest
BEGIN
  DELETE FROM unclaimed_payloads
  WHERE type = NEW.subject_type AND id = NEW.subject_id AND digest = NEW.subject_digest
    AND evaluation_id IN ('', iif(NEW.calls_key <> 'calls/' || NEW.id, '', NEW.id));
END;

CREATE TRIGGER payload_claimed_by_record AFTER INSERT ON subjects
BEGIN
  DELETE FROM unclaimed_payloads
  WHERE type = NEW.type AND id = NEW.id AND digest = NEW.digest AND evaluation_id = '';
END;

CREATE TRIGGER payload_claimed_by_new_record AFTER UPDATE ON subjects
BEGIN
  DELETE FROM unclaimed_payloads
  WHERE type = NEW.type AND id = NEW.id AND digest = NEW.digest AND evaluation_id = '';
END;

-- Later than its own time, where a source began to judge what it had received before that.
ALTER TABLE erasures ADD COLUMN covers_until TEXT;
-- Set when a row that it covers is written after it began. The eraser then starts it over.
ALTER TABLE erasures ADD COLUMN reopened INTEGER NOT NULL DEFAULT 0;
CREATE INDEX erasures_reopened ON erasures (id) WHERE reopened;
ALTER TABLE erasures ADD COLUMN subject_id TEXT GENERATED ALWAYS AS (scope ->> 'subjectId') VIRTUAL;
CREATE INDEX erasures_by_subject ON erasures (subject_id);

ALTER TABLE erasures ADD COLUMN tests INTEGER NOT NULL DEFAULT 0;
ALTER TABLE erasures ADD COLUMN shared INTEGER NOT NULL DEFAULT 0;
CREATE INDEX erasures_following ON erasures (scope ->> 'follows') WHERE scope ->> 'follows' IS NOT NULL;

-- The contents that an erased name stood for, which lead to its copies under other names.
CREATE TABLE erased_contents (
  erasure_id TEXT NOT NULL,
  digest TEXT NOT NULL,
  PRIMARY KEY (erasure_id, digest)
) WITHOUT ROWID;
CREATE INDEX erased_contents_by_digest ON erased_contents (digest);

CREATE INDEX evaluations_of_audits ON evaluations (batch_id, metadata ->> 'row')
  WHERE subject_type = 'audit';
CREATE INDEX comparisons_by_pair ON comparisons (summary ->> '$.metadata.pairId');
CREATE INDEX comparisons_by_a ON comparisons (summary ->> '$.metadata.evaluationA');
CREATE INDEX comparisons_by_b ON comparisons (summary ->> '$.metadata.evaluationB');

-- Inserting here reopens the erasures that cover something begun under that name at that time.
-- The subject of a run's output is RUN:POSITION, and an id has 36 characters.
CREATE VIEW subject_writes (type, id, begun_at) AS SELECT NULL, NULL, NULL WHERE false;

CREATE TRIGGER erasures_hear_of_write INSTEAD OF INSERT ON subject_writes
BEGIN
  UPDATE erasures SET reopened = 1
  WHERE subject_id = NEW.id AND NEW.type IN (scope ->> 'subjectType', 'audit')
    AND NEW.begun_at <= coalesce(covers_until, created_at);
  UPDATE erasures SET reopened = 1
  WHERE id IN (SELECT erasure_id FROM erased_contents WHERE digest = NEW.id)
    AND NEW.begun_at <= coalesce(covers_until, created_at);
  UPDATE erasures SET reopened = 1
  WHERE NEW.type = 'test-run' AND scope ->> 'subjectType' = 'stored-test'
    AND subject_id = (SELECT name FROM run_cases
      WHERE run_id = substr(NEW.id, 1, 36) AND position = CAST(substr(NEW.id, 38) AS INTEGER))
    AND (SELECT created_at FROM runs WHERE id = substr(NEW.id, 1, 36)) <= created_at;
END;

CREATE TRIGGER erasures_hear_of_evaluation AFTER INSERT ON evaluations
WHEN EXISTS (SELECT 1 FROM erasures)
BEGIN
  INSERT INTO subject_writes VALUES (NEW.subject_type, NEW.subject_id, NEW.created_at);
END;

CREATE TRIGGER erasures_hear_of_finished_evaluation AFTER UPDATE OF status ON evaluations
WHEN OLD.status IN ('Pending', 'Draft') AND EXISTS (SELECT 1 FROM erasures)
BEGIN
  INSERT INTO subject_writes VALUES (NEW.subject_type, NEW.subject_id, NEW.created_at);
END;

-- An audit's probe and a baseline's output are known by the content that they were made from.
CREATE TRIGGER erasures_hear_of_experiment AFTER INSERT ON evaluations
WHEN NEW.purpose = 'Experiment' AND NEW.subject_type IN ('audit', 'test-run')
  AND EXISTS (SELECT 1 FROM erasures)
BEGIN
  INSERT INTO subject_writes
  SELECT NEW.subject_type, NEW.subject_digest, NEW.created_at
  UNION SELECT subject_type, subject_digest, created_at FROM evaluations
  WHERE subject_type = 'audit' AND batch_id = NEW.batch_id
    AND metadata ->> 'row' = NEW.metadata ->> 'row';
END;

CREATE TRIGGER erasures_hear_of_comparison AFTER INSERT ON comparisons
WHEN EXISTS (SELECT 1 FROM erasures)
BEGIN
  INSERT INTO subject_writes
  SELECT 'content', NEW.summary ->> '$.metadata.pairId', NEW.summary ->> '$.createdAt'
  UNION ALL SELECT subject_type, subject_id, created_at FROM evaluations
  WHERE id IN (NEW.summary ->> '$.metadata.evaluationA', NEW.summary ->> '$.metadata.evaluationB');
END;

CREATE TRIGGER erasures_hear_of_record AFTER INSERT ON subjects
BEGIN
  INSERT INTO subject_writes VALUES (NEW.type, NEW.id, NEW.stored_at);
END;

-- What earlier erasures left goes a day from now, which gives an admin time to list safe keys.
-- It is marked as reopened so that the next write wakes the eraser.
INSERT INTO erasures (id, scope, due_at, reopened, created_at)
SELECT
  printf('%08x-%04x-7000-8000-%s', at >> 16, at & 65535, lower(hex(randomblob(6)))),
  '{"kind":"leftovers"}', at + 86400000, 1, strftime('%Y-%m-%dT%H:%M:%fZ', 'now')
FROM (SELECT unixepoch() * 1000 AS at)
WHERE EXISTS (SELECT 1 FROM evaluations) OR EXISTS (SELECT 1 FROM batches)
  OR EXISTS (SELECT 1 FROM erasures);
