-- The worked example's table in cdc_destination. Its ids come from the source, so it has no sequence.
CREATE TABLE employees (
    id         integer PRIMARY KEY,
    name       varchar(100) NOT NULL,
    department varchar(100),
    salary     numeric(10, 2)
);
