#include "replay/write/databases.h"

#include "base/errors.h"
#include "base/text.h"
#include "replay/apply/ownership.h"
#include "replay/names/copy_names.h"
#include "replay/write/archive.h"
#include "replay/write/database_places.h"
#include "replay/write/functions.h"
#include "replay/write/tables.h"

namespace hms_sync {
namespace {

/// How a database that the route does not own differs from the source's.
Differences differences_from_own(Task& task, const Event& event, const hive::Database& found) {
  return differences_if_adopted(as_copy(*event.change.database, task.options.source), found,
                                task.options.source);
}

/// Notes the differences that `alter_database` ignores, and returns the others.
Differences alterable(Task& task, const TableName& name, Differences all) {
  const Capabilities target = task.target.capabilities();
  std::erase_if(all, [&](const Difference& each) {
    const bool is_text = each.field == "description" || each.field == "locationUri";
    const bool ignored = is_text && (!target.moves_databases ||
                                     (each.wanted.empty() && !target.clears_descriptions));
    // For a location of the target's own choosing, the danger is noted instead.
    if (ignored && !is_own_directory(each.wanted)) {
      task.journal.note(name, each.field, each.wanted, "Hive cannot alter it from: " + each.found);
    }
    return ignored;
  });
  return all;
}

/// The database itself and those of its tables whose drops wait, so that one approval covers all.
std::vector<std::string> with_held_tables(Task& task, const Event& event) {
  std::vector<std::string> names{kItself};
  std::vector<TargetName> copies;
  for (const std::string& table : task.target.table_names(event.delivery->name))
    copies.push_back({event.delivery->name.database, lower(table)});
  for (const auto& [copy, name] : subjects_behind(task.store, copies)) {
    if (name.database == event.subject.database &&
        !task.store.decisions(name, DropKind::kTable, {kItself}).empty())
      names.push_back(name.table);
  }
  return names;
}

/// Its drop has been tried, and some of its tables stay.
bool is_kept(Task& task, const TableName& name) {
  return std::ranges::count(task.store.standings({name}), TableState::kKept, &Standing::state) > 0;
}

}  // namespace

DatabaseResult write_database(Task& task, const Entry& entry, const Event& event) {
  const TableName& name = event.subject;
  if (!event.change.database) return {Status::kSuperseded, "the source no longer has it"};
  std::optional<hive::Database> found = task.target.database(event.delivery->name);
  if (!found) {
    if (!event.delivery->whole_database) {
      return {Status::kDiscarded, "it will be created with the first table that a rule matches"};
    }
    ensure_database(task, event);
    ++task.journal.progress(job_of(event)).objects_written;
    found = task.target.database(event.delivery->name);
    if (!found) throw Refused("the database vanished from the target as it was being written");
  }
  // Also of one that is only used, so that its drop on the target is noticed.
  task.journal.copied(name, "");
  note_unmapped_path(task, event);
  const hive::Database wanted = wanted_database(task, event, found);
  const Claim claim = claim_to(*found, task.options.source, event,
                               event.change.snapshot() && event.change.snapshot()->adopt);
  if (claim.ownership == Ownership::kOffLimits || claim.ownership == Ownership::kAdoptIfEqual) {
    const Differences differing = differences_from_own(task, event, *found);
    if (!differing.empty()) {
      task.journal.note(name, "definition", describe(differing, "database"), claim.reason);
    }
    // One that is at the place of a copy's original may be that original.
    if (!differing.empty() || claim.ownership == Ownership::kOffLimits ||
        !path_of(*event.change.database).empty()) {
      note_danger(task, event, *found, wanted.locationUri);
      return {Status::kSkipped, claim.reason + ", which is used as it is"};
    }
  }
  if (claim.ownership == Ownership::kTakeOver) {
    archive_database(task, entry, *found);
  }
  if (!alterable(task, name, differences(wanted, *found)).empty()) {
    task.target.alter_database(wanted);
    ++task.journal.progress(job_of(event)).objects_written;
    if (std::optional<hive::Database> stored = task.target.database(event.delivery->name)) {
      found = std::move(stored);
      task.journal.drift(name, "database", alterable(task, name, differences(wanted, *found)));
    }
  }
  if (!task.target.capabilities().moves_databases) {
    note_danger(task, event, *found, wanted.locationUri);
  }
  return {};
}

void check_database(Task& task, const Event& listing, size_t owned_tables) {
  const TableName& name = listing.subject;

  const std::optional<hive::Database> found = task.target.database(listing.delivery->name);
  const bool owned = found && task.owns(*found);
  if (!listing.change.database) {
    if (!owned) {
      if (found && has_functions_in(task, listing, *found)) check_functions(task, listing, *found);
    } else if (listing.delivery->on_drop == OnDrop::kIgnore) {
      note_ignored_drop(task, DropKind::kDatabase);
    } else if ((owned_tables > 0 && !is_kept(task, name)) ||
               task.target.table_names(listing.delivery->name).empty()) {
      task.journal.drift(name, "database", {{kExistence, kAbsent, kPresent}});
    } else {
      task.journal.kept(name, "database", "the source has dropped it, and it is not empty");
    }
    return;
  }
  if (!found) {
    if (listing.delivery->whole_database) {
      task.journal.drift(name, "database", {{kExistence, kPresent, kAbsent}});
    }
    return;
  }
  note_unmapped_path(task, listing);
  const hive::Database wanted = wanted_database(task, listing, found);
  if (!owned || !task.target.capabilities().moves_databases) {
    note_danger(task, listing, *found, wanted.locationUri);
  }
  if (owned) {
    task.journal.drift(name, "database", alterable(task, name, differences(wanted, *found)));
  } else if (const Differences differing = differences_from_own(task, listing, *found);
             !differing.empty()) {
    task.journal.note(name, "definition", "differs",
                      "its own, in which " + describe(differing, "database"));
  }
  if (listing.delivery->whole_database) check_functions(task, listing, *found);
}

void remove_database(Task& task, const Entry& entry, const Event& event,
                     const hive::Database& found) {
  const auto name = name_of(found).as<TargetName>();
  archive_database(task, entry, found);
  task.target.drop_database(name);
  ++task.journal.progress(job_of(event)).objects_written;
  for (const auto& [shared, user] : subjects_behind(task.store, {name})) {
    if (user == event.subject || !task.store.has_copies(user.database)) continue;
    task.journal.request(resync_after_drop(name.database, task.options.target, user.database));
  }
  // A target without a log would not tell them.
  task.store.tell_other_routes_of_drop(task.options.target, name.database);
}

DatabaseResult drop_database(Task& task, const Entry& entry, const Event& event,
                             std::optional<DropPermission> permission) {
  const TableName& name = event.subject;
  const std::optional<hive::Database> found = task.target.database(event.delivery->name);
  // Not for a resync, or two routes would answer each other without end.
  const bool is_news = event.type == StatementType::kDropDatabase;
  if (!found) {
    // This may be a second attempt, after one that ended just after the drop.
    if (is_news)
      task.store.tell_other_routes_of_drop(task.options.target, event.delivery->name.database);
    return {};
  }
  if (!task.owns(*found)) {
    // The opposite route may have been using the one that is gone.
    if (is_news) task.store.tell_other_routes_of_drop(task.options.source, name.database);
    if (has_functions_in(task, event, *found)) {
      DatabaseResult functions = drop_functions(
          task, entry, event,
          {.subject = name, .policy = event.delivery->on_drop, .permission = permission},
          [](const std::string&) { return true; });
      if (functions.status == Status::kHeld) return functions;
    }
    return {Status::kSkipped, "the target has its own"};
  }

  const DropRequest request{.subject = name,
                            .kind = DropKind::kDatabase,
                            .names = with_held_tables(task, event),
                            .policy = event.delivery->on_drop,
                            .permission = permission};
  const DropRuling ruling = rule_on(task, request);

  if (ruling.action != OnDrop::kApply) return {ruling.status(), ruling.reason};

  drop_functions(task, entry, event, request, [](const std::string&) { return true; });
  if (!task.target.table_names(event.delivery->name).empty() ||
      !task.target.functions(event.delivery->name).empty()) {
    task.journal.kept(name, "database", "the source has dropped it, and it is not empty");
    return {Status::kSkipped, "it is not empty on the target"};
  }
  remove_database(task, entry, event, *found);
  return {};
}

}  // namespace hms_sync
