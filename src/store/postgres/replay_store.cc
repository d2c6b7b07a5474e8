#include "store/postgres/replay_store.h"

#include <fmt/format.h>

#include "base/secrets.h"
#include "ledger/entries.h"
#include "store/postgres/ledger_rows.h"
#include "store/unit_names.h"

namespace hms_sync {
namespace {

const std::string kIsSubject = "(source, target, database, table_name) = ($1, $2, $3, $4)";

/// The last item for each key, since one statement may not change a row twice.
template <class Item, class KeyOf>
auto last_of_each(const std::vector<Item>& items, KeyOf key_of) {
  std::map<std::decay_t<std::invoke_result_t<KeyOf, const Item&>>, const Item*> last;
  for (const Item& item : items) last[std::invoke(key_of, item)] = &item;
  return last;
}

Doubt doubt_in(const Row& row) {
  return {.subject = {row.text("database"), row.text("table_name")},
          .state = spelled<TableState>(row.text("state")),
          .reason = row.text("reason"),
          .since = row.time("since"),
          .holds_events = row.boolean("blocking"),
          .covered_by = row.text("covered_by"),
          .attempts = static_cast<int>(row.integer("attempts")),
          .trust = spelled<DropPermission>(row.text("trust")),
          .may_adopt = row.boolean("may_adopt"),
          .held_drop = spelled<DropKind>(row.text("held_kind")),
          .partitions = spelled<Partitions>(row.text("partitions")),
          .culprit = row.text("culprit")};
}

void add_progress(Sql& sql, const std::map<JobId, JobProgress>& progress) {
  for (const auto& [job, added] : progress) {
    sql.query(R"(
        UPDATE jobs SET tables_found = tables_found + $2, tables_done = tables_done + $3,
          partitions_done = partitions_done + $4, objects_written = objects_written + $5,
          unconfirmed = unconfirmed + $6, through = greatest(through, $7::bigint),
        answer = coalesce(nullif($8, ''), answer)
        WHERE id = $1)",
              job, added.tables_found, added.tables_done, added.partitions_done,
              added.objects_written, added.unconfirmed, added.through, added.answer);
  }
}

}  // namespace

void request_resyncs(Database& database, const std::string& source,
                     const std::vector<ResyncRequest>& requests) {
  Batch batch = indexed_batch();
  add_requests(batch, source, requests);
  database.run_batch(batch);
}

std::vector<Entry> PostgresReplayStore::pending(Sequence after, size_t limit) {
  return read_pending(database_, source_, target_, after, limit);
}

ReplayState PostgresReplayStore::load() {
  ReplayState state{.state = read_unit_state(database_, lease_.unit)};
  for (const Row& row : database_.query("SELECT * FROM routes WHERE source = $1 AND target = $2",
                                        source_, target_)) {
    state.may_be_writing = row.boolean("may_be_writing");
    state.target_position = row.text("target_position");
  }
  for (const Row& row : database_.query(
           "SELECT database, table_name, state FROM named_tables WHERE source = $1 AND target = $2",
           source_, target_)) {
    state.named[{row.text("database"), row.text("table_name")}] =
        spelled<TableState>(row.text("state"));
  }
  for (const Row& row : database_.query(R"(
      SELECT database, table_name, max(not_before) AS due FROM resync_requests
      WHERE source = $1 AND target = $2 AND purpose = 'repair' AND not_before > 'epoch'
      GROUP BY database, table_name)",
                                        source_, target_)) {
    state.repairs_put_off[{row.text("database"), row.text("table_name")}] = row.time("due");
  }
  const Rows doubts =
      database_.query("SELECT * FROM doubts WHERE source = $1 AND target = $2", source_, target_);
  for (const Row& row : doubts) state.doubts.push_back(doubt_in(row));
  return state;
}

RouteMode PostgresReplayStore::mode() {
  const Rows rows = database_.query(
      "SELECT paused, promoted FROM routes WHERE source = $1 AND target = $2", source_, target_);
  if (rows.empty()) return RouteMode::kActive;
  if (rows.front().boolean("promoted")) return RouteMode::kPromoted;
  return rows.front().boolean("paused") ? RouteMode::kPaused : RouteMode::kActive;
}

std::int64_t PostgresReplayStore::probe_answered() {
  const Rows rows =
      database_.query("SELECT probe_answered FROM sources WHERE source = $1", source_);
  return rows.empty() ? 0 : rows.front().integer("probe_answered");
}

