-- How far a connector has come, for the command line and the metrics.

-- The events that a snapshot does not see.
CREATE OR REPLACE FUNCTION slotless.events_after(p_since pg_snapshot) RETURNS SETOF slotless.event_log
LANGUAGE sql STABLE AS $$
    SELECT * FROM slotless.event_log WHERE txid >= pg_catalog.pg_snapshot_xmax(p_since)
    UNION ALL
    SELECT * FROM slotless.event_log WHERE txid = ANY (ARRAY(SELECT pg_catalog.pg_snapshot_xip(p_since)))
$$;

-- A connector's events after the last window that Kafka has fully acknowledged. A window can be long, so "passed" marks
-- the events before the last acknowledged record. That is an estimate, since partitions acknowledge independently.
CREATE OR REPLACE FUNCTION slotless.unpublished(p_connector text)
RETURNS TABLE (txid xid8, created_at timestamptz, passed boolean) LANGUAGE sql STABLE AS $$
    WITH tasks AS MATERIALIZED (
        SELECT r.reader_id, r.published_position::jsonb AS place, pg_catalog.array_agg(s.table_id) AS tables,
               CASE WHEN s.from_window <= w.window_id THEN w.until ELSE s.handed_at END::text AS since
        FROM slotless.cdc_readers r
        JOIN slotless.cdc_subscriptions s USING (reader_id)
        CROSS JOIN slotless.window_of(r.reader_id, greatest(r.published_window, r.first_window)) w
        WHERE r.connector_name = p_connector AND s.state = 'streaming'
        GROUP BY r.reader_id, 4
    ), positions AS MATERIALIZED (
        SELECT tables, since::pg_snapshot, (place ->> 1)::bigint AS last_event, (place ->> 2)::xid8 AS txid,
               (place ->> 3)::bigint AS event_id,
               (SELECT until FROM slotless.window_of(reader_id, (place ->> 0)::bigint)) AS until
        FROM tasks)
    SELECT e.txid, e.created_at,
           (pg_catalog.pg_visible_in_snapshot(e.txid, p.until)
            AND e.event_id <= CASE WHEN e.txid = p.txid THEN p.event_id ELSE p.last_event END) IS TRUE
    FROM positions p, LATERAL (SELECT txid, event_id, created_at FROM slotless.events_after(p.since)
                            WHERE table_id = ANY (p.tables) OFFSET 0) e
$$;

-- Saves that records were written to a Kafka partition, and when the first one's change was made. When the sample is
-- full, it drops the entry closest to its predecessor relative to its age, so a lag's error stays in proportion to the
-- lag.
CREATE OR REPLACE FUNCTION slotless.note_records(
    p_reader_id integer, p_topic text, p_partition integer, p_first bigint, p_end bigint, p_changed_at timestamptz)
RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    c_sample CONSTANT integer := 24;
    v_offsets bigint[];
    v_times   timestamptz[];
    v_drop    integer;
BEGIN
    -- If the topic was recreated, its offsets went back, and the sample starts again.
    SELECT offsets, changed_at INTO v_offsets, v_times FROM slotless.cdc_partitions
    WHERE reader_id = p_reader_id AND topic = p_topic AND kafka_partition = p_partition AND end_offset <= p_first;
    IF cardinality(v_offsets) >= c_sample THEN
        SELECT i INTO v_drop FROM generate_series(2, c_sample) i
        ORDER BY abs(date_part('epoch', v_times[i] - v_times[i - 1])) / (abs(date_part('epoch', now() - v_times[i])) + 1)
        LIMIT 1;
        v_offsets := v_offsets[:v_drop - 1] || v_offsets[v_drop + 1:];
        v_times := v_times[:v_drop - 1] || v_times[v_drop + 1:];
    END IF;
    INSERT INTO slotless.cdc_partitions
    VALUES (p_reader_id, p_topic, p_partition, p_end, v_offsets || p_first, v_times || p_changed_at)
    ON CONFLICT (reader_id, topic, kafka_partition) DO UPDATE
    SET end_offset = excluded.end_offset, offsets = excluded.offsets, changed_at = excluded.changed_at;
END
$$;

-- Keeps events from being pruned until the caller's transaction ends. It blocks no writer.
CREATE OR REPLACE FUNCTION slotless.hold_pruning() RETURNS void
LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    SELECT pg_advisory_xact_lock_shared('slotless.cdc_pruning'::regclass::oid::integer, 0)
$$;
