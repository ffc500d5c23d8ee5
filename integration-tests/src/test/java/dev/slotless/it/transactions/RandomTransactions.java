package dev.slotless.it.transactions;

import dev.slotless.jdbc.Failure;
import dev.slotless.jdbc.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;

/** Random transactions over so few keys and values that they keep passing from one row to another. */
final class RandomTransactions {
    static final String SCHEMA = """
            CREATE TABLE parent (id int PRIMARY KEY, code int UNIQUE, seat int UNIQUE DEFERRABLE INITIALLY DEFERRED);
            CREATE TABLE child (
                parent int REFERENCES parent ON UPDATE CASCADE ON DELETE CASCADE, n int, v int, PRIMARY KEY (parent, n));
            CREATE TABLE leaf (
                id int PRIMARY KEY, parent int, n int,
                FOREIGN KEY (parent, n) REFERENCES child ON UPDATE CASCADE ON DELETE CASCADE);
            CREATE TABLE tag (id int PRIMARY KEY, code int REFERENCES parent (code) ON UPDATE CASCADE ON DELETE SET NULL);
            CREATE TABLE note (parent int REFERENCES parent ON UPDATE CASCADE ON DELETE CASCADE, v int);
            CREATE TABLE node (id int PRIMARY KEY, up int REFERENCES node, name int UNIQUE);
            CREATE TABLE hen (id int PRIMARY KEY, egg int NOT NULL);
            CREATE TABLE egg (id int PRIMARY KEY, hen int NOT NULL REFERENCES hen);
            ALTER TABLE hen ADD FOREIGN KEY (egg) REFERENCES egg;
            CREATE TABLE late (id int PRIMARY KEY, node int REFERENCES node DEFERRABLE INITIALLY DEFERRED)""";

    static final List<String> TABLES = List.of("parent", "child", "leaf", "tag", "note", "node", "hen", "egg", "late");

    /** A fingerprint of all rows. */
    static final String STATE = TABLES.stream()
            .map(table -> "(SELECT string_agg(r::text, '' ORDER BY r::text) FROM public." + table + " r)")
            .collect(Collectors.joining(", ", "md5(ROW(", ")::text)"));

    /** $a, $b and $c are small numbers, and $v is a large one. */
    private static final List<String> STATEMENTS = """
            INSERT INTO parent VALUES ($a, $b, $v)
            INSERT INTO parent VALUES ($a, NULL, $v)
            WITH c AS (INSERT INTO child VALUES ($a, 0, $v) RETURNING 1) INSERT INTO parent SELECT $a, $b, $v FROM c
            UPDATE parent SET id = $b WHERE id = $a
            UPDATE parent SET id = id + 1 WHERE id IN ($a, $a + 1)
            UPDATE parent SET code = $b WHERE id = $a
            UPDATE parent SET code = code + 1 WHERE code IN ($a, $a + 1)
            UPDATE parent p SET seat = q.seat FROM parent q WHERE (p.id, q.id) IN (($a, $b), ($b, $a))
            DELETE FROM parent WHERE id = $a
            WITH p AS (DELETE FROM parent WHERE id = $a RETURNING 1) UPDATE child SET parent = $b FROM p WHERE parent = $a
            INSERT INTO child SELECT id, $a % 3, $v FROM parent ON CONFLICT (parent, n) DO UPDATE SET v = $v
            UPDATE child SET parent = $b, n = $c % 3 WHERE parent = $a AND n = 0
            DELETE FROM child WHERE parent = $a AND n = $b % 3
            INSERT INTO leaf SELECT $v, parent, n FROM child WHERE parent >= $a ORDER BY parent, n LIMIT 1
            INSERT INTO tag VALUES ($a, $b) ON CONFLICT (id) DO UPDATE SET code = $b
            INSERT INTO note VALUES ($a, $v), ($a, $v)
            UPDATE note SET parent = $b WHERE parent = $a
            UPDATE note SET v = v + 1 WHERE parent = $a
            INSERT INTO node VALUES ($a, $b, $c), ($b, $a, NULL)
            INSERT INTO node VALUES ($a, NULL, $b)
            UPDATE node SET up = $b, name = $c WHERE id = $a
            UPDATE node SET name = NULL WHERE name = $b; UPDATE node SET name = $b WHERE id = $a
            UPDATE node SET id = CASE id WHEN $a THEN $b ELSE id END, up = CASE up WHEN $a THEN $b ELSE up END WHERE $a IN (id, up)
            DELETE FROM node WHERE $a IN (id, up)
            WITH h AS (INSERT INTO hen VALUES ($a, $b)) INSERT INTO egg VALUES ($b, $a)
            WITH h AS (DELETE FROM hen WHERE id = $a) DELETE FROM egg WHERE hen = $a
            INSERT INTO late VALUES ($a, $b); INSERT INTO node VALUES ($b) ON CONFLICT DO NOTHING
            DELETE FROM late WHERE id >= $a""".lines().toList();

    private RandomTransactions() {}

    /** Commits what the constraints allow, and returns the state after it. */
    static String transact(Connection connection, Random random) throws SQLException {
        for (int left = 1 + random.nextInt(8); left > 0; left--) {
            String statement = STATEMENTS.get(random.nextInt(STATEMENTS.size()));
            for (String small : List.of("$a", "$b", "$c")) {
                statement = statement.replace(small, Integer.toString(random.nextInt(8)));
            }
            Savepoint before = connection.setSavepoint();
            try {
                Sql.script(connection, statement.replace("$v", Integer.toString(random.nextInt(1_000_000_000))));
            } catch (SQLException e) {
                requireConstraint(e);
                connection.rollback(before);
            }
        }
        try {
            connection.commit();
        } catch (SQLException e) {
            requireConstraint(e);
        }
        String state =
                Sql.list(connection, "SELECT " + STATE, row -> row.getString(1)).get(0);
        connection.commit();
        return state;
    }

    private static void requireConstraint(SQLException e) throws SQLException {
        if (!Failure.state(e).startsWith("23")) {
            throw e;
        }
    }
}
