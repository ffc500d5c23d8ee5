-- The worked example's table in cdc_source, with some rows for the initial snapshot.
CREATE TABLE employees (
    id         serial PRIMARY KEY,
    name       varchar(100) NOT NULL,
    department varchar(100),
    salary     numeric(10, 2)
);

INSERT INTO employees (name, department, salary) VALUES
    ('Alice', 'Engineering', 95000.00),
    ('Bob', 'Sales', 62000.50),
    ('Carol', 'Finance', NULL);
