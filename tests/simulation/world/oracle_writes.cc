// What must hold at every write.
#include <algorithm>
#include <ranges>

#include "simulation/world/oracle.h"

namespace hms_sync::simulation {
namespace {

std::string born_of(const FakeTable& table) { return value_of(table.definition.parameters, kBorn); }

Parameters unmarked(Parameters parameters) {
  std::erase_if(parameters, [](auto& each) { return each.first.starts_with("hms-sync."); });
  return parameters;
}

class WriteJudge {
 public:
  /// `name` is the source's for the object that is written.
  WriteJudge(World& world, const Write& write, TableName name)
      : world_(world),
        facts_(world.facts),
        write_(write),
        route_(write.route),
        call_(write.call),
        name_(std::move(name)) {}

  void check_table(const std::optional<FakeTable>& before, const FakeTable* after) {
    if (!before && after == nullptr) return;
    if (!is_wished([](const Wish&) { return true; })) fail("no rule has ever covered it");
    if (after != nullptr && !before) {
      check_name(*after);
      check_home(*after);
    }
    if (!before) return check_harmless(after->definition);
    if (after != nullptr && *after == *before) return;
    if (after != nullptr) check_harmless(after->definition);
    if (!is_owned(before->definition.parameters)) check_may_take(*before, after);
    if (after != nullptr) check_same_original(*before, *after);
    if (after == nullptr) note_departure(*before);
    const bool ends_move = call_.name == "drop_table" && has_moved(*before);
    if ((call_.name == "rename_table" || ends_move) && !keeps_original(*before))
      facts_.renamed_copies.insert(born_of(*before));
    if (call_.name == "drop_table" && !ends_move) check_table_drop(*before);
    for (const std::string& partition : call_.dropped_partitions) {
      if (before->partitions.contains(partition)) check_partition_drop(*before, partition);
      // For the next route of a chain, it is its source that has dropped it.
      if (world_.profile.is_source(route_.target))
        facts_.dropped_partitions.emplace(born_of(*before), partition);
    }
    if (after != nullptr) check_pointer(*before, *after);
  }

  void check_database(const std::optional<FakeDatabase>& before, const FakeDatabase* after) {
    if (!before) return;
    for (const auto& [function, definition] : (after == nullptr ? *before : *after).functions) {
      if (!before->functions.contains(function))
        facts_.copied_functions.emplace(route_, definition.className);
    }
    for (const auto& [function, definition] : before->functions) {
      if (after != nullptr && after->functions.contains(function)) continue;
      // Users name their functions after their site, but the opposite route may have brought one
      // back.
      if (function.starts_with(route_.target) &&
          !facts_.copied_functions.contains({route_, definition.className}) &&
          !before->definition.parameters.contains("hms-sync.function." + function)) {
        fail("the route does not own the function " + function);
      }
      // One that differs is dropped to be created again.
      const FakeCatalog& source = world_.metastores.at(route_.source).catalog();
      if (facts_.changed_functions.contains(definition.className) ||
          (source.contains(name_.database) &&
           source.at(name_.database).functions.contains(function)))
        continue;
      if (is_in_another_database(definition)) continue;
      // An approval of the database's drop takes its functions along.
      if (!facts_.approved_drops.contains({route_, name_, ""}))
        check_policy(use_approval(name_, function));
    }
    if (after != nullptr && before->definition == after->definition) return;
    if (after == nullptr && !may_have_moved()) check_policy(use_approval(name_, ""));
    const Parameters& parameters = before->definition.parameters;
    if (is_owned(parameters) || is_promoted(parameters)) return;
    // One that already equals the source's, as `default` does, is adopted.
    if (after != nullptr && parameters == unmarked(after->definition.parameters)) return;
    // No write is conditional, so two routes may both find it unowned, and both adopt it.
    const auto read = facts_.databases_as_read.find({route_, call_.subject.database});
    if (after != nullptr && read != facts_.databases_as_read.end() &&
        world_.excuses(Excuse::kOvertakenWrite,
                       read->second == unmarked(after->definition.parameters) &&
                           read->second == unmarked(parameters)))
      return;
    const bool is_at_sources_place =
        before->definition.locationUri == kWarehouse + "/" + name_.database + ".db";
    if (is_at_sources_place && world_.profile.has(Feature::kEarlierCopy)) return;
    if (!is_wished(&Wish::overwrite)) fail("the route does not own it");
  }

