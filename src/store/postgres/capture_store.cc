#include "store/postgres/capture_store.h"

#include <fmt/format.h>

#include <span>
#include <utility>

#include "ledger/entries.h"
#include "ledger/resync_policy.h"
#include "store/postgres/ledger_rows.h"
#include "store/unit_names.h"

namespace hms_sync {
namespace {

void add_unrecorded(Sql& sql, const std::string& source, std::span<const CapturedEvent> events) {
  std::vector<const Entry*> entries;
  for (const CapturedEvent& event : events) entries.push_back(&event.entry);
  SqlParameters parameters;
  parameters.add(source);
  const std::string given = select_entries(entries, parameters);
  sql.execute(fmt::format(R"(
      INSERT INTO pending (source, target, sequence, {1})
      SELECT $1, '', nextval('events_sequence_seq'), {1} FROM ({0}) AS given ORDER BY position)",
                          given, kEntryColumns),
              parameters);
}

void add_recorded(Sql& sql, const std::string& source, std::span<const CapturedEvent> events,
                  PayloadPacker& packer) {
  std::vector<const Entry*> entries;
  std::vector<PayloadOfEvent> payloads;
  for (const auto& [entry, payload] : events) {
    entries.push_back(&entry);
    payloads.push_back({entry.event_id, payload});
  }
  const PackedPayloads packed = packer.pack(payloads);
  if (packed.new_dictionary) {
    sql.query("INSERT INTO dictionaries (source, content) VALUES ($1, decode($2, 'base64'))",
              source, *packed.new_dictionary);
  }
  SqlParameters parameters;
  parameters.add(source);
  parameters.add(packed.payloads);
  const std::string given = select_entries(entries, parameters);
  // The source's last dictionary is asked for in an order that only its own index gives.
  sql.execute(fmt::format(R"(
      WITH given AS ({0}),
      recorded AS (
        INSERT INTO events (event_id, source, database, table_name, statement_type, generated_at,
                            previous_database, previous_table_name, dictionary, packed)
        SELECT event_id, $1, database, table_name, statement_type, generated_at, previous_database,
          previous_table_name,
          (SELECT id FROM dictionaries WHERE source <= $1 ORDER BY source DESC, id DESC LIMIT 1),
          decode(packed, 'base64')
        FROM given JOIN unnest($2::text[]) WITH ORDINALITY AS payload (packed, position)
          USING (position)
        ORDER BY position
        ON CONFLICT (event_id) DO NOTHING RETURNING sequence, event_id)
      INSERT INTO pending (source, target, sequence, {1})
      SELECT $1, '', recorded.sequence, {1} FROM recorded JOIN given USING (event_id)
      ORDER BY position
      ON CONFLICT DO NOTHING)",
                          given, kEntryColumns),
              parameters);
}

void add_events(Sql& sql, const std::string& source, const std::vector<CapturedEvent>& events,
                PayloadPacker& packer) {
  const auto is_passing = [](const CapturedEvent& each) {
    return is_unrecorded(each.entry.intent.purpose);
  };
  for (auto first = events.begin(); first != events.end();) {
    const auto end = std::ranges::find(first, events.end(), !is_passing(*first), is_passing);
    if (is_passing(*first)) {
      add_unrecorded(sql, source, {first, end});
    } else {
      add_recorded(sql, source, {first, end}, packer);
    }
    first = end;
  }
  if (!events.empty()) notify(sql, {route_unit(source)});
}

void add_activity(Sql& sql, const std::string& source, const CaptureCommit& commit) {
  if (commit.activity.empty()) return;
  Columns rows(3);
  for (const auto& [table, time] : commit.activity) rows.add(table.database, table.table, time);
  sql.query(R"(
      WITH given (database, name, at) AS (
        SELECT * FROM unnest($2::text[], $3::text[], $4::timestamptz[])),
      gone AS (
        DELETE FROM table_activity AS known USING given
        WHERE (source, known.database, table_name) = ($1, given.database, name) AND at IS NULL)
      INSERT INTO table_activity (source, database, table_name, changed_at)
      SELECT $1, * FROM given WHERE at IS NOT NULL
      ON CONFLICT (source, database, table_name) DO UPDATE SET changed_at = excluded.changed_at
      WHERE table_activity.changed_at < excluded.changed_at)",
            source, rows);
}

void advance_requests(Sql& sql, const std::vector<ResyncRequest>& requests) {
  for (const ResyncRequest& request : requests) {
    sql.query("UPDATE resync_requests SET run = $2, cursor = $3 WHERE id = $1", request.id,
              request.run, request.cursor);
  }
}

