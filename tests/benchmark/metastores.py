"""The real metastores. They are reset and checked in their own databases, which is quick and
shares no code with what is measured."""

import base64
import gzip
import os
import time
from contextlib import closing

import psycopg2
from psycopg2.extras import execute_values

from support.hive import Hive, new_partition, new_table
from support.waiting import eventually

DATABASE = "shop"
QUIET = ("quiet", "log")
STAND_IN_DAY = "DAY4321"
STAND_IN_REVISION = "REVISION4321"

_COLUMNS = ("id bigint", "amount double", *(f"field_{number}" for number in range(8)))
_STATISTICS = {"numFiles": "1", "totalSize": "236", "transient_lastDdlTime": "1700000000"}
_CATALOG_TABLES = """
    WITH RECURSIVE held (name) AS (
      SELECT unnest(ARRAY['"DBS"', '"CDS"', '"SERDES"']::regclass[])
      UNION SELECT conrelid FROM pg_constraint JOIN held ON confrelid = name)
    SELECT name::text FROM held"""
_ITS_STORAGE = 'first."SD_ID" IN (SELECT "SD_ID" FROM "PARTITIONS")'
_ITS_SERDE = 'first."SERDE_ID" IN (SELECT "SERDE_ID" FROM "SDS" JOIN "PARTITIONS" USING ("SD_ID"))'
# For each of Hive's tables: which rows are partitions', their ids, and what holds the day.
_PARTITION_ROWS = {
    "SERDES": (_ITS_SERDE, ["SERDE_ID"], []),
    "SERDE_PARAMS": (_ITS_SERDE, ["SERDE_ID"], []),
    "SDS": (_ITS_STORAGE, ["SD_ID", "SERDE_ID"], ["LOCATION"]),
    "PARTITIONS": ("true", ["PART_ID", "SD_ID"], ["PART_NAME"]),
    "PARTITION_PARAMS": ("true", ["PART_ID"], []),
    "PARTITION_KEY_VALS": ("true", ["PART_ID"], ["PART_KEY_VAL"]),
}
_CONTENTS = """
    WITH columns AS MATERIALIZED (
      SELECT "CD_ID", md5(string_agg("COLUMN_NAME" || "TYPE_NAME", ',' ORDER BY "INTEGER_IDX"))
      FROM "COLUMNS_V2" GROUP BY 1),
    parameters AS MATERIALIZED (
      SELECT "PART_ID", string_agg("PARAM_KEY" || '=' || "PARAM_VALUE", ',' ORDER BY "PARAM_KEY")
      FROM "PARTITION_PARAMS" GROUP BY 1)
    SELECT "TBL_NAME", "PART_NAME", "LOCATION", md5, string_agg
    FROM "TBLS" JOIN "PARTITIONS" p USING ("TBL_ID") JOIN "SDS" s ON s."SD_ID" = p."SD_ID"
    LEFT JOIN columns USING ("CD_ID") LEFT JOIN parameters USING ("PART_ID")"""

_OPEN_TRANSACTIONS = """
    SELECT pid FROM pg_stat_activity
    WHERE datname = current_database() AND backend_xid IS NOT NULL"""


def table_names(count):
    return [f"orders_{number}" for number in range(count)]


def days(count):
    return [f"{number:07}" for number in range(count)]


def table_of(database, name, location=None):
    return new_table(database, name, cols=_COLUMNS, keys=["day"], location=location)


def assert_between(least, found, most):
    """Each is a metastore's `contents`."""
    lacking, wrong = least - found, found - most
    assert not lacking and not wrong, f"the target lacks {list(lacking)[:2]}, has {list(wrong)[:2]}"


