#include "store/postgres/ledger_rows.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <boost/algorithm/string/split.hpp>

#include "base/secrets.h"
#include "ledger/resync_policy.h"
#include "ledger/shared_job.h"
#include "store/unit_names.h"

namespace hms_sync {
namespace {

/// Listings ask for all of their tables at once, and a row takes a kilobyte until it is sent.
constexpr std::ptrdiff_t kRequestsPerStatement = 1000;

Intent intent_in(const Row& row) {
  return {.job = row.integer("job"),
          .purpose = spelled<Purpose>(row.text("purpose")),
          .permission = spelled<DropPermission>(row.text("consent"))};
}

Entry entry_in(const Row& row) {
  Entry entry{.sequence = row.integer("sequence"),
              .event_id = row.text("event_id"),
              .type = spelled<StatementType>(row.text("statement_type")),
              .subject = {row.text("database"), row.text("table_name")},
              .generated_at = row.time("generated_at")};
  for (const std::int64_t offset : row.integers("offsets")) entry.offsets.emplace_back(offset);
  if (!row.is_null("previous_database")) {
    entry.previous = TableName{row.text("previous_database"), row.text("previous_table_name")};
  }
  if (!row.is_null("snapshot_target")) {
    entry.snapshot_target = row.text("snapshot_target");
    entry.scope = spelled<Scope>(row.text("scope"));
    entry.intent = intent_in(row);
  }
  return entry;
}

std::string as_lines(const std::vector<std::string>& names) {
  return names.empty() ? "" : fmt::format("{}\n", fmt::join(names, "\n"));
}

std::vector<std::string> lines_in(const std::string& text) {
  std::vector<std::string> names;
  boost::split(names, text, [](char c) { return c == '\n'; });
  names.pop_back();
  return names;
}

template <class Value>
std::optional<Value> null_unless(bool present, Value value) {
  return present ? std::optional(std::move(value)) : std::nullopt;
}

void insert_requests(Sql& sql, const std::string& source, std::span<const ResyncRequest> requests) {
  Columns rows(14);
  for (const ResyncRequest& request : requests) {
    rows.add(request.target, spelling(request.scope), request.subject.database,
             request.subject.table, request.intent.job, spelling(request.intent.purpose),
             spelling(request.intent.permission), request.reason, request.not_before,
             request.copied_at, request.run, request.cursor,
             pattern_of_job({&request, requests.data() + requests.size()}),
             as_lines(request.partitions));
  }
  sql.query(R"(
      WITH wanted AS MATERIALIZED (
        SELECT given.*, coalesce(routes.target, addressee) AS target,
          CASE WHEN job = $2::bigint THEN nextval('jobs_id_seq')
               WHEN job = $17::bigint THEN currval('jobs_id_seq') ELSE nullif(job, 0) END AS job_id
        FROM unnest($3::text[], $4::text[], $5::text[], $6::text[], $7::bigint[], $8::text[],
                    $9::text[], $10::text[], $11::timestamptz[], $12::timestamptz[], $13::text[],
                    $14::text[], $15::text[], $16::text[])
          WITH ORDINALITY AS given (addressee, scope, database, table_name, job, purpose, consent,
                                    reason, not_before, copied_at, run, cursor, pattern, partitions, position)
        LEFT JOIN routes ON addressee = '' AND source = $1 AND has_rules
        WHERE addressee <> '' OR routes.target IS NOT NULL
        ORDER BY position, routes.target),
      opened AS (
        INSERT INTO jobs (id, source, target, purpose, pattern, reason, tables_found)
        SELECT job_id, $1, target, replace(purpose, 'bulk_', ''), pattern, reason,
          (SELECT count(*) FROM wanted AS part
           WHERE (part.job_id, part.scope, part.purpose) = (wanted.job_id, 'table', 'first_copy'))
        FROM wanted WHERE job = $2::bigint),
      replaced AS (
        DELETE FROM resync_requests WHERE id = ANY (ARRAY(
          SELECT earlier.id FROM wanted, LATERAL (
            SELECT id FROM resync_requests
            WHERE (source, target, database, table_name, purpose, consent)
              = ($1, wanted.target, wanted.database, wanted.table_name, 'definition', wanted.consent)
            OFFSET 0) AS earlier
          WHERE wanted.purpose = 'definition')))
      INSERT INTO resync_requests (source, target, scope, database, table_name, job, purpose,
                                   consent, reason, not_before, copied_at, run, cursor, partitions)
    SELECT $1, target, scope, database, table_name, job_id, purpose, consent, reason, not_before,
        copied_at, run, cursor, partitions
    FROM wanted
      WHERE job_id IS NOT NULL OR purpose = 'definition' OR not_before > 'epoch' OR NOT EXISTS (
        SELECT FROM resync_requests
        WHERE (source, target, database, table_name, scope, purpose, consent, run, not_before)
          = ($1, wanted.target, wanted.database, wanted.table_name, wanted.scope, wanted.purpose,
             wanted.consent, '', 'epoch') AND job IS NULL OFFSET 0))",
            source, kNewJob, rows, kSameJob);
}

}  // namespace