bool PostgresReplayStore::has_backlog_upstream() {
  return !query_by_index(database_, R"(
      SELECT FROM sources WHERE source = $1 AND (unread > 0 OR (
        SELECT sum(total) > 0 FROM tallies WHERE (source, target, kind) = ($1, '', 'events'))))",
                         source_)
              .empty();
}

std::map<std::string, DropDecision> PostgresReplayStore::decisions(
    const TableName& subject, DropKind kind, const std::vector<std::string>& names) {
  std::map<std::string, DropDecision> decided;
  for (const Row& row :
       database_.query("SELECT * FROM held_among($1, $2, $3, $4, $5, $6::text[])", source_, target_,
                       subject.database, subject.table, spelling(kind), names)) {
    const auto decision = spelled<DropDecision>(row.text("decision"));
    // After a rename a name may be in two drops, and a rejection counts most.
    decided[row.text("name")] = std::max(decided[row.text("name")], decision);
  }
  return decided;
}

bool PostgresReplayStore::has_held_drop(const TableName& subject) {
  return !database_
              .query("SELECT FROM held_drops WHERE " + kIsSubject, source_, target_,
                     subject.database, subject.table)
              .empty();
}

void PostgresReplayStore::commit(const ReplayCommit& commit) {
  Batch batch = fenced_batch(lease_);
  write_outcomes(batch, commit.outcomes);
  delete_attempts(batch, commit.retried);
  resolve_doubts(batch, commit.resolved);
  write_doubts(batch, commit.doubts);
  for (const HeldDropEdit& edit : commit.held_drops) edit_held_drops(batch, edit);
  add_requests(batch, source_, commit.requests);
  delete_rows(batch, "findings", commit.reexamined);
  delete_rows(batch, "findings", commit.no_longer_kept, "kind = 'kept'");
  delete_rows(batch, "findings", commit.rechecked, "kind <> 'kept'");
  write_findings(batch, commit.findings);
  write_copies(batch, commit.copies);
  write_file_waits(batch, commit.file_waits);
  refresh_dependents(batch, commit);
  add_progress(batch, commit.progress);
  for (const auto& [order, refusal] : commit.orders_done) {
    batch.query("UPDATE forget_orders SET refusal = $2 WHERE id = $1", order,
                mask_secrets_in(refusal));
  }
  if (commit.target_position) {
    batch.query("UPDATE routes SET target_position = $3 WHERE source = $1 AND target = $2", source_,
                target_, *commit.target_position);
  }
  if (!commit.state.empty()) write_unit_state(batch, lease_.unit, commit.state);
  if (commit.may_be_writing) {
    batch.query("UPDATE routes SET may_be_writing = $3 WHERE source = $1 AND target = $2", source_,
                target_, *commit.may_be_writing);
  }
  notify(batch, {kApiListener});
  database_.run_batch(batch);
}

void PostgresReplayStore::request(const std::vector<ResyncRequest>& requests) {
  request_resyncs(database_, source_, requests);
}

void PostgresReplayStore::archive(const TableName& subject, Sequence event, DropKind kind,
                                  const std::string& change) {
  // DO NOTHING would not return the id of a row that is already there.
  database_.query(R"(
      WITH dropped AS (
        INSERT INTO dropped_tables (source, target, database, table_name, sequence, kind)
        VALUES ($1, $2, $3, $4, $5, $6)
        ON CONFLICT (target, sequence, database, table_name, kind) DO UPDATE SET source = $1
        RETURNING id)
      INSERT INTO dropped_table_pieces (dropped_table, piece, change, digest)
      SELECT id, (SELECT coalesce(max(piece) + 1, 0) FROM dropped_table_pieces
                  WHERE dropped_table = id), $7, sha256(convert_to($7, 'UTF8'))
      FROM dropped ON CONFLICT (dropped_table, digest) DO NOTHING)",
                  source_, target_, subject.database, subject.table, event, spelling(kind), change);
}

