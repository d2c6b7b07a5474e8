// What must hold once everything has gone quiet.
#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

#include "simulation/world/oracle.h"

namespace hms_sync::simulation {
namespace {

/// The first place of the table's data that no mapping covers, or "".
std::string unmapped_path(const FakeTable& table) {
  if (table.definition.tableType == "VIRTUAL_VIEW" ||
      table.definition.parameters.contains(kCommit)) {
    return "";
  }
  if (!table.definition.sd.location.starts_with(kWarehouse)) return table.definition.sd.location;
  for (const auto& [name, partition] : table.partitions) {
    if (!partition.sd.location.starts_with(kWarehouse)) return partition.sd.location;
  }
  return "";
}

bool is_copy(const RouteId& route, const FakeTable* table) {
  return table != nullptr && copied_from(route, table->definition.parameters,
                                         {table->definition.dbName, table->definition.tableName});
}

/// Why `copy`, which is the `table_for` the name, is not the one copy under the wished name.
std::string why_misplaced(World& world, const RouteId& route, const TableName& name,
                          const FakeTable* copy) {
  if (copy == nullptr) return "it is missing";
  if (!is_copy(route, copy)) return "the target has a table of its own";
  const TableName there{copy->definition.dbName, copy->definition.tableName};
  if (there != wished_name(*carrying_wish(world.facts.wishes[route], name), name))
    return "its copy is called " + there.text();
  const bool has_twin =
      world.profile.has(Feature::kNameMapping) && copies_on(world, route).count(name) > 1;
  return has_twin ? "it has a second copy" : "";
}

class RouteJudge {
 public:
  RouteJudge(World& world, const RouteId& route, const RouteRows& status, Allowed allowed)
      : world_(world),
        route_(route),
        status_(status),
        allowed_(allowed),
        wishes_(world.facts.wishes[route]),
        source_(world.metastores.at(route.source)),
        target_(world.metastores.at(route.target)) {}

  void check() {
    if (world_.excuses(Excuse::kStopped, status_.paused || !status_.halt_reason.empty())) return;
    if (!status_.pending.empty()) {
      fail(status_.pending.begin()->second.subject, "an event is still pending");
    }
    if (world_.excuses(Excuse::kStopped, world_.facts.promoted.contains(route_))) return;
    for (const auto& [subject, events] : status_.held_events) {
      if (!status_.doubts.contains(subject) && is_covered(subject)) {
        fail(subject, "an event is held or failed, and nothing is left to resolve it");
      }
    }
    std::set<std::string> databases;
    for (const TableName& name : tables_of_source(world_, route_)) {
      if (databases.insert(name.database).second) check_database({name.database, ""});
      check_table(name);
    }
  }

 private:
  bool is_covered(const TableName& subject) const {
    return carrying_wish(wishes_, {subject.database, subject.table.empty() ? "*" : subject.table});
  }

  bool came_from_target(const Parameters& parameters, const TableName& name) const {
    return std::ranges::count(marked_path(parameters, name), route_.target) > 0;
  }

  bool drops_were_ignored(const TableName& name) const {
    return was_ever_wished(world_, route_, name,
                           [](const Wish& wish) { return wish.on_drop == OnDrop::kIgnore; });
  }

  bool is_kept(const TableName& name) const {
    const auto findings = status_.findings.find(name);
    return findings != status_.findings.end() &&
           std::ranges::any_of(findings->second, [](const auto& each) {
             return each.second.kind == FindingKind::kKept;
           });
  }

  static bool has_intruders_commit(const FakeTable& copy) {
    const Parameters& parameters = copy.definition.parameters;
    return value_of(parameters, "metadata_location") !=
           value_of(parameters, "hms-sync.metadata_location");
  }

  /// A first copy skips a table that is as it was at lastSnapshot. The operator's copy shows that.
  bool is_named_as_left_out(const TableName& name, const FakeTable& original) const {
    const auto row = status_.copies.find(name);
    const FakeTable* made_by_hand = target_.find(name);
    return world_.profile.has(Feature::kEarlierCopy) && made_by_hand != nullptr &&
           *made_by_hand == original && row != status_.copies.end() &&
           row->second.state == TableState::kSkipped;
  }

