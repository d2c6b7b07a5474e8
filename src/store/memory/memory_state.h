#pragma once

#include <deque>
#include <functional>
#include <ranges>
#include <set>

#include "capture/ports.h"
#include "ledger/resync_policy.h"
#include "replay/ports.h"
#include "route/ports.h"
#include "store/memory/held_drop_list.h"

// What Postgres holds for the service (migrations/), as plain values.
namespace hms_sync {

/// One route's requests, in the order in which capture takes them.
class RequestList {
 public:
  /// Adds it, or replaces the one with its id.
  void put(const ResyncRequest& request);
  void erase(std::int64_t id);
  void restart_runs(const TableName& table);
  const ResyncRequest* find(std::int64_t id) const;
  auto all() const { return std::views::values(ranked_); }
  /// The subject's.
  std::vector<ResyncRequest> of(const TableName& subject) const;
  bool any(const std::function<bool(const ResyncRequest&)>& test) const;
  std::vector<ResyncRequest> due(Time now, bool is_stopped) const;
  bool empty() const { return ranked_.empty(); }
  bool has_scheduled_check() const {
    return ranked_.lower_bound({Purpose::kScheduledCheck, false, 0}) != ranked_.end();
  }

 private:
  using Rank = std::tuple<Purpose, bool, std::int64_t>;
  std::map<Rank, ResyncRequest> ranked_;
  std::map<std::int64_t, Rank> ranks_;
  std::set<std::pair<TableName, std::int64_t>> by_subject_;
};

struct SourceRows {
  std::string position;
  std::string router_state;
  std::int64_t unread = 0;
  std::int64_t probe = 0;
  std::int64_t probe_answered = 0;
  std::int64_t rules_version = -1;
  std::map<Sequence, Entry> pending;
  /// The latest ones.
  std::deque<std::string> notices;
};

struct RouteRows : RouteSwitches {
  using FindingKey = std::tuple<FindingKind, std::string, std::string>;

  bool has_rules = false;
  RouteMode mode() const;
  std::string replayer_state;
  bool may_be_writing = false;
  std::string target_position;
  std::string queue_error;
  std::set<std::pair<TableName, TableName>> dependencies;
  std::map<std::string, std::set<std::string>> own_functions;
  std::set<CopyName> copy_names;
  std::map<std::int64_t, ForgetOrder> orders;

  std::map<Sequence, Entry> pending;
  RequestList requests;
  std::map<TableName, Doubt> doubts;
  HeldDropList held_drops;
  std::map<TableName, Copy> copies;
  std::map<TableName, WaitingTable> waiting_tables;
  std::map<TableName, std::map<std::string, FileWait>> file_waits;
  std::map<TableName, std::map<FindingKey, Finding>> findings;
  /// The events that are Held or Failed, by subject.
  std::map<TableName, std::set<Sequence>> held_events;
  /// Of all jobs.
  JobProgress progress;
  /// Of those with more to say than counts.
  std::map<JobId, JobProgress> jobs;
  /// The pieces of what was dropped or overwritten, by its subject, the event and the kind.
  std::map<std::tuple<TableName, Sequence, DropKind>, std::vector<std::string>> archive;
};

struct EventRow {
  std::string id;
  StatementType type = StatementType::kOther;
  TableName subject;
  /// The latest for each target, and under "" for the source side.
  std::map<std::string, Outcome> outcomes;
};

struct MemoryState {
  std::shared_ptr<const RuleBook> rules;
  std::int64_t rules_version = 0;
  std::map<std::string, SourceRows> sources;
  std::map<RouteId, RouteRows> routes;
  std::map<Sequence, EventRow> events;
  std::set<std::string> event_ids;
  Sequence last_sequence = 0;
  std::int64_t last_request = 0;
  JobId last_job = 0;

  CaptureWork work(const std::string& source, Time now);
  RouteView view() const;
  bool is_checking(const RouteId& route);
  /// As the view `named_tables`, or in sync; nothing for a subject of which there is no record.
  std::optional<Standing> standing(const RouteId& route, const TableName& subject,
                                   bool with_files = true);
  /// All that are not in sync.
  std::vector<Standing> named(const RouteId& route, bool with_files = true);
  /// Whether some event for the route, on either queue, passes the test.
  bool any_pending(const RouteId& route, const std::function<bool(const Entry&)>& test);
  bool is_on_its_way(const RouteId& route, const TableName& table);

  void commit(const std::string& source, const CaptureCommit& commit);
  void commit(const std::string& source, const RouteCommit& commit);
  void commit(const RouteId& route, const ReplayCommit& commit);
  void request(const std::string& source, const std::vector<ResyncRequest>& requests);

  /// Lets go of the oldest events beyond this many. Those still pending keep their place there.
  void keep_events(size_t count);

 private:
  void record(const std::string& source, const Outcome& outcome, const Entry& entry);
  void refresh_dependents(const RouteId& route, const ReplayCommit& commit);
  void edit_file_waits(const RouteId& route, const TableName& table, const FileWaitsEdit& edit);
  void supersede_held(const RouteId& route, const TableName& subject, Sequence before);
  void resolve(const RouteId& route, const TableName& subject, Sequence before);
};

}  // namespace hms_sync
