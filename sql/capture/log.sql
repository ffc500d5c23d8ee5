-- The functions that run in the application's transactions. Each table has its own, so that its settings are
-- constants and can change without touching a trigger.

-- The expression for record_id, given one for the row.
CREATE OR REPLACE FUNCTION slotless.record_id_source(p_layout slotless.cdc_layouts, p_row text) RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT coalesce('left(' || string_agg(format('(%s ->> %L)', p_row, c.name), ' || '','' || '
                                          ORDER BY array_position(p_layout.key, c.number)) || ', 1000)', 'NULL')
    FROM jsonb_to_recordset(p_layout.columns) AS c (number smallint, name text)
    WHERE c.number = ANY (p_layout.key)
$$;

-- The body of slotless.log_<table_id>(operation, partition, old row, new row).
--
-- Triggers call it from their WHEN clause and it returns false. WHEN runs as each row changes, while a trigger's body
-- runs at the end of the statement, by when the application's own triggers may have changed the row again.
--
-- Operations: INSERT, UPDATE and DELETE;
--   MOVE                the DELETE and INSERT just before it were one update across partitions;
--   TRUNCATE ROW        a row that TRUNCATE removed;
--   TRUNCATE            all rows went, and they were not logged one by one;
--   TRUNCATE PARTITION  the same, for one partition;
--   ERROR               a change that could not be logged. The write goes on, and the connector stops here.
CREATE OR REPLACE FUNCTION slotless.log_source(p_table slotless.cdc_tables) RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $source$
    SELECT format($body$
DECLARE
    v_old     jsonb;
    v_new     jsonb;
    v_data    jsonb;
    v_columns jsonb;
BEGIN
    -- Nothing is written inside this block, so it uses up no subtransaction id.
    BEGIN%11$s
        IF p_operation IN ('UPDATE', 'DELETE', 'MOVE', 'TRUNCATE ROW')%1$s THEN
            v_old := ((OPERATOR(slotless.#) p_old)%3$s)::jsonb;
        END IF;
        IF p_operation IN ('INSERT', 'UPDATE', 'MOVE')%2$s THEN
            v_new := ((OPERATOR(slotless.#) p_new)%3$s)::jsonb;
        END IF;%4$s
        v_data := jsonb_build_object('old', v_old, 'new', v_new);
        v_columns := nullif(slotless.columns_of(%5$L::regclass, %6$s), %7$L::jsonb);
    EXCEPTION WHEN OTHERS THEN
        p_operation := 'ERROR';
        v_data := jsonb_build_object('sqlstate', SQLSTATE);
    END;
    INSERT INTO slotless.cdc_events
    VALUES (slotless.next_event_id(), pg_current_xact_id(), clock_timestamp(), %10$s, %8$s,
            pg_column_size(v_data), p_partition, p_operation, %9$s, v_data, v_columns);
    RETURN false;
END
$body$,
        CASE WHEN p_table.row_filter IS NOT NULL THEN format(' AND slotless.keeps_%s(p_old)', p_table.table_id) END,
        CASE WHEN p_table.row_filter IS NOT NULL THEN format(' AND slotless.keeps_%s(p_new)', p_table.table_id) END,
        ' OPERATOR(slotless.-) ' || hidden.call,
        CASE WHEN p_table.row_filter IS NOT NULL THEN $filter$
        IF p_operation NOT IN ('TRUNCATE', 'TRUNCATE PARTITION') AND (v_old IS NULL OR v_new IS NULL) THEN
            IF coalesce(v_old, v_new) IS NULL OR p_operation = 'MOVE' THEN
                RETURN false;
            ELSIF p_operation = 'UPDATE' THEN
                p_operation := CASE WHEN v_old IS NULL THEN 'INSERT' ELSE 'DELETE' END;
            END IF;
        END IF;$filter$ END,
        p_table.relation, coalesce(hidden.call, '''{}'''), l.columns, l.layout_id,
        slotless.record_id_source(l, 'coalesce(v_new, v_old)'),
        p_table.table_id,
        -- Columns are hidden and rows filtered by the table's OID, which a restored dump has left behind.
        CASE WHEN coalesce(hidden.call, p_table.row_filter) IS NOT NULL THEN format($guard$
        IF pg_typeof(p_new)::oid <> %s AND p_operation NOT IN ('TRUNCATE', 'TRUNCATE PARTITION') THEN
            RAISE datatype_mismatch;
        END IF;$guard$, (SELECT reltype FROM pg_class WHERE oid = p_table.relation)) END)
    FROM slotless.cdc_layouts l,
         LATERAL (SELECT CASE WHEN coalesce(p_table.include_columns, p_table.exclude_columns) IS NOT NULL THEN format(
             'slotless.hidden_columns(%L::regclass, %L, %L, %L, %L)', p_table.relation,
             p_table.schema_name || '.' || p_table.table_name, p_table.first_names,
             p_table.include_columns, p_table.exclude_columns) END) AS hidden (call)
    WHERE l.layout_id = p_table.layout_id
$source$;

-- The settings that a table's texts depend on, if its types are all known to have texts that are in proportion to
-- their size and that no user's code makes. Otherwise NULL.
CREATE OR REPLACE FUNCTION slotless.plain_settings(p_columns jsonb) RETURNS text
LANGUAGE sql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT CASE WHEN bool_and(settings IS NOT NULL) AND count(*) <= 200 THEN string_agg(DISTINCT settings, '') END
    FROM jsonb_to_recordset(p_columns) AS c (type oid)
    LEFT JOIN (VALUES ('{bool,int2,int4,int8,numeric,text,varchar,bpchar,uuid,json,time}'::regtype[], ''),
                      ('{date,timestamp}', $s$ SET DateStyle = 'ISO, YMD'$s$),
                      ('{timestamptz}', $s$ SET DateStyle = 'ISO, YMD' SET TimeZone = 'UTC'$s$),
                      ('{float4,float8}', ' SET extra_float_digits = 3'),
                      ('{bytea}', ' SET bytea_output = hex')) AS known (types, settings) ON c.type = ANY (types::oid[])
$$;

-- Whether a table still has these columns, and hstore is still there. Folded into a plan, like slotless.columns_of.
CREATE OR REPLACE FUNCTION slotless.is_unchanged(p_relation regclass, p_columns jsonb) RETURNS boolean
LANGUAGE sql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT slotless.columns_of(p_relation, '{}') = p_columns AND to_regoperator('slotless.#(NONE, record)') IS NOT NULL
$$;

-- The body of slotless.log_<table_id> for a table of plain types and without filters. A small row of those cannot fail,
-- so it is logged without an exception block and with few settings, which saves a good part of the trigger's time. All
-- else goes to slotless.log_any_<table_id>, which has the body above.
CREATE OR REPLACE FUNCTION slotless.plain_log_source(p_table slotless.cdc_tables) RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $source$
    SELECT format($body$
DECLARE
    v_data jsonb;
BEGIN
    IF NOT slotless.is_unchanged(%3$L::regclass, %4$L) OR p_operation NOT IN ('INSERT', 'UPDATE', 'DELETE')
       OR greatest(pg_column_size(p_old), pg_column_size(p_new)) > 65536 THEN
        RETURN slotless.log_any_%1$s(p_operation, p_partition, p_old, p_new);
    END IF;
    v_data := jsonb_build_object('old', CASE WHEN p_operation <> 'INSERT' THEN (OPERATOR(slotless.#) p_old)::jsonb END,
                                 'new', CASE WHEN p_operation <> 'DELETE' THEN (OPERATOR(slotless.#) p_new)::jsonb END);
    INSERT INTO slotless.cdc_events
    VALUES (slotless.next_event_id(), pg_current_xact_id(), clock_timestamp(), %1$s, %2$s,
            pg_column_size(v_data), p_partition, p_operation, %5$s, v_data, NULL);
    RETURN false;
END
$body$, p_table.table_id, l.layout_id, p_table.relation, l.columns,
        slotless.record_id_source(l, $row$v_data -> CASE WHEN p_operation = 'DELETE' THEN 'old' ELSE 'new' END$row$))
    FROM slotless.cdc_layouts l WHERE l.layout_id = p_table.layout_id
$source$;

-- The body of slotless.keeps_<table_id>(row). The regclass constant has it planned again after ALTER TABLE. The
-- filter runs with the installer's rights, so it is never applied to a row of another type.
CREATE OR REPLACE FUNCTION slotless.keeps_source(p_table slotless.cdc_tables) RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $source$
    SELECT format($body$
#variable_conflict use_column
BEGIN
    IF $1 IS NOT DISTINCT FROM NULL THEN
        RETURN false;
    ELSIF pg_typeof($1)::oid <> %1$s THEN
        RAISE datatype_mismatch;
    END IF;
    RETURN (SELECT %2$L::regclass IS NOT NULL AND (%3$s
        ) FROM (SELECT ($1).*) AS slotless_row) IS TRUE;
END
$body$, reltype, oid, p_table.predicate)
    FROM pg_class WHERE oid = p_table.relation
$source$;

-- The body of slotless.truncate_<table_id>(), which runs before a leaf is truncated. A delete for each row is right
-- under any partitioning, compaction or filter, but only if this function sees every row.
CREATE OR REPLACE FUNCTION slotless.truncate_source(p_table slotless.cdc_tables) RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $source$
    SELECT format($body$
DECLARE
    v_partition oid := nullif(TG_RELID, %2$s);
BEGIN
    IF v_partition IS NOT NULL AND pg_partition_root(TG_RELID)::oid IS DISTINCT FROM %2$s THEN
        RETURN NULL; -- detached
    ELSIF %3$L AND current_setting('transaction_isolation') = 'read committed' AND NOT row_security_active(TG_RELID)
          AND has_schema_privilege(TG_TABLE_SCHEMA, 'USAGE') AND has_table_privilege(TG_RELID, 'SELECT')
          AND has_schema_privilege((pg_identify_object_as_address('pg_class'::regclass, %2$s, 0)).object_names[1], 'USAGE')
    THEN
        EXECUTE format('SELECT count(slotless.log_%1$s(''TRUNCATE ROW'', $1, (t.*)::%%s, NULL)) FROM ONLY %%s t',
                       %4$s::oid::regtype, TG_RELID::regclass) USING v_partition;
    ELSE
        PERFORM slotless.log_%1$s(CASE WHEN v_partition IS NULL THEN 'TRUNCATE' ELSE 'TRUNCATE PARTITION' END,
                                  v_partition, NULL::integer, NULL);
    END IF;
    RETURN NULL;
END
$body$, p_table.table_id, oid, p_table.truncate_rows, reltype)
    FROM pg_class WHERE oid = p_table.relation
$source$;

-- Row triggers must name a function, though their WHEN clause never lets it run.
CREATE OR REPLACE FUNCTION slotless.never() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';

-- Creates a function unless it already has this body. Takes no lock on any table.
CREATE OR REPLACE FUNCTION slotless.put_function(p_name text, p_declaration text, p_body text) RETURNS boolean
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF EXISTS (SELECT FROM pg_proc
               WHERE pronamespace = 'slotless'::regnamespace AND proname = p_name AND prosrc = p_body) THEN
        RETURN false;
    END IF;
    EXECUTE format('CREATE OR REPLACE FUNCTION slotless.%I%s LANGUAGE plpgsql AS %L', p_name, p_declaration, p_body);
    RETURN true;
END
$$;

CREATE OR REPLACE FUNCTION slotless.put_functions(p_table slotless.cdc_tables) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    -- Everything that a value's text depends on.
    c_pinned CONSTANT text := $pin$ SET DateStyle = 'ISO, YMD' SET TimeZone = 'UTC' SET IntervalStyle = postgres
        SET extra_float_digits = 3 SET bytea_output = hex SET lc_monetary = 'C'$pin$;
    c_log CONSTANT text := '(p_operation text, p_partition oid, p_old anyelement, p_new anyelement) RETURNS boolean'
        ' SET search_path = pg_catalog, pg_temp';
    v_plain text := (SELECT slotless.plain_settings(columns) FROM slotless.cdc_layouts
                     WHERE layout_id = p_table.layout_id
                       AND coalesce(p_table.row_filter, p_table.include_columns, p_table.exclude_columns) IS NULL);
BEGIN
    IF p_table.row_filter IS NOT NULL THEN
        PERFORM slotless.put_function('keeps_' || p_table.table_id,
            '(anyelement) RETURNS boolean SET standard_conforming_strings = on', slotless.keeps_source(p_table));
    END IF;
    IF v_plain IS NOT NULL THEN
        PERFORM slotless.put_function('log_any_' || p_table.table_id, c_log || c_pinned, slotless.log_source(p_table));
    END IF;
    IF slotless.put_function('log_' || p_table.table_id, c_log || ' SECURITY DEFINER' || coalesce(v_plain, c_pinned),
            CASE WHEN v_plain IS NULL THEN slotless.log_source(p_table) ELSE slotless.plain_log_source(p_table) END) THEN
        -- WHEN runs as the writer, and default privileges may have withheld this.
        EXECUTE format('GRANT EXECUTE ON FUNCTION slotless.log_%s TO PUBLIC', p_table.table_id);
    END IF;
    PERFORM slotless.put_function('truncate_' || p_table.table_id,
        '() RETURNS trigger SECURITY DEFINER SET search_path = pg_catalog, pg_temp', slotless.truncate_source(p_table));
END
$$;

-- A role that adds a partition has the row triggers copied to it, which needs this.
GRANT EXECUTE ON FUNCTION slotless.never TO PUBLIC;
