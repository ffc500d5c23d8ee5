-- The checks that keep the capture functions, which run as their installer, from lending that role's rights to others.

-- Any role with USAGE on our schema can call slotless.log_<table_id> directly. That is harmless if the role may write
-- to the table anyway. IMMUTABLE for the same reason as slotless.columns_of: GRANT and REVOKE invalidate the plan too.
CREATE OR REPLACE FUNCTION slotless.may_write(p_relation regclass) RETURNS boolean
LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN has_table_privilege(session_user, p_relation, 'INSERT, UPDATE, DELETE');
EXCEPTION WHEN undefined_object THEN
    RETURN false; -- the session has outlived its login role
END
$$;

-- Whether this transaction has changed a table or one of its partitions. A role without rights on the table can still
-- write through a view, a cascade or SET ROLE, and PostgreSQL's counters tell that from a direct call.
CREATE OR REPLACE FUNCTION slotless.has_written(p_relation oid, p_partition oid) RETURNS boolean
LANGUAGE plpgsql AS $$
DECLARE
    v_leaf oid := coalesce(p_partition, p_relation);
BEGIN
    IF NOT current_setting('track_counts')::boolean THEN
        RETURN true;
    ELSIF pg_stat_get_xact_tuples_inserted(v_leaf) > 0 OR pg_stat_get_xact_tuples_updated(v_leaf) > 0
          OR pg_stat_get_xact_tuples_deleted(v_leaf) > 0 THEN
        IF v_leaf = p_relation OR pg_partition_root(v_leaf)::oid = pg_partition_root(p_relation)::oid THEN
            RETURN true;
        END IF;
        RETURN v_leaf IN (SELECT oid FROM slotless.members(p_relation)); -- it may be half detached
    END IF;
    -- A MOVE names no partition, and follows the events of its two halves.
    RETURN p_partition IS NULL AND EXISTS (SELECT FROM pg_partitioned_table WHERE partrelid = p_relation)
           AND EXISTS (SELECT FROM slotless.segments() WHERE pg_stat_get_xact_tuples_inserted(relation) > 0);
END
$$;

CREATE OR REPLACE FUNCTION slotless.refuse_call() RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    RAISE insufficient_privilege USING MESSAGE = 'Only the triggers of a table may log its changes';
END
$$;

CREATE OR REPLACE FUNCTION slotless.owner_has_our_rights(p_relation oid) RETURNS boolean
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT EXISTS (SELECT FROM pg_class WHERE oid = p_relation AND pg_has_role(relowner, current_user, 'USAGE'))
$$;

-- Whether we see every row of a leaf, and can read and filter them without running code that a less privileged role controls.
-- Merely planning a query runs the functions in the expressions of a table's indexes and statistics. A filter is
-- harmless if it names nothing outside pg_catalog, and no column whose type could have a user's cast.
CREATE OR REPLACE FUNCTION slotless.may_read_all(p_relation oid, p_leaf oid, p_predicate text) RETURNS boolean
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT current_setting('transaction_isolation') = 'read committed' AND NOT row_security_active(p_leaf)
       AND has_table_privilege(p_leaf, 'SELECT')
       AND (SELECT bool_and(has_schema_privilege(relnamespace, 'USAGE')) FROM pg_class WHERE oid IN (p_relation, p_leaf))
       AND NOT EXISTS (
           SELECT FROM (SELECT 'pg_class'::regclass, indexrelid FROM pg_index WHERE indrelid = p_leaf
                        UNION ALL
                        SELECT 'pg_statistic_ext'::regclass, oid FROM pg_statistic_ext WHERE stxrelid = p_leaf) AS o (class, id)
           JOIN pg_depend d ON d.classid = o.class AND d.objid = o.id
           LEFT JOIN pg_operator op ON d.refclassid = 'pg_operator'::regclass AND op.oid = d.refobjid
           JOIN pg_proc f ON f.oid = CASE WHEN d.refclassid = 'pg_proc'::regclass THEN d.refobjid ELSE op.oprcode::oid END
           WHERE NOT pg_has_role(f.proowner, current_user, 'USAGE'))
       AND (p_predicate IS NULL OR slotless.owner_has_our_rights(p_relation)
            OR (p_predicate !~ '[.][^0-9]' AND NOT EXISTS (
                SELECT FROM pg_attribute WHERE attrelid = p_relation AND attnum > 0 AND atttypid >= 16384
                                           AND strpos(p_predicate, replace(attname, '"', '""')) > 0)))
$$;

-- A filter with its names resolved, as the user's own session would. Raises unless it depends on the row alone: an
-- index predicate has the same rule, so PostgreSQL judges it. That can run what the filter calls, so it is done as the
-- table's owner, and rolled back.
CREATE OR REPLACE FUNCTION slotless.predicate_of(p_relation regclass, p_filter text) RETURNS text
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp SET standard_conforming_strings = on
SET DateStyle = 'ISO, YMD' SET TimeZone = 'UTC' SET IntervalStyle = postgres SET extra_float_digits = 3 AS $$
DECLARE
    v_owner     regrole := (SELECT relowner FROM pg_class WHERE oid = p_relation);
    v_index     text := format(E'CREATE INDEX ON pg_temp.slotless_row ((1)) WHERE (%s\n)', p_filter);
    v_predicate text;
BEGIN
    EXECUTE format('CREATE TEMPORARY TABLE slotless_row (LIKE %s)', p_relation);
    CREATE FUNCTION pg_temp.slotless_run(text) RETURNS void LANGUAGE plpgsql SECURITY DEFINER AS 'BEGIN EXECUTE $1; END';
    IF NOT slotless.owner_has_our_rights(p_relation) THEN
        IF NOT has_database_privilege(v_owner, current_database(), 'TEMPORARY') THEN
            EXECUTE format('GRANT TEMPORARY ON DATABASE %I TO %s', current_database(), v_owner);
        END IF;
        EXECUTE format('ALTER TABLE pg_temp.slotless_row OWNER TO %1$s; ALTER FUNCTION pg_temp.slotless_run(text) OWNER TO %1$s',
                       v_owner);
    END IF;
    SET LOCAL search_path TO DEFAULT;
    PERFORM pg_temp.slotless_run(v_index);
    SET LOCAL search_path = pg_catalog, pg_temp;
    SELECT coalesce(pg_get_expr(indpred, indrelid), 'true') INTO STRICT v_predicate
    FROM pg_catalog.pg_index WHERE indrelid = 'pg_temp.slotless_row'::pg_catalog.regclass;
    RAISE transaction_rollback;
EXCEPTION WHEN transaction_rollback THEN
    IF v_predicate IS NULL THEN
        RAISE;
    END IF;
    RETURN v_predicate;
END
$$;