class Metastore(Hive):
    def __init__(self, env, side, version):
        super().__init__(env[f"{side}_URI"], env[f"{side}_DATABASE_URL"])
        self.port = int(self.uri.rpartition(":")[2])
        # A metastore counts a partition's files anew unless it has all of its version's counts.
        self._statistics = _STATISTICS | ({"numFilesErasureCoded": "0"} if version == "4" else {})
        self._tables = [row["name"] for row in self.sql(_CATALOG_TABLES)]
        if not self.has_saved("new"):
            self.save("new")

    def partition_of(self, table, day, **parameters):
        location = f"{table.sd.location}/day={day}"
        return new_partition(table, day, location, self._statistics | parameters)

    def has_saved(self, name):
        return bool(self.sql("SELECT 1 FROM pg_namespace WHERE nspname = %s", name))

    def save(self, name):
        copies = [f"CREATE UNLOGGED TABLE {name}.{each} AS TABLE {each}" for each in self._tables]
        schema = [f"DROP SCHEMA IF EXISTS {name} CASCADE", f"CREATE SCHEMA {name}"]
        self.sql(";".join(schema + copies))

    def restore(self, name):
        """Also empties the log, whose head stays."""
        copies = [f"INSERT INTO {each} TABLE {name}.{each}" for each in self._tables]
        emptying = f'TRUNCATE "NOTIFICATION_LOG", {",".join(self._tables)}'
        self.sql(";".join(["SET session_replication_role = replica", emptying, *copies]))

    def contents(self):
        """Every partition, with its table, location, columns and parameters."""
        rows = self.sql(f"SET enable_nestloop = off; {_CONTENTS}")
        return {tuple(row.values()) for row in rows}

    def partition_count(self):
        return self.sql('SELECT count(*) FROM "PARTITIONS"')[0]["count"]

    def await_quiet(self):
        """The calls of a client that was killed run on to their end."""
        eventually(lambda: not self.sql(_OPEN_TRANSACTIONS), interval=0.1)

    def create_tables(self, database, names):
        self.create_database(database)
        return [self.create(table_of(database, name)) for name in names]

    def fill(self, tables, count):
        """Hive adds one partition to each table. The others are copies of its rows."""
        if not count:
            return
        first, *others = days(count)
        for table in tables:
            self.client.add_partition(self.partition_of(table, first))
            for day in others:
                os.makedirs(f"{table.sd.location.removeprefix('file:')}/day={day}", exist_ok=True)
        for name, (rows, ids, texts) in _PARTITION_ROWS.items():
            changes = [
                f"""'{each}', first."{each}" * 1000000 + day::int + 1e12::bigint""" for each in ids
            ]
            changes += [f"""'{each}', replace(first."{each}", '{first}', day)""" for each in texts]
            self.sql(
                f"""INSERT INTO "{name}" SELECT copy.* FROM "{name}" first, unnest(%s::text[]) day,
                      jsonb_populate_record(first, jsonb_build_object({", ".join(changes)})) copy
                    WHERE {rows}""",
                others,
            )

    def sample_events(self, table):
        """What this Hive logs for one add, alter and drop of a partition, by those words."""
        before = self.last_event_id()
        self.client.add_partition(self.partition_of(table, STAND_IN_DAY))
        revised = self.partition_of(table, STAND_IN_DAY, revision=STAND_IN_REVISION)
        self.client.alter_partition(DATABASE, table.tableName, revised)
        self.drop_partition(DATABASE, table.tableName, STAND_IN_DAY)
        events = self.notifications(before)
        for event in events:
            if _is_compressed(event):
                event.message = gzip.decompress(base64.b64decode(event.message)).decode()
        return dict(zip(("add", "alter", "drop"), events, strict=True))

    def write_log(self, after, events):
        """Each event is a sample, with the day and revision to put into it."""
        now = int(time.time())
        rows = [
            (-number, number, now, it.eventType, it.dbName, it.tableName, it.messageFormat)
            + (_message(it, day, revision),)
            for number, (it, day, revision) in enumerate(events, after + 1)
        ]
        with closing(psycopg2.connect(self.database_url)) as link, link, link.cursor() as cursor:
            cursor.execute('DELETE FROM "NOTIFICATION_LOG" WHERE "EVENT_ID" > %s', [after])
            insert = """
                INSERT INTO "NOTIFICATION_LOG" ("NL_ID", "EVENT_ID", "EVENT_TIME", "EVENT_TYPE",
                  "DB_NAME", "TBL_NAME", "MESSAGE_FORMAT", "MESSAGE") VALUES %s"""
            execute_values(cursor, insert, rows)
            following = after + len(rows) + 1
            cursor.execute('UPDATE "NOTIFICATION_SEQUENCE" SET "NEXT_EVENT_ID" = %s', [following])


def _is_compressed(event):
    return event.messageFormat.startswith("gzip")


def _message(sample, day, revision):
    text = sample.message.replace(STAND_IN_DAY, day).replace(STAND_IN_REVISION, revision)
    if _is_compressed(sample):
        return base64.b64encode(gzip.compress(text.encode(), 6)).decode()
    return text
