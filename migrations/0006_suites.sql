-- Agents, and the tests, suites and runs that check them.

CREATE TABLE agents (
  name TEXT PRIMARY KEY,
  description TEXT NOT NULL,
  updated_at TEXT NOT NULL,
  links TEXT NOT NULL
);

CREATE TRIGGER epoch_on_agent_insert AFTER INSERT ON agents
BEGIN
  UPDATE installation SET epoch = hex(randomblob(8));
END;

CREATE TRIGGER epoch_on_agent_update AFTER UPDATE ON agents
BEGIN
  UPDATE installation SET epoch = hex(randomblob(8));
END;

CREATE TRIGGER epoch_on_agent_delete AFTER DELETE ON agents
BEGIN
  UPDATE installation SET epoch = hex(randomblob(8));
END;

CREATE TABLE suites (
  name TEXT PRIMARY KEY,
  parent TEXT REFERENCES suites (name),
  updated_at TEXT NOT NULL,
  definition TEXT NOT NULL
);
CREATE INDEX suites_by_parent ON suites (parent);

-- A test's input and output are the subject record of type 'stored-test' and the same name.
CREATE TABLE tests (
  name TEXT PRIMARY KEY,
  suite TEXT REFERENCES suites (name),
  has_output INTEGER NOT NULL,
  updated_at TEXT NOT NULL,
  definition TEXT NOT NULL
);
CREATE INDEX tests_by_suite ON tests (suite, name);

-- A run's verdicts are the items of the batches that its judgings name.
CREATE TABLE runs (
  id TEXT PRIMARY KEY,
  name TEXT NOT NULL,
  cases INTEGER NOT NULL,
  repeats INTEGER NOT NULL,
  idempotency_key TEXT UNIQUE,
  request_hash TEXT,
  created_by TEXT NOT NULL,
  created_at TEXT NOT NULL,
  baseline TEXT,
  gate TEXT NOT NULL,
  result TEXT,
  warnings TEXT NOT NULL,
  metadata TEXT NOT NULL,
  judgings TEXT NOT NULL
);
CREATE INDEX runs_by_name ON runs (name, id);

CREATE TABLE run_cases (
  run_id TEXT NOT NULL REFERENCES runs (id),
  position INTEGER NOT NULL,
  name TEXT NOT NULL,
  suite TEXT,
  critical INTEGER NOT NULL,
  input_digest TEXT,
  rubric_source TEXT NOT NULL,
  judging INTEGER NOT NULL,
  rejudged INTEGER NOT NULL,
  baseline TEXT NOT NULL,
  PRIMARY KEY (run_id, position)
) WITHOUT ROWID;
