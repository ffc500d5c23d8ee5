-- A table's columns, each with the type at the bottom of its domains.
WITH RECURSIVE layers AS (
    SELECT attrelid, attnum, atttypid AS type
    FROM pg_attribute
    WHERE attrelid = ?::oid AND attnum > 0 AND NOT attisdropped
    UNION ALL
    SELECT attrelid, attnum, typbasetype
    FROM layers JOIN pg_type ON pg_type.oid = type
    WHERE typtype = 'd'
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
       atthasdef OR attidentity <> '' OR own.typdefaultbin IS NOT NULL AS has_default
FROM layers
JOIN pg_attribute USING (attrelid, attnum)
JOIN pg_type own ON own.oid = atttypid
JOIN pg_type base ON base.oid = type AND base.typtype <> 'd'
LEFT JOIN pg_type element ON element.oid = base.typelem
