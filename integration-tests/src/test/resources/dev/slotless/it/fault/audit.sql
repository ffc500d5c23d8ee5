-- Notes every write to the destination's tables, in the writer's transaction, so only what commits is noted.
CREATE SCHEMA audit;

CREATE TABLE audit.writes (
    seq        bigint GENERATED ALWAYS AS IDENTITY,
    commit_id  xid8 NOT NULL DEFAULT pg_current_xact_id(),
    table_name text NOT NULL,
    action     text NOT NULL,
    id         bigint NOT NULL,
    version    int NOT NULL,
    tx         bigint NOT NULL
);

CREATE FUNCTION audit.note() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    v_table  text := TG_TABLE_SCHEMA || '.' || TG_TABLE_NAME;
    v_action text := TG_OP;
BEGIN
    IF TG_OP = 'DELETE' THEN
        -- A snapshot may empty a table, and its rows then rightly return.
        IF TG_TABLE_SCHEMA = 'reloaded' THEN
            EXECUTE format('SELECT coalesce((SELECT $1 FROM %s LIMIT 1), $2)', v_table)
                INTO v_action USING 'DELETE', 'CLEAR';
        END IF;
        INSERT INTO audit.writes (table_name, action, id, version, tx)
        SELECT v_table, v_action, id, version, tx FROM removed;
        RETURN NULL;
    END IF;
    IF TG_OP = 'UPDATE' THEN -- of the key
        INSERT INTO audit.writes (table_name, action, id, version, tx)
        SELECT v_table, 'DELETE', id, version, tx FROM removed WHERE id NOT IN (SELECT id FROM added);
    END IF;
    INSERT INTO audit.writes (table_name, action, id, version, tx) SELECT v_table, v_action, id, version, tx FROM added;
    RETURN NULL;
END
$$;

-- Shows how far a snapshot has come.
CREATE FUNCTION audit.stamp() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    NEW.written_at := clock_timestamp();
    RETURN NEW;
END
$$;

DO $$
DECLARE
    v_table text;
BEGIN
    FOR v_table IN SELECT schemaname || '.' || tablename FROM pg_tables WHERE schemaname IN ('live', 'reloaded') LOOP
        EXECUTE format('
            ALTER TABLE %1$s ADD written_at timestamptz;
            CREATE TRIGGER stamp BEFORE INSERT OR UPDATE ON %1$s FOR EACH ROW EXECUTE FUNCTION audit.stamp();
            CREATE TRIGGER inserted AFTER INSERT ON %1$s REFERENCING NEW TABLE added EXECUTE FUNCTION audit.note();
            CREATE TRIGGER updated AFTER UPDATE ON %1$s REFERENCING OLD TABLE removed NEW TABLE added
                EXECUTE FUNCTION audit.note();
            CREATE TRIGGER deleted AFTER DELETE ON %1$s REFERENCING OLD TABLE removed EXECUTE FUNCTION audit.note()',
            v_table);
    END LOOP;
END
$$