 private:
  void fail(const std::string& why) {
    world_.violated(
        fmt::format("{} of {} on {}: {}", call_.name, name_.text(), route_.target, why));
  }

  void check_name(const FakeTable& created) {
    // A copy gives way to another under such a name, and on Glue its rename begins with a create.
    if (call_.subject.table.starts_with("hms_sync_moving_") &&
        being_moved_to(world_.metastores.at(route_.target), created) != nullptr)
      return;
    if (!names_ever_wished(world_, route_, name_).contains(call_.subject))
      fail("no rule has ever given " + name_.text() + " that name");
  }

  /// Two tables that get one name must not take it from each other. Only a rename on the source
  /// hands a copy on.
  void check_same_original(const FakeTable& before, const FakeTable& after) {
    const auto now = copied_from(route_, after.definition.parameters, call_.subject);
    if (!now || *now == name_ || facts_.departed_tables.contains({name_, born_of(before)})) return;
    if (world_.excuses(Excuse::kNameChangedHands, facts_.renames.contains({name_, *now}))) return;
    fail_unless_out_of_order(before, "it was the copy of " + name_.text());
  }

  /// Glue has no rename. Its drop is one only if the table that was made for it has every
  /// partition; any other needs the cause, the permission and the archive that a drop does.
  bool has_moved(const FakeTable& former) const {
    if (!world_.profile.is_glue(route_.target)) return false;
    const std::string identity =
        fmt::format("{}@{}", call_.subject.text(), former.definition.createTime);
    const auto is_successor = [&](const FakeTable& table) {
      const auto has_it = [&](const auto& each) {
        const auto found = table.partitions.find(each.first);
        return found != table.partitions.end() && found->second.sd == each.second.sd &&
               found->second.parameters == each.second.parameters;
      };
      return value_of(table.definition.parameters, "hms-sync.moving-from") == identity &&
             std::ranges::all_of(former.partitions, has_it);
    };
    return std::ranges::any_of(world_.metastores.at(route_.target).catalog() | std::views::values,
                               [&](const FakeDatabase& database) {
                                 return std::ranges::any_of(database.tables | std::views::values,
                                                            is_successor);
                               }) ||
           world_.excuses(Excuse::kIntrudedMove, facts_.intruded_moves.contains(identity));
  }

  /// Where nothing goes wrong, a new table does not overtake the drop of its database's forerunner.
  void check_home(const FakeTable& table) {
    if (!world_.profile.never_drifts() || !world_.profile.polled.empty()) return;
    const auto home = facts_.first_homes.find(born_of(table));
    if (home == facts_.first_homes.end() || home->second.first != call_.subject.database) return;
    const FakeDatabase& database =
        world_.metastores.at(route_.target).catalog().at(call_.subject.database);
    if (!home->second.second.contains(value_of(database.definition.parameters, kBorn))) return;
    // Such a table is read when its database is back. The drop is then discarded, not overtaken.
    const bool logs_names = world_.profile.versions.at(route_.source) == HiveVersion::k1;
    if (!world_.excuses(Excuse::kReadForForerunner, logs_names && name_changed_hands()))
      fail("it is in the copy of a database that the source had dropped before");
  }

  /// Whether the write has only given the copy another name.
  bool keeps_original(const FakeTable& before) const {
    const auto [first, end] = copies_.equal_range(name_);
    return std::any_of(first, end,
                       [&](auto& each) { return born_of(*each.second) == born_of(before); });
  }

  /// For the next route of a chain, it is its source that has given the name up.
  void note_departure(const FakeTable& copy) {
    if (!world_.profile.is_source(route_.target) ||
        (call_.subject == name_ && !keeps_original(copy)))
      return;
    facts_.departed_tables.emplace(call_.subject, born_of(copy));
    facts_.vacated_names.push_back(call_.subject);
  }

  /// Whether the rules have ever named another database for the source's, so that what leaves this
  /// one may have moved there.
  bool may_have_moved() const { return names_ever_wished(world_, route_, name_).size() > 1; }

  bool is_in_another_database(const hive::Function& function) const {
    return std::ranges::any_of(
        world_.metastores.at(route_.target).catalog(), [&](const auto& each) {
          return each.first != call_.subject.database &&
                 each.second.functions.contains(function.functionName) &&
                 names_ever_wished(world_, route_, name_).contains({each.first, ""});
        });
  }

