#include "replay/write/functions.h"

#include "base/encoding.h"
#include "base/errors.h"
#include "base/text.h"
#include "catalog/marks.h"
#include "replay/apply/ownership.h"
#include "replay/write/archive.h"
#include "replay/write/database_places.h"

namespace hms_sync {

namespace {

std::map<std::string, hive::Function> functions_on_target(Task& task, const Event& event) {
  std::map<std::string, hive::Function> by_name;
  for (hive::Function& function : task.target.functions(event.delivery->name)) {
    std::string name = lower(function.functionName);
    by_name.emplace(std::move(name), std::move(function));
  }
  return by_name;
}

/// Which functions of one of the target's databases are the route's.
class FunctionOwnership {
 public:
  FunctionOwnership(Task& task, hive::Database database)
      : task_(task),
        database_(std::move(database)),
        key_(name_of(database_) == task.subject ? task.subject.database
                                                : task.subject.database + ">" + database_.name),
        prints_(task.store.own_functions(key_)) {}

  bool owns(const hive::Function& found) const {
    if (parameter(database_.parameters, kPromotedFrom) == task_.options.source) return false;
    return is_marked(found) || prints_.contains(print_of(found));
  }

  bool has_prints() const { return !prints_.empty(); }

  /// Before the write: a crash in between must not leave a function that nobody owns.
  void claim(const hive::Function& function) {
    if (is_marked(function)) return;
    if (task_.owns(database_)) {
      database_.parameters[function_mark(function.functionName)] = task_.options.source;
      task_.target.alter_database(database_);
    } else if (prints_.insert(print_of(function)).second) {
      task_.store.set_own_function(key_, print_of(function), true);
    }
  }

  /// Once it is dropped.
  void release(const hive::Function& function) {
    forget_print(function);
    if (!is_marked(function)) return;
    database_.parameters.erase(function_mark(function.functionName));
    task_.target.alter_database(database_);
  }

  /// Once it is replaced by `successor`.
  void pass_on(const hive::Function& function, const hive::Function& successor) {
    if (print_of(function) != print_of(successor)) forget_print(function);
  }

 private:
  /// Stored, so it must never change.
  static std::string print_of(const hive::Function& function) {
    std::string text = lower(function.functionName) + "\n" + function.className;
    for (const hive::ResourceUri& resource : function.resourceUris) text += "\n" + resource.uri;
    return fingerprint(text);
  }

  bool is_marked(const hive::Function& function) const {
    return task_.owns(database_) &&
           database_.parameters.contains(function_mark(function.functionName));
  }

  void forget_print(const hive::Function& function) {
    if (prints_.erase(print_of(function)) > 0)
      task_.store.set_own_function(key_, print_of(function), false);
  }

