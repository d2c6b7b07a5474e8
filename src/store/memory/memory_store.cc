#include "store/memory/memory_store.h"

#include <algorithm>

#include "base/errors.h"
#include "rules/rule_book.h"
#include "store/unit_names.h"

namespace hms_sync {
namespace {

std::vector<Entry> entries_after(const std::map<Sequence, Entry>& pending, Sequence after,
                                 size_t limit) {
  std::vector<Entry> entries;
  for (auto row = pending.upper_bound(after); row != pending.end() && entries.size() < limit;
       ++row) {
    entries.push_back(row->second);
  }
  return entries;
}

}  // namespace

/// The part of a stage's store that its lease fences. `Key` is its source or its route.
template <class Port, class Commit, class Key>
class MemoryStore::Unit : public Port {
 public:
  Unit(MemoryStore& store, Key key, std::string name)
      : store_(store),
        key_(std::move(key)),
        name_(std::move(name)),
        epoch_(++store.epochs_[name_]) {}

  void commit(const Commit& commit) override {
    const auto state = store_.locked();
    if (store_.epochs_.at(name_) != epoch_) throw LeaseLost(name_ + " has another holder");
    state->commit(key_, commit);
    state->keep_events(store_.retention_.events);
  }

 protected:
  MemoryStore& store_;
  const Key key_;

 private:
  const std::string name_;
  const std::int64_t epoch_;
};

class MemoryStore::CaptureUnit final : public Unit<CaptureStore, CaptureCommit, std::string> {
 public:
  using Unit::Unit;
  std::string position() override { return store_.locked()->sources[key_].position; }
  CaptureWork work(Time now) override { return store_.locked()->work(key_, now); }
};

class MemoryStore::RouteUnit final : public Unit<RouteStore, RouteCommit, std::string> {
 public:
  using Unit::Unit;
  std::vector<Entry> pending(Sequence after, size_t limit) override {
    return entries_after(store_.locked()->sources[key_].pending, after, limit);
  }
  std::string state() override { return store_.locked()->sources[key_].router_state; }
  RouteView view() override { return store_.locked()->view(); }
  bool is_checking(const std::string& target) override {
    return store_.locked()->is_checking({key_, target});
  }
  std::vector<std::pair<TableName, TableState>> troubles(const std::string& target) override {
    const auto state = store_.locked();
    std::vector<std::pair<TableName, TableState>> found;
    for (const Standing& each : state->named({key_, target}))
      found.emplace_back(each.subject, each.state);
    for (const auto& [sequence, entry] : state->routes[{key_, target}].pending) {
      found.emplace_back(
          entry.scope == Scope::kTable ? entry.subject : TableName{entry.subject.database},
          TableState::kSyncing);
      if (entry.previous) found.emplace_back(*entry.previous, TableState::kSyncing);
    }
    return found;
  }
};

class MemoryStore::ReplayUnit final : public Unit<ReplayStore, ReplayCommit, RouteId> {
 public:
  using Unit::Unit;
  std::vector<Entry> pending(Sequence after, size_t limit) override {
    return entries_after(store_.locked()->routes[key_].pending, after, limit);
  }
  ReplayState load() override {
    const auto state = store_.locked();
    const RouteRows& rows = state->routes[key_];
    ReplayState loaded{.state = rows.replayer_state, .may_be_writing = rows.may_be_writing};
    for (const auto& [subject, doubt] : rows.doubts) loaded.doubts.push_back(doubt);
    for (const Standing& each : state->named(key_)) loaded.named[each.subject] = each.state;
    for (const ResyncRequest& request : rows.requests.all()) {
      if (request.intent.purpose != Purpose::kRepair || request.not_before == Time()) continue;
      Time& due = loaded.repairs_put_off[request.subject];
      due = std::max(due, request.not_before);
    }
    loaded.target_position = rows.target_position;
    return loaded;
  }
  void load_file_waits(const TakeFileWait& take) override {
    const auto state = store_.locked();
    for (const auto& [table, waits] : state->routes[key_].file_waits) {
      for (const auto& [name, wait] : waits) take(table, name, wait);
    }
  }

