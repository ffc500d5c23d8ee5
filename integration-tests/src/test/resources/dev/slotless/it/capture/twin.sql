-- What TwinIT runs on a captured table and on its twin. Each case has one session, as the table's owner, and a fresh
--
--   app.t (id serial PRIMARY KEY, v text, n int, doc text, secret text, status text DEFAULT 'on')
--
-- with the ids 1 to 5. Where it is partitioned, app.t_low takes the ids below 100 and app.t_high those below 1000. The
-- column list excludes secret, and the row filter is status = 'on'. Leave id and v in place: the log is checked by them.
--
-- A case begins with "-- # its name", and may go on with "[options]":
--   15+                  from this version of PostgreSQL
--   plain, partitioned   for such tables alone
--   gap                  rows may change without events, which is for the connector to notice
--
-- A statement is a line, with any indented lines after it. It must succeed, unless it begins with "!". :owner, :other
-- and :db stand for the owner, another role and the database. Also:
--   COPY ... FROM STDIN ... < 1,a;2,b    sends these lines
--   \superuser, \owner, \other           goes on as that role
--   \install                             capture catches up with the table, as a connector would

-- DML

-- # returning
INSERT INTO t (v, n) VALUES ('a', 1), ('b', NULL) RETURNING *
SELECT lastval(), currval('t_id_seq')
UPDATE t SET n = n + 1 WHERE id > 2 RETURNING id, n, tableoid::regclass
UPDATE t SET v = v, doc = doc
UPDATE t SET doc = doc || 'more' WHERE id = 1
UPDATE t SET doc = NULL WHERE id = 2
UPDATE t SET v = 'none' WHERE false
DELETE FROM t WHERE id < 3 RETURNING id, v
INSERT INTO t DEFAULT VALUES RETURNING id
SELECT lastval()

-- # lastval stays undefined
INSERT INTO t (id) VALUES (50)
!SELECT lastval()

-- # returning old and new [18+]
UPDATE t SET v = 'x' RETURNING old.v, new.v
DELETE FROM t WHERE id = 1 RETURNING old.id, new.id

-- # on conflict
INSERT INTO t (id, v) VALUES (1, 'x'), (9, 'y') ON CONFLICT (id) DO UPDATE SET v = excluded.v RETURNING id, v
INSERT INTO t (id, v) VALUES (2, 'x'), (10, 'y') ON CONFLICT DO NOTHING RETURNING id
INSERT INTO t (id, v) VALUES (3, 'x') ON CONFLICT ON CONSTRAINT t_pkey DO UPDATE SET v = 'z' WHERE false
!INSERT INTO t (id) VALUES (11), (1)

-- # merge [15+]
MERGE INTO t USING (VALUES (1), (2), (3), (9)) s (id) ON t.id = s.id
    WHEN MATCHED AND s.id = 1 THEN DELETE WHEN MATCHED AND s.id = 2 THEN UPDATE SET id = 200
    WHEN MATCHED THEN UPDATE SET v = 'merged' WHEN NOT MATCHED THEN INSERT (id, v) VALUES (s.id, 'new')

-- # merge returning [17+]
MERGE INTO t USING (VALUES (1), (9)) s (id) ON t.id = s.id WHEN MATCHED THEN UPDATE SET v = 'merged'
    WHEN NOT MATCHED THEN INSERT (id) VALUES (s.id) WHEN NOT MATCHED BY SOURCE THEN DELETE RETURNING merge_action(), t.id

-- # key changes, also across partitions and the row filter
UPDATE t SET id = id + 100 WHERE id < 3 RETURNING id
UPDATE t SET id = 1, status = 'off' WHERE id = 101
UPDATE t SET status = NULL WHERE id = 4
UPDATE t SET id = 300, status = 'on' WHERE id = 1

-- # joins, writable CTEs and cursors
UPDATE t SET v = s.v FROM (VALUES (1, 'x'), (1, 'x')) s (id, v) WHERE t.id = s.id
WITH gone AS (DELETE FROM t WHERE id < 3 RETURNING *) INSERT INTO t (id, v) SELECT id + 10, v FROM gone RETURNING id
DELETE FROM t USING t o WHERE t.id = o.id + 1 AND o.id = 4
BEGIN
DECLARE c CURSOR FOR SELECT id FROM t WHERE v = 'v3' FOR UPDATE SKIP LOCKED
FETCH c
UPDATE t SET v = 'current' WHERE CURRENT OF c
COMMIT

-- # awkward values
INSERT INTO t (v) VALUES (''), (' '), ('NULL'), ('a,"b"\c(d)'), (E'line\nbreak\t'), ('żółć 😀'), ('__debezium_unavailable_value')
UPDATE t SET n = 0

