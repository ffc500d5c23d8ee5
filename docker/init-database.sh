#!/bin/sh
# Creates $DB_NAME and its example table, owned by an ordinary role: the connectors need no superuser.
set -e

psql -v ON_ERROR_STOP=1 -v name="$DB_NAME" -v password="$DB_PASSWORD" --username postgres <<'SQL'
CREATE ROLE cdc LOGIN PASSWORD :'password';
CREATE DATABASE :"name" OWNER cdc;
SQL
psql -v ON_ERROR_STOP=1 --username cdc --dbname "$DB_NAME" --file /example.sql
