#include <fmt/format.h>

#include "ledger/resync_policy.h"
#include "store/postgres/ledger_rows.h"
#include "store/postgres/replay_store.h"
#include "store/unit_names.h"

namespace hms_sync {

// What replay asks of the store beside its events, and keeps there of how tables bear on each
// other.

std::vector<ForgetOrder> PostgresReplayStore::orders() {
  std::vector<ForgetOrder> orders;
  for (const Row& row : database_.query("SELECT * FROM forget_orders WHERE source = $1 AND target "
                                        "= $2 AND refusal IS NULL ORDER BY id LIMIT 100",
                                        source_, target_)) {
    orders.push_back(
        {row.integer("id"), {row.text("database"), row.text("table_name")}, row.boolean("drops")});
  }
  return orders;
}

std::vector<Standing> PostgresReplayStore::standings(const std::vector<TableName>& subjects) {
  Columns names(2);
  for (const TableName& subject : subjects) names.add(subject.database, subject.table);
  Batch batch = indexed_batch();
  batch.query(R"(
      SELECT found.* FROM unnest($3::text[], $4::text[]) AS given (of_database, name), LATERAL (
        SELECT * FROM (
          TABLE state_evidence UNION ALL
          SELECT source, target, database, table_name, 8, 'in_sync', '', at, 0, false FROM copies) AS evidence
        WHERE (source, target, database, table_name) = ($1, $2, of_database, name)
        ORDER BY rank, reason COLLATE "C" LIMIT 1) AS found)",
              source_, target_, names);
  std::vector<Standing> standings;
  for (const Row& row : database_.run_batch(batch)) standings.push_back(standing_in(row));
  return standings;
}

bool PostgresReplayStore::has_copies(const std::string& database) {
  return !database_
              .query(R"(
      SELECT FROM copies WHERE source = $1 AND target = $2 AND ($3 = '' OR database = $3)
        AND state = 'in_sync' LIMIT 1)",
                     source_, target_, database)
              .empty();
}

std::vector<TableName> PostgresReplayStore::copied(const TablePattern& subjects) {
  const bool of_tables = !subjects.table.empty();
  const std::string tables = of_tables ? subjects.table : "*";
  const std::string query = fmt::format(R"(
      SELECT DISTINCT database, {} AS table_name FROM copies
      WHERE source = $1 AND target = $2 AND {} AND {}
        AND table_name <> '' AND state = 'in_sync' AND NOT is_dropped ORDER BY 1, 2)",
                                        of_tables ? "table_name" : "''",
                                        matches_glob("database", "$3::text", subjects.database),
                                        matches_glob("table_name", "$4::text", tables));
  std::vector<TableName> names;
  for (const Row& row : database_.query(query, source_, target_, subjects.database, tables))
    names.push_back({row.text("database"), row.text("table_name")});
  return names;
}

std::vector<TableName> PostgresReplayStore::copied_to(const std::string& location) {
  const Rows rows = database_.query(R"(
      SELECT database, table_name FROM copies
      WHERE source = $1 AND target = $2 AND detail = $3
        AND table_name <> '' AND state = 'in_sync' AND NOT is_dropped ORDER BY 1, 2)",
                                    source_, target_, location);
  std::vector<TableName> names;
  for (const Row& row : rows) names.push_back({row.text("database"), row.text("table_name")});
  return names;
}

bool PostgresReplayStore::is_on_its_way(const TableName& table) {
  const std::string brings_it = R"(
      CASE WHEN coalesce(scope, 'table') = 'table' THEN (database, table_name) = ($3, $4)
           ELSE table_name <> '' AND (database = $3 OR database ~ '[*?]') END)";
  const std::string writes = has_purpose(may_bring_tables);
  const std::string query =
      fmt::format(R"(
      SELECT FROM pending WHERE source = $1 AND target IN ('', $2) AND snapshot_target IS NULL
        AND (database, table_name) = ($3, $4) AND statement_type IN ('CREATE_TABLE', 'RENAME_TABLE')
      UNION ALL
      SELECT FROM {2} WHERE {0} AND {1}
      UNION ALL
      SELECT FROM {3} AS requests WHERE {0} AND {1} LIMIT 1)",
                  brings_it, writes, kPiecesOnRoute,
                  filed_near("resync_requests WHERE " + kIsNoCheck, table.as<TablePattern>()));
  return !query_by_index(database_, query, source_, target_, table.database, table.table).empty();
}

std::vector<CopyName> PostgresReplayStore::copy_names(const TablePattern& subjects) {
  Batch batch = indexed_batch();
  batch.query(
      fmt::format("SELECT * FROM copy_names WHERE source = $1 AND target = $2 AND {} AND {}",
                  matches_glob("database", "$3::text", subjects.database),
                  matches_glob("table_name", "$4::text", subjects.table)),
      source_, target_, subjects.database, subjects.table);
  return copy_names_in(database_.run_batch(batch));
}

std::vector<CopyName> PostgresReplayStore::copy_names_with(const std::vector<TableName>& names) {
  Columns given(2);
  for (const TableName& name : names) given.add(name.database, name.table);
  Batch batch = indexed_batch();
  batch.query(R"(
      SELECT DISTINCT found.* FROM unnest($3::text[], $4::text[]) AS given (of_database, name), LATERAL (
        SELECT * FROM copy_names WHERE (source, target, database, table_name) = ($1, $2, of_database, name)
        UNION ALL
        SELECT * FROM copy_names
        WHERE (source, target, target_database, target_table) = ($1, $2, of_database, name)) AS found)",
              source_, target_, given);
  return copy_names_in(database_.run_batch(batch));
}