-- # copy
COPY t (id, v) FROM STDIN (FORMAT csv) < 10,a;11,;110,c
COPY t (id, v) FROM STDIN (FORMAT csv) WHERE id > 20 < 12,a;21,b
!COPY t (id, v) FROM STDIN (FORMAT csv) < 30,a;1,b

-- # copy past errors [17+]
COPY t (id, v) FROM STDIN (FORMAT csv, ON_ERROR ignore) < 10,a;x,b;11,c

-- # copy freeze [plain]
BEGIN
TRUNCATE t
COPY t (id, v) FROM STDIN (FORMAT csv, FREEZE) < 10,a;11,b
COMMIT

-- # truncate
CREATE TABLE child (id int REFERENCES t)
!TRUNCATE t
TRUNCATE t RESTART IDENTITY CASCADE
BEGIN
INSERT INTO t (v) VALUES ('a') RETURNING id
TRUNCATE t, child
INSERT INTO t (v) VALUES ('b') RETURNING id
COMMIT

-- # savepoints and exception blocks
BEGIN
SAVEPOINT a
DELETE FROM t
ROLLBACK TO a
!INSERT INTO t (id) VALUES (20), (1)
ROLLBACK TO a
UPDATE t SET v = 'kept' WHERE id = 1
RELEASE a
DO $$ BEGIN INSERT INTO t (id) VALUES (21), (1); EXCEPTION WHEN unique_violation THEN UPDATE t SET v = 'caught'; END $$
COMMIT

-- # row counts and commits in a procedure
CREATE PROCEDURE backfill() LANGUAGE plpgsql AS $$ DECLARE c int; BEGIN FOR i IN 0..2 LOOP
    UPDATE t SET v = 'batch' WHERE id = i; GET DIAGNOSTICS c = ROW_COUNT; RAISE NOTICE '% %', c, FOUND; COMMIT; END LOOP; END $$
CALL backfill()

-- # two-phase commit
BEGIN
UPDATE t SET v = 'prepared'
ALTER TABLE t ADD c int DEFAULT 1
INSERT INTO t (v) VALUES ('a')
PREPARE TRANSACTION ':db'
COMMIT PREPARED ':db'
BEGIN
TRUNCATE t
PREPARE TRANSACTION ':db'
ROLLBACK PREPARED ':db'

-- # isolation levels
BEGIN ISOLATION LEVEL SERIALIZABLE
UPDATE t SET v = (SELECT count(*) FROM t)
COMMIT
BEGIN ISOLATION LEVEL REPEATABLE READ
DELETE FROM t WHERE id = 1
ALTER TABLE t ADD c int
INSERT INTO t (v, c) VALUES ('a', 1)
COMMIT
BEGIN READ ONLY
!DELETE FROM t
ROLLBACK

-- # truncate under a snapshot [gap]
BEGIN ISOLATION LEVEL SERIALIZABLE
TRUNCATE t
COMMIT

-- # parallel query
SELECT count(set_config(name, 'on', false)) FROM pg_settings WHERE name IN ('force_parallel_mode', 'debug_parallel_query')
SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0; SET min_parallel_table_scan_size = 0
CREATE TABLE copied AS SELECT id, v FROM t
INSERT INTO t (id, v) SELECT id + 10, v FROM copied
UPDATE t SET n = (SELECT count(*) FROM copied)
SELECT count(*) FROM t
TRUNCATE t

-- # a session's own settings
SET DateStyle = 'ISO, DMY'; SET TimeZone = 'Asia/Kolkata'; SET IntervalStyle = sql_standard; SET extra_float_digits = -3
SET bytea_output = escape; SET standard_conforming_strings = off; SET array_nulls = off; SET transform_null_equals = on
SET quote_all_identifiers = on; SET check_function_bodies = off; SET row_security = off; SET search_path = ''
SET plan_cache_mode = force_custom_plan
ALTER TABLE app.t ADD at timestamptz DEFAULT '2024-02-01 10:00Z', ADD span interval DEFAULT '1 day', ADD f float8 DEFAULT pi()
BEGIN
UPDATE app.t SET v = 'x' RETURNING at::text, span::text, f::text
SELECT current_setting('TimeZone'), current_setting('DateStyle'), current_setting('search_path'), current_setting('lock_timeout')
TRUNCATE app.t
COMMIT

-- # temporary objects with the names of built-in ones
CREATE TEMP TABLE pg_attribute (x int); CREATE TEMP TABLE cdc_events (x int); CREATE TYPE pg_temp.jsonb AS (x int)
UPDATE t SET v = 'x'
DISCARD TEMP
DISCARD PLANS
DELETE FROM t WHERE id = 1

