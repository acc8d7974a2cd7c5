-- Until when the rest of a batch's items are expected. Null: an hour after it was made.
ALTER TABLE batches ADD COLUMN awaited_until TEXT;

-- In milliseconds: a receiver has asked to be sent nothing before this.
ALTER TABLE sinks ADD COLUMN held_until INTEGER NOT NULL DEFAULT 0;

-- How many of a delivery's requests, such as one for each score, the receiver has taken.
ALTER TABLE sink_deliveries ADD COLUMN sent INTEGER NOT NULL DEFAULT 0;
