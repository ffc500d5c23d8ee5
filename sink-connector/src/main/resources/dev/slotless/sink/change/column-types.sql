-- A table's columns, each with the type at the bottom of its domains and arrays, and the number of arrays above that.
WITH RECURSIVE layers AS (
    SELECT attnum, attname, atttypid AS type, atttypmod AS typmod, 0 AS arrays
    FROM pg_attribute
    JOIN pg_class c ON c.oid = attrelid
    JOIN pg_namespace s ON s.oid = relnamespace
    WHERE nspname = ?::name AND relname = ?::name AND attnum > 0 AND NOT attisdropped
    UNION ALL
    SELECT attnum, attname,
           CASE typtype WHEN 'd' THEN typbasetype ELSE typelem END,
           CASE typtype WHEN 'd' THEN typtypmod ELSE typmod END,
           CASE typtype WHEN 'd' THEN arrays ELSE arrays + 1 END
    FROM layers JOIN pg_type ON pg_type.oid = type
    WHERE typtype = 'd' OR typinput = 'array_in'::regproc
)
SELECT attname, typname, typnamespace = 'pg_catalog'::regnamespace AS built_in, typmod, arrays
FROM layers JOIN pg_type ON pg_type.oid = type
WHERE typtype <> 'd' AND typinput <> 'array_in'::regproc
ORDER BY attnum