  Task& task_;
  hive::Database database_;
  /// Of its prints in the store.
  const std::string key_;
  std::set<std::string> prints_;
};

void note_unowned_function(Task& task, const std::string& function) {
  task.journal.note(task.subject, "function " + function, kAbsent,
                    "kept: the route does not own it");
}

/// Journals how the function differs among `found`.
void compare_function(Task& task, const hive::Function& wanted,
                      const std::map<std::string, hive::Function>& found) {
  const std::string name = lower(wanted.functionName);
  task.journal.drift(task.subject, "function " + name,
                     found.contains(name) ? differences(wanted, found.at(name))
                                          : Differences{{kExistence, kPresent, kAbsent}});
}

/// An alter would leave its resources as they were.
void replace_function(Task& task, const Event& event, const hive::Function& wanted, bool exists) {
  if (exists) task.target.drop_function(event.delivery->name, lower(wanted.functionName));
  if (!task.target.create_function(wanted)) {
    throw Refused("the function " + wanted.functionName +
                  " appeared on the target as it was being copied");
  }
  ++task.journal.progress(job_of(event)).objects_written;
}

}  // namespace

bool has_functions_in(Task& task, const Event& event, const hive::Database& database) {
  return event.delivery->whole_database && FunctionOwnership(task, database).has_prints();
}

void check_functions(Task& task, const Event& listing, const hive::Database& database) {
  std::map<std::string, hive::Function> found = functions_on_target(task, listing);
  for (const hive::Function& wanted : listing.change.functions) {
    compare_function(task, wanted, found);
    found.erase(lower(wanted.functionName));
  }
  if (found.empty()) return;
  const FunctionOwnership ownership(task, database);
  for (const auto& [name, function] : found) {
    if (!ownership.owns(function)) {
      note_unowned_function(task, name);
    } else if (listing.delivery->on_drop == OnDrop::kIgnore) {
      note_ignored_drop(task, DropKind::kFunctions, name);
    } else {
      task.journal.drift(task.subject, "function " + name, {{kExistence, kAbsent, kPresent}});
    }
  }
}

DatabaseResult write_functions(Task& task, const Entry& entry, const Event& event) {
  if (event.change.functions.empty()) return {};
  std::optional<hive::Database> database;
  if (ensure_database(task, event)) database = task.target.database(event.delivery->name);
  if (!database) return {Status::kSuperseded, "the source no longer has its database"};
  const bool is_our_database = task.owns(*database);
  FunctionOwnership ownership(task, std::move(*database));
  std::map<std::string, hive::Function> found = functions_on_target(task, event);
  // A function has no marks to show where it came from. So in a database that both sides have as
  // their own, two routes that both replaced or dropped it would pass it back and forth for ever.
  const bool yields = event.delivery->yields && !is_our_database;
  DatabaseResult result;
  bool wrote = false;
  for (const hive::Function& wanted : event.change.functions) {
    const auto other = found.find(lower(wanted.functionName));
    const bool exists = other != found.end();
    const bool differs = exists && !differences(wanted, other->second).empty();
    if (differs && !ownership.owns(other->second)) {
      if (yields || event.delivery->on_conflict != OnConflict::kOverwrite) {
        result = {Status::kSkipped, "the target has its own function " + other->first};
        continue;
      }
      archive_function(task, entry, other->second);
    }
    // In a database of the target's own, an equal one may be the original.
    if (is_our_database || ((!exists || differs) && !yields)) ownership.claim(wanted);
    if (exists && !differs) continue;
    replace_function(task, event, wanted, exists);
    if (exists) ownership.pass_on(other->second, wanted);
    wrote = true;
  }
  if (wrote) found = functions_on_target(task, event);
  for (const hive::Function& wanted : event.change.functions) compare_function(task, wanted, found);
  return result;
}

bool move_functions(Task& task, const Entry& entry, const Event& event,
                    const hive::Database& former) {
  const auto from = name_of(former).as<TargetName>();
  FunctionOwnership old_ones(task, former);
  std::vector<hive::Function> functions = task.target.functions(from);
  std::erase_if(functions, [&](const hive::Function& each) { return !old_ones.owns(each); });
  std::optional<hive::Database> database =
      functions.empty() ? std::nullopt : task.target.database(event.delivery->name);
  if (!database || was_promoted(database->parameters, task.options.source)) return false;
  FunctionOwnership new_ones(task, *std::move(database));
  const std::map<std::string, hive::Function> present = functions_on_target(task, event);
  for (const hive::Function& function : functions) {
    if (present.contains(lower(function.functionName))) {
      archive_function(task, entry, function);
    } else {
      hive::Function moved = function;
      moved.dbName = event.delivery->name.database;
      new_ones.claim(moved);
      replace_function(task, event, moved, false);
    }
    task.target.drop_function(from, lower(function.functionName));
    old_ones.release(function);
  }
  return true;
}

DatabaseResult drop_functions(Task& task, const Entry& entry, const Event& event,
                              DropRequest request,
                              const std::function<bool(const std::string&)>& is_gone) {
  const std::map<std::string, hive::Function> found = functions_on_target(task, event);
  std::optional<hive::Database> database =
      found.empty() ? std::nullopt : task.target.database(event.delivery->name);
  if (!database) return {};
  FunctionOwnership ownership(task, std::move(*database));
  DatabaseResult result;
  request.kind = DropKind::kFunctions;
  request.names.clear();
  for (const auto& [name, function] : found) {
    if (!is_gone(name)) {
      if (request.permission) task.journal.release_drops(request.subject, request.kind, {name});
    } else if (ownership.owns(function)) {
      request.names.push_back(name);
    } else {
      result = {Status::kSkipped, "the route does not own the function " + name};
      note_unowned_function(task, name);
    }
  }
  if (request.names.empty()) return result;
  const DropRuling ruling = rule_on(task, request);
  for (const std::string& name : ruling.granted) {
    archive_function(task, entry, found.at(name));
    task.target.drop_function(event.delivery->name, name);
    ownership.release(found.at(name));
  }
  task.journal.release_drops(request.subject, request.kind, ruling.granted);
  return ruling.action == OnDrop::kApply ? result : DatabaseResult{ruling.status(), ruling.reason};
}

}  // namespace hms_sync
