#pragma once

#include <fmt/format.h>

#include "queue/memory/memory_queue.h"
#include "simulation/world/excuse.h"
#include "simulation/world/profile.h"
#include "store/memory/memory_store.h"
#include "support/fake_metastore.h"
#include "support/manual_clock.h"

namespace hms_sync::simulation {

/// Users tag each table with where and when it was created, such as "west_12". By its key it is
/// among the properties that a copy has from its creation.
inline const std::string kBorn = "hive.born";
/// Counts an Iceberg table's commits.
inline const std::string kCommit = "commit";
/// Where a mapped copy's paths lead instead of to the source's warehouse.
inline const std::string kWarehouse = "file:/warehouse";
inline const std::string kMappedWarehouse = "s3://copy";
/// No mapping covers it.
inline const std::string kColdStorage = "file:/cold";

/// What an operator asks for in one entry of a rule.
struct Wish {
  TablePattern glob;
  bool exclude = false;
  bool mapped = false;
  OnDrop on_drop = OnDrop::kApply;
  bool overwrite = false;
  bool shares_iceberg = false;
  bool keeps_unmapped = false;
  /// As `targetDatabase` and `targetTable`, with a star only at the end.
  std::string database = "*";
  std::string table = "*";
};

/// What users and operators have done, which the oracle judges the service by.
struct Facts {
  std::map<RouteId, std::vector<Wish>> wishes;
  /// Every version of each route's rules, including the present one.
  std::map<RouteId, std::vector<std::vector<Wish>>> past_wishes;
  /// Each name with the birth of a table that was dropped from it, or renamed away.
  std::set<std::pair<TableName, std::string>> departed_tables;
  /// The names that users have dropped or renamed, in order.
  std::vector<TableName> vacated_names;
  std::set<std::pair<TableName, TableName>> renames;
  /// Each partition's name, with its table's birth.
  std::set<std::pair<std::string, std::string>> dropped_partitions;
  std::set<std::pair<std::string, std::string>> renamed_partitions;
  /// The births of copies that replay renamed. A rename may carry a stale copy to a name whose
  /// logged drop is still to come.
  std::set<std::string> renamed_copies;
  /// The moves on Glue, by their marks, whose old or new table an intruder has written to.
  std::set<std::string> intruded_moves;
  /// For each table's birth, its first database, with the births of the earlier ones of that name.
  std::map<std::string, std::pair<std::string, std::set<std::string>>> first_homes;
  /// The births of the databases that users have dropped, by name.
  std::map<std::string, std::set<std::string>> dropped_databases;
  /// The births of Iceberg tables that went back to an earlier pointer.
  std::set<std::string> rolled_back;
  /// The locations of external tables and their partitions, which no drop of theirs removes.
  std::set<std::string> external_places;
  /// Each with its subject and, of a partition, a function or a database's table, its name.
  std::set<std::tuple<RouteId, TableName, std::string>> approved_drops;
  /// Those that a late write has used, which the store never learns.
  std::set<std::tuple<RouteId, TableName, std::string>> unrecorded_approvals;
  /// The parameters of a target's database, as each route's replay last read them.
  std::map<std::pair<RouteId, std::string>, Parameters> databases_as_read;
  /// The last moment at which a route stage took up new rules, and how many versions it then knew.
  Time rules_taken_up_at{};
  size_t rules_taken_up = 0;
  size_t rules_written = 0;
  /// The source whose tables capture may not see, or "".
  std::string blinded;
  /// Partitions whose drop an operator has rejected, and of which nothing has been said since. Each
  /// with its route's target and its table's birth.
  std::set<std::tuple<std::string, std::string, std::string>> rejected_partitions;
  /// By a table's revision: the partitions that it had when that was set.
  std::map<std::string, std::set<std::string>> came_before;
  /// The classes of functions whose name the source has given to another function since.
  std::set<std::string> changed_functions;
  /// The classes of the functions that each route has created.
  std::set<std::pair<RouteId, std::string>> copied_functions;
  /// By a function's class: the database of the route's source that has had it.
  std::map<std::pair<RouteId, std::string>, std::string> function_homes;
  std::set<RouteId> promoted;
  /// The source is back at an earlier state, and no operator has asked for a resync since.
  bool restore_unanswered = false;
  /// The names and births of tables that a late write has reached out of turn.
  std::set<std::string> disordered;
  /// A source or the store has gone back in time, or renames were logged out of order.
  bool went_back_in_time = false;
  bool store_was_restored = false;
};

/// Everything that outlives a process of the service.
struct World {
  World(std::uint64_t seed, bool traced) : dice(seed), profile(dice), traced_(traced) {
    for (const auto& [id, version] : profile.versions)
      metastores.try_emplace(id, version, &clock, &files);
    for (const std::string& id : profile.glues) metastores.at(id).act_as_glue();
  }

  template <class... Args>
  void trace(fmt::format_string<Args...> text, Args&&... args) const {
    if (traced_)
      fmt::print("{:{}}{}\n", "", 2 * depth, fmt::format(text, std::forward<Args>(args)...));
  }
  bool traced() const { return traced_; }

  /// Keeps the first. It cannot be thrown, since the stages would catch it.
  void violated(const std::string& promise) {
    trace("VIOLATED: {}", promise);
    if (violation.empty()) violation = promise;
  }

  /// Returns `applies`. To be asked only about a promise that is broken.
  bool excuses(Excuse excuse, bool applies = true) {
    if (applies && excused.insert(excuse).second)
      trace("excused: {}", kExcuses.at(static_cast<size_t>(excuse)));
    return applies;
  }

  Dice dice;
  Profile profile;
  ManualClock clock;
  /// All metastores have one warehouse directory, which is the worst case.
  FakeFiles files;
  std::map<std::string, FakeMetastore> metastores;
  MemoryQueues source_queues;
  MemoryQueues target_queues;
  MemoryStore store;
  Facts facts;
  std::string violation;
  std::set<Excuse> excused;
  /// Tables of which a wait said "in sync", and that were then compared.
  size_t answers_judged = 0;
  /// Names them, so that a seed gives the same ids of events each time.
  int polling_runs = 0;
  /// The number of calls that are waiting while something else happens.
  int depth = 0;

 private:
  bool traced_;
};

}  // namespace hms_sync::simulation