-- # views and rules
CREATE VIEW w AS SELECT id, v FROM t WHERE id < 50 WITH CHECK OPTION
INSERT INTO w VALUES (10, 'a') RETURNING *
UPDATE w SET v = 'b'
CREATE MATERIALIZED VIEW m AS SELECT id FROM t; CREATE UNIQUE INDEX ON m (id)
CREATE RULE soft AS ON DELETE TO t DO INSTEAD UPDATE t SET v = 'deleted' WHERE id = old.id
DELETE FROM t WHERE id = 1
DROP RULE soft ON t
REFRESH MATERIALIZED VIEW CONCURRENTLY m

-- # the application's triggers
CREATE FUNCTION shout() RETURNS trigger LANGUAGE plpgsql AS
    $$ BEGIN NEW.v := upper(NEW.v) || pg_trigger_depth(); RETURN CASE WHEN NEW.id <> 2 THEN NEW END; END $$
CREATE FUNCTION again() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN UPDATE app.t SET v = 'again' WHERE id = NEW.id; RETURN NULL; END $$
CREATE FUNCTION tell() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE NOTICE '%', (SELECT count(*) FROM changed); RETURN NULL; END $$
CREATE TRIGGER a BEFORE UPDATE ON t FOR EACH ROW EXECUTE FUNCTION shout()
CREATE TRIGGER b AFTER INSERT ON t FOR EACH ROW WHEN (NEW.id < 50) EXECUTE FUNCTION again()
CREATE TRIGGER c AFTER UPDATE ON t REFERENCING NEW TABLE changed EXECUTE FUNCTION tell()
CREATE TRIGGER z BEFORE UPDATE ON t FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger()
INSERT INTO t (v) VALUES ('a') RETURNING v
UPDATE t SET n = 1 RETURNING v
DROP FUNCTION shout, again, tell CASCADE

-- # foreign keys with actions
CREATE TABLE parent (id int PRIMARY KEY); INSERT INTO parent SELECT generate_series(1, 5)
ALTER TABLE t ADD CONSTRAINT fk FOREIGN KEY (n) REFERENCES parent ON DELETE CASCADE ON UPDATE SET NULL
DELETE FROM parent WHERE id = 1
UPDATE parent SET id = 20 WHERE id = 2
TRUNCATE parent CASCADE

-- Columns

-- # add columns
ALTER TABLE t ADD a int
ALTER TABLE t ADD COLUMN IF NOT EXISTS b boolean DEFAULT false NOT NULL
ALTER TABLE t ADD c timestamp(6) DEFAULT '2024-01-01' NOT NULL, ADD d jsonb DEFAULT '{}', ADD e text[] DEFAULT '{}'
UPDATE t SET v = 'x' WHERE id = 1
\install
ALTER TABLE t ADD f bigserial
ALTER TABLE t ADD g int DEFAULT (random() * 0)::int CHECK (g = 0)
!ALTER TABLE t ADD h int NOT NULL

-- # many types
ALTER TABLE t ADD a numeric DEFAULT 'NaN', ADD b bytea DEFAULT '\x00ff', ADD c money DEFAULT 1, ADD d inet DEFAULT '::1',
    ADD e tsvector DEFAULT 'a b', ADD f int4range DEFAULT 'empty', ADD g point DEFAULT '(1,2)', ADD h json DEFAULT '"\u0000"',
    ADD i date DEFAULT 'infinity', ADD j bit(3) DEFAULT '101', ADD k regclass DEFAULT 'pg_class', ADD l int[] DEFAULT '[0:0]={1}'
UPDATE t SET v = 'x'
\install
UPDATE t SET v = 'y'

-- # awkward names
ALTER TABLE t ADD "a ""b"" %s $$ \" int DEFAULT 1, ADD "select" int, ADD new int, ADD old int, ADD t int, ADD p_new int, ADD "ż" int
UPDATE t SET v = 'x'
\install
UPDATE t SET v = 'y'
TRUNCATE t

-- # a wide table
DO $$ BEGIN EXECUTE (SELECT 'ALTER TABLE t ' || string_agg(format('ADD c%s int', i), ', ') FROM generate_series(1, 250) i); END $$
UPDATE t SET c250 = 1

-- # retype
ALTER TABLE t ALTER n TYPE bigint
ALTER TABLE t ALTER v TYPE varchar(255), ALTER secret TYPE varchar(20) COLLATE "C"
UPDATE t SET v = 'x'
\install
ALTER TABLE t ALTER n TYPE numeric(10, 2) USING n / 2.0, ALTER status TYPE varchar(10)
ALTER TABLE t ALTER doc TYPE jsonb USING to_jsonb(doc), ALTER secret TYPE int USING length(secret)
UPDATE t SET n = n + 1 RETURNING n

-- # widen the key [plain]
ALTER TABLE t ALTER id TYPE bigint
ALTER SEQUENCE t_id_seq AS bigint
INSERT INTO t (id) VALUES (5000000000)