  void check_table(const TableName& name) {
    const Wish* wish = carrying_wish(wishes_, name);
    if (wish == nullptr) return;
    const FakeTable* original = source_.find(name);
    const FakeTable* copy = table_for(world_, route_, name);
    const bool owned = is_copy(route_, copy);
    const bool may_keep = drops_were_ignored(name);
    if (original == nullptr || came_from_target(original->definition.parameters, name)) {
      const bool left_over = original == nullptr && owned &&
                             !(is_kept(name) && (may_keep || has_intruders_commit(*copy)));
      return settle(name, left_over ? "the source has no such table" : "",
                    copy != nullptr && !owned);
    }
    const Parameters& parameters = original->definition.parameters;
    if (parameters.contains("transactional") ||
        (!wish->shares_iceberg && parameters.contains(kCommit))) {
      const auto row = status_.copies.find(name);
      const bool told = row != status_.copies.end() &&
                        row->second.state == (owned ? TableState::kStale : TableState::kSkipped);
      if (told && owned) return settle(name, "an earlier copy is left to age", true);
      return settle(name, told ? "" : "it cannot be copied, and status does not say so", true);
    }
    if (const std::string path = unmapped_path(*original);
        wish->mapped && !wish->keeps_unmapped && !path.empty()) {
      return settle(name, "the mapping does not cover " + path, true);
    }
    if (copy == nullptr && is_named_as_left_out(name, *original)) return;
    if (const std::string why = why_misplaced(world_, route_, name, copy); !why.empty()) {
      const FakeTable* in_place = target_.find(wished_name(*wish, name));
      return settle(name, why, in_place != nullptr && (in_place != copy || !owned));
    }
    FakeTable judged = *copy;
    std::erase_if(judged.partitions, [&](const auto& each) {
      return may_keep && is_kept(name) && !original->partitions.contains(each.first);
    });
    const std::string difference =
        table_difference(world_.profile, route_, *original, std::move(judged), wish->mapped);
    // Where a drop is ignored, the old table may stand in the way of the new.
    settle(name, difference, may_keep || has_intruders_commit(*copy));
  }

  void check_database(const TableName& name) {
    const Wish* wish = carrying_wish(wishes_, {name.database, "*"});
    if (wish == nullptr) return;
    const TableName there = wished_name(*wish, name);
    const auto original = source_.catalog().find(name.database);
    const auto copy = target_.catalog().find(there.database);
    const bool on_source = original != source_.catalog().end();
    if (on_source && came_from_target(original->second.definition.parameters, name)) return;
    if (copy == target_.catalog().end())
      return settle(name, on_source ? "it is missing" : "", false);
    if (copied_from(route_, copy->second.definition.parameters, there) != name) return;

    if (const std::string at_risk = directory_at_risk(world_, route_, copy->second.definition);
        !at_risk.empty() && !has_finding(name, "danger")) {
      settle(name, "a drop of it would delete " + at_risk, false);
    }
    const bool may_keep = drops_were_ignored({name.database, "*"});
    if (!on_source) {
      // Without a cascade it stays for as long as it holds anything, and then until the next check.
      const bool could_hold_more =
          world_.profile.routes.size() > 1 || world_.facts.past_wishes.at(route_).size() > 1 ||
          world_.profile.has(Feature::kTargetWriters) || world_.profile.has(Feature::kIntruder) ||
          world_.profile.has(Feature::kEarlierCopy);
      const bool is_shared = std::ranges::any_of(copy->second.tables, [&](const auto& each) {
        const auto original =
            copied_from(route_, each.second.definition.parameters, {there.database, each.first});
        return original && original->database != name.database;
      });
      const bool is_excused = is_shared || (may_keep && is_kept(name)) ||
                              world_.excuses(Excuse::kDatabaseHeldMore, could_hold_more);
      return settle(name, is_excused ? "" : "the source has no such database", false);
    }

    std::string difference = database_difference(
        world_.profile, route_, original->second.definition, copy->second.definition);
    const bool may_be_unlogged = !world_.profile.is_polled(route_.source) &&
                                 world_.profile.versions.at(route_.source) <= HiveVersion::k2 &&
                                 !marked_path(original->second.definition.parameters, name).empty();
    if (difference.empty() || world_.excuses(Excuse::kUnloggedInChain, may_be_unlogged)) {
      difference = functions_difference(name, original->second, copy->second, may_keep);
    }
    settle(name, difference, false);
  }

  std::string functions_difference(const TableName& name, const FakeDatabase& original,
                                   const FakeDatabase& copy, bool may_keep) {
    const auto is_judged = [&](const std::string& function) {
      return function.starts_with(route_.source) && !has_finding(name, "function " + function);
    };
    for (const auto& [function, wanted] : original.functions) {
      if (!is_judged(function)) continue;
      if (!copy.functions.contains(function)) return "the function " + function + " is missing";
      std::string difference = function_difference(wanted, copy.functions.at(function));
      if (!difference.empty()) return difference;
    }
    for (const auto& [function, found] : copy.functions) {
      if (!is_judged(function) || original.functions.contains(function)) continue;
      // Several of the source's databases may share the copy, and each answers for its own.
      const auto home = world_.facts.function_homes.find({route_, found.className});
      if (home != world_.facts.function_homes.end() && home->second != name.database) {
        if (!may_stay(function, {home->second, ""}))
          fail({home->second, ""}, "the function " + function + " is left in " + name.text());
        continue;
      }
      if (!may_keep || !is_kept(name)) return "the function " + function + " should not be there";
    }
    return "";
  }

  bool may_stay(const std::string& function, const TableName& home) {
    const auto original = source_.catalog().find(home.database);
    return (original != source_.catalog().end() && original->second.functions.contains(function)) ||
           status_.doubts.contains(home) || has_finding(home, "function " + function) ||
           (drops_were_ignored({home.database, "*"}) && is_kept(home)) ||
           carrying_wish(wishes_, {home.database, "*"}) == nullptr;
  }

