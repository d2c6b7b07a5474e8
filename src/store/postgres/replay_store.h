#pragma once

#include "replay/ports.h"
#include "store/postgres/leases.h"

namespace hms_sync {

/// One transaction, under no lease.
void request_resyncs(Database& database, const std::string& source,
                     const std::vector<ResyncRequest>& requests);

class PostgresReplayStore : public ReplayStore {
 public:
  PostgresReplayStore(Database& database, Lease lease, std::string source, std::string target)
      : database_(database),
        lease_(std::move(lease)),
        source_(std::move(source)),
        target_(std::move(target)) {}

  std::vector<Entry> pending(Sequence after, size_t limit) override;
  ReplayState load() override;
  void load_file_waits(const TakeFileWait& take) override;
  RouteMode mode() override;
  std::int64_t probe_answered() override;
  bool has_backlog_upstream() override;
  std::vector<ForgetOrder> orders() override;
  std::vector<Standing> standings(const std::vector<TableName>& subjects) override;
  bool has_copies(const std::string& database) override;
  std::vector<TableName> copied(const TablePattern& subjects) override;
  std::vector<TableName> copied_to(const std::string& location) override;
  bool is_on_its_way(const TableName& table) override;
  std::vector<CopyName> copy_names(const TablePattern& subjects) override;
  std::vector<CopyName> copy_names_with(const std::vector<TableName>& names) override;
  void set_copy_name(const CopyName& name, bool is_known) override;
  std::set<std::string> own_functions(const std::string& database) override;
  void set_own_function(const std::string& database, const std::string& print,
                        bool is_own) override;
  std::map<std::string, DropDecision> decisions(const TableName& subject, DropKind kind,
                                                const std::vector<std::string>& names) override;
  bool has_held_drop(const TableName& subject) override;
  void commit(const ReplayCommit& commit) override;
  void request(const std::vector<ResyncRequest>& requests) override;
  void tell_other_routes_of_drop(const std::string& metastore,
                                 const std::string& database) override;
  void archive(const TableName& subject, Sequence event, DropKind kind,
               const std::string& change) override;

 private:
  void write_outcomes(Sql& sql, const std::vector<Outcome>& outcomes) const;
  void resolve_doubts(Sql& sql, const std::map<TableName, Sequence>& resolved) const;
  void supersede_held(Sql& sql, const std::map<TableName, Sequence>& before) const;
  void write_file_waits(Sql& sql, const std::map<TableName, FileWaitsEdit>& edits) const;
  void delete_attempts(Sql& sql, const std::map<TableName, Sequence>& retried) const;
  void refresh_dependents(Sql& sql, const ReplayCommit& commit) const;
  void write_doubts(Sql& sql, const std::vector<Doubt>& doubts) const;
  void edit_held_drops(Sql& sql, const HeldDropEdit& edit) const;
  void write_findings(Sql& sql, const std::vector<Finding>& findings) const;
  void write_copies(Sql& sql, const decltype(ReplayCommit::copies)& copies) const;
  /// Deletes this route's rows about these subjects from one of Postgres's tables.
  void delete_rows(Sql& sql, std::string_view from, const std::vector<TableName>& subjects,
                   std::string_view condition = "true") const;

  Database& database_;
  const Lease lease_;
  const std::string source_;
  const std::string target_;
};

/// Repairs that a replay asked for, kept until Postgres has them. Another process may take over
/// while this one is cut off from Postgres and still writing.
class OwedRepairs {
 public:
  OwedRepairs(Database& database, std::string source)
      : database_(database), source_(std::move(source)) {}

  void add(const std::vector<ResyncRequest>& requests) {
    requests_.insert(requests_.end(), requests.begin(), requests.end());
  }

  void deliver() {
    if (requests_.empty()) return;
    request_resyncs(database_, source_, requests_);
    requests_.clear();
  }

 private:
  Database& database_;
  const std::string source_;
  std::vector<ResyncRequest> requests_;
};

class RepairingReplayStore final : public PostgresReplayStore {
 public:
  RepairingReplayStore(Database& database, const Lease& lease, const std::string& source,
                       const std::string& target, OwedRepairs& owed)
      : PostgresReplayStore(database, lease, source, target), owed_(owed) {}

  void request(const std::vector<ResyncRequest>& requests) override {
    owed_.add(requests);
    owed_.deliver();
  }

 private:
  OwedRepairs& owed_;
};

}  // namespace hms_sync
