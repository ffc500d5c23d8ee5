-- What Slotless stores in the source database. Safe to run again.
-- No application role needs any right on this schema.

CREATE SCHEMA IF NOT EXISTS slotless;

CREATE TABLE IF NOT EXISTS slotless.installation (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    format   integer NOT NULL, -- the version of the tables in this file
    checksum text    NOT NULL  -- of the scripts that made the functions
);

-- One row for each change, written in the transaction that made it. No foreign key and no check: nothing here may
-- fail a write.
CREATE TABLE IF NOT EXISTS slotless.cdc_events (
    event_id     bigint      NOT NULL, -- rises within a transaction, and can tie across transactions
    txid         xid8        NOT NULL,
    created_at   timestamptz NOT NULL,
    table_id     integer     NOT NULL,
    layout_id    integer     NOT NULL,
    data_bytes   integer     NOT NULL, -- changed_data before compression, to bound a page
    partition_id oid,                  -- the leaf, if the table is partitioned
    operation    text        NOT NULL, -- see slotless.log_source
    record_id    text,                 -- the key, for people who read this table
    changed_data jsonb,                -- {"old": {column: text}, "new": {column: text}}
    columns      jsonb,                -- set if the table's columns were no longer those of layout_id
    PRIMARY KEY (event_id, txid),
    UNIQUE (txid, event_id)
);

-- What is logged of each table. Connectors that read the same table share it.
CREATE TABLE IF NOT EXISTS slotless.cdc_tables (
    table_id        integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    schema_name     text    NOT NULL,
    table_name      text    NOT NULL,
    relation        oid     NOT NULL,
    include_columns text,
    exclude_columns text,
    first_names     text[]  NOT NULL, -- by attnum, so that a rename does not change what the two patterns hide
    row_filter      text,             -- as the user wrote it
    predicate       text,             -- the same, in a form that no setting can change the meaning of
    truncate_rows   boolean NOT NULL,
    layout_id       integer,
    UNIQUE (schema_name, table_name)
);

-- Each shape that a table has had, so that a backlog is published with the names and types it was written under.
CREATE TABLE IF NOT EXISTS slotless.cdc_layouts (
    layout_id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    table_id  integer    NOT NULL REFERENCES slotless.cdc_tables,
    relation  oid        NOT NULL,
    columns   jsonb      NOT NULL,
    key       smallint[] NOT NULL
);

-- One row for each task that a connector has ever had.
CREATE TABLE IF NOT EXISTS slotless.cdc_readers (
    reader_id      integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    connector_name text NOT NULL,
    task           integer NOT NULL,
    stream         text NOT NULL, -- random for task 0; the others add a dot and their number to that
    registered_at  timestamptz NOT NULL DEFAULT pg_catalog.now(),
    selection      text, -- its table lists, once every table that they matched is taken up; empty while starting over
    start_over     boolean NOT NULL DEFAULT false,

    origin_window      bigint NOT NULL DEFAULT 0, -- offsets before it are from a past that was given up
    first_window       bigint NOT NULL DEFAULT 0, -- the oldest that is kept; its events may be pruned
    delivered_window   bigint NOT NULL DEFAULT 0, -- all up to its end is in Kafka, ...
    delivered_position text,                      -- ... as of the stored offset with this position

    published_window   bigint NOT NULL DEFAULT 0, -- Kafka has acknowledged all up to its end, ...
    published_position text,                      -- ... and this record; both are reported once a second
    snapshots_done     bigint NOT NULL DEFAULT 0, -- the last request that Kafka has acknowledged, ...
    snapshot_rows      bigint NOT NULL DEFAULT 0, -- ... and the rows of the next
    run        bigint NOT NULL DEFAULT 0, -- rises with each start of a task
    run_offset jsonb,                     -- the last offset that the latest run is known to stand on

    server_started timestamptz NOT NULL DEFAULT pg_catalog.pg_postmaster_start_time(),
    seam           text, -- "a:b": around the last change of server, this database has no window between a and b

    UNIQUE (connector_name, task)
);

CREATE TABLE IF NOT EXISTS slotless.cdc_subscriptions (
    reader_id  integer NOT NULL REFERENCES slotless.cdc_readers ON DELETE CASCADE,
    lead_id    integer NOT NULL,     -- the reader_id of the connector's task 0
    table_id   integer NOT NULL REFERENCES slotless.cdc_tables,
    state      text    NOT NULL CHECK (state IN ('streaming', 'snapshot_only', 'off')),
    facts      jsonb   NOT NULL,     -- slotless.observe, when the connector last accepted it
    excused    pg_snapshot NOT NULL, -- what these transactions failed to log has been dealt with
    generation bigint,               -- of the last truncate record; it outlives a reset of the offsets
    remedy     text CHECK (remedy IN ('accept', 'snapshot', 'clear')),

    handed_at         pg_snapshot,      -- if another task had the table before: how far that one published it, ...
    handed_generation bigint,           -- ... and under which generation
    from_window       bigint DEFAULT 0, -- this task's first window with the table; null until it has taken over

    PRIMARY KEY (reader_id, table_id),
    UNIQUE (lead_id, table_id)
);