void restart_runs(Sql& sql, const std::string& source, const std::set<TableName>& tables) {
  if (tables.empty()) return;
  Columns names(2);
  for (const TableName& table : tables) names.add(table.database, table.table);
  sql.query(R"(
      UPDATE resync_requests SET run = '', cursor = ''
      WHERE id = ANY (ARRAY(
        SELECT begun.id FROM routes, unnest($2::text[], $3::text[]) AS given (database, name),
          LATERAL (SELECT id FROM resync_requests
                   WHERE (source, target, database, table_name)
                       = ($1, routes.target, given.database, name)
                     AND scope = 'table' AND run <> '' OFFSET 0) AS begun
        WHERE routes.source = $1)))",
            source, names);
}

}  // namespace

std::string PostgresCaptureStore::position() { return read_unit_state(database_, lease_.unit); }

CaptureWork PostgresCaptureStore::work(Time now) {
  // An edit that is not yet examined may be this source's first rule.
  Batch batch = indexed_batch();
  batch.query(R"(
      SELECT (SELECT probe FROM sources WHERE source = $1) AS probe,
        edited <> accepted OR
          (SELECT bool_or(source = $1) IS NOT false FROM routes
           WHERE has_rules AND $1 IN (source, target)) AS publishes,
        EXISTS (SELECT FROM resync_requests WHERE source = $1) AS has_requests
      FROM config_version)",
              source_);
  const Row row = database_.run_batch(batch).at(0);
  CaptureWork work{.publishes = row.boolean("publishes"), .probe = row.integer("probe")};
  if (row.boolean("has_requests")) work.targets = due_requests(now);
  return work;
}

std::vector<TargetWork> PostgresCaptureStore::due_requests(Time now) {
  Batch batch = indexed_batch();
  // Retries are found by their time, so that those still to come are never read.
  batch.query(
      fmt::format(R"(
      WITH route AS MATERIALIZED (
        SELECT target, promoted OR halt_reason IS NOT NULL AS is_stopped,
          (SELECT count(*) FROM pending
           WHERE source = $1 AND snapshot_target = routes.target) AS in_flight
        FROM routes WHERE source = $1 AND queue_error IS NULL)
      SELECT in_flight, due.* FROM route, LATERAL (
        (SELECT * FROM resync_requests WHERE {0} AND not_before <= 'epoch'
         ORDER BY priority, id LIMIT 64)
        UNION ALL
        (SELECT * FROM resync_requests WHERE {0} AND not_before > 'epoch' AND not_before <= $2
         ORDER BY not_before LIMIT 1000)
        ORDER BY priority, id LIMIT 64) AS due
      ORDER BY due.target, priority, id)",
                  "source || '>' || target = $1 || '>' || route.target AND (NOT is_stopped OR " +
                      has_purpose(is_served_when_stopped) + ")"),
      source_, now);
  std::vector<TargetWork> targets;
  for (const Row& row : database_.run_batch(batch)) {
    ResyncRequest request = request_in(row);
    if (targets.empty() || targets.back().target != request.target) {
      targets.push_back({request.target, static_cast<size_t>(row.integer("in_flight"))});
    }
    targets.back().requests.push_back(std::move(request));
  }
  return targets;
}

void PostgresCaptureStore::commit(const CaptureCommit& commit) {
  Batch batch = fenced_batch(lease_);
  // A commit that fails may or may not have stored a dictionary, so the next begins afresh.
  PayloadPacker packer = std::exchange(packer_, {});
  add_events(batch, source_, commit.events, packer);
  add_activity(batch, source_, commit);

  advance_requests(batch, commit.advanced_requests);
  restart_runs(batch, source_, commit.restarted_tables);
  if (!commit.finished_requests.empty()) {
    batch.query("DELETE FROM resync_requests WHERE id = ANY ($1::bigint[])",
                commit.finished_requests);
  }
  // After those above, or a request that has just been served would pass for a repeat of a new one.
  add_requests(batch, source_, commit.new_requests);
  add_notices(batch, source_, commit.notices);
  if (!commit.halt.empty()) {
    batch.query("UPDATE routes SET halt_reason = $2 WHERE source = $1 AND has_rules", source_,
                commit.halt);
  }
  batch.query(R"(
      UPDATE sources SET probe_answered = greatest(probe_answered, least(probe, $2::bigint)),
        unread = $3, unread_since = $4
      WHERE source = $1)",
              source_, commit.probe_answered, commit.unread, commit.unread_since);
  write_unit_state(batch, lease_.unit, commit.position);
  notify(batch, {kApiListener});
  database_.run_batch(batch);
  packer_ = std::move(packer);
}

void PostgresCaptureStore::record_feed(std::optional<Duration> log_retention,
                                       std::optional<std::int64_t> polling_requests_per_day) {
  database_.query(R"(
      UPDATE sources SET log_retention_seconds = extract(epoch FROM $2::interval),
        polling_requests_per_day = $3
      WHERE source = $1)",
                  source_, log_retention, polling_requests_per_day);
}

}  // namespace hms_sync