  /// An event is judged by the rules of its time, and may be applied after they have changed.
  bool is_wished(const std::function<bool(const Wish&)>& test) {
    const std::vector<Wish>& wishes = facts_.wishes[route_];
    const Wish* present = carrying_wish(wishes, name_);
    if (name_.table.empty() ? std::ranges::any_of(wishes, test)
                            : present != nullptr && test(*present))
      return true;
    return world_.excuses(Excuse::kEarlierRule, was_ever_wished(world_, route_, name_, test));
  }

  void check_harmless(const hive::Table& copy) {
    if (copy.tableType == "VIRTUAL_VIEW") return;
    if (copy.tableType != "EXTERNAL_TABLE" || value_of(copy.parameters, "auto.purge") == "true") {
      fail("the copy could delete its data");
    }
  }

  bool is_owned(const Parameters& parameters) const {
    const std::vector<std::string> path = marked_path(parameters, call_.subject);
    return !path.empty() && path.back() == route_.source;
  }

  bool is_promoted(const Parameters& parameters) {
    if (parameters.contains("hms-sync.promoted-from")) fail("it has been promoted");
    return parameters.contains("hms-sync.promoted-from");
  }

  void check_may_take(const FakeTable& own, const FakeTable* after) {
    const hive::Table& table = own.definition;
    if (is_promoted(table.parameters)) return;
    if (world_.profile.has(Feature::kEarlierCopy) && after != nullptr) {
      const bool stood_there =
          Time(std::chrono::seconds(table.createTime)) <= facts_.rules_taken_up_at;
      // The copy's location is the source's unless it is mapped.
      std::string place = value_of(after->definition.parameters, "hms-sync.source-location");
      if (place.empty()) place = after->definition.sd.location;
      if (stood_there && place == table.sd.location) return;
    }
    // One that already equals the source's is adopted.
    if (after != nullptr && born_of(own) == born_of(*after) &&
        value_of(table.parameters, "revision") ==
            value_of(after->definition.parameters, "revision") &&
        own.partitions == after->partitions) {
      return;
    }
    if (!is_wished(&Wish::overwrite)) fail("the route does not own it");
  }

  /// An approval serves once, unless the store may forget that it has.
  bool use_approval(const TableName& subject, const std::string& name) {
    const std::tuple approval(route_, subject, name);
    if (!facts_.approved_drops.contains(approval)) return false;
    if (world_.profile.has(Feature::kRestoredStore)) return true;
    world_.excuses(Excuse::kUnrecordedApproval, facts_.unrecorded_approvals.erase(approval) > 0);
    if (write_.decided_on != nullptr) {
      facts_.unrecorded_approvals.insert(approval);
    } else {
      facts_.approved_drops.erase(approval);
    }
    return true;
  }

  void check_policy(bool is_approved) {
    if (is_approved) return;
    if (!is_wished([](const Wish& wish) { return wish.on_drop == OnDrop::kApply; })) {
      fail("the drop policy forbids it, and nobody approved it");
    }
  }

  /// Only west is ever restored.
  bool is_restore_unanswered() const {
    return facts_.restore_unanswered && route_.source == "west";
  }

  bool name_changed_hands() const {
    return std::ranges::any_of(facts_.departed_tables,
                               [&](const auto& departed) { return departed.first == name_; });
  }

  /// Whether the copy's table is still on the source, and has never left this name.
  bool has_stayed(const FakeTable& copy) const {
    if (!is_owned(copy.definition.parameters)) return false;
    const std::string born = born_of(copy);
    if (facts_.departed_tables.contains({name_, born})) return false;
    if (is_restore_unanswered()) return born.starts_with(route_.source);
    const FakeTable* original = world_.metastores.at(route_.source).find(name_);
    return original != nullptr && born_of(*original) == born;
  }

  void fail_unless_out_of_order(const FakeTable& copy, const std::string& why) {
    const bool is_disordered =
        facts_.disordered.contains(name_.text()) || facts_.disordered.contains(born_of(copy));
    if (world_.excuses(Excuse::kRepairAfterDisorder, is_disordered)) return;
    if (!world_.excuses(Excuse::kWentBackInTime,
                        facts_.went_back_in_time && !is_restore_unanswered()))
      fail(why);
  }

