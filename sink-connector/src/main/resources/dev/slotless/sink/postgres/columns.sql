-- A table's columns. "base" is a column's type below its domains, and "scalar" the one below its arrays too.
WITH RECURSIVE layers AS (
    SELECT attrelid, attnum, atttypid AS type, atttypmod AS typmod, 0 AS arrays
    FROM pg_attribute
    WHERE attrelid = ?::oid AND attnum > 0 AND NOT attisdropped
    UNION ALL
    SELECT attrelid, attnum,
           CASE typtype WHEN 'd' THEN typbasetype ELSE typelem END,
           CASE typtype WHEN 'd' THEN typtypmod ELSE typmod END,
           CASE typtype WHEN 'd' THEN arrays ELSE arrays + 1 END
    FROM layers JOIN pg_type ON pg_type.oid = type
    WHERE typtype = 'd' OR typinput = 'array_in'::regproc
)
SELECT attnum, attname,
       CASE WHEN own.typnamespace <> 'pg_catalog'::regnamespace AND pg_type_is_visible(own.oid)
            THEN own.typnamespace::regnamespace || '.' ELSE ''
       END || format_type(atttypid, atttypmod) AS own_type,
       format_type(base.oid, -1) AS input_type,
       -- Casts to character and bit strings cut what is too long.
       CASE WHEN base.typcategory IN ('S', 'V') OR element.typcategory IN ('S', 'V')
            THEN format_type(base.oid, -1)
            ELSE format_type(atttypid, atttypmod)
       END AS match_type,
       attgenerated <> '' AS generated,
       attidentity = 'a' AS always_identity,
       attnotnull AS not_null,
       atthasdef OR attidentity <> '' OR own.typdefaultbin IS NOT NULL AS has_default,
       scalar.typname AS scalar_name, scalar.typnamespace = 'pg_catalog'::regnamespace AS built_in,
       innermost.typmod, innermost.arrays
FROM layers outermost
JOIN layers innermost USING (attrelid, attnum)
JOIN pg_attribute USING (attrelid, attnum)
JOIN pg_type own ON own.oid = atttypid
JOIN pg_type base ON base.oid = outermost.type AND base.typtype <> 'd' AND outermost.arrays = 0
JOIN pg_type scalar ON scalar.oid = innermost.type AND scalar.typtype <> 'd' AND scalar.typinput <> 'array_in'::regproc
LEFT JOIN pg_type element ON element.oid = base.typelem