  bool has_finding(const TableName& subject, const std::string& topic) const {
    const auto findings = status_.findings.find(subject);
    return findings != status_.findings.end() &&
           std::ranges::any_of(findings->second, [&](const auto& each) {
             return each.second.object == topic || each.second.field == topic;
           });
  }

  /// `lasting` says that no operator's action would remove the difference.
  void settle(const TableName& name, const std::string& difference, bool lasting) {
    const auto doubt = status_.doubts.find(name);
    const bool named = doubt != status_.doubts.end();
    if (!named) {
      if (!difference.empty()) fail(name, difference + ", in silence");
    } else if (allowed_ == Allowed::kOnlyLasting && !lasting) {
      fail(name,
           fmt::format("{}, and status still says: {}",
                       difference.empty() ? "it is right" : difference, doubt->second.reason));
    }
  }

  void fail(const TableName& name, const std::string& why) {
    world_.violated(
        fmt::format("{} on {}, from {}: {}", name.text(), route_.target, route_.source, why));
  }

  World& world_;
  const RouteId& route_;
  const RouteRows& status_;
  Allowed allowed_;
  const std::vector<Wish>& wishes_;
  const FakeMetastore& source_;
  const FakeMetastore& target_;
};

}  // namespace

std::string why_not_in_sync(World& world, const RouteId& route, const TableName& name,
                            bool is_of_glob) {
  const Wish& wish = *carrying_wish(world.facts.wishes[route], name);
  const FakeTable* original = world.metastores.at(route.source).find(name);
  const FakeTable* copy = table_for(world, route, name);
  const bool is_owned = is_copy(route, copy);
  if (original == nullptr) {
    if (copy == nullptr || (is_of_glob && !is_owned)) return "";
    const std::optional<Standing> standing = world.store.locked()->standing(route, name);
    return is_of_glob && standing && standing->state != TableState::kInSync
               ? ""
               : "the source has no such table";
  }
  // Its original is on the target, and it is the opposite route that keeps it in sync.
  if (std::ranges::count(marked_path(original->definition.parameters, name), route.target) > 0)
    return "";
  if (std::string why = why_misplaced(world, route, name, copy); !why.empty()) return why;
  const Parameters& parameters = original->definition.parameters;
  if (parameters.contains("transactional") ||
      (!wish.shares_iceberg && parameters.contains(kCommit)))
    return "it cannot be copied";
  return table_difference(world.profile, route, *original, *copy, wish.mapped);
}

void judge_order(World& world, const RouteId& route, const TableName& name,
                 const std::string& earlier_revision) {
  const FakeTable* copy = world.metastores.at(route.target).find(name);
  if (copy == nullptr || !world.profile.loses_nothing()) return;
  const std::string revision = value_of(copy->definition.parameters, "revision");
  const std::string born = value_of(copy->definition.parameters, kBorn);
  if (revision == earlier_revision) return;
  // A rename on Glue only takes along the properties that the copy had, with what it had.
  const FakeTable* former = being_moved_to(world.metastores.at(route.target), *copy);
  const bool is_taken_along =
      former != nullptr && value_of(former->definition.parameters, "revision") == revision;
  for (const std::string& partition : world.facts.came_before[revision]) {
    if (is_taken_along && !former->partitions.contains(partition)) continue;
    const bool has_gone = world.facts.dropped_partitions.contains({born, partition}) ||
                          world.facts.renamed_partitions.contains({born, partition});
    if (!has_gone && !copy->partitions.contains(partition)) {
      world.violated(
          fmt::format("{} on {} has the properties of {} without {}, which came before them",
                      name.text(), route.target, revision, partition));
    }
  }
}

void judge_findings(World& world, const RouteId& route) {
  if (!world.profile.never_drifts()) return;
  const auto state = world.store.locked();
  const RouteRows& rows = state->routes[route];
  for (const auto& [name, findings] : rows.findings) {
    for (const Finding& finding : findings | std::views::values) {
      if (finding.kind != FindingKind::kDrift || rows.doubts.contains(name)) continue;
      world.violated(fmt::format("{} has not drifted, and status says that {} differs in {}",
                                 name.text(), finding.object, finding.field));
    }
  }
}

void judge_outcome(World& world, Allowed allowed) {
  world.store.with_state([&](MemoryState& state) {
    for (const RouteId& route : world.profile.routes) {
      RouteJudge(world, route, state.routes[route], allowed).check();
    }
    if (allowed == Allowed::kAnyNamed) return;
    for (const auto& [sequence, event] : state.events) {
      const bool unfinished = std::ranges::any_of(event.outcomes, [](const auto& outcome) {
        return outcome.second.status == Status::kRetrying;
      });
      if (event.outcomes.empty() || unfinished) {
        world.violated(
            fmt::format("event {} of {} has no final status", sequence, event.subject.text()));
      }
    }
  });
}

}  // namespace hms_sync::simulation