-- # rename and drop columns
ALTER TABLE t RENAME n TO number
UPDATE t SET number = 1
ALTER TABLE t DROP doc
UPDATE t SET number = 2
\install
ALTER TABLE t DROP COLUMN IF EXISTS secret CASCADE, ADD doc int, ADD secret text DEFAULT 's'
UPDATE t SET doc = 3

-- # replace a column by a backfilled one
ALTER TABLE t ADD n_new bigint
UPDATE t SET n_new = n
BEGIN
ALTER TABLE t RENAME n TO n_old; ALTER TABLE t RENAME n_new TO n; ALTER TABLE t DROP n_old
UPDATE t SET n = n + 1 RETURNING n
COMMIT

-- # rename, retype and drop the row filter's column [gap]
ALTER TABLE t RENAME status TO state
UPDATE t SET v = 'x'
ALTER TABLE t RENAME state TO status; ALTER TABLE t ALTER status DROP DEFAULT, ALTER status TYPE int USING 1
UPDATE t SET v = 'y'
ALTER TABLE t DROP status
INSERT INTO t (v) VALUES ('z')
TRUNCATE t
ALTER TABLE t ADD status text DEFAULT 'on'

-- # defaults, nullability, storage and comments
ALTER TABLE t ALTER n SET DEFAULT 5, ALTER status SET NOT NULL, ALTER v SET STATISTICS 500, ALTER v SET STORAGE MAIN
INSERT INTO t (v) VALUES ('a') RETURNING n
ALTER TABLE t ALTER n DROP DEFAULT, ALTER status DROP NOT NULL, ALTER n SET (n_distinct = -1)
COMMENT ON TABLE t IS 'a'; COMMENT ON COLUMN t.v IS 'b'
CREATE STATISTICS s ON v, n FROM t
ANALYZE t

-- # compression [14+]
ALTER TABLE t ALTER doc SET STORAGE EXTENDED, ALTER doc SET COMPRESSION pglz
UPDATE t SET doc = repeat('abc', 50000) WHERE id = 1
UPDATE t SET v = 'x'

-- # from serial to identity [plain]
ALTER TABLE t ALTER id DROP DEFAULT
DROP SEQUENCE t_id_seq
ALTER TABLE t ALTER id ADD GENERATED ALWAYS AS IDENTITY (START 10)
INSERT INTO t (v) VALUES ('a') RETURNING id
INSERT INTO t (id) OVERRIDING SYSTEM VALUE VALUES (20)
SELECT lastval(), setval(pg_get_serial_sequence('t', 'id'), 30)
ALTER TABLE t ALTER id SET GENERATED BY DEFAULT

-- # stored generated columns
ALTER TABLE t ADD twice int GENERATED ALWAYS AS (n * 2) STORED
UPDATE t SET n = 7 RETURNING twice
\install
INSERT INTO t (n) VALUES (1) RETURNING twice
ALTER TABLE t ALTER twice DROP EXPRESSION

-- # a new expression [17+]
ALTER TABLE t ADD twice int GENERATED ALWAYS AS (n * 2) STORED
\install
ALTER TABLE t ALTER twice SET EXPRESSION AS (n + n + 1)
UPDATE t SET n = 7 RETURNING twice

-- # virtual generated columns [18+]
ALTER TABLE t ADD twice int GENERATED ALWAYS AS (n * 2) VIRTUAL
UPDATE t SET n = 7 RETURNING twice
\install
ALTER TABLE t ALTER twice SET EXPRESSION AS (n * 3)
UPDATE t SET id = id + 100 WHERE id = 1 RETURNING twice
ALTER TABLE t ALTER twice TYPE bigint
TRUNCATE t

-- Types

-- # enums
CREATE TYPE mood AS ENUM ('sad', 'ok')
ALTER TABLE t ADD m mood DEFAULT 'ok', ADD ms mood[] DEFAULT '{sad}'
\install
ALTER TYPE mood ADD VALUE 'glad' BEFORE 'ok'
UPDATE t SET m = 'glad'
ALTER TYPE mood RENAME VALUE 'sad' TO 'low'
BEGIN
CREATE TYPE mood_new AS ENUM ('glad', 'ok')
ALTER TABLE t ALTER m DROP DEFAULT, ALTER m TYPE mood_new USING m::text::mood_new, DROP ms
ALTER TYPE mood RENAME TO mood_old; ALTER TYPE mood_new RENAME TO mood; DROP TYPE mood_old
UPDATE t SET m = 'ok'
COMMIT
\install
DROP TYPE mood CASCADE

-- # domains
CREATE DOMAIN positive AS int CHECK (VALUE > 0)
ALTER TABLE t ALTER n TYPE positive
\install
ALTER DOMAIN positive ADD CONSTRAINT big CHECK (VALUE > 3) NOT VALID
UPDATE t SET v = 'old rows break the new check'
ALTER DOMAIN positive SET DEFAULT 9; ALTER DOMAIN positive SET NOT NULL; ALTER DOMAIN positive RENAME TO amount
INSERT INTO t (v) VALUES ('a') RETURNING n
DELETE FROM t WHERE id = 1
TRUNCATE t
DROP DOMAIN amount CASCADE