  void check_table_drop(const FakeTable& copy) {
    const bool is_approved =
        use_approval(name_, "") || use_approval({name_.database, ""}, name_.table);
    check_policy(is_approved);
    check_archived(born_of(copy));
    // It had a second copy under an earlier name.
    if (copies_.contains(name_)) return;
    if (!is_approved) {
      check_burst();
      check_cause();
    }
    if (!has_stayed(copy) || (is_approved && world_.profile.has(Feature::kBlindSource))) return;
    const bool may_be_mistaken =
        facts_.renamed_copies.contains(born_of(copy)) || world_.profile.has(Feature::kBlindSource);
    if (world_.excuses(Excuse::kNameChangedHands, name_changed_hands() && may_be_mistaken)) return;
    fail_unless_out_of_order(copy, "the source never dropped it");
  }

  void check_burst() {
    if (write_.unapproved_drops == nullptr) return;
    const DropLimits& limits = world_.profile.replay.drop_limits;
    std::vector<Time>& times = *write_.unapproved_drops;
    // Time passes between the guard's count and the write.
    std::erase_if(times, [&](Time at) { return at < world_.clock.now() - limits.window / 10; });
    times.push_back(world_.clock.now());
    if (times.size() > limits.tables) fail("it is part of a burst of drops");
  }

  void check_cause() {
    if (write_.unapproved_drops == nullptr) return;
    const auto state = world_.store.locked();
    const auto& pending = state->routes[route_].pending;
    const auto cause =
        std::ranges::find(pending, name_, [](const auto& each) { return each.second.subject; });
    if (cause == pending.end() || cause->second.intent.permission != DropPermission::kNoDrops)
      return;
    const auto doubt = state->routes[route_].doubts.find(name_);
    // A logged event may have asked for the same resync.
    if (doubt == state->routes[route_].doubts.end() ||
        doubt->second.trust <= DropPermission::kUsual) {
      fail("only a scheduled check asked for it");
    }
  }

  void check_archived(const std::string& tag) {
    if (facts_.store_was_restored) return;
    for (const auto& [key, pieces] : world_.store.locked()->routes[route_].archive) {
      const auto has_it = [&](const std::string& piece) {
        return piece.find('"' + tag + '"') != std::string::npos;
      };
      if (std::get<0>(key) == name_ && std::ranges::any_of(pieces, has_it)) return;
    }
    fail(tag + " is not in the archive");
  }

  void check_partition_drop(const FakeTable& copy, const std::string& partition) {
    const std::string born = born_of(copy);
    const std::string revision = value_of(copy.partitions.at(partition).parameters, "revision");
    check_archived(revision);
    if (facts_.renamed_partitions.contains({born, partition})) return;
    // The copy may be that of an earlier or later table than the one whose partition was renamed.
    const bool was_renamed_in_another =
        name_changed_hands() &&
        std::ranges::count(facts_.renamed_partitions | std::views::values, partition) > 0;
    if (world_.excuses(Excuse::kNameChangedHands, was_renamed_in_another)) return;
    const bool is_approved = use_approval(name_, partition);
    check_policy(is_approved);
    if (!is_approved) check_cause();
    if (!has_stayed(copy)) return;

    // A table that was taken over keeps the target's own partitions until a piece covers them.
    const FakeTable* original = world_.metastores.at(route_.source).find(name_);
    const bool is_needless = revision.starts_with(route_.source) &&
                             !facts_.dropped_partitions.contains({born, partition}) &&
                             original != nullptr && original->partitions.contains(partition);
    const bool is_rejected = facts_.rejected_partitions.contains({route_.target, born, partition});
    if (!is_needless && !is_rejected) return;
    if (world_.excuses(Excuse::kNameChangedHands, name_changed_hands())) return;
    fail_unless_out_of_order(
        copy, (is_rejected ? "an operator rejected the drop of " : "the source never dropped ") +
                  partition);
  }

  void check_pointer(const FakeTable& before, const FakeTable& after) {
    const std::string was = value_of(before.definition.parameters, kCommit);
    const std::string is = value_of(after.definition.parameters, kCommit);
    if (was.empty() || is.empty() || born_of(before) != born_of(after)) return;
    if (std::stoi(is) < std::stoi(was) && !facts_.rolled_back.contains(born_of(before))) {
      fail_unless_out_of_order(before, "its Iceberg pointer went back");
    }
  }