void PostgresReplayStore::edit_held_drops(Sql& sql, const HeldDropEdit& edit) const {
  const auto run = [&](const std::string& statement, const TableName& subject,
                       const auto&... more) {
    sql.query(statement, source_, target_, subject.database, subject.table, more...);
  };
  switch (edit.action) {
    case HeldDropEdit::Action::kHold:
      return run("SELECT hold_drop($1, $2, $3, $4, $5, $6::text[], $7, $8::boolean)", edit.subject,
                 spelling(edit.kind), edit.names, edit.reason, edit.is_new);
    case HeldDropEdit::Action::kRelease:
      return run("SELECT release_drops($1, $2, $3, $4, $5, $6::text[])", edit.subject,
                 spelling(edit.kind), edit.names);
    case HeldDropEdit::Action::kMove:
      // An approval asked for a resync of the old name, so it is given again.
      return run(
          "UPDATE held_drops SET database = $5, table_name = $6, id = DEFAULT, decision = "
          "nullif(decision, 'approved') WHERE kind = 'partitions' AND " +
              kIsSubject,
          edit.from, edit.subject.database, edit.subject.table);
    case HeldDropEdit::Action::kClear:
      return run("DELETE FROM held_drops WHERE " + kIsSubject, edit.subject);
  }
}

void PostgresReplayStore::write_outcomes(Sql& sql, const std::vector<Outcome>& outcomes) const {
  std::map<std::string, std::vector<Sequence>> retrying_by_detail;
  std::vector<Outcome> final_outcomes;
  std::vector<Sequence> ended;
  for (const Outcome& outcome : outcomes) {
    if (outcome.status == Status::kRetrying) {
      retrying_by_detail[mask_secrets_in(outcome.detail)].push_back(outcome.sequence);
    } else {
      final_outcomes.push_back({outcome.sequence, target_, outcome.status, outcome.detail});
      ended.push_back(outcome.sequence);
    }
  }
  for (const auto& [detail, sequences] : retrying_by_detail) {
    sql.query(R"(
        UPDATE pending SET retrying_at = now(), retrying_detail = $4
        WHERE source = $1 AND target = $2 AND sequence = ANY ($3::bigint[])
          AND retrying_at IS NULL)",
              source_, target_, sequences, detail);
  }
  add_outcomes(sql, source_, final_outcomes);
  end_pending(sql, source_, target_, ended);
}

void PostgresReplayStore::supersede_held(Sql& sql,
                                         const std::map<TableName, Sequence>& before) const {
  if (before.empty()) return;
  Columns limits(2);
  for (const auto& [subject, limit] : before)
    limits.add(fmt::format("{}/{}/{}", source_, subject.database, subject.table), limit);
  // By subject alone, or the planner may choose to read all of the target's outcomes.
  sql.query(R"(
      UPDATE outcomes SET superseded_at = now(), unresolved_subject = NULL
      WHERE ctid = ANY (ARRAY(
        SELECT held.ctid FROM unnest($2::text[], $3::bigint[]) AS given (subject, before), LATERAL (
          SELECT ctid, target, sequence FROM outcomes WHERE unresolved_subject = subject
          OFFSET 0) AS held
        WHERE target = $1 AND sequence < before)))",
            target_, limits);
}

void PostgresReplayStore::resolve_doubts(Sql& sql,
                                         const std::map<TableName, Sequence>& resolved) const {
  if (resolved.empty()) return;
  std::vector<TableName> subjects;
  subjects.reserve(resolved.size());
  for (const auto& [subject, before] : resolved) subjects.push_back(subject);
  delete_rows(sql, "doubts", subjects);
  delete_rows(sql, "resync_requests", subjects, "purpose = 'definition' AND not_before > 'epoch'");
  supersede_held(sql, resolved);
  // A halt holds events without raising doubts, some under names that no listing will ever show.
  const auto everything = resolved.find({"*", ""});
  if (everything == resolved.end()) return;
  sql.query(R"(
      UPDATE outcomes SET superseded_at = now(), unresolved_subject = NULL
      WHERE starts_with(unresolved_subject, $1 || '/') AND unresolved_subject IS NOT NULL
        AND target = $2 AND sequence < $3::bigint
        AND unresolved_subject NOT IN (SELECT concat_ws('/', source, database, table_name)
                                       FROM doubts WHERE source = $1 AND target = $2))",
            source_, target_, everything->second);
}