-- # composite types
CREATE TYPE address AS (street text, zip int)
ALTER TABLE t ADD home address
UPDATE t SET home = ('a "b"', 1)
\install
ALTER TYPE address ADD ATTRIBUTE city text
UPDATE t SET home.city = 'c' RETURNING home
ALTER TYPE address RENAME ATTRIBUTE zip TO code; ALTER TYPE address DROP ATTRIBUTE street
UPDATE t SET v = 'x' RETURNING home

-- # the row type in other objects
CREATE FUNCTION label(t) RETURNS text LANGUAGE plpgsql AS $$ BEGIN RAISE 'not to be called'; END $$
CREATE CAST (t AS text) WITH FUNCTION label(t) AS IMPLICIT
CREATE TABLE archive (r t)
WITH gone AS (DELETE FROM t WHERE id = 1 RETURNING t) INSERT INTO archive SELECT t FROM gone
UPDATE t SET v = 'x'
TRUNCATE t

-- # a typed table [plain]
CREATE TYPE shape AS (id int, v text, n int, doc text, secret text, status text)
ALTER TABLE t OF shape
ALTER TYPE shape ADD ATTRIBUTE c int CASCADE
ALTER TYPE shape ALTER ATTRIBUTE n TYPE bigint CASCADE
UPDATE t SET c = 1
ALTER TABLE t NOT OF

-- DDL and DML together

-- # one transaction
BEGIN
INSERT INTO t (v) VALUES ('a')
ALTER TABLE t ADD c int DEFAULT 7
UPDATE t SET c = c + 1
CREATE INDEX ON t (c)
ALTER TABLE t ALTER c TYPE text
DELETE FROM t WHERE id = 1
ALTER TABLE t DROP c
UPDATE t SET v = 'b'
COMMIT

-- # a migration that is rolled back
BEGIN
ALTER TABLE t DROP n, ADD c date DEFAULT '2024-01-01'
UPDATE t SET v = 'a'
SAVEPOINT s
ALTER TABLE t ALTER c TYPE text
UPDATE t SET v = 'b'
ROLLBACK TO s
UPDATE t SET v = 'c'
ROLLBACK
UPDATE t SET n = 0

-- # cached plans
SET plan_cache_mode = force_generic_plan
PREPARE put (text) AS INSERT INTO t (v) VALUES ($1) RETURNING id
CREATE FUNCTION touch(x text) RETURNS void LANGUAGE plpgsql AS $$ BEGIN UPDATE t SET v = x; END $$
EXECUTE put('a'); SELECT touch('a')
ALTER TABLE t ADD c int DEFAULT 1
EXECUTE put('b'); SELECT touch('b')
ALTER TABLE t ALTER n TYPE text, ALTER secret TYPE bytea USING secret::bytea
EXECUTE put('c'); SELECT touch('c')
\install
EXECUTE put('d'); SELECT touch('d')
ALTER TABLE t DROP n; ALTER TABLE t RENAME doc TO n
EXECUTE put('e'); SELECT touch('e')

-- # DDL in a loop
DO $$ BEGIN FOR i IN 1..3 LOOP
    EXECUTE format('ALTER TABLE t ADD c%s int DEFAULT %1$s', i); UPDATE t SET v = i; ALTER TABLE t ALTER n TYPE text;
    INSERT INTO t (v) VALUES (i); ALTER TABLE t ALTER n TYPE int USING n::int; END LOOP; END $$

-- # deferred constraints, as Django has them
CREATE TABLE parent (id int PRIMARY KEY); INSERT INTO parent SELECT generate_series(1, 5)
ALTER TABLE t ADD CONSTRAINT fk FOREIGN KEY (n) REFERENCES parent DEFERRABLE INITIALLY DEFERRED
BEGIN
SET CONSTRAINTS ALL DEFERRED
INSERT INTO t (n) VALUES (6); INSERT INTO parent VALUES (6)
SET CONSTRAINTS fk IMMEDIATE; ALTER TABLE t DROP CONSTRAINT fk
UPDATE t SET n = 0
ALTER TABLE t ALTER n SET NOT NULL, ALTER n SET DEFAULT 0
COMMIT

-- # the migration tools' locks
SELECT pg_try_advisory_lock(1)
BEGIN
SET LOCAL lock_timeout = '10s'; SET LOCAL statement_timeout = '1min'
LOCK t IN ACCESS EXCLUSIVE MODE NOWAIT
UPDATE t SET v = 'x'
SELECT current_setting('lock_timeout'), count(*) FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()
SELECT pg_advisory_unlock_all()
COMMIT