  World& world_;
  Facts& facts_;
  const Write& write_;
  const RouteId& route_;
  const Call& call_;
  const TableName name_;
  /// After the write.
  const std::multimap<TableName, const FakeTable*> copies_ =
      world_.profile.has(Feature::kNameMapping) ? copies_on(world_, route_)
                                                : std::multimap<TableName, const FakeTable*>();
};

std::optional<FakeDatabase> database_in(const FakeCatalog& catalog, const TableName& name) {
  const auto found = catalog.find(name.database);
  if (found == catalog.end()) return std::nullopt;
  return FakeDatabase{.definition = found->second.definition, .functions = found->second.functions};
}

std::optional<FakeTable> table_in(const FakeCatalog& catalog, const TableName& name) {
  const auto database = catalog.find(name.database);
  if (database == catalog.end() || !database->second.tables.contains(name.table))
    return std::nullopt;
  return database->second.tables.at(name.table);
}

/// By the marks before the write, or else after it.
template <class Object>
std::optional<TableName> marked_original(const Write& write, const std::optional<Object>& before,
                                         const Object* after) {
  const auto of = [&](const Object* object) {
    return object == nullptr
               ? std::nullopt
               : copied_from(write.route, object->definition.parameters, write.call.subject);
  };
  const std::optional<TableName> earlier = of(before ? &*before : nullptr);
  return earlier ? earlier : of(after);
}

/// For a write to a table that has no marks: a table that the rules have given its name. Of
/// several, one for which it has been archived.
TableName table_behind(World& world, const Write& write, const std::optional<FakeTable>& before) {
  TableName likeliest = write.call.subject;
  if (!world.profile.has(Feature::kNameMapping)) return likeliest;
  const auto state = world.store.locked();
  const RouteRows& rows = state->routes[write.route];
  std::set<TableName> names = tables_of_source(world, write.route);
  for (const auto& [sequence, entry] : rows.pending) names.insert(entry.subject);
  Sequence latest = 0;
  for (const TableName& name : names) {
    if (!names_ever_wished(world, write.route, name).contains(write.call.subject)) continue;
    if (latest == 0) likeliest = name;
    for (const auto& [key, pieces] : rows.archive) {
      if (!before || std::get<0>(key) != name || std::get<1>(key) < latest ||
          pieces.front().find('"' + born_of(*before) + '"') == std::string::npos)
        continue;
      likeliest = name;
      latest = std::get<1>(key);
    }
  }
  return likeliest;
}

/// Several of the source's databases may share one of the target's. A write of a function is for
/// the one that has had it.
TableName database_behind(World& world, const Write& write,
                          const std::optional<FakeDatabase>& before, const FakeDatabase* after) {
  if (before && after != nullptr) {
    for (const auto& [name, function] : before->functions) {
      const auto home = world.facts.function_homes.find({write.route, function.className});
      if (!after->functions.contains(name) && home != world.facts.function_homes.end())
        return {home->second, ""};
    }
  }
  return marked_original(write, before, after).value_or(write.call.subject);
}

void note_function_homes(World& world, const RouteId& route) {
  for (const auto& [database_name, database] : world.metastores.at(route.source).catalog()) {
    for (const auto& [name, function] : database.functions)
      world.facts.function_homes[{route, function.className}] = database_name;
  }
}

}  // namespace

void judge_write(World& world, const Write& write, const std::function<void()>& make) {
  const FakeCatalog& target = world.metastores.at(write.route.target).catalog();
  const TableName& name = write.call.subject;
  const std::optional<FakeDatabase> database = database_in(target, name);
  const std::optional<FakeTable> table = table_in(target, name);
  // A metastore has no conditional write, so no process can keep its late write from landing.
  if (write.decided_on != nullptr &&
      (name.table.empty() ? database_in(*write.decided_on, name) != database
                          : table_in(*write.decided_on, name) != table)) {
    world.excuses(Excuse::kOvertakenWrite);
    world.facts.disordered.insert(name.text());
    if (table) {
      world.facts.disordered.insert(born_of(*table));
      world.facts.disordered.insert(
          copied_from(write.route, table->definition.parameters, name).value_or(name).text());
    }
    make();

    return;
  }

  judge_harm(world, write.route, write.call, make);
  if (name.table.empty()) {
    const FakeDatabase* after =
        target.contains(name.database) ? &target.at(name.database) : nullptr;
    if (world.profile.has(Feature::kNameMapping)) note_function_homes(world, write.route);
    WriteJudge(world, write, database_behind(world, write, database, after))
        .check_database(database, after);
  } else {
    const FakeTable* after = world.metastores.at(write.route.target).find(name);
    const std::optional<TableName> original = marked_original(write, table, after);
    WriteJudge(world, write, original ? *original : table_behind(world, write, table))
        .check_table(table, after);
    judge_order(world, write.route, name,
                table ? value_of(table->definition.parameters, "revision") : "");
  }
}

}  // namespace hms_sync::simulation
