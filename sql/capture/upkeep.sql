-- Pruning the log, and what to do about a connector that has gone or cannot go on.

-- Removes a batch of what no connector needs any more, and returns whether there may be more.
--
-- A task's oldest window is its horizon: it has delivered all that was visible at that window's end. This first
-- moves the caller's horizon, as far as its offset is stored and its retention allows, and then deletes the events that
-- are behind every horizon. The place is kept in cdc_pruning, since an open transaction keeps deleted rows in the
-- index, and starting from the front would pass them all again.
CREATE OR REPLACE FUNCTION slotless.prune(p_reader_id integer, p_retention_ms bigint, p_limit integer) RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET lock_timeout = 200 SET jit = off
SET enable_seqscan = off SET enable_bitmapscan = off SET enable_sort = off AS $$
DECLARE
    v_reader  slotless.cdc_readers;
    v_horizon bigint;
    v_windows integer;
    v_limit   xid8;
    v_open    xid8[];
    v_place   slotless.cdc_pruning;
    v_txid    xid8;
    v_deleted integer;
BEGIN
    SELECT * INTO STRICT v_reader FROM slotless.cdc_readers WHERE reader_id = p_reader_id;
    -- A window's id is no less than the time it was saved, by when all its events had been written.
    SELECT max(window_id), count(*) INTO v_horizon, v_windows
    FROM (SELECT window_id FROM slotless.cdc_windows
          WHERE reader_id = p_reader_id AND window_id > v_reader.first_window
            AND window_id <= least(v_reader.delivered_window, slotless.clock() - p_retention_ms * 1000.0)::bigint
          ORDER BY window_id LIMIT p_limit) AS ripe;
    IF v_horizon IS NOT NULL THEN
        UPDATE slotless.cdc_readers SET first_window = v_horizon
        WHERE reader_id = p_reader_id AND first_window < v_horizon AND delivered_window >= v_horizon;
        DELETE FROM slotless.cdc_windows
        WHERE FOUND AND reader_id = p_reader_id AND window_id >= v_reader.first_window AND window_id < v_horizon;
        UPDATE slotless.cdc_snapshots SET keys = '[]'
        WHERE reader_id = p_reader_id AND keys <> '[]' AND request_id <= (v_reader.run_offset ->> 'snapshots_done')::bigint;
    END IF;

    IF NOT pg_try_advisory_xact_lock('slotless.cdc_pruning'::regclass::oid::integer, 0) THEN
        RETURN false;
    END IF;
    -- Behind every horizon are the transactions below v_limit that are not in v_open.
    WITH horizons AS (
        SELECT w.until FROM slotless.cdc_readers r, slotless.window_of(r.reader_id, r.first_window) w
        WHERE r.reader_id = p_reader_id
           OR EXISTS (SELECT FROM slotless.cdc_subscriptions s WHERE s.reader_id = r.reader_id AND s.state = 'streaming')
        UNION ALL
        SELECT s.handed_at FROM slotless.cdc_subscriptions s JOIN slotless.cdc_readers r USING (reader_id)
        WHERE s.state = 'streaming' AND (s.from_window IS NULL OR s.from_window > r.first_window))
    SELECT (SELECT pg_snapshot_xmax(until) FROM horizons ORDER BY 1 LIMIT 1),
           ARRAY(SELECT pg_snapshot_xip(until) FROM horizons)
    INTO v_limit, v_open;
    SELECT * INTO v_place FROM slotless.cdc_pruning;

    FOREACH v_txid IN ARRAY v_place.passed_over LOOP
        CONTINUE WHEN v_txid >= v_limit OR v_txid = ANY (v_open);
        DELETE FROM slotless.cdc_events WHERE ctid = ANY (ARRAY(
            SELECT ctid FROM slotless.cdc_events WHERE txid >= v_txid AND txid <= v_txid ORDER BY txid, event_id LIMIT p_limit));
        GET DIAGNOSTICS v_deleted = ROW_COUNT;
        IF v_deleted = p_limit THEN
            RETURN true;
        END IF;
        UPDATE slotless.cdc_pruning SET passed_over = array_remove(passed_over, v_txid), saved_by = DEFAULT;
    END LOOP;

    IF v_place.txid < v_limit THEN
        WITH batch AS (
            SELECT ctid, txid, event_id FROM slotless.cdc_events
            WHERE (txid, event_id) > (v_place.txid, v_place.event_id) AND txid < v_limit AND txid <> ALL (v_open)
            ORDER BY txid, event_id LIMIT p_limit
        ), deleted AS (DELETE FROM slotless.cdc_events WHERE ctid = ANY (ARRAY(SELECT ctid FROM batch)))
        SELECT txid, event_id INTO v_txid, v_place.event_id FROM batch OFFSET p_limit - 1;
        UPDATE slotless.cdc_pruning
        SET txid = coalesce(v_txid, v_limit), event_id = coalesce(v_place.event_id, -1), saved_by = DEFAULT,
            passed_over = passed_over || ARRAY(
                SELECT DISTINCT open FROM unnest(v_open) AS open
                WHERE open >= v_place.txid AND open < coalesce(v_txid, v_limit) AND open <> ALL (passed_over));
        RETURN v_txid IS NOT NULL OR v_windows = p_limit;
    END IF;
    RETURN v_windows = p_limit;
END
$$;
REVOKE ALL ON FUNCTION slotless.prune FROM PUBLIC;

