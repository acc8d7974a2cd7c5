-- A coordinator holds a comparison's idempotency key until the comparison is stored with it.
ALTER TABLE comparisons ADD COLUMN idempotency_key TEXT;
ALTER TABLE comparisons ADD COLUMN request_hash TEXT;

DROP TRIGGER comparisons_frozen;
UPDATE comparisons SET idempotency_key = keys.idempotency_key, request_hash = keys.request_hash
FROM comparison_keys AS keys WHERE keys.comparison_id = comparisons.id;
CREATE TRIGGER comparisons_frozen BEFORE UPDATE ON comparisons
BEGIN
  SELECT RAISE(ABORT, 'A comparison never changes.');
END;

CREATE UNIQUE INDEX comparisons_by_key ON comparisons (idempotency_key)
  WHERE idempotency_key IS NOT NULL;
DROP TABLE comparison_keys;