  RouteMode mode() override { return store_.locked()->routes[key_].mode(); }

  std::int64_t probe_answered() override {
    return store_.locked()->sources[key_.source].probe_answered;
  }

  bool has_backlog_upstream() override {
    const auto state = store_.locked();
    const SourceRows& source = state->sources[key_.source];
    return source.unread > 0 || std::ranges::any_of(source.pending, [](const auto& each) {
             return each.second.type != StatementType::kSnapshot;
           });
  }

  std::vector<ForgetOrder> orders() override {
    const auto state = store_.locked();
    std::vector<ForgetOrder> all;
    for (const auto& [id, order] : state->routes[key_].orders) all.push_back(order);
    return all;
  }

  std::vector<Standing> standings(const std::vector<TableName>& subjects) override {
    const auto state = store_.locked();
    std::vector<Standing> found;
    for (const TableName& subject : subjects) {
      if (auto standing = state->standing(key_, subject)) found.push_back(std::move(*standing));
    }
    return found;
  }

  bool has_copies(const std::string& database) override {
    return std::ranges::any_of(store_.locked()->routes[key_].copies, [&](const auto& each) {
      return (database.empty() || each.first.database == database) &&
             each.second.state == TableState::kInSync;
    });
  }

  std::vector<TableName> copied(const TablePattern& subjects) override {
    const auto state = store_.locked();
    const bool of_tables = !subjects.table.empty();
    std::set<TableName> found;
    for (const auto& [name, copy] : state->routes[key_].copies) {
      if (copy.state == TableState::kInSync && !copy.is_dropped && !name.table.empty() &&
          glob_matches(subjects.database, name.database) &&
          (!of_tables || glob_matches(subjects.table, name.table)))
        found.insert({name.database, of_tables ? name.table : ""});
    }
    return {found.begin(), found.end()};
  }

  std::vector<TableName> copied_to(const std::string& location) override {
    const auto state = store_.locked();
    std::vector<TableName> found;
    for (const auto& [name, copy] : state->routes[key_].copies) {
      if (copy.state == TableState::kInSync && !copy.is_dropped && !name.table.empty() &&
          copy.detail == location)
        found.push_back(name);
    }
    return found;
  }

  bool is_on_its_way(const TableName& table) override {
    return store_.locked()->is_on_its_way(key_, table);
  }

  std::vector<CopyName> copy_names(const TablePattern& subjects) override {
    const auto state = store_.locked();
    const std::set<CopyName>& all = state->routes[key_].copy_names;
    const bool is_one = !has_wildcard(subjects.text());
    std::vector<CopyName> found;
    for (auto each = is_one ? all.lower_bound({subjects.as<TableName>()}) : all.begin();
         each != all.end(); ++each) {
      if (glob_matches(subjects.database, each->subject.database) &&
          glob_matches(subjects.table, each->subject.table)) {
        found.push_back(*each);
      } else if (is_one) {
        break;
      }
    }
    return found;
  }

  std::vector<CopyName> copy_names_with(const std::vector<TableName>& names) override {
    const std::set<TableName> wanted(names.begin(), names.end());
    std::vector<CopyName> found;
    std::ranges::copy_if(store_.locked()->routes[key_].copy_names, std::back_inserter(found),
                         [&](const CopyName& each) {
                           return wanted.contains(each.subject) ||
                                  wanted.contains(each.name.as<TableName>());
                         });
    return found;
  }

  void set_copy_name(const CopyName& name, bool is_known) override {
    const auto state = store_.locked();
    std::set<CopyName>& all = state->routes[key_].copy_names;
    all.erase(name);
    if (is_known) all.insert(name);
  }

  std::set<std::string> own_functions(const std::string& database) override {
    return store_.locked()->routes[key_].own_functions[database];
  }

  void set_own_function(const std::string& database, const std::string& print,
                        bool is_own) override {
    const auto state = store_.locked();
    std::set<std::string>& prints = state->routes[key_].own_functions[database];
    prints.erase(print);
    if (is_own) prints.insert(print);
  }