void PostgresReplayStore::write_doubts(Sql& sql, const std::vector<Doubt>& doubts) const {
  if (doubts.empty()) return;
  Columns rows(13);
  for (const auto& [subject, doubt] : last_of_each(doubts, &Doubt::subject)) {
    rows.add(subject.database, subject.table, spelling(doubt->state), doubt->reason, doubt->since,
             doubt->holds_events, doubt->covered_by, doubt->attempts, spelling(doubt->trust),
             doubt->may_adopt, spelling(doubt->held_drop), spelling(doubt->partitions),
             doubt->culprit);
  }
  sql.query(R"(
      INSERT INTO doubts (source, target, database, table_name, state, reason, since, blocking,
                          covered_by, attempts, trust, may_adopt, held_kind, partitions, culprit)
      SELECT $1, $2, * FROM unnest($3::text[], $4::text[], $5::text[], $6::text[],
        $7::timestamptz[], $8::boolean[], $9::text[], $10::integer[], $11::text[],
        $12::boolean[], $13::text[], $14::text[], $15::text[])
      ON CONFLICT (source, target, database, table_name) DO UPDATE SET
        state = excluded.state, reason = excluded.reason, since = excluded.since,
        blocking = excluded.blocking, covered_by = excluded.covered_by,
        attempts = excluded.attempts, trust = excluded.trust,
        may_adopt = excluded.may_adopt, held_kind = excluded.held_kind,
        partitions = excluded.partitions, culprit = excluded.culprit)",
            source_, target_, rows);
}

void PostgresReplayStore::write_findings(Sql& sql, const std::vector<Finding>& findings) const {
  if (findings.empty()) return;
  const auto key_of = [](const Finding& finding) {
    return std::tuple(finding.subject, finding.kind, finding.object, finding.field);
  };
  Columns rows(9);
  for (const auto& [key, finding] : last_of_each(findings, key_of)) {
    rows.add(finding->subject.database, finding->subject.table, spelling(finding->kind),
             finding->object, finding->field, finding->on_source, finding->on_target,
             finding->job == kNoJob ? std::nullopt : std::optional(finding->job), finding->words);
  }
  sql.query(R"(
      INSERT INTO findings (source, target, database, table_name, kind, object, field, on_source,
                            on_target, job, words)
      SELECT $1, $2, * FROM unnest($3::text[], $4::text[], $5::text[], $6::text[], $7::text[],
                                   $8::text[], $9::text[], $10::bigint[], $11::text[])
      ON CONFLICT (source, target, database, table_name, kind, hashtextextended(object, 0),
                   hashtextextended(field, 0))
      DO UPDATE SET on_source = excluded.on_source, on_target = excluded.on_target,
        job = excluded.job, words = excluded.words, at = now())",
            source_, target_, rows);
}

void PostgresReplayStore::write_copies(Sql& sql,
                                       const decltype(ReplayCommit::copies)& copies) const {
  std::vector<TableName> outside;
  std::vector<TableName> gone;
  Columns rows(5);
  for (const auto& [table, copy] : copies) {
    if (!copy || copy->is_dropped || copy->state != TableState::kInSync) gone.push_back(table);
    if (copy) {
      rows.add(table.database, table.table, spelling(copy->state), copy->detail, copy->is_dropped);
    } else {
      outside.push_back(table);
    }
  }
  delete_rows(sql, "copies", outside);
  delete_rows(sql, "dependencies", gone);
  if (rows.empty()) return;
  sql.query(R"(
      INSERT INTO copies (source, target, database, table_name, state, detail, is_dropped)
      SELECT $1, $2, * FROM unnest($3::text[], $4::text[], $5::text[], $6::text[], $7::boolean[])
      ON CONFLICT (source, target, database, table_name) DO UPDATE SET
        state = excluded.state, detail = excluded.detail, is_dropped = excluded.is_dropped,
        at = now())",
            source_, target_, rows);
}

void PostgresReplayStore::delete_rows(Sql& sql, std::string_view from,
                                      const std::vector<TableName>& subjects,
                                      std::string_view condition) const {
  if (subjects.empty()) return;
  Columns names(2);
  for (const TableName& subject : subjects) names.add(subject.database, subject.table);
  // Each is looked up by itself. Given a list, the planner may choose to read a whole database's.
  sql.query(fmt::format(R"(
      DELETE FROM {0} WHERE ctid = ANY (ARRAY(
        SELECT found.ctid FROM unnest($3::text[], $4::text[]) AS given (of_database, of_table), LATERAL (
          SELECT ctid FROM {0}
          WHERE (source, target, database, table_name) = ($1, $2, of_database, of_table) AND {1}
          OFFSET 0) AS found)))",
                        from, condition),
            source_, target_, names);
}

}  // namespace hms_sync
