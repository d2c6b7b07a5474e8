#include "store/memory/memory_state.h"

#include <algorithm>
#include <utility>

#include "ledger/shared_job.h"

namespace hms_sync {
namespace {

constexpr size_t kRequestsAtOnce = 64;
constexpr size_t kNoticesKept = 100;

size_t snapshots_for(const std::string& target, const std::map<Sequence, Entry>& pending) {
  return static_cast<size_t>(std::ranges::count_if(
      pending, [&](const auto& row) { return row.second.snapshot_target == target; }));
}

/// Also removes the request that `wanted` replaces.
bool is_repeat(const ResyncRequest& wanted, RequestList& requests) {
  for (const ResyncRequest& earlier : requests.of(wanted.subject)) {
    if (earlier.intent != wanted.intent || wanted.intent.job != kNoJob) continue;
    if (wanted.intent.purpose == Purpose::kDefinition) {
      requests.erase(earlier.id);
    } else if (earlier.scope == wanted.scope && earlier.run.empty() &&
               std::max(earlier.not_before, wanted.not_before) == Time()) {
      return true;
    }
  }
  return false;
}

void add_notices(SourceRows& source, const std::vector<std::string>& notices) {
  source.notices.insert(source.notices.end(), notices.begin(), notices.end());
  while (source.notices.size() > kNoticesKept) source.notices.pop_front();
}

}  // namespace

void RequestList::put(const ResyncRequest& request) {
  erase(request.id);
  const Rank rank{request.intent.purpose, request.run.empty(), request.id};
  ranks_[request.id] = rank;
  ranked_[rank] = request;
  by_subject_.emplace(request.subject, request.id);
}

void RequestList::erase(std::int64_t id) {
  if (const auto rank = ranks_.extract(id))
    by_subject_.erase({ranked_.extract(rank.mapped()).mapped().subject, id});
}

std::vector<ResyncRequest> RequestList::of(const TableName& subject) const {
  std::vector<ResyncRequest> requests;
  for (auto each = by_subject_.lower_bound({subject, 0});
       each != by_subject_.end() && each->first == subject; ++each)
    requests.push_back(*find(each->second));
  return requests;
}

bool RequestList::any(const std::function<bool(const ResyncRequest&)>& test) const {
  return std::ranges::any_of(ranked_, [&](const auto& each) { return test(each.second); });
}

void RequestList::restart_runs(const TableName& table) {
  for (ResyncRequest& request : of(table)) {
    if (request.scope != Scope::kTable || request.run.empty()) continue;
    request.run.clear();
    request.cursor.clear();
    put(request);
  }
}

const ResyncRequest* RequestList::find(std::int64_t id) const {
  const auto rank = ranks_.find(id);
  return rank == ranks_.end() ? nullptr : &ranked_.at(rank->second);
}

std::vector<ResyncRequest> RequestList::due(Time now, bool is_stopped) const {
  std::vector<ResyncRequest> due;
  for (const auto& [rank, request] : ranked_) {
    if (due.size() == kRequestsAtOnce) break;
    if (request.not_before > now) continue;
    if (!is_stopped || is_served_when_stopped(request.intent.purpose)) due.push_back(request);
  }
  return due;
}

RouteMode RouteRows::mode() const {
  if (promoted) return RouteMode::kPromoted;
  return paused ? RouteMode::kPaused : RouteMode::kActive;
}

CaptureWork MemoryState::work(const std::string& source, Time now) {
  const SourceRows& own = sources[source];
  CaptureWork work{.probe = own.probe};
  bool is_source = false;
  bool is_target = false;
  for (const auto& [id, route] : routes) {
    is_source = is_source || (route.has_rules && id.source == source);
    is_target = is_target || (route.has_rules && id.target == source);
    if (id.source != source || !route.queue_error.empty()) continue;
    auto due = route.requests.due(now, route.promoted || !route.halt_reason.empty());
    if (due.empty()) continue;
    const size_t in_flight =
        snapshots_for(id.target, own.pending) + snapshots_for(id.target, route.pending);
    work.targets.push_back({id.target, in_flight, std::move(due)});
  }
  work.publishes = is_source || !is_target;
  return work;
}

bool MemoryState::is_checking(const RouteId& route) {
  const auto is_piece = [&](const auto& row) {
    return row.second.snapshot_target == route.target &&
           row.second.intent.purpose == Purpose::kScheduledCheck;
  };
  return routes[route].requests.has_scheduled_check() ||
         std::ranges::any_of(sources[route.source].pending, is_piece) ||
         std::ranges::any_of(routes[route].pending, is_piece);
}

RouteView MemoryState::view() const {
  RouteView view{.rules = rules, .rules_version = rules_version};
  for (const auto& [id, route] : routes) {
    if (route.promoted) {
      view.stopped[{id.source, id.target}] = "the target was promoted";
    } else if (!route.halt_reason.empty()) {
      view.stopped[{id.source, id.target}] = route.halt_reason;
    }
  }
  return view;
}

void MemoryState::commit(const std::string& source, const CaptureCommit& commit) {
  SourceRows& own = sources[source];
  own.position = commit.position;
  own.unread = commit.unread;
  own.probe_answered = std::max(own.probe_answered, std::min(own.probe, commit.probe_answered));
  add_notices(own, commit.notices);
  for (const CapturedEvent& event : commit.events) {
    const bool is_recorded = !is_unrecorded(event.entry.intent.purpose);
    if (is_recorded && !event_ids.insert(event.entry.event_id).second) continue;
    Entry& entry = own.pending[++last_sequence] = event.entry;
    entry.sequence = last_sequence;
    if (is_recorded) events[last_sequence] = {entry.event_id, entry.type, entry.subject};
  }
  for (auto& [id, route] : routes) {
    if (id.source != source) continue;
    for (const ResyncRequest& advanced : commit.advanced_requests) {
      const ResyncRequest* stored = route.requests.find(advanced.id);
      if (stored == nullptr) continue;
      ResyncRequest updated = *stored;
      updated.run = advanced.run;
      updated.cursor = advanced.cursor;
      route.requests.put(updated);
    }
    for (const TableName& table : commit.restarted_tables) route.requests.restart_runs(table);
    for (const std::int64_t finished : commit.finished_requests) route.requests.erase(finished);
    if (!commit.halt.empty() && route.has_rules) route.halt_reason = commit.halt;
  }
  request(source, commit.new_requests);
}

void MemoryState::commit(const std::string& source, const RouteCommit& commit) {
  SourceRows& own = sources[source];
  if (commit.state) own.router_state = *commit.state;
  own.rules_version = commit.rules_version;
  for (auto& [id, route] : routes) {
    if (id.source != source || !commit.broken_queues) continue;
    route.queue_error = parameter(*commit.broken_queues, id.target);
  }
  add_notices(own, commit.notices);
  for (const Outcome& outcome : commit.outcomes) {
    record(source, outcome, own.pending.at(outcome.sequence));
  }
  for (const Sequence sequence : commit.done) own.pending.erase(sequence);
  for (const auto& [target, entries] : commit.queued) {
    for (const Entry& entry : entries) routes[{source, target}].pending[entry.sequence] = entry;
  }
  request(source, commit.requests);
}

void MemoryState::commit(const RouteId& route, const ReplayCommit& commit) {
  RouteRows& own = routes[route];
  if (!commit.state.empty()) own.replayer_state = commit.state;
  for (Outcome outcome : commit.outcomes) {
    const auto entry = own.pending.find(outcome.sequence);
    if (entry == own.pending.end()) continue;
    outcome.target = route.target;
    record(route.source, outcome, entry->second);
    if (outcome.status != Status::kRetrying) own.pending.erase(entry);
  }
  for (const auto& [subject, before] : commit.resolved) resolve(route, subject, before);
  for (const Doubt& doubt : commit.doubts) own.doubts[doubt.subject] = doubt;
  for (const HeldDropEdit& edit : commit.held_drops) own.held_drops.apply(edit);
  for (const TableName& subject : commit.reexamined) own.findings.erase(subject);
  const auto erase_findings = [&](const TableName& subject, bool kept) {
    const auto found = own.findings.find(subject);
    if (found == own.findings.end()) return;
    std::erase_if(found->second, [&](const auto& each) {
      return (each.second.kind == FindingKind::kKept) == kept;
    });
  };
  for (const TableName& subject : commit.no_longer_kept) erase_findings(subject, true);
  for (const TableName& subject : commit.rechecked) erase_findings(subject, false);
  for (const Finding& finding : commit.findings) {
    own.findings[finding.subject][{finding.kind, finding.object, finding.field}] = finding;
  }
  for (const auto& [table, copy] : commit.copies) {
    own.copies.erase(table);
    if (copy) own.copies[table] = *copy;
    if (copy && !copy->is_dropped && copy->state == TableState::kInSync) continue;
    for (auto each = own.dependencies.lower_bound({table, {}});
         each != own.dependencies.end() && each->first == table;)
      each = own.dependencies.erase(each);
  }
  for (const auto& [table, edit] : commit.file_waits) edit_file_waits(route, table, edit);
  own.may_be_writing = commit.may_be_writing.value_or(own.may_be_writing);
  for (const auto& [job, progress] : commit.progress) {
    own.progress.add(progress);
    if (progress.unconfirmed > 0 || progress.through > 0 || !progress.answer.empty())
      own.jobs[job].add(progress);
  }
  for (const auto& [order, refusal] : commit.orders_done) own.orders.erase(order);
  if (commit.target_position) own.target_position = *commit.target_position;
  request(route.source, commit.requests);
  refresh_dependents(route, commit);
}

void MemoryState::refresh_dependents(const RouteId& route, const ReplayCommit& commit) {
  auto& dependencies = routes[route].dependencies;
  std::set<TableName> dependents;
  for (const auto& [subject, other] : dependencies) {
    if (commit.rebuilt.contains(other)) dependents.insert(subject);
  }
  for (const auto& pair : commit.dependencies) {
    if (dependencies.insert(pair).second) dependents.insert(pair.first);
  }
  for (const TableName& subject : dependents) {
    request(route.source, {{.target = route.target,
                            .subject = subject,
                            .intent = {.purpose = Purpose::kDefinition},
                            .reason = "a table that it depends on may have changed"}});
  }
}

void MemoryState::request(const std::string& source, const std::vector<ResyncRequest>& requests) {
  for (const ResyncRequest& wanted : requests) {
    for (auto& [id, route] : routes) {
      const bool addressed = wanted.target.empty() ? route.has_rules : id.target == wanted.target;
      if (id.source != source || !addressed) continue;
      if (is_repeat(wanted, route.requests)) continue;
      ResyncRequest stored = wanted;
      stored.id = ++last_request;
      stored.target = id.target;
      if (stored.intent.job == kNewJob) stored.intent.job = ++last_job;
      if (stored.intent.job == kSameJob) stored.intent.job = last_job;
      route.requests.put(stored);
    }
  }
}

void MemoryState::keep_events(size_t count) {
  while (events.size() > count) {
    event_ids.erase(events.begin()->second.id);
    events.erase(events.begin());
  }
}

void MemoryState::record(const std::string& source, const Outcome& outcome, const Entry& entry) {
  if (const auto event = events.find(outcome.sequence); event != events.end()) {
    event->second.outcomes[outcome.target] = outcome;
  }
  if (outcome.target.empty() || outcome.status == Status::kRetrying ||
      is_unrecorded(entry.intent.purpose))
    return;
  RouteRows& route = routes[{source, outcome.target}];
  if (outcome.status == Status::kHeld || outcome.status == Status::kFailed) {
    // A listing's doubt is its database's.
    const TableName subject{entry.subject.database,
                            entry.scope == Scope::kTable ? entry.subject.table : ""};
    route.held_events[subject].insert(outcome.sequence);
  }
}

void MemoryState::resolve(const RouteId& route, const TableName& subject, Sequence before) {
  RouteRows& own = routes[route];
  own.doubts.erase(subject);
  for (const ResyncRequest& request : own.requests.of(subject)) {
    if (request.intent.purpose == Purpose::kDefinition && request.not_before != Time())
      own.requests.erase(request.id);
  }

  supersede_held(route, subject, before);
}

void MemoryState::edit_file_waits(const RouteId& route, const TableName& table,
                                  const FileWaitsEdit& edit) {
  RouteRows& own = routes[route];
  supersede_held(route, table, edit.arrived_before);
  if (!edit.table) {
    own.waiting_tables.erase(table);
    own.file_waits.erase(table);
    return;
  }
  own.waiting_tables[table] = *edit.table;
  for (const auto& [name, wait] : edit.waits) {
    own.file_waits[table].erase(name);
    if (wait) own.file_waits[table][name] = *wait;
  }
}

void MemoryState::supersede_held(const RouteId& route, const TableName& subject, Sequence before) {
  RouteRows& own = routes[route];
  auto [each, end] = own.held_events.equal_range(subject);
  if (subject.database == "*")
    std::tie(each, end) = std::pair(own.held_events.begin(), own.held_events.end());
  while (each != end) {
    std::set<Sequence>& open = each->second;
    while (!own.doubts.contains(each->first) && !open.empty() && *open.begin() < before) {
      const auto event = events.find(open.extract(open.begin()).value());
      if (event != events.end()) event->second.outcomes[route.target].status = Status::kSuperseded;
    }
    each = open.empty() ? own.held_events.erase(each) : std::next(each);
  }
}

}  // namespace hms_sync