-- Constraints, indexes and maintenance

-- # constraints and indexes
ALTER TABLE t ADD CONSTRAINT c CHECK (n > 0) NOT VALID
ALTER TABLE t VALIDATE CONSTRAINT c
!UPDATE t SET n = 0
ALTER TABLE t RENAME CONSTRAINT c TO d; ALTER TABLE t DROP CONSTRAINT d
ALTER TABLE t ADD UNIQUE (id, n) DEFERRABLE
CREATE INDEX i ON t (lower(v)) INCLUDE (n) WHERE n > 0
ALTER INDEX i RENAME TO j
UPDATE t SET n = 6 - n
DROP INDEX j

-- # a new primary key, built concurrently [plain]
CREATE UNIQUE INDEX CONCURRENTLY k ON t (id)
ALTER TABLE t DROP CONSTRAINT t_pkey
UPDATE t SET v = 'keyless'
ALTER TABLE t ADD PRIMARY KEY USING INDEX k
REINDEX TABLE CONCURRENTLY t
ALTER TABLE t ADD EXCLUDE (n WITH =)
CREATE INDEX CONCURRENTLY i ON t (v)
DROP INDEX CONCURRENTLY i

-- # rewrites [plain]
CLUSTER t USING t_pkey
VACUUM (FULL, FREEZE, ANALYZE) t
UPDATE t SET v = 'x'
ALTER TABLE t SET (fillfactor = 70, autovacuum_enabled = off), SET WITHOUT CLUSTER, SET TABLESPACE pg_default
ALTER TABLE t SET UNLOGGED
UPDATE t SET v = 'y'
ALTER TABLE t SET LOGGED

-- # access method [15+ plain]
ALTER TABLE t SET ACCESS METHOD heap

-- # disabled triggers, as Rails loads fixtures [gap]
\superuser
ALTER TABLE t DISABLE TRIGGER ALL
DELETE FROM t WHERE id = 1
ALTER TABLE t ENABLE TRIGGER ALL
\owner
ALTER TABLE t DISABLE TRIGGER USER
UPDATE t SET v = 'x'
ALTER TABLE t ENABLE TRIGGER USER
UPDATE t SET v = 'y'

-- # the replica role
\superuser
SET session_replication_role = replica
UPDATE t SET v = 'x'
TRUNCATE t

-- # publications
\superuser
SET client_min_messages = error
CREATE PUBLICATION everything FOR ALL TABLES; CREATE PUBLICATION one FOR TABLE t
\owner
ALTER TABLE t REPLICA IDENTITY FULL, ADD c int
UPDATE t SET v = 'x'
\install
ALTER TABLE t REPLICA IDENTITY USING INDEX t_pkey
DELETE FROM t WHERE id = 1
TRUNCATE t
\superuser
DROP PUBLICATION everything, one

-- Names, copies and swaps

-- # rename the table and its schema, and move it
ALTER TABLE t RENAME TO u
UPDATE u SET v = 'a'
CREATE SCHEMA elsewhere; ALTER TABLE u SET SCHEMA elsewhere
INSERT INTO elsewhere.u (v) VALUES ('b')
ALTER SCHEMA elsewhere RENAME TO far
TRUNCATE far.u
ALTER TABLE far.u SET SCHEMA app; ALTER TABLE u RENAME TO t; DROP SCHEMA far

-- # copies
CREATE TABLE a (LIKE t INCLUDING ALL)
INSERT INTO a SELECT * FROM t
CREATE TABLE b AS TABLE t
SELECT * INTO TEMP c FROM t
UPDATE a SET v = 'not logged'
TRUNCATE a, b, c
SELECT count(*) FROM pg_trigger WHERE tgrelid IN ('a'::regclass, 'b'::regclass)

-- # swap with a copy that a trigger kept up [gap]
CREATE TABLE shadow (LIKE t INCLUDING ALL)
CREATE FUNCTION follow() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN INSERT INTO shadow SELECT NEW.*; RETURN NULL; END $$
INSERT INTO shadow SELECT * FROM t
CREATE TRIGGER repack AFTER INSERT ON t FOR EACH ROW EXECUTE FUNCTION follow()
INSERT INTO t (v) VALUES ('a')
BEGIN
LOCK t; ALTER TABLE t RENAME TO old; ALTER TABLE shadow RENAME TO t; ALTER SEQUENCE t_id_seq OWNED BY t.id
DELETE FROM old WHERE id = 1
DROP TABLE old
COMMIT

-- # drop and create again [gap]
BEGIN
UPDATE t SET v = 'x'
DROP TABLE t
CREATE TABLE t (id int PRIMARY KEY, v text, status text DEFAULT 'on')
INSERT INTO t VALUES (1)
COMMIT