  std::map<std::string, DropDecision> decisions(const TableName& subject, DropKind kind,
                                                const std::vector<std::string>& names) override {
    return store_.locked()->routes[key_].held_drops.decisions(subject, kind, names);
  }
  bool has_held_drop(const TableName& subject) override {
    return store_.locked()->routes[key_].held_drops.find(subject) != nullptr;
  }
  void request(const std::vector<ResyncRequest>& requests) override {
    store_.locked()->request(key_.source, requests);
  }
  void tell_other_routes_of_drop(const std::string& metastore,
                                 const std::string& database) override {
    const auto state = store_.locked();
    for (const auto& [route, rows] : state->routes) {
      if (route.target != metastore || route.source == key_.source) continue;
      std::set<std::string> users;
      if (rows.copies.contains({database, ""})) users.insert(database);
      for (const CopyName& each : rows.copy_names) {
        if (each.name == TargetName{database, ""}) users.insert(each.subject.database);
      }
      for (const std::string& user : users)
        state->request(route.source, {resync_after_drop(database, route.target, user)});
    }
  }
  void archive(const TableName& subject, Sequence event, DropKind kind,
               const std::string& change) override {
    if (store_.retention_.archive) return store_.retention_.archive(subject, event, kind, change);
    const auto state = store_.locked();
    std::vector<std::string>& pieces = state->routes[key_].archive[{subject, event, kind}];
    if (std::ranges::count(pieces, change) == 0) pieces.push_back(change);
  }
};

MemoryStore::MemoryStore(MemoryRetention retention) : retention_(std::move(retention)) {
  state_.rules = std::make_shared<const RuleBook>(std::vector<Record>{});
}

std::unique_ptr<CaptureStore> MemoryStore::lease_capture(const std::string& source) {
  const auto lock = locked();
  return std::make_unique<CaptureUnit>(*this, source, capture_unit(source));
}

std::unique_ptr<RouteStore> MemoryStore::lease_route(const std::string& source) {
  const auto lock = locked();
  return std::make_unique<RouteUnit>(*this, source, route_unit(source));
}

std::unique_ptr<ReplayStore> MemoryStore::lease_replay(const RouteId& route) {
  const auto lock = locked();
  return std::make_unique<ReplayUnit>(*this, route, replay_unit(route.source, route.target));
}

void MemoryStore::set_rules(const std::vector<Record>& records) {
  const auto rules = std::make_shared<const RuleBook>(records);
  const auto state = locked();
  state->rules = rules;
  ++state->rules_version;
  for (auto& [id, route] : state->routes) route.has_rules = false;
  for (const auto& [id, entries] : rules->routes()) {
    state->routes[id].has_rules = true;
  }
}

void MemoryStore::resync(const RouteId& route, const TablePattern& pattern, Purpose purpose,
                         DropPermission permission) {
  const auto state = locked();
  state->request(route.source, {admit_resync(route, state->routes[route], pattern,
                                             {.purpose = purpose, .permission = permission},
                                             "an operator asked for it")});
}

bool MemoryStore::decide_drop(const RouteId& route, std::int64_t id, DropDecision decision) {
  const auto state = locked();
  RouteRows& rows = state->routes[route];
  const std::optional<TableName> subject = rows.held_drops.subject_of(id);
  if (subject && decision == DropDecision::kApproved) {
    state->request(route.source,
                   {admit_approval(route, rows, *subject, "an operator approved its held drop")});
  }
  if (subject && decision == DropDecision::kRejected)
    state->request(route.source, {review_of_rejection(route, *subject)});
  if (subject) rows.held_drops.decide(*subject, id, decision);
  return subject.has_value();
}

bool MemoryStore::approve_drops(const RouteId& route) {
  std::vector<std::int64_t> ids;
  with_state([&](MemoryState& state) {
    if (!state.routes[route].halt_reason.empty()) return;
    for (const auto& [subject, drops] : state.routes[route].held_drops.all()) {
      for (const HeldDrop& drop : drops) {
        if (drop.decision == DropDecision::kUndecided) ids.push_back(drop.id);
      }
    }
  });
  for (const std::int64_t id : ids) decide_drop(route, id, DropDecision::kApproved);
  return !ids.empty();
}

}  // namespace hms_sync
