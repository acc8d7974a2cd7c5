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