-- # hstore comes and goes
CREATE EXTENSION hstore
ALTER TABLE t ADD h hstore DEFAULT 'a=>1'
\install
UPDATE t SET h = h || 'b=>2' RETURNING h
DROP EXTENSION hstore CASCADE
UPDATE t SET v = 'x'

-- # the public schema is reset
\superuser
DROP SCHEMA public CASCADE
UPDATE t SET v = 'x'
CREATE SCHEMA public

-- Inheritance and partitions

-- # as a child [plain]
CREATE TABLE base (id int, v text)
ALTER TABLE t INHERIT base
UPDATE base SET v = 'x'
ALTER TABLE base ADD c int DEFAULT 1, ALTER v TYPE varchar(50)
DELETE FROM base WHERE id = 1
TRUNCATE base
ALTER TABLE t NO INHERIT base

-- # as a parent [plain]
CREATE TABLE heir (extra int) INHERITS (t)
INSERT INTO heir (id, v) VALUES (50, 'a')
UPDATE t SET v = 'x'
ALTER TABLE t ADD c int DEFAULT 1
TRUNCATE t
DROP TABLE heir

-- # becoming a partition [plain]
CREATE TABLE whole (LIKE t INCLUDING ALL) PARTITION BY RANGE (id)
ALTER TABLE whole ATTACH PARTITION t FOR VALUES FROM (0) TO (100)
CREATE TABLE rest PARTITION OF whole DEFAULT
INSERT INTO whole (v) VALUES ('a')
UPDATE whole SET id = 200 WHERE id = 1
ALTER TABLE whole ADD c int DEFAULT 1
TRUNCATE whole
ALTER TABLE whole DETACH PARTITION t

-- # partitioning a table under its own name [plain gap]
BEGIN
ALTER TABLE t RENAME TO t_old
CREATE TABLE t (LIKE t_old INCLUDING ALL) PARTITION BY RANGE (id)
ALTER TABLE t ATTACH PARTITION t_old DEFAULT
UPDATE t SET v = 'x'
COMMIT

-- # a foreign partition [partitioned gap]
\superuser
CREATE FOREIGN DATA WRAPPER nothing; CREATE SERVER nowhere FOREIGN DATA WRAPPER nothing
ALTER TABLE t DROP CONSTRAINT t_pkey
CREATE FOREIGN TABLE t_far PARTITION OF t FOR VALUES FROM (1000) TO (2000) SERVER nowhere
UPDATE t_low SET v = 'x'
ALTER TABLE t DETACH PARTITION t_far; DROP FOREIGN DATA WRAPPER nothing CASCADE

-- # new partitions, as pg_partman makes them [partitioned]
CREATE TABLE t_next (LIKE t INCLUDING DEFAULTS INCLUDING CONSTRAINTS INCLUDING STORAGE)
ALTER TABLE t ATTACH PARTITION t_next FOR VALUES FROM (1000) TO (2000)
CREATE TABLE t_rest PARTITION OF t DEFAULT PARTITION BY HASH (id)
CREATE TABLE t_rest_0 PARTITION OF t_rest FOR VALUES WITH (MODULUS 1, REMAINDER 0)
INSERT INTO t (id) VALUES (1000), (2000)
UPDATE t SET id = id + 3000 WHERE id = 1
\install
INSERT INTO t_next (id, status) VALUES (1001, 'on')
TRUNCATE t_next, t_rest

-- # a partition with its columns in another order [partitioned]
CREATE TABLE t_next (gone int, status text, secret text, doc text, n int, v text, id int NOT NULL)
ALTER TABLE t_next DROP gone
ALTER TABLE t ATTACH PARTITION t_next FOR VALUES FROM (1000) TO (2000)
INSERT INTO t (id, v) VALUES (1000, 'a') RETURNING *
UPDATE t SET id = id + 1000 WHERE id < 3
UPDATE t_next SET v = 'b'
UPDATE t SET id = 1 WHERE id = 1001
ALTER TABLE t ADD c int DEFAULT 1, ALTER n TYPE bigint
DELETE FROM t_next WHERE id = 1000
\install
TRUNCATE t_next

-- # detach, change, attach and drop [partitioned gap]
ALTER TABLE t DETACH PARTITION t_low
UPDATE t_low SET v = 'x'
ALTER TABLE t_low ADD c int DEFAULT 1; TRUNCATE t_low; ALTER TABLE t_low DROP c
INSERT INTO t_low (id) VALUES (1)
ALTER TABLE t ATTACH PARTITION t_low FOR VALUES FROM (0) TO (100)
UPDATE t SET v = 'y'
ALTER TABLE t_low SET UNLOGGED; ALTER TABLE t_low RENAME TO t_old
DROP TABLE t_old

