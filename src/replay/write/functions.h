#pragma once

#include <functional>

#include "replay/write/databases.h"

namespace hms_sync {

// Writes a database's functions. Each throws Refused.

/// Creates or replaces the event's functions.
DatabaseResult write_functions(Task& task, const Entry& entry, const Event& event);

/// Moves the route's functions from the database's earlier copy to its present one. Returns whether
/// there were any.
bool move_functions(Task& task, const Entry& entry, const Event& event,
                    const hive::Database& former);

/// Drops the functions that the route owns and for which `is_gone` holds.
DatabaseResult drop_functions(Task& task, const Entry& entry, const Event& event,
                              DropRequest request,
                              const std::function<bool(const std::string&)>& is_gone);

/// Whether the route has made functions in `database`, which is the target's and not its copy.
bool has_functions_in(Task& task, const Event& event, const hive::Database& database);

/// Journals how the listing's functions differ in `database`, which is the target's.
void check_functions(Task& task, const Event& listing, const hive::Database& database);

}  // namespace hms_sync