Batch indexed_batch() {
  Batch batch;
  batch.query(kUseIndexes);
  return batch;
}

Batch fenced_batch(const Lease& lease) {
  Batch batch = indexed_batch();
  batch.query("SELECT hold_lease($1, $2, $3)", lease.unit, lease.session, lease.epoch);
  return batch;
}

std::string read_unit_state(Sql& sql, const std::string& unit) {
  const Rows rows = sql.query("SELECT state FROM units WHERE name = $1", unit);
  return rows.empty() ? "" : rows.front().text("state");
}

void write_unit_state(Sql& sql, const std::string& unit, const std::string& state) {
  sql.query("UPDATE units SET state = $2 WHERE name = $1", unit, state);
}

std::string select_entries(const std::vector<const Entry*>& entries, SqlParameters& parameters) {
  Columns rows(14);
  for (const Entry* entry : entries) {
    const bool renamed = entry->previous.has_value();
    const TableName previous = entry->previous.value_or(TableName{});
    const bool snapshot = !entry->snapshot_target.empty();
    rows.add(entry->sequence, entry->event_id, entry->offsets, spelling(entry->type),
             entry->subject.database, entry->subject.table, null_unless(renamed, previous.database),
             null_unless(renamed, previous.table), entry->generated_at,
             null_unless(snapshot, entry->snapshot_target),
             null_unless(snapshot, spelling(entry->scope)),
             null_unless(snapshot && entry->intent.job != kNoJob, entry->intent.job),
             null_unless(snapshot, spelling(entry->intent.purpose)),
             null_unless(snapshot, spelling(entry->intent.permission)));
  }
  std::vector<std::string> arrays;
  for (const char* type : {"bigint", "uuid", "text", "text", "text", "text", "text", "text",
                           "timestamptz", "text", "text", "bigint", "text", "text"}) {
    arrays.push_back(
        fmt::format("${}::{}[]", parameters.values().size() + arrays.size() + 1, type));
  }
  parameters.add(rows);
  // An array cannot hold arrays of different lengths, so the offsets travel as text.
  return fmt::format(R"(
      SELECT sequence, event_id, offsets::bigint[], statement_type, database, table_name,
        previous_database, previous_table_name, generated_at, snapshot_target, scope, job, purpose,
        consent, position
      FROM unnest({}) WITH ORDINALITY AS entry (sequence, {}, position))",
                     fmt::join(arrays, ", "), kEntryColumns);
}

std::vector<Entry> read_pending(Database& database, const std::string& source,
                                const std::string& target, Sequence after, size_t limit) {
  // Only the primary key gives this order. The index on sequence would walk other routes' backlogs.
  Batch batch = indexed_batch();
  batch.query("SELECT sequence, " + kEntryColumns + R"(
      FROM pending WHERE source = $1 AND (target, sequence) > ($2, $3::bigint) AND target <= $2
      ORDER BY target, sequence LIMIT $4)",
              source, target, after, limit);
  std::vector<Entry> entries;
  for (const Row& row : database.run_batch(batch)) entries.push_back(entry_in(row));
  return entries;
}

void end_pending(Sql& sql, const std::string& source, const std::string& target,
                 const std::vector<Sequence>& sequences) {
  if (sequences.empty()) return;
  sql.query(R"(
      WITH ended AS (
        DELETE FROM pending WHERE source = $1 AND target = $2 AND sequence = ANY ($3::bigint[])
        RETURNING snapshot_target)
      SELECT pg_notify('hms_sync', $4) FROM ended WHERE snapshot_target IS NOT NULL LIMIT 1)",
            source, target, sequences, capture_unit(source));
}