void PostgresReplayStore::tell_other_routes_of_drop(const std::string& metastore,
                                                    const std::string& database) {
  for (const Row& user : query_by_index(database_, R"(
      SELECT users.* FROM routes, LATERAL (
        SELECT source, database FROM copies
        WHERE (source, target, database, table_name) = (routes.source, $2, $3, '')
        UNION
        SELECT source, database FROM copy_names
        WHERE (source, target, target_database, target_table) = (routes.source, $2, $3, '')) AS users
      WHERE routes.source <> $1 AND routes.target = $2 AND has_rules)",
                                        source_, metastore, database)) {
    request_resyncs(database_, user.text("source"),
                    {resync_after_drop(database, metastore, user.text("database"))});
  }
}

void PostgresReplayStore::set_copy_name(const CopyName& name, bool is_known) {
  database_.query(
      is_known ? "INSERT INTO copy_names VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT DO NOTHING"
               : "DELETE FROM copy_names WHERE (source, target, database, table_name, "
                 "target_database, target_table) = ($1, $2, $3, $4, $5, $6)",
      source_, target_, name.subject.database, name.subject.table, name.name.database,
      name.name.table);
}

std::set<std::string> PostgresReplayStore::own_functions(const std::string& database) {
  std::set<std::string> prints;
  for (const Row& row : database_.query(
           "SELECT print FROM own_functions WHERE (source, target, database) = ($1, $2, $3)",
           source_, target_, database)) {
    prints.insert(row.text("print"));
  }
  return prints;
}

void PostgresReplayStore::set_own_function(const std::string& database, const std::string& print,
                                           bool is_own) {
  database_.query(
      is_own
          ? "INSERT INTO own_functions VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING"
          : "DELETE FROM own_functions WHERE (source, target, database, print) = ($1, $2, $3, $4)",
      source_, target_, database, print);
}

void PostgresReplayStore::refresh_dependents(Sql& sql, const ReplayCommit& commit) const {
  if (commit.dependencies.empty() && commit.rebuilt.empty()) return;
  Columns pairs(4);
  for (const auto& [subject, other] : commit.dependencies)
    pairs.add(subject.database, subject.table, other.database, other.table);
  Columns rebuilt(2);
  for (const TableName& table : commit.rebuilt) rebuilt.add(table.database, table.table);
  sql.query(R"(
      WITH added AS (
        INSERT INTO dependencies
        SELECT $1, $2, * FROM unnest($3::text[], $4::text[], $5::text[], $6::text[])
        ON CONFLICT DO NOTHING RETURNING database, table_name),
      dependents (of_database, name) AS (
        TABLE added UNION
        SELECT found.* FROM unnest($7::text[], $8::text[]) AS given (of_database, name), LATERAL (
          SELECT database, table_name FROM dependencies
          WHERE (source, target, on_database, on_table) = ($1, $2, of_database, name) OFFSET 0) AS found),
      replaced AS (
        DELETE FROM resync_requests WHERE id = ANY (ARRAY(
          SELECT earlier.id FROM dependents, LATERAL (
            SELECT id FROM resync_requests
            WHERE (source, target, database, table_name, purpose, consent)
              = ($1, $2, of_database, name, 'definition', 'usual') OFFSET 0) AS earlier))),
      asked AS (
        INSERT INTO resync_requests (source, target, scope, database, table_name, purpose, consent, reason)
        SELECT $1, $2, 'table', of_database, name, 'definition', 'usual', 'a table that it depends on may have changed'
        FROM dependents RETURNING id)
      SELECT pg_notify('hms_sync', $9) FROM asked LIMIT 1)",
            source_, target_, pairs, rebuilt, capture_unit(source_));
}

void PostgresReplayStore::delete_attempts(Sql& sql,
                                          const std::map<TableName, Sequence>& retried) const {
  for (const auto& [subject, before] : retried) {
    // A snapshot has one target, so its outcome there is its only one.
    sql.query(R"(
        WITH ended AS (
          DELETE FROM outcomes WHERE target = $2 AND sequence = ANY (ARRAY(
            SELECT sequence FROM events WHERE (source, database, table_name) = ($1, $3, $4)
              AND statement_type = 'SNAPSHOT' AND sequence < $5::bigint AND captured_at >= (
                SELECT since FROM doubts WHERE (source, target, database, table_name) = ($1, $2, $3, $4))))
          RETURNING sequence)
        DELETE FROM events WHERE sequence = ANY (ARRAY(TABLE ended)))",
              source_, target_, subject.database, subject.table, before);
    // A drop that is refused has been archived each time.
    sql.query(R"(
        DELETE FROM dropped_tables AS earlier
        WHERE (source, target, database, table_name) = ($1, $2, $3, $4) AND EXISTS (
          SELECT FROM dropped_tables AS later
          WHERE (source, target, database, table_name, kind) = ($1, $2, $3, $4, earlier.kind)
            AND later.id > earlier.id AND NOT EXISTS (
              SELECT digest FROM dropped_table_pieces WHERE dropped_table = earlier.id
              EXCEPT SELECT digest FROM dropped_table_pieces WHERE dropped_table = later.id AND digest IS NOT NULL)))",
              source_, target_, subject.database, subject.table);
  }
}

}  // namespace hms_sync
