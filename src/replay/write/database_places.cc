#include "replay/write/database_places.h"

#include <fmt/core.h>

#include "base/errors.h"
#include "base/uri.h"
#include "catalog/table_kind.h"
#include "ledger/table_state.h"
#include "replay/apply/ownership.h"
#include "replay/names/database_search.h"

namespace hms_sync {
namespace {

/// A place of the source's that the copy at `location` may fall back on, or "".
std::string place_at_risk(Task& task, const Event& event, const hive::Database& copy,
                          const std::string& location) {
  if (!task.target.capabilities().has_managed_location) return {};
  std::vector<std::string> places{std::string(parameter(copy.parameters, kSourceLocation))};
  // In a chain, the source's database is itself a copy, and its origin's files count too.
  if (event.change.database)
    places.emplace_back(parameter(event.change.database->parameters, kSourceLocation));
  // Tables stay where they are when their database is given a new location.
  if (event.change.table) {
    const std::string& was_at = event.delivery->source_location;
    places.push_back(was_at.empty() ? home_of(event.change.table->sd) : was_at);
  }
  for (const std::string& place : places) {
    if (may_fall_back_on(task.target.warehouse(), location, place)) return place;
  }
  return {};
}

/// `present` is the location that the copy has, or "".
void place(Task& task, const Event& event, hive::Database& copy, const std::string& present,
           bool is_mapped, const std::string& present_managed) {
  const std::string& name = copy.name;
  const std::string occasion = task.options.target + "/" + event.id;
  const auto own_one = [&] {
    return is_own_directory(present)
               ? present
               : own_directory(task.target.warehouse().external, name, occasion);
  };
  if (!is_mapped) copy.__set_locationUri(own_one());
  if (const std::string at_risk = place_at_risk(task, event, copy, copy.locationUri);
      !at_risk.empty()) {
    const std::string root = root_for_copies(task.target.warehouse(), at_risk);
    const bool is_there =
        is_own_directory(present) && may_hold(path_in(root, kCopiesFolder), present);
    copy.__set_locationUri(is_there ? present : own_directory(root, name, occasion));
  }
  if (!task.target.capabilities().has_managed_location) return;
  copy.__set_managedLocationUri(is_own_directory(present_managed)
                                    ? present_managed
                                    : managed_directory_beside(own_directory(
                                          task.target.warehouse().managed, name, occasion)));
}

bool lies_on_source(Task& task, const Event& event, const hive::Database& found,
                    const std::string& wanted_place) {
  const bool is_copy = task.owns(found);
  if (!event.change.database) return is_copy && !is_own_directory(found.locationUri);
  const std::string& was_at = event.delivery->source_database_location;
  // The source may have moved on since the copy took its location, and left its tables there.
  if (is_copy && was_at.empty()) return !is_own_directory(found.locationUri);
  // One that could not be moved from beside the source's may be another database's there.
  const std::string beside = without_trailing_slashes(was_at);
  if (is_copy && !is_own_directory(found.locationUri) &&
      !same_place(found.locationUri, wanted_place) &&
      may_hold(beside.substr(0, beside.rfind('/') + 1), found.locationUri))
    return true;
  return may_hold(found.locationUri, was_at.empty() ? home_of(*event.change.database) : was_at);
}

}  // namespace

hive::Database wanted_database(Task& task, const Event& event,
                               const std::optional<hive::Database>& found) {
  const Delivery& delivery = *event.delivery;
  hive::Database wanted =
      as_copy(*event.change.database, task.options.source, TableName{event.subject.database});
  const bool is_mapped = !delivery.source_database_location.empty();
  if (is_mapped) wanted.parameters[kSourceLocation] = delivery.source_database_location;
  if (!delivery.former_database_homes.empty()) {
    wanted.parameters[kFormerHomes] = delivery.former_database_homes;
  }
  const hive::Database earlier = found && task.owns(*found) ? *found : hive::Database();
  for (const auto& [key, value] : earlier.parameters) {
    if (key.starts_with(function_mark("")) || key == kHomeLocation || key == kHomeManagedLocation) {
      wanted.parameters[key] = value;
    }
  }
  if (found && wanted.name == kDefaultDatabase) {
    wanted.locationUri = found->locationUri;
    wanted.managedLocationUri = found->managedLocationUri;
  } else {
    place(task, event, wanted, earlier.locationUri, is_mapped, earlier.managedLocationUri);
  }
  Losses losses;
  task.target.fit(wanted, losses);
  task.journal.note_losses({event.subject.database}, losses);
  return wanted;
}

bool ensure_database(Task& task, const Event& event) {
  const std::string& source = task.options.source;
  if (const auto found = task.target.database(event.delivery->name)) {
    if (is_remote(*found)) {
      throw Refused(fmt::format(
          "the target's database {} is a link to another, which may be the source's; drop the "
          "link, or give the rule a targetDatabase",
          found->name));
    }
    if (task.owns(*found) && !place_at_risk(task, event, *found, found->locationUri).empty()) {
      move_off_source(task, event);
    }
    if (!was_promoted(found->parameters, source)) return true;
    throw Refused(fmt::format("the database {}{}{} may no longer write in it", found->name,
                              kWasPromoted, source));
  }
  if (!event.change.database) return false;
  record_database_name(task, event);
  try {
    task.target.create_database(wanted_database(task, event, std::nullopt));
  } catch (const Refused&) {
    // Two tables may both bring their database, and Hive does not always call that "exists".
    if (!task.target.database(event.delivery->name)) throw;
  }
  return true;
}

void note_danger(Task& task, const Event& event, const hive::Database& found,
                 const std::string& way_out) {
  if (found.name == kDefaultDatabase || !lies_on_source(task, event, found, way_out)) return;
  const Capabilities target = task.target.capabilities();
  const std::string remedy =
      fmt::format(fmt::runtime(target.moves_databases
                                   ? "It is not the route's to move, so run this on the "
                                     "target: ALTER DATABASE {name} SET LOCATION '{location}'"
                                   : target.way_to_move_database),
                  fmt::arg("name", found.name), fmt::arg("location", way_out));
  task.journal.note({event.subject.database, ""}, "danger", found.locationUri,
                    "DROP DATABASE on the target can delete the source's files. " + remedy);
}

void give_own_directory(Task& task, const Event& event, const hive::Database& found) {
  if (found.name == kDefaultDatabase || !task.target.capabilities().moves_databases) return;
  hive::Database moved = found;
  place(task, event, moved, found.locationUri, false, found.managedLocationUri);
  if (moved != found) task.target.alter_database(moved);
}

void move_off_source(Task& task, const Event& event) {
  const std::optional<hive::Database> found = task.target.database(event.delivery->name);
  if (!found || found->name == kDefaultDatabase || !task.owns(*found)) return;
  const std::string_view was_at = parameter(found->parameters, kSourceLocation);
  const bool is_mapped = !was_at.empty() && !may_hold(found->locationUri, was_at);
  hive::Database moved = *found;
  place(task, event, moved, found->locationUri, is_mapped, found->managedLocationUri);
  if (moved == *found) return;
  if (!task.target.capabilities().moves_databases) {
    note_danger(task, event, *found, moved.locationUri);
    return;
  }
  moved.parameters.try_emplace(kSourceLocation, found->locationUri);
  task.target.alter_database(moved);
}

}  // namespace hms_sync