-- For users: who reads this database, and what each holds back. Of several tasks, the one furthest behind counts.
CREATE OR REPLACE VIEW slotless.connectors AS
SELECT r.connector_name,
       EXISTS (SELECT FROM pg_catalog.pg_stat_activity
               WHERE datname = pg_catalog.current_database()
                 AND application_name = ('slotless ' || r.connector_name)::name) AS connected,
       pg_catalog.min(w.created_at) AS delivered_up_to,
       pg_catalog.max((SELECT pg_catalog.count(*) FROM slotless.cdc_events e
                       WHERE NOT pg_catalog.pg_visible_in_snapshot(e.txid, w.until))) AS events_held,
       (SELECT pg_catalog.count(*) FROM slotless.cdc_gaps g
        WHERE g.connector_name = r.connector_name AND g.remedy IS NULL) AS open_gaps
FROM slotless.cdc_readers r
LEFT JOIN slotless.cdc_windows w ON w.reader_id = r.reader_id AND w.window_id = r.delivered_window
WHERE r.task = 0 OR EXISTS (SELECT FROM slotless.cdc_subscriptions s WHERE s.reader_id = r.reader_id)
GROUP BY r.connector_name;

-- For users: forgets a connector that is gone, so that it no longer holds back pruning, and drops the triggers that
-- no other needs.
CREATE OR REPLACE FUNCTION slotless.release(connector text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET lock_timeout = 200 AS $$
DECLARE
    v_tables integer[] := ARRAY(SELECT table_id FROM slotless.cdc_subscriptions JOIN slotless.cdc_readers USING (reader_id)
                                WHERE connector_name = connector);
BEGIN
    DELETE FROM slotless.cdc_readers WHERE connector_name = connector;
    IF NOT FOUND THEN
        RAISE undefined_object USING MESSAGE = format('There is no connector named %s', connector),
            HINT = 'slotless.connectors lists them.';
    END IF;
    UPDATE slotless.cdc_gaps SET remedy = 'release' WHERE connector_name = connector AND remedy IS NULL;
    PERFORM slotless.detach(t) FROM unnest(v_tables) t
    WHERE NOT EXISTS (SELECT FROM slotless.cdc_subscriptions WHERE table_id = t AND state = 'streaming');
    IF NOT EXISTS (SELECT FROM slotless.cdc_readers) THEN
        TRUNCATE slotless.cdc_events; -- nobody is left to prune them
    END IF;
EXCEPTION WHEN lock_not_available THEN
    RAISE lock_not_available USING MESSAGE = 'A table is in use, so nothing was released', HINT = 'Run this again.';
END
$$;

-- For users: has a connector give up its past, and publish every table again behind a truncate record.
CREATE OR REPLACE FUNCTION slotless.start_over(connector text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    UPDATE slotless.cdc_readers SET start_over = true WHERE connector_name = connector;
    IF NOT FOUND THEN
        RAISE undefined_object USING MESSAGE = format('There is no connector named %s', connector),
            HINT = 'slotless.connectors lists them.';
    END IF;
END
$$;

-- Events from a dump have the transaction ids of another cluster, which this one may have yet to hand out. They go
-- before any connector takes its first window here.
CREATE OR REPLACE FUNCTION slotless.purge_restored() RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM pg_advisory_xact_lock('slotless.cdc_pruning'::regclass::oid::integer, 0);
    UPDATE slotless.cdc_pruning SET txid = '0', event_id = -1, passed_over = '{}', saved_by = DEFAULT
    WHERE xmin <> saved_by::xid;
    IF FOUND THEN
        DELETE FROM slotless.cdc_events;
    END IF;
END
$$;
REVOKE ALL ON FUNCTION slotless.purge_restored FROM PUBLIC;

-- Carries out start_over for one task. It keeps its stream and goes on above p_after, so that the truncate records
-- outdate all that it has published, in whichever partition that still waits. Task 0 goes first, since the others'
-- streams are named after its own.
CREATE OR REPLACE FUNCTION slotless.rebase(p_reader_id integer, p_stream text, p_after bigint) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    v_reader slotless.cdc_readers := (SELECT r FROM slotless.cdc_readers r WHERE reader_id = p_reader_id);
    v_window bigint;
BEGIN
    IF v_reader.task = 0 THEN
        UPDATE slotless.cdc_readers SET start_over = true WHERE connector_name = v_reader.connector_name;
    ELSE
        SELECT stream || '.' || v_reader.task INTO p_stream FROM slotless.cdc_readers
        WHERE connector_name = v_reader.connector_name AND task = 0 AND NOT start_over;
        IF NOT FOUND THEN
            RAISE lock_not_available USING MESSAGE = 'Task 0 has to start over first. Restart it if it has failed';
        END IF;
    END IF;
    SELECT greatest(max(window_id), p_after) INTO p_after FROM slotless.cdc_windows WHERE reader_id = p_reader_id;
    DELETE FROM slotless.cdc_windows WHERE reader_id = p_reader_id;
    DELETE FROM slotless.cdc_partitions WHERE reader_id = p_reader_id;
    v_window := slotless.add_first_window(p_reader_id, p_after);
    UPDATE slotless.cdc_readers
    SET stream = p_stream, origin_window = v_window, start_over = false, selection = '', seam = NULL, run_offset = NULL
    WHERE reader_id = p_reader_id;
    UPDATE slotless.cdc_subscriptions
    SET remedy = CASE WHEN state <> 'off' THEN 'clear' END, handed_at = NULL, from_window = 0
    WHERE reader_id = p_reader_id;
END
$$;
REVOKE ALL ON FUNCTION slotless.rebase FROM PUBLIC;