-- How far a task has filled each Kafka partition. Beside the sink's checkpoints, that gives the lag without a broker.
CREATE TABLE IF NOT EXISTS slotless.cdc_partitions (
    reader_id       integer NOT NULL REFERENCES slotless.cdc_readers ON DELETE CASCADE,
    topic           text    NOT NULL,
    kafka_partition integer NOT NULL,
    end_offset      bigint  NOT NULL,
    offsets         bigint[]      NOT NULL, -- a rising sample, ...
    changed_at      timestamptz[] NOT NULL, -- ... and when the change at each was made
    PRIMARY KEY (reader_id, topic, kafka_partition)
) WITH (fillfactor = 50);

-- What connectors have found to be missing from the log. A gap is open until a remedy is applied.
CREATE TABLE IF NOT EXISTS slotless.cdc_gaps (
    gap_id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    connector_name text NOT NULL,
    table_name     text, -- null if it concerns all
    cause          text NOT NULL,
    found_at       timestamptz NOT NULL DEFAULT pg_catalog.now(),
    remedy         text
);

-- The snapshots that a task owes, in order. Its Connect offset says how far it has come.
CREATE TABLE IF NOT EXISTS slotless.cdc_snapshots (
    reader_id    integer NOT NULL REFERENCES slotless.cdc_readers ON DELETE CASCADE,
    request_id   bigint  NOT NULL,
    table_id     integer NOT NULL REFERENCES slotless.cdc_tables,
    partition_id oid,              -- only this leaf
    clear        boolean NOT NULL, -- a truncate record goes first
    keys         jsonb,            -- only these, as [{column: text}]: each row, or a delete if there is none
    reason       text    NOT NULL,
    txid         xid8,             -- the transaction that caused it, so that a replay asks only once
    created_at   timestamptz NOT NULL DEFAULT pg_catalog.now(),
    PRIMARY KEY (reader_id, request_id),
    UNIQUE (reader_id, table_id, txid)
);

-- A window holds the transactions that are visible in "until" and not in "since".
CREATE TABLE IF NOT EXISTS slotless.cdc_windows (
    reader_id   integer NOT NULL REFERENCES slotless.cdc_readers ON DELETE CASCADE,
    window_id   bigint  NOT NULL,
    previous_id bigint  NOT NULL,
    since       pg_snapshot NOT NULL,
    until       pg_snapshot NOT NULL,
    first_end   bigint  NOT NULL, -- the least and the greatest of its transactions' last event ids
    last_end    bigint  NOT NULL,
    handover    boolean NOT NULL DEFAULT false, -- it holds only the tables whose from_window it is
    saved_by    xid8    NOT NULL DEFAULT pg_catalog.pg_current_xact_id(), -- equals xmin, until a dump is restored
    created_at  timestamptz NOT NULL DEFAULT pg_catalog.clock_timestamp(),
    PRIMARY KEY (reader_id, window_id),
    UNIQUE (reader_id, previous_id) -- of two racing tasks, one adds the next window and the other follows it
);

-- How far pruning has come: all events up to (txid, event_id) are gone, but for those of the passed_over transactions.
CREATE TABLE IF NOT EXISTS slotless.cdc_pruning (
    only_row    boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    txid        xid8    NOT NULL DEFAULT '0',
    event_id    bigint  NOT NULL DEFAULT -1,
    passed_over xid8[]  NOT NULL DEFAULT '{}',
    saved_by    xid8    NOT NULL DEFAULT pg_catalog.pg_current_xact_id()
);
INSERT INTO slotless.cdc_pruning DEFAULT VALUES ON CONFLICT DO NOTHING;

-- hstore(row) gives each column's own text, and no value makes it fail. It is called through operators of ours,
-- which follow the extension when it moves and keep it from being dropped.
DO $$
DECLARE
    v_schema regnamespace;
BEGIN
    IF EXISTS (SELECT FROM pg_catalog.pg_operator WHERE oprnamespace = 'slotless'::regnamespace) THEN
        RETURN;
    END IF;
    EXECUTE pg_catalog.format('CREATE EXTENSION IF NOT EXISTS hstore SCHEMA %I', coalesce(
        (pg_catalog.array_remove(pg_catalog.current_schemas(false), 'slotless'))[1], 'public'));
    SELECT extnamespace INTO v_schema FROM pg_catalog.pg_extension WHERE extname = 'hstore';
    EXECUTE pg_catalog.format('CREATE OPERATOR slotless.# (RIGHTARG = record, FUNCTION = %s.hstore)', v_schema);
    EXECUTE pg_catalog.format(
        'CREATE OPERATOR slotless.- (LEFTARG = %1$s.hstore, RIGHTARG = text[], FUNCTION = %1$s.delete)', v_schema);
END
$$;

-- Event ids are WAL positions, because nextval would change the application's lastval(). A sequence stands in only
-- where the host withholds the position.
DO $$
BEGIN
    IF pg_catalog.to_regprocedure('slotless.next_event_id()') IS NOT NULL THEN
        RETURN;
    END IF;
    PERFORM pg_catalog.pg_current_wal_insert_lsn();
    CREATE FUNCTION slotless.next_event_id() RETURNS bigint LANGUAGE sql
    AS 'SELECT (pg_catalog.pg_current_wal_insert_lsn() - ''0/0''::pg_catalog.pg_lsn)::bigint';
EXCEPTION WHEN insufficient_privilege OR undefined_function OR feature_not_supported THEN
    CREATE SEQUENCE slotless.event_ids;
    CREATE FUNCTION slotless.next_event_id() RETURNS bigint LANGUAGE sql
    AS 'SELECT pg_catalog.nextval(''slotless.event_ids'')';
    RAISE WARNING 'The WAL position is withheld, so event ids come from a sequence, which changes lastval()';
END
$$;
