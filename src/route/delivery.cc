#include "route/delivery.h"

#include <algorithm>
#include <utility>

#include "base/time_text.h"
#include "catalog/marks.h"
#include "route/naming.h"
#include "route/stamp.h"

namespace hms_sync {
namespace {

/// The rule that carries something, or why none does.
struct Match {
  const Rule* rule = nullptr;
  std::string reason;
  /// The `lastSnapshot` before which none does, or "".
  std::string starts_at;
};

template <class Object>
bool came_from(const std::string& metastore, const std::optional<Object>& object) {
  if (!object) return false;
  const std::vector<std::string> path = path_of(*object);
  return std::ranges::find(path, metastore) != path.end();
}

Match unless_too_early(const Rule* rule, const Event& event) {
  if (rule == nullptr) return {nullptr, "no rule matches"};
  // Hive logs whole seconds.
  if (rule->last_snapshot &&
      event.generated_at < std::chrono::floor<std::chrono::seconds>(*rule->last_snapshot)) {
    const std::string start = format_time(*rule->last_snapshot);
    return {nullptr, "generated before the lastSnapshot, " + start, start};
  }
  return {rule, ""};
}

Match match_table(const Event& event, const TableName& name,
                  const std::optional<hive::Table>& table, const RouteContext& route) {
  Match match = unless_too_early(route.rules->match(name), event);
  if (match.rule != nullptr && came_from(route.target, table)) {
    return {nullptr, "the table is a copy that came from " + route.target};
  }
  return match;
}

Match match_database(const Event& event, const RouteContext& route) {
  Match match = unless_too_early(route.rules->match_database(event.subject.database), event);
  if (match.rule == nullptr) return match;
  if (event.change.functions.empty()) {
    if (!came_from(route.target, event.change.database)) return match;
    return {nullptr, "the database is a copy that came from " + route.target};
  }
  if (match.rule->pattern.table != "*") return {nullptr, "no rule covers the whole database"};
  if (!came_from(route.target, event.change.database)) return match;
  return {nullptr, "the function's database is a copy that came from " + route.target};
}

Routing deliver_rename(const Event& event, const RouteContext& route) {
  const Match from = match_table(event, *event.previous, event.change.as<Before>().table, route);
  const Match to = match_table(event, event.subject, event.change.table, route);
  if (from.rule == nullptr && to.rule == nullptr) return {std::nullopt, to.reason};
  if (to.rule == nullptr) {
    Event drop = event;
    drop.subject = *std::exchange(drop.previous, std::nullopt);
    // One that could not be read has not been confirmed by the source, so a resync decides.
    if (event.type != StatementType::kOther) {
      drop.type = StatementType::kDropTable;
      drop.change = {.table = event.change.as<Before>().table};
    }
    return {stamped(std::move(drop), *from.rule, route), ""};
  }
  Event delivered = stamped_table(event, *to.rule, route);
  if (from.rule == nullptr) {
    if (delivered.type == StatementType::kRenameTable) delivered.type = StatementType::kCreateTable;
    delivered.previous.reset();
    delivered.change.kind = {};
    delivered.delivery->resync = true;
  }
  return {std::move(delivered), ""};
}

Event outside(const Event& event) {
  Event empty = event;
  empty.change = {.kind = event.change.kind};
  empty.change.snapshot()->names.clear();
  empty.delivery = {.outside = true};
  return empty;
}

Event deliver_database_listing(const Event& event, const RouteContext& route) {
  const std::string& database = event.subject.database;
  const Rule* rule = route.rules->match_database(database);
  if (rule == nullptr) return outside(event);

  Event listing = stamped(event, *rule, route);
  Snapshot& snapshot = *listing.change.snapshot();
  std::erase_if(snapshot.names, [&](const std::string& table) {
    const Rule* carrier = route.rules->match({database, table});
    if (carrier != nullptr && carrier->last_snapshot &&
        snapshot.intent.purpose == Purpose::kFirstCopy) {
      listing.delivery->copied_at[table] = *carrier->last_snapshot;
    }
    return carrier == nullptr ||
           (is_survey(snapshot.intent.purpose) && !carrier->waits_for_files());
  });
  snapshot.adopt = rule->last_snapshot && snapshot.intent.purpose == Purpose::kFirstCopy;
  if (!listing.delivery->whole_database) listing.change.functions.clear();
  // Its tables are still listed: they have rules and marks of their own.
  if (const Match match = match_database(event, route); match.rule == nullptr) {
    if (came_from(route.target, event.change.database) ||
        unless_too_early(rule, event).rule == nullptr) {
      listing.delivery->skip_reason = match.reason;
    }
  }
  return listing;
}

Event deliver_table_piece(const Event& event, const RouteContext& route) {
  const auto [rule, reason, starts_at] = unless_too_early(route.rules->match(event.subject), event);
  if (rule == nullptr) {
    Event empty = outside(event);
    empty.delivery->starts_at = starts_at;
    return empty;
  }
  if (!came_from(route.target, event.change.table)) return stamped_table(event, *rule, route);
  Event echo = outside(event);
  echo.delivery->echo = true;
  echo.delivery->on_drop = rule->on_drop;
  return echo;
}

/// Capture has applied the rules already.
Event deliver_digests(Event event, const RouteContext& route) {
  const Snapshot& snapshot = *event.change.snapshot();
  event.delivery.emplace().waits_for_files =
      std::ranges::any_of(digested_tables(snapshot), [&](const TableName& table) {
        const Rule* rule = route.rules->match(table);
        return rule != nullptr && rule->waits_for_files();
      });
  return event;
}

Event deliver_snapshot(const Event& event, const RouteContext& route) {
  if (route.rules == nullptr) return outside(event);
  const Scope scope = event.change.snapshot()->scope;
  if (scope == Scope::kDatabase) return deliver_database_listing(event, route);
  if (scope == Scope::kTable) return deliver_table_piece(event, route);
  if (scope == Scope::kDigests) return deliver_digests(event, route);
  Event listing = event;
  listing.delivery.emplace();
  std::erase_if(listing.change.snapshot()->names, [&](const std::string& database) {
    return route.rules->match_database(database) == nullptr;
  });
  return listing;
}

/// Whether the opposite route has just made a copy of a table that this one carried.
bool is_takeover(const Event& event, const RouteContext& route) {
  const std::optional<hive::Table>& before = event.change.as<Before>().table;
  return before && match_table(event, event.subject, before, route).rule != nullptr;
}

Routing choose(Event event, const RouteContext& route) {
  if (event.change.snapshot()) return {deliver_snapshot(event, route), ""};
  if (event.previous) return deliver_rename(event, route);
  if (event.subject.database.empty()) return {std::nullopt, "it names no database"};
  if (event.subject.table.empty()) {
    Match match = match_database(event, route);
    if (match.rule == nullptr) return {std::nullopt, std::move(match.reason)};
    return {stamped(event, *match.rule, route), ""};
  }
  Match match = match_table(event, event.subject, event.change.table, route);
  if (match.rule == nullptr)
    return {std::nullopt, std::move(match.reason), is_takeover(event, route)};
  return {stamped_table(std::move(event), *match.rule, route), ""};
}

}  // namespace

bool concerns(const RouteRules& rules, const Event& event) {
  if (event.subject.table.empty()) return true;
  return rules.match(event.subject) != nullptr ||
         (event.previous && rules.match(*event.previous) != nullptr);
}

Routing deliver(Event event, const RouteContext& route) {
  Routing routing = choose(std::move(event), route);
  if (routing.event) give_target_names(*routing.event, route.rules);
  return routing;
}

Deliverer deliverer_by(std::shared_ptr<const RuleBook> rules) {
  return [rules = std::move(rules)](Event piece) {
    const std::string& target = piece.change.snapshot()->target;
    const RouteContext route{target, rules->find(piece.source.id, target)};
    return deliver(std::move(piece), route).event.value();
  };
}

}  // namespace hms_sync
