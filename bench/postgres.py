"""The database that the contenders load, on the benchmark's own server."""

import os
from pathlib import Path
from typing import Any

import psycopg

from bench.process import BenchError, seconds_of
from bench.race import expect

DATABASE = "bench"


def query(url: str, statement: str) -> list[tuple[Any, ...]]:
    try:
        with psycopg.connect(url, autocommit=True) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else []
    except psycopg.Error as error:
        raise BenchError(f"{statement}: {error}") from error


class Postgres:
    def __init__(self, server_url: str) -> None:
        self._admin_url = f"{server_url}/postgres"
        self.url = f"{server_url}/{DATABASE}"

    def version(self) -> str:
        return str(query(self._admin_url, "SHOW server_version")[0][0])

    def socket_url(self, database: str = DATABASE) -> str:
        [(folder, port)] = query(self._admin_url, "SELECT current_setting('data_directory'), current_setting('port')")
        return f"postgres://postgres@/{database}?host={folder}&port={port}"

    def reset(self, snapshot: str = "template0") -> None:
        """Starts again from a snapshot, or empty, with no earlier run's writes left to compete for the disk."""
        self._copy_database(snapshot, DATABASE)
        query(self._admin_url, "CHECKPOINT")
        os.sync()

    def snapshot(self, name: str) -> None:
        """Saves the database as it is once settled: vacuumed, and with statistics."""
        query(self.url, "VACUUM ANALYZE")
        self._copy_database(DATABASE, name)

    def psql(self, statements: list[str]) -> float:
        """Runs the statements in one transaction, and gives the seconds from psql's start to its exit."""
        script = "\n".join(["BEGIN;", *statements, "COMMIT;"])
        return seconds_of(["psql", "--no-psqlrc", "--quiet", "--set=ON_ERROR_STOP=1", self.url], script)

    def export(self, select: str, file: Path, file_format: str) -> None:
        self.psql([psql_copy(f"({select}) TO", file, file_format)])

    def count(self, rows: str) -> int:
        return int(query(self.url, f"SELECT count(*) FROM {rows}")[0][0])

    def expect_rows(self, rows: dict[str, int]) -> None:
        expect("rows", {table: self.count(table) for table in rows}, rows)

    def columns(self, table: str) -> dict[str, str]:
        """Each column's quoted name and its definition."""
        statement = f"""
            SELECT quote_ident(attname),
                   format_type(atttypid, atttypmod) || CASE WHEN attnotnull THEN ' NOT NULL' ELSE '' END
            FROM pg_attribute
            WHERE attrelid = '{table}'::regclass AND attnum > 0 AND NOT attisdropped ORDER BY attnum"""
        return dict(query(self.url, statement))

    def indexes(self, table: str) -> list[str]:
        statement = f"SELECT pg_get_indexdef(indexrelid) FROM pg_index WHERE indrelid = '{table}'::regclass"
        return [definition for (definition,) in query(self.url, statement)]

    def _copy_database(self, source: str, copy: str) -> None:
        query(self._admin_url, f"DROP DATABASE IF EXISTS {copy} WITH (FORCE)")
        query(self._admin_url, f"CREATE DATABASE {copy} TEMPLATE {source} STRATEGY FILE_COPY")


def psql_copy(direction: str, file: Path, file_format: str) -> str:
    """psql's own copy command, where `direction` is `table FROM` or `(query) TO`."""
    quoted = str(file).replace("'", "''")
    return f"\\copy {direction} '{quoted}' (FORMAT {file_format})"
