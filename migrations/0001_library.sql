-- What an installation is configured with: rubrics, prompts, models and keys.

-- Every change to configuration draws a new epoch, which ends what isolates have cached.
CREATE TABLE installation (
  id INTEGER PRIMARY KEY CHECK (id = 1),
  epoch TEXT NOT NULL,
  library TEXT
);
INSERT INTO installation (id, epoch) VALUES (1, hex(randomblob(8)));

CREATE TABLE rubrics (
  id TEXT PRIMARY KEY,
  key TEXT NOT NULL UNIQUE,
  name TEXT NOT NULL,
  inline INTEGER NOT NULL DEFAULT 0,
  created_at TEXT NOT NULL
);
CREATE INDEX rubrics_named ON rubrics (key) WHERE inline = 0;
CREATE INDEX rubrics_by_name ON rubrics (name) WHERE inline = 0;

CREATE TABLE rubric_versions (
  id TEXT PRIMARY KEY,
  rubric_id TEXT NOT NULL REFERENCES rubrics (id),
  status TEXT NOT NULL CHECK (status IN ('Draft', 'Discarded', 'Published', 'Retired')),
  major INTEGER,
  minor INTEGER,
  patch INTEGER,
  bump TEXT,
  hash TEXT NOT NULL,
  created_at TEXT NOT NULL,
  published_at TEXT,
  body TEXT NOT NULL,
  CHECK ((major IS NULL) = (status IN ('Draft', 'Discarded')))
);
CREATE UNIQUE INDEX rubric_versions_one_draft ON rubric_versions (rubric_id) WHERE status = 'Draft';
CREATE UNIQUE INDEX rubric_versions_by_number ON rubric_versions (rubric_id, major, minor, patch);

-- A draft can be judged against, so its content is frozen too: editing makes another version.
CREATE TRIGGER rubric_versions_content_frozen
BEFORE UPDATE OF id, rubric_id, hash, created_at, body ON rubric_versions
BEGIN
  SELECT RAISE(ABORT, 'The content of a rubric version never changes.');
END;

CREATE TRIGGER rubric_versions_number_frozen
BEFORE UPDATE OF major, minor, patch, bump, published_at ON rubric_versions
WHEN OLD.status <> 'Draft'
BEGIN
  SELECT RAISE(ABORT, 'The number of a rubric version never changes.');
END;

CREATE TRIGGER rubric_versions_kept
BEFORE DELETE ON rubric_versions
WHEN OLD.major IS NOT NULL
BEGIN
  SELECT RAISE(ABORT, 'A published rubric version is never deleted.');
END;

CREATE TABLE prompts (
  kind TEXT NOT NULL CHECK (kind IN ('frame', 'judge', 'criterion')),
  name TEXT NOT NULL,
  revision INTEGER NOT NULL,
  hash TEXT NOT NULL,
  shipped INTEGER NOT NULL DEFAULT 0,
  created_at TEXT NOT NULL,
  models TEXT NOT NULL,
  examples TEXT NOT NULL,
  template TEXT NOT NULL,
  PRIMARY KEY (kind, name, revision)
);

CREATE TRIGGER prompts_frozen BEFORE UPDATE ON prompts
BEGIN
  SELECT RAISE(ABORT, 'A prompt revision never changes.');
END;

CREATE TRIGGER prompts_kept BEFORE DELETE ON prompts
BEGIN
  SELECT RAISE(ABORT, 'A prompt revision is never deleted.');
END;

CREATE TABLE models (
  id TEXT PRIMARY KEY,
  profile TEXT NOT NULL,
  updated_at TEXT NOT NULL
);

CREATE TABLE api_keys (
  id TEXT PRIMARY KEY,
  name TEXT NOT NULL,
  hash TEXT NOT NULL UNIQUE,
  prefix TEXT NOT NULL,
  scopes TEXT NOT NULL,
  requests_per_minute INTEGER,
  created_at TEXT NOT NULL,
  revoked_at TEXT
);

CREATE TABLE audit_events (
  id TEXT PRIMARY KEY,
  actor_id TEXT NOT NULL,
  actor_name TEXT NOT NULL,
  action TEXT NOT NULL,
  target TEXT NOT NULL,
  details TEXT NOT NULL,
  created_at TEXT NOT NULL
) WITHOUT ROWID;

CREATE TRIGGER audit_events_frozen BEFORE UPDATE ON audit_events
BEGIN
  SELECT RAISE(ABORT, 'The audit trail never changes.');
END;

-- An inline rubric is only ever found by its content, so no cache can be wrong about it.
CREATE TRIGGER epoch_on_version_insert AFTER INSERT ON rubric_versions
WHEN NOT (SELECT inline FROM rubrics WHERE id = NEW.rubric_id)
BEGIN
  UPDATE installation SET epoch = hex(randomblob(8));
END;

CREATE TRIGGER epoch_on_version_update AFTER UPDATE ON rubric_versions
BEGIN
  UPDATE installation SET epoch = hex(randomblob(8));
END;

CREATE TRIGGER epoch_on_rubric_update AFTER UPDATE ON rubrics
BEGIN
  UPDATE installation SET epoch = hex(randomblob(8));
END;

CREATE TRIGGER epoch_on_prompt_insert AFTER INSERT ON prompts
BEGIN
  UPDATE installation SET epoch = hex(randomblob(8));
END;

CREATE TRIGGER epoch_on_model_insert AFTER INSERT ON models
BEGIN
  UPDATE installation SET epoch = hex(randomblob(8));
END;

CREATE TRIGGER epoch_on_model_update AFTER UPDATE ON models
BEGIN
  UPDATE installation SET epoch = hex(randomblob(8));
END;

CREATE TRIGGER epoch_on_model_delete AFTER DELETE ON models
BEGIN
  UPDATE installation SET epoch = hex(randomblob(8));
END;

CREATE TRIGGER epoch_on_key_update AFTER UPDATE ON api_keys
BEGIN
  UPDATE installation SET epoch = hex(randomblob(8));
END;

CREATE TRIGGER epoch_on_key_delete AFTER DELETE ON api_keys
BEGIN
  UPDATE installation SET epoch = hex(randomblob(8));
END;