-- # detach concurrently, and outlive the parent [14+ partitioned gap]
ALTER TABLE t DETACH PARTITION t_low CONCURRENTLY
ALTER TABLE t RENAME TO old
CREATE TABLE t (id int PRIMARY KEY, v text, n int, doc text, secret text, status text DEFAULT 'on') PARTITION BY RANGE (id)
CREATE TABLE t_all PARTITION OF t DEFAULT
DROP TABLE old CASCADE
ALTER TABLE t ATTACH PARTITION t_low FOR VALUES FROM (0) TO (100)
TRUNCATE t_low

-- # maintenance of partitions [partitioned]
CREATE INDEX i ON ONLY t (v)
CREATE INDEX CONCURRENTLY i_low ON t_low (v)
ALTER INDEX i ATTACH PARTITION i_low
VACUUM FULL t
UPDATE t_low SET v = 'x'
TRUNCATE t_low

-- Roles

-- # a writer with rights on some columns
GRANT USAGE ON SCHEMA app TO :other; GRANT INSERT (id), UPDATE (v), DELETE, TRUNCATE ON t TO :other
\other
INSERT INTO t (id) VALUES (10)
UPDATE t SET v = 'x'
!SELECT * FROM t
DELETE FROM t
INSERT INTO t (id) VALUES (11)
TRUNCATE t

-- # a writer with no right on the table
CREATE VIEW w AS SELECT id, v FROM t
CREATE FUNCTION put() RETURNS void LANGUAGE sql SECURITY DEFINER AS $$ INSERT INTO app.t (v) VALUES ('definer') $$
CREATE TABLE parent (id int PRIMARY KEY); INSERT INTO parent SELECT generate_series(1, 5)
ALTER TABLE t ADD FOREIGN KEY (n) REFERENCES parent ON DELETE CASCADE
GRANT USAGE ON SCHEMA app TO :other; GRANT ALL ON w, parent TO :other
\other
UPDATE w SET id = 200 WHERE id = 1
INSERT INTO w VALUES (2, 'a'), (10, 'b') ON CONFLICT (id) DO UPDATE SET v = excluded.v
SELECT put()
DELETE FROM parent WHERE id = 3
BEGIN; SAVEPOINT s; DELETE FROM w; ROLLBACK TO s; UPDATE w SET v = 'x'; COMMIT
\superuser
SET track_counts = off
\other
DELETE FROM w WHERE id = 4

-- # a writer with rights on one partition [partitioned]
GRANT USAGE ON SCHEMA app TO :other; GRANT ALL ON t_low TO :other
\other
COPY t_low (id, v) FROM STDIN (FORMAT csv) < 10,a;11,b
UPDATE t_low SET v = 'x'
TRUNCATE t_low

-- # a writer that may read everything [14+]
\superuser
GRANT pg_read_all_data, pg_write_all_data TO :other
\other
UPDATE t SET v = 'x'
\superuser
REVOKE pg_read_all_data, pg_write_all_data FROM :other

-- # row security [gap]
GRANT USAGE ON SCHEMA app TO :other; GRANT ALL ON t TO :other
ALTER TABLE t ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY
CREATE POLICY p ON t USING (id > 3)
\other
UPDATE t SET v = 'x' RETURNING id
!INSERT INTO t (id) VALUES (0)
SET row_security = off
TRUNCATE t
\owner
ALTER TABLE t DISABLE ROW LEVEL SECURITY

-- # a new owner, who shuts the old one out [gap]
\superuser
ALTER SCHEMA app OWNER TO :other; ALTER TABLE t OWNER TO :other
SET client_min_messages = warning; ALTER TABLE IF EXISTS t_low OWNER TO :other; ALTER TABLE IF EXISTS t_high OWNER TO :other
\other
REVOKE ALL ON SCHEMA app FROM PUBLIC, :owner; REVOKE ALL ON t FROM PUBLIC, :owner
UPDATE t SET v = 'x'
ALTER TABLE t ADD c int DEFAULT 1
INSERT INTO t (v) VALUES ('a')
TRUNCATE t
\superuser
REASSIGN OWNED BY :other TO :owner

-- # the owner hands everything over
\superuser
REASSIGN OWNED BY :owner TO :other
DROP OWNED BY :owner
\other
UPDATE t SET v = 'x'
TRUNCATE t
\superuser
REASSIGN OWNED BY :other TO :owner

-- # a writer's role is dropped
\superuser
CREATE ROLE :db_writer; GRANT USAGE ON SCHEMA app TO :db_writer; GRANT ALL ON t TO :db_writer
SET ROLE :db_writer
UPDATE t SET v = 'x'
RESET ROLE
DROP OWNED BY :db_writer; DROP ROLE :db_writer

-- # a role that owned the table is dropped [plain gap]
\superuser
CREATE ROLE :db_former; ALTER TABLE t OWNER TO :db_former
UPDATE t SET v = 'x'
TRUNCATE t
ALTER TABLE t OWNER TO :owner
DROP ROLE :db_former