void add_outcomes(Sql& sql, const std::string& source, const std::vector<Outcome>& outcomes) {
  if (outcomes.empty()) return;
  Columns rows(4);
  for (const Outcome& outcome : outcomes) {
    rows.add(outcome.sequence, outcome.target, spelling(outcome.status),
             null_unless(!outcome.detail.empty(), mask_secrets_in(outcome.detail)));
  }
  sql.query(R"(
      WITH recorded AS (
        INSERT INTO outcomes (sequence, target, status, detail, queued_at, retrying_at,
                              retrying_detail, unresolved_subject)
        SELECT given.*, queued_at, retrying_at, retrying_detail,
          CASE WHEN status IN ('Held', 'Failed') THEN
            (SELECT concat_ws('/', source, database,
                              -- A listing's doubt is its database's.
                              CASE WHEN scope <> 'table' THEN '' ELSE table_name END)
             FROM pending WHERE source = $1 AND target IN ('', given.target)
               AND sequence = given.sequence LIMIT 1) END
        FROM unnest($2::bigint[], $3::text[], $4::text[], $5::text[])
          AS given (sequence, target, status, detail)
        LEFT JOIN LATERAL (
          SELECT queued_at, retrying_at, retrying_detail, purpose FROM pending
          WHERE source = $1 AND target = given.target AND sequence = given.sequence LIMIT 1
        ) AS waited ON true
        WHERE NOT )" +
                has_purpose(is_unrecorded) + R"(
          -- Release 0.1.0 recorded the pieces of checks too.
          OR (SELECT true FROM events WHERE sequence = given.sequence)
        ON CONFLICT DO NOTHING RETURNING target, status)
      INSERT INTO outcome_counts (source, target, status, total)
      SELECT $1::text, target, status, count(*) FROM recorded GROUP BY 2, 3 ORDER BY 2, 3
      ON CONFLICT (source, target, status)
      DO UPDATE SET total = outcome_counts.total + excluded.total)",
            source, rows);
}

void add_requests(Sql& sql, const std::string& source, const std::vector<ResyncRequest>& requests) {
  if (requests.empty()) return;
  const std::vector<ResyncRequest> kept = without_repeats(requests);
  for (auto first = kept.begin(); first != kept.end();) {
    auto end = std::ranges::next(first, kRequestsPerStatement, kept.end());
    // A job counts its tables as it is opened.
    while (end != kept.end() && end->intent.job == kSameJob) ++end;
    insert_requests(sql, source, {first, end});
    first = end;
  }
  notify(sql, {capture_unit(source)});
}

ResyncRequest request_in(const Row& row) {
  return {.id = row.integer("id"),
          .target = row.text("target"),
          .scope = spelled<Scope>(row.text("scope")),
          .subject = {row.text("database"), row.text("table_name")},
          .intent = intent_in(row),
          .reason = row.text("reason"),
          .not_before = row.time("not_before"),
          .copied_at = row.optional_time("copied_at"),
          .run = row.text("run"),
          .cursor = row.text("cursor"),
          .partitions = lines_in(row.text("partitions"))};
}

Standing standing_in(const Row& row) {
  return {.subject = {row.text("database"), row.text("table_name")},
          .state = spelled<TableState>(row.text("state")),
          .reason = row.text("reason"),
          .attempts = static_cast<int>(row.integer("attempts")),
          .source_lacks_it =
              row.text("state") == spelling(TableState::kKept) && row.boolean("source_lacks_it")};
}

std::vector<CopyName> copy_names_in(const Rows& rows) {
  std::vector<CopyName> names;
  names.reserve(rows.size());
  for (const Row& row : rows) {
    names.push_back({{row.text("database"), row.text("table_name")},
                     {row.text("target_database"), row.text("target_table")}});
  }
  return names;
}

std::string like_of(const std::string& glob) {
  return fmt::format(
      R"(translate(replace(replace(replace({}, '\', '\\'), '%', '\%'), '_', '\_'), '*?', '%_'))",
      glob);
}

std::string matches_glob(const std::string& column, const std::string& parameter,
                         const std::string& glob) {
  return column + (has_wildcard(glob) ? " LIKE " + like_of(parameter) : " = " + parameter);
}

std::string rows_near(const std::string& rows, const TablePattern& name,
                      const std::string& database, const std::string& table) {
  // Each pair is looked up by itself. With IN, the planner may choose to read all and filter them.
  std::string keys;
  std::string condition;
  if (!has_wildcard(name.database)) {
    keys += "(SELECT '' UNION SELECT $3::text) AS databases (near_database), ";
    condition += " AND " + database + " = near_database";
  }
  if (!has_wildcard(name.table)) {
    keys += "(SELECT '' UNION SELECT $4::text) AS tables (near_table), ";
    condition += " AND " + table + " = near_table";
  }
  return fmt::format("(SELECT found.* FROM {} LATERAL (SELECT * FROM {}{} OFFSET 0) AS found)",
                     keys, rows, condition);
}

std::string filed_near(const std::string& rows, const TablePattern& name) {
  return rows_near(rows + " AND source || '>' || target = $1::text || '>' || $2::text", name,
                   "unless_glob(database)", "unless_glob(table_name)");
}

std::string has_purpose(bool (*test)(Purpose)) {
  std::vector<std::string> words;
  for (const char* word : words_of(Purpose())) {
    if (test(spelled<Purpose>(word))) words.emplace_back(word);
  }
  return fmt::format("coalesce(purpose, '') IN ('{}')", fmt::join(words, "', '"));
}

void add_notices(Sql& sql, const std::string& source, const std::vector<std::string>& notices) {
  if (notices.empty()) return;
  sql.query("INSERT INTO notices (source, message) SELECT $1, unnest($2::text[])", source, notices);
}

}  // namespace hms_sync
