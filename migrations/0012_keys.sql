-- What ties things to a key.

-- A key that replaces another carries on under the id of the first in their line.
ALTER TABLE api_keys ADD COLUMN acts_as TEXT;

ALTER TABLE tasks ADD COLUMN claimed_by TEXT;
ALTER TABLE tasks ADD COLUMN requested_by TEXT;
ALTER TABLE tasks ADD COLUMN assigned_by TEXT;

-- Every read of a verdict by a key that may review asks which tasks are its own.
CREATE INDEX tasks_claimed ON tasks (claimed_by) WHERE claimed_by IS NOT NULL;
CREATE INDEX tasks_assigned ON tasks (assignee) WHERE assignee IS NOT NULL AND status <> 'Done';
-- An assignee is a name, which may be that of a key or of one that it replaces.
CREATE INDEX api_keys_by_name ON api_keys (name COLLATE NOCASE);
CREATE INDEX api_keys_by_line ON api_keys (coalesce(acts_as, id));
