-- Human review: tasks, half-done answers, and the record of what was drawn at random.

CREATE TABLE tasks (
  id TEXT PRIMARY KEY,
  evaluation_id TEXT NOT NULL UNIQUE,
  name TEXT NOT NULL,
  status TEXT NOT NULL CHECK (status IN ('Open', 'Skipped', 'Done')),
  lane TEXT NOT NULL CHECK (lane IN ('random', 'uncertain', 'requested')),
  rubric_id TEXT NOT NULL,
  subject_type TEXT NOT NULL,
  subject_id TEXT NOT NULL,
  subject_digest TEXT NOT NULL,
  context_id TEXT,
  assignee TEXT COLLATE NOCASE,
  reviewer TEXT COLLATE NOCASE,
  claimed_until TEXT,
  submitted_by TEXT,
  created_at TEXT NOT NULL,
  finished_at TEXT,
  rubric TEXT NOT NULL,
  reasons TEXT NOT NULL,
  skips TEXT NOT NULL
);
CREATE INDEX tasks_by_rubric ON tasks (rubric_id, id);
CREATE INDEX tasks_waiting ON tasks (rubric_id, subject_digest) WHERE status <> 'Done';

CREATE TABLE task_answers (
  task_id TEXT NOT NULL REFERENCES tasks (id) ON DELETE CASCADE,
  saved_by TEXT NOT NULL,
  reviewer TEXT NOT NULL COLLATE NOCASE,
  subject_digest TEXT NOT NULL,
  saved_at TEXT NOT NULL,
  explanation TEXT,
  answers TEXT NOT NULL,
  PRIMARY KEY (task_id, saved_by, reviewer)
);
CREATE INDEX task_answers_by_digest ON task_answers (subject_digest);

-- A task and its half-done answers last as long as its evaluation, so erasure needs no more steps.
CREATE TRIGGER tasks_erased AFTER UPDATE OF erased_at ON evaluations
WHEN NEW.evaluator_type = 'Human' AND NEW.erased_at IS NOT NULL
BEGIN
  DELETE FROM tasks WHERE evaluation_id = NEW.id;
END;

CREATE TRIGGER tasks_removed AFTER DELETE ON evaluations
WHEN OLD.evaluator_type = 'Human'
BEGIN
  DELETE FROM tasks WHERE evaluation_id = OLD.id;
END;

-- Only labels of these subjects enter the corrected estimate. `seq` is the order of drawing.
CREATE TABLE random_draws (
  seq INTEGER PRIMARY KEY,
  rubric_id TEXT NOT NULL,
  subject_digest TEXT NOT NULL,
  already_picked INTEGER NOT NULL,
  UNIQUE (rubric_id, subject_digest)
);

-- A digest is a hash, so any run of this index is a uniform sample of a rubric's subjects.
-- Its condition keeps every query that does not ask for it on the indexes that end in an id.
CREATE INDEX evaluations_shuffled ON evaluations (rubric_id, subject_digest)
  WHERE subject_digest > '';
CREATE INDEX evaluations_labels ON evaluations (rubric_id, finished_at)
  WHERE evaluator_type = 'Human' AND finished_at > '';
