-- The table that config/examples/outbox-source.json reads, with the column names that Debezium's EventRouter expects.
-- An application inserts a row and may delete it in the same transaction: the event is published all the same.
CREATE TABLE outbox (
    id            uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    aggregatetype text NOT NULL, -- chooses the topic
    aggregateid   text NOT NULL, -- becomes the key
    type          text NOT NULL,
    payload       jsonb
);
