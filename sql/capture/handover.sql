-- Moving a table from one of a connector's tasks to another.
--
-- The old task has published the table up to the end of its last window, and Kafka has acknowledged all of that. The
-- new task starts exactly there, with a window that holds only this table and ends where its own newest window ends.

-- Hands tables over to other tasks, and returns those that moved. None moves unless p_window_id is still the last
-- window. A table stays while its snapshot is pending, because only a later record of the same stream supersedes a
-- snapshot row.
CREATE OR REPLACE FUNCTION slotless.hand_over(
    p_reader_id integer, p_window_id bigint, p_latest_run bigint, p_snapshots_done bigint,
    p_tables integer[], p_tasks integer[], p_generations bigint[]) RETURNS SETOF integer
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    v_giver slotless.cdc_readers;
    v_until pg_snapshot := (SELECT until FROM slotless.window_of(p_reader_id, p_window_id));
BEGIN
    SELECT * INTO STRICT v_giver FROM slotless.cdc_readers WHERE reader_id = p_reader_id FOR NO KEY UPDATE;
    IF v_giver.start_over OR v_giver.run > p_latest_run THEN
        RETURN;
    END IF;
    -- An empty window closes the chain, so that another instance of this task cannot add one with these tables.
    IF NOT (SELECT added FROM slotless.next_window(p_reader_id, p_window_id, v_until)) THEN
        RETURN;
    END IF;
    PERFORM FROM slotless.cdc_subscriptions WHERE reader_id = p_reader_id AND table_id = ANY (p_tables) FOR UPDATE;
    RETURN QUERY
    UPDATE slotless.cdc_subscriptions s
    SET reader_id = taker.reader_id, handed_at = v_until, handed_generation = m.generation, from_window = NULL
    FROM unnest(p_tables, p_tasks, p_generations) AS m (table_id, task, generation)
    JOIN slotless.cdc_readers taker ON taker.connector_name = v_giver.connector_name AND taker.task = m.task
    WHERE s.reader_id = p_reader_id AND s.table_id = m.table_id AND s.from_window IS NOT NULL AND NOT taker.start_over
      AND s.table_id NOT IN (SELECT table_id FROM slotless.owed_snapshots(p_reader_id, p_snapshots_done))
    RETURNING s.table_id;
END
$$;

-- Adds the first window for each group of tables that a task was handed. The task then reads it like any saved window.
CREATE OR REPLACE FUNCTION slotless.take_over(p_reader_id integer) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    v_tables integer[] := ARRAY(SELECT table_id FROM slotless.cdc_subscriptions
                                WHERE reader_id = p_reader_id AND from_window IS NULL FOR UPDATE);
    v_window bigint := (SELECT max(window_id) FROM slotless.cdc_windows WHERE reader_id = p_reader_id);
    v_until  pg_snapshot := (SELECT pg_current_snapshot());
    v_since  text;
BEGIN
    SELECT id INTO v_window FROM slotless.next_window(p_reader_id, v_window, v_until) WHERE added;
    IF NOT FOUND THEN
        RETURN;
    END IF;
    FOR v_since IN SELECT DISTINCT handed_at::text FROM slotless.cdc_subscriptions
                   WHERE reader_id = p_reader_id AND table_id = ANY (v_tables) LOOP
        SELECT id INTO v_window FROM slotless.next_window(p_reader_id, v_window, v_until, v_since::pg_snapshot);
        UPDATE slotless.cdc_subscriptions SET from_window = v_window
        WHERE reader_id = p_reader_id AND table_id = ANY (v_tables) AND handed_at::text = v_since;
    END LOOP;
END
$$;
