-- Slack sinks, `onlyFailing`, and the alert on too many failures in an hour.

-- The address at which Assay was reached when the sink was last saved. Links begin with it.
ALTER TABLE sinks ADD COLUMN origin TEXT;
-- In milliseconds: when a chat sink will have its whole allowance of messages again.
ALTER TABLE sinks ADD COLUMN rested_at INTEGER NOT NULL DEFAULT 0;
-- When the alert fired. Null while it is clear.
ALTER TABLE sinks ADD COLUMN alert_since TEXT;

-- What a summary counts. Null in rows from before this migration, when no sink made summaries.
ALTER TABLE sink_deliveries ADD COLUMN rubric_key TEXT;
ALTER TABLE sink_deliveries ADD COLUMN standing TEXT;
CREATE INDEX sink_deliveries_of_alerts ON sink_deliveries (sink_id)
  WHERE status = 'Pending' AND type IN ('alert.fired', 'alert.cleared');

-- What a sink's alert counts. `at` is when the evaluation ended, in milliseconds: one that waited
-- for its model can end hours after the time in its id. The courier keeps a row, as `counted`, only
-- if its evaluation is traffic.
CREATE TABLE alert_marks (
  seq INTEGER PRIMARY KEY,
  sink_id TEXT NOT NULL REFERENCES sinks (id) ON DELETE CASCADE,
  evaluation_id TEXT NOT NULL,
  rubric_key TEXT NOT NULL,
  standing TEXT NOT NULL,
  counted INTEGER NOT NULL DEFAULT 0,
  at INTEGER NOT NULL
);
CREATE INDEX alert_marks_by_time ON alert_marks (sink_id, counted, at);

DROP TRIGGER sinks_hear_of_evaluation;
DROP TRIGGER sinks_hear_of_finished_evaluation;
DROP TRIGGER sinks_hear_of_batch;
DROP VIEW sink_events;

-- Inserting an event here queues it for every sink that wants it, in the same transaction.
CREATE VIEW sink_events (type, about, rubric_key, metadata, scored, standing, data) AS
SELECT NULL, NULL, NULL, NULL, NULL, NULL, NULL WHERE false;

CREATE TRIGGER sink_event_queued INSTEAD OF INSERT ON sink_events
BEGIN
  INSERT INTO sink_deliveries (sink_id, type, about, rubric_key, standing, data)
  SELECT id, NEW.type, NEW.about, NEW.rubric_key, NEW.standing, NEW.data FROM sinks
  WHERE enabled
    AND (target_key IS NULL OR (NEW.scored AND NEW.metadata ->> target_key IS NOT NULL))
    AND (config ->> 'onlyFailing' IS NOT 1 OR NEW.standing NOT IN ('passed', 'scored'))
    AND (config -> 'events' IS NULL
      OR NEW.type IN (SELECT value FROM json_each(config, '$.events')))
    AND (config -> 'rubrics' IS NULL
      OR NEW.rubric_key IN (SELECT value FROM json_each(config, '$.rubrics')))
    AND (config -> 'sources' IS NULL OR NEW.metadata IS NULL
      OR NEW.metadata ->> 'source' IN (SELECT value FROM json_each(config, '$.sources')))
  ON CONFLICT DO NOTHING;

  INSERT INTO alert_marks (sink_id, evaluation_id, rubric_key, standing, at)
  SELECT id, NEW.about, NEW.rubric_key, NEW.standing, unixepoch() * 1000 FROM sinks
  WHERE NEW.type IN ('evaluation.submitted', 'evaluation.failed')
    AND NEW.standing NOT IN ('passed', 'scored')
    AND enabled AND config -> 'alert' IS NOT NULL
    AND (config -> 'rubrics' IS NULL
      OR NEW.rubric_key IN (SELECT value FROM json_each(config, '$.rubrics')))
    AND (config -> 'sources' IS NULL
      OR NEW.metadata ->> 'source' IN (SELECT value FROM json_each(config, '$.sources')));
END;

CREATE TRIGGER sinks_hear_of_evaluation AFTER INSERT ON evaluations
WHEN NEW.segment IS NULL
  AND EXISTS (SELECT 1 FROM sinks)
  AND NEW.status IN ('Submitted', 'Failed') AND NEW.purpose NOT IN ('SelfCheck', 'Experiment')
BEGIN
  INSERT INTO sink_events VALUES ('evaluation.' || lower(NEW.status), NEW.id, NEW.rubric_key,
    NEW.metadata, NEW.score IS NOT NULL AND NOT NEW.unjudged,
    iif(NEW.status = 'Failed', 'notJudged',
      iif(NEW.unjudged OR (NEW.score IS NULL AND NEW.outcome = 'Incomplete'), 'partlyJudged',
        iif(NEW.passed IS NULL, 'scored', iif(NEW.passed, 'passed', 'failure')))),
    NULL);
END;

CREATE TRIGGER sinks_hear_of_finished_evaluation AFTER UPDATE OF status ON evaluations
WHEN EXISTS (SELECT 1 FROM sinks) AND OLD.status IN ('Pending', 'Draft')
  AND NEW.status IN ('Submitted', 'Failed') AND NEW.purpose NOT IN ('SelfCheck', 'Experiment')
BEGIN
  INSERT INTO sink_events VALUES ('evaluation.' || lower(NEW.status), NEW.id, NEW.rubric_key,
    NEW.metadata, NEW.score IS NOT NULL AND NOT NEW.unjudged,
    iif(NEW.status = 'Failed', 'notJudged',
      iif(NEW.unjudged OR (NEW.score IS NULL AND NEW.outcome = 'Incomplete'), 'partlyJudged',
        iif(NEW.passed IS NULL, 'scored', iif(NEW.passed, 'passed', 'failure')))),
    NULL);
END;

-- A batch is a failure if any of its items did not pass or could not be judged.
CREATE TRIGGER sinks_hear_of_batch AFTER UPDATE ON batches
WHEN EXISTS (SELECT 1 FROM sinks) AND OLD.status = 'Running' AND NEW.status = 'Done'
  AND NEW.shared ->> 'purpose' NOT IN ('SelfCheck', 'Experiment')
BEGIN
  INSERT INTO sink_events VALUES ('batch.done', NEW.id, NEW.plan ->> '$.rubric.key', NULL, false,
    iif(NEW.failed > 0 OR EXISTS (
      SELECT 1 FROM evaluations WHERE batch_id = NEW.id AND status <> 'Superseded'
        AND (passed = 0 OR unjudged OR (score IS NULL AND +outcome = 'Incomplete'))
    ), 'failure', 'passed'),
    NULL);
END;
