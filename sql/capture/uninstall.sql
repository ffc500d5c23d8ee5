-- Removes Slotless from a database. Delete its source connectors first, or they install it again.
-- Run it outside a transaction: it commits after each table, so that it never holds two tables' locks.

DO $$
DECLARE
    v_table_id integer;
BEGIN
    IF pg_catalog.to_regclass('slotless.cdc_tables') IS NULL THEN
        RETURN;
    END IF;
    FOR v_table_id IN SELECT table_id FROM slotless.cdc_tables LOOP
        PERFORM slotless.patiently(pg_catalog.format('SELECT slotless.detach(%s)', v_table_id));
        COMMIT;
    END LOOP;
    DROP SCHEMA slotless CASCADE;
END
$$;
