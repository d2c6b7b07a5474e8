#include "simulation/world/operator.h"

#include <fmt/ranges.h>

#include <ranges>

#include "base/errors.h"
#include "catalog/marks.h"
#include "ledger/entries.h"
#include "ledger/resync_policy.h"
#include "simulation/world/oracle.h"

namespace hms_sync::simulation {
namespace {

Rule rule_for(const Wish& wish) {
  Rule rule{.pattern = wish.glob, .exclude = wish.exclude, .on_drop = wish.on_drop};
  rule.files = FilesMode::kAssume;
  rule.renaming = {{.to = wish.database}, {.to = wish.table}};
  if (wish.mapped) rule.location.prefixes[kWarehouse + "/"] = kMappedWarehouse + "/";
  if (wish.overwrite) rule.on_conflict = OnConflict::kOverwrite;
  if (wish.shares_iceberg) rule.iceberg = IcebergMode::kShare;
  if (wish.keeps_unmapped) rule.on_unmapped = OnUnmapped::kKeep;
  return rule;
}

template <class Object>
Object promoted(const Object& copy, const std::string& source) {
  Object original = as_original(copy);
  original.parameters[kPromotedFrom] = source;
  return original;
}

}  // namespace

void Operator::write_first_rules() {
  std::map<RouteId, std::vector<Wish>> wishes;
  for (const RouteId& route : world_.profile.routes) {
    Wish wish = draw_wish();
    wish.glob = {dice_.one_in(4) ? "*" : "shop", "*"};
    wish.exclude = false;
    if (wish.table.back() != '*') wish.table = Wish().table;
    if (world_.profile.has(Feature::kEarlierCopy)) {
      wish.mapped = false;
      copy_by_hand(route);
    }
    wishes[route] = {wish};
  }
  put_in_force(wishes);
  if (dice_.one_in(2)) edit_rules();
}

void Operator::copy_by_hand(const RouteId& route) {
  FakeMetastore& target = world_.metastores.at(route.target);
  FakeMetastore::Backup copy = target.backup();
  for (const auto& [name, database] : world_.metastores.at(route.source).catalog()) {
    copy.catalog.emplace(name, database);
  }
  target.restore(copy);
  world_.clock.advance(std::chrono::seconds(2));
  copied_at_ = std::chrono::floor<std::chrono::seconds>(world_.clock.now());
  world_.trace("the operator copies {} to {} by hand", route.source, route.target);
}

Wish Operator::draw_wish() {
  const Profile& profile = world_.profile;
  Wish wish;
  wish.glob.database = dice_.one_in(5) ? "*" : dice_.pick(profile.databases);
  wish.glob.table = dice_.one_in(2) ? "*" : dice_.pick(profile.tables);
  if (dice_.one_in(4) && wish.glob.table != "*") return {.glob = wish.glob, .exclude = true};
  wish.mapped = profile.has(Feature::kLocationMapping) && dice_.one_in(2);
  wish.overwrite = profile.has(Feature::kOverwrite) && dice_.one_in(2);
  wish.shares_iceberg = profile.has(Feature::kIceberg) && !dice_.one_in(4);
  wish.keeps_unmapped = wish.mapped && dice_.one_in(3);
  if (profile.has(Feature::kNameMapping)) {
    // Some of these merge databases, swap names, or take one that another table has.
    wish.database =
        dice_.among<std::string>({"*", "*", "p_*", "p_*", "q_*", "all", "attic", "shop"});
    wish.table = wish.glob.table != "*" && dice_.one_in(2)
                     ? dice_.pick(profile.tables)
                     : dice_.among<std::string>({"*", "*", "x_*"});
  }
  if (profile.has(Feature::kDropPolicies)) {
    wish.on_drop = dice_.among({OnDrop::kApply, OnDrop::kHold, OnDrop::kHold, OnDrop::kIgnore});
  }
  return wish;
}

void Operator::edit_rules() {
  auto wishes = world_.facts.wishes;
  std::vector<Wish>& edited = wishes[dice_.pick(world_.profile.routes)];
  if (!edited.empty() && dice_.one_in(3)) {
    edited.erase(edited.begin() + static_cast<int>(dice_.below(edited.size())));
  } else {
    const Wish wish = draw_wish();
    std::erase_if(edited, [&](const Wish& old) { return old.glob == wish.glob; });
    edited.push_back(wish);
  }
  try {
    put_in_force(wishes);
  } catch (const BadInput& tie) {
    world_.trace("the edit is refused: {}", tie.what());
  }
}

void Operator::put_in_force(const std::map<RouteId, std::vector<Wish>>& wishes) {
  std::vector<Record> records;
  for (const auto& [route, entries] : wishes) {
    if (entries.empty()) continue;
    Record record{.id = std::ssize(records) + 1, .source = route.source, .target = route.target};
    for (const Wish& wish : entries) {
      world_.trace("rule {}>{} {} as {}.{}{}{}{}{}{} on drop {}", route.source, route.target,
                   wish.glob.text(), wish.database, wish.table, wish.exclude ? " excluded" : "",
                   wish.mapped ? " mapped" : "", wish.overwrite ? " overwrite" : "",
                   wish.shares_iceberg ? " share" : "", wish.keeps_unmapped ? " keep" : "",
                   spelling(wish.on_drop));
      record.rules.push_back(rule_for(wish));
      if (!wish.mapped && !wish.exclude) record.rules.back().last_snapshot = copied_at_;
    }
    records.push_back(record);
  }
  world_.store.set_rules(records);
  world_.trace("the rules above are in force");
  world_.facts.wishes = wishes;
  ++world_.facts.rules_written;
  // What no rule carries is forgotten, with its held drops.
  world_.facts.rejected_partitions.clear();
  for (const auto& [route, entries] : wishes) world_.facts.past_wishes[route].push_back(entries);
}

RouteSwitches Operator::switches_of(const RouteId& route) {
  return world_.store.with_state(
      [&](MemoryState& state) -> RouteSwitches { return state.routes[route]; });
}

void Operator::ask_for_resync() {
  const RouteId& route = dice_.pick(world_.profile.routes);
  const Purpose purpose = dice_.below(6) < (world_.profile.never_drifts() ? 4U : 2U)
                              ? Purpose::kCheck
                              : Purpose::kRepair;
  if (purpose == Purpose::kRepair && switches_of(route).promoted) return;
  if (purpose == Purpose::kRepair) world_.facts.restore_unanswered = false;
  world_.trace("the operator asks for a {} of {}>{}", spelling(purpose), route.source,
               route.target);
  // A listing takes so long that users have mostly stopped by the time that a table is read.
  if (purpose != Purpose::kCheck || dice_.one_in(3))
    return world_.store.resync(route, kEveryTable, purpose);
  // The same holds for the full comparison that follows a digest, so some checks begin with that.
  const Scope scope = dice_.one_in(2) ? Scope::kDigests : Scope::kTable;
  world_.store.with_state([&](MemoryState& state) {
    for (const std::string& table : world_.profile.tables) {
      ResyncRequest check = admit_resync(route, state.routes[route], {"shop", table},
                                         {.purpose = purpose}, "an operator asked for it");
      check.scope = scope;
      state.request(route.source, {check});
    }
  });
}

void Operator::toggle_pause() {
  const RouteId& route = dice_.pick(world_.profile.routes);
  const bool paused = dice_.one_in(2);
  world_.trace("the operator {} {}>{}", paused ? "pauses" : "resumes", route.source, route.target);
  world_.store.locked()->routes[route].paused = paused;
}

void Operator::promote() {
  const RouteId& route = world_.profile.routes.front();
  const bool store_is_told = !dice_.one_in(3);
  world_.trace("the operator promotes {}{}", route.target,
               store_is_told ? "" : " by its URI alone");
  if (store_is_told) world_.store.locked()->routes[route].promoted = true;
  world_.facts.promoted.insert(route);
  FakeMetastore& target = world_.metastores.at(route.target);
  target.accept_everything();
  for (const auto& [name, database] : FakeCatalog(target.catalog())) {
    if (is_owned(database.definition, route.source)) {
      target.alter_database(promoted(database.definition, route.source));
    }
    for (const FakeTable& table : database.tables | std::views::values) {
      if (!is_owned(table.definition, route.source)) continue;
      target.alter_table(name_of(table.definition), promoted(table.definition, route.source));
    }
  }
}

std::vector<Operator::ListedDrop> Operator::list_drops() {
  std::vector<ListedDrop> listed;
  world_.store.with_state([&](MemoryState& state) {
    for (const RouteId& route : world_.profile.routes) {
      if (state.routes[route].promoted || !state.routes[route].halt_reason.empty()) continue;
      for (const auto& [subject, drops] : state.routes[route].held_drops.all()) {
        for (const HeldDrop& drop : drops) listed.push_back({route, subject, drop});
      }
    }
  });
  return listed;
}

void Operator::decide(const ListedDrop& listed, DropDecision decision) {
  const auto& [route, subject, drop] = listed;
  const bool approves = decision == DropDecision::kApproved;
  world_.trace("the operator {} the drop of {} {} in {} on {}", approves ? "approves" : "rejects",
               spelling(drop.kind), fmt::join(drop.names, " "), subject.text(), route.target);
  world_.store.decide_drop(route, drop.id, decision);
  auto& rejected = world_.facts.rejected_partitions;
  if (approves) {
    for (const std::string& name : drop.names)
      world_.facts.approved_drops.emplace(route, subject, name);
    std::erase_if(rejected, [&](const auto& each) {
      return std::get<0>(each) == listed.route.target &&
             listed.drop.names.contains(std::get<2>(each));
    });
    return;
  }
  const FakeTable* copy = table_for(world_, route, subject);
  if (drop.kind != DropKind::kPartitions || copy == nullptr) return;
  for (const std::string& name : drop.names) {
    rejected.emplace(route.target, parameter(copy->definition.parameters, kBorn), name);
  }
}

void Operator::decide_on_a_drop() {
  std::vector<ListedDrop> listed = list_drops();
  std::erase_if(listed, [](const ListedDrop& each) {
    return each.drop.decision != DropDecision::kUndecided;
  });
  if (listed.empty()) return;
  const DropDecision decision = dice_.one_in(3) ? DropDecision::kRejected : DropDecision::kApproved;
  decide(dice_.pick(listed), decision);
}

bool Operator::approve_drops() {
  const std::vector<ListedDrop> listed = list_drops();
  for (const ListedDrop& each : listed) decide(each, DropDecision::kApproved);
  return !listed.empty();
}

bool Operator::release_routes() {
  bool any = false;
  for (const RouteId& route : world_.profile.routes) {
    const auto [paused, promoted, halt_reason] = switches_of(route);
    const bool halted = !halt_reason.empty() && !promoted;
    world_.store.locked()->routes[route].paused = false;
    if (halted) {
      world_.trace("the operator resyncs {}>{}, which is halted", route.source, route.target);
      world_.facts.restore_unanswered = false;
      world_.store.resync(route, kEveryTable);
    }
    any = any || paused || halted;
  }
  return any;
}

}  // namespace hms_sync::simulation
