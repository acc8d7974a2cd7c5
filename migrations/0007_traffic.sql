-- Production traffic in, and verdicts out. A source's deliveries are in its Inbox object.

CREATE TABLE sources (
  id TEXT PRIMARY KEY,
  name TEXT NOT NULL UNIQUE,
  kind TEXT NOT NULL,
  config TEXT NOT NULL,
  secrets TEXT,
  previous_secret_until TEXT,
  created_at TEXT NOT NULL,
  updated_at TEXT NOT NULL
);

CREATE TRIGGER epoch_on_source_insert AFTER INSERT ON sources
BEGIN
  UPDATE installation SET epoch = hex(randomblob(8));
END;

CREATE TRIGGER epoch_on_source_update AFTER UPDATE ON sources
BEGIN
  UPDATE installation SET epoch = hex(randomblob(8));
END;

CREATE TRIGGER epoch_on_source_delete AFTER DELETE ON sources
BEGIN
  UPDATE installation SET epoch = hex(randomblob(8));
END;

-- Whose run a stored agent-run subject is, for as long as the daily catch-up looks back.
CREATE TABLE agent_runs (
  seq INTEGER PRIMARY KEY AUTOINCREMENT,
  id TEXT NOT NULL UNIQUE,
  agent_id TEXT NOT NULL,
  created_by TEXT NOT NULL,
  stored_at TEXT NOT NULL,
  metadata TEXT NOT NULL
);
CREATE INDEX agent_runs_by_time ON agent_runs (stored_at);

-- The places taken under a sampling link's daily cap, by the evaluation's idempotency key.
CREATE TABLE sampling_places (
  day TEXT NOT NULL,
  link TEXT NOT NULL,
  key TEXT NOT NULL,
  PRIMARY KEY (day, link, key)
) WITHOUT ROWID;

CREATE TABLE sinks (
  id TEXT PRIMARY KEY,
  name TEXT NOT NULL UNIQUE,
  kind TEXT NOT NULL,
  enabled INTEGER NOT NULL,
  -- Set on a sink that takes scores: the metadata key that says what to attach one to.
  target_key TEXT,
  config TEXT NOT NULL,
  secrets TEXT,
  previous_secret_until TEXT,
  last_delivered_at TEXT,
  last_error TEXT,
  created_at TEXT NOT NULL,
  updated_at TEXT NOT NULL
);

-- A row names what happened. The message is made when it is sent, so no subject text waits here.
CREATE TABLE sink_deliveries (
  seq INTEGER PRIMARY KEY,
  id TEXT NOT NULL DEFAULT ('msg_' || lower(hex(randomblob(16)))),
  sink_id TEXT NOT NULL REFERENCES sinks (id) ON DELETE CASCADE,
  type TEXT NOT NULL,
  about TEXT NOT NULL,
  status TEXT NOT NULL DEFAULT 'Pending',
  attempts INTEGER NOT NULL DEFAULT 0,
  due_at INTEGER NOT NULL DEFAULT 0,
  error TEXT,
  created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ', 'now')),
  attempted_at TEXT,
  data TEXT
);
CREATE INDEX sink_deliveries_by_sink ON sink_deliveries (sink_id);
CREATE INDEX sink_deliveries_due ON sink_deliveries (sink_id, status, due_at);
CREATE UNIQUE INDEX sink_deliveries_of_drift ON sink_deliveries (sink_id, about)
  WHERE type = 'drift.found';

-- Inserting an event here queues it for every sink that wants it, in the same transaction.
CREATE VIEW sink_events (type, about, rubric_key, metadata, scored, data) AS
SELECT NULL, NULL, NULL, NULL, NULL, NULL WHERE false;

CREATE TRIGGER sink_event_queued INSTEAD OF INSERT ON sink_events
BEGIN
  INSERT INTO sink_deliveries (sink_id, type, about, data)
  SELECT id, NEW.type, NEW.about, NEW.data FROM sinks
  WHERE enabled
    AND (target_key IS NULL OR (NEW.scored AND NEW.metadata ->> target_key IS NOT NULL))
    AND (config -> 'events' IS NULL
      OR NEW.type IN (SELECT value FROM json_each(config, '$.events')))
    AND (config -> 'rubrics' IS NULL
      OR NEW.rubric_key IN (SELECT value FROM json_each(config, '$.rubrics')))
    AND (config -> 'sources' IS NULL OR NEW.metadata IS NULL
      OR NEW.metadata ->> 'source' IN (SELECT value FROM json_each(config, '$.sources')))
  ON CONFLICT DO NOTHING;
END;

CREATE TRIGGER sinks_hear_of_evaluation AFTER INSERT ON evaluations
WHEN EXISTS (SELECT 1 FROM sinks)
  AND NEW.status IN ('Submitted', 'Failed') AND NEW.purpose NOT IN ('SelfCheck', 'Experiment')
BEGIN
  INSERT INTO sink_events VALUES ('evaluation.' || lower(NEW.status), NEW.id, NEW.rubric_key,
    NEW.metadata, NEW.score IS NOT NULL AND NOT NEW.unjudged, NULL);
END;

CREATE TRIGGER sinks_hear_of_finished_evaluation AFTER UPDATE OF status ON evaluations
WHEN EXISTS (SELECT 1 FROM sinks) AND OLD.status IN ('Pending', 'Draft')
  AND NEW.status IN ('Submitted', 'Failed') AND NEW.purpose NOT IN ('SelfCheck', 'Experiment')
BEGIN
  INSERT INTO sink_events VALUES ('evaluation.' || lower(NEW.status), NEW.id, NEW.rubric_key,
    NEW.metadata, NEW.score IS NOT NULL AND NOT NEW.unjudged, NULL);
END;

CREATE TRIGGER sinks_hear_of_batch AFTER UPDATE ON batches
WHEN EXISTS (SELECT 1 FROM sinks) AND OLD.status = 'Running' AND NEW.status = 'Done'
  AND NEW.shared ->> 'purpose' NOT IN ('SelfCheck', 'Experiment')
BEGIN
  INSERT INTO sink_events
  VALUES ('batch.done', NEW.id, NEW.plan ->> '$.rubric.key', NULL, false, NULL);
END;
