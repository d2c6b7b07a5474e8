#include "rules/rule_edit.h"

#include <algorithm>
#include <ranges>

#include "rules/pattern.h"

namespace hms_sync {
namespace {

const Rule* unless_exclusion(const Rule& rule) { return rule.exclude ? nullptr : &rule; }

Reach reach_of_policies(const Rule& before, const Rule& after) {
  if (before.iceberg != after.iceberg) {
    // No record tells which of the tables that are in sync are Iceberg's.
    return before.iceberg == IcebergMode::kSkip ? Reach::kTroubledOrSkipped : Reach::kAll;
  }
  // A stricter policy for drops or conflicts undoes nothing that was done.
  const bool frees_drops = before.on_drop != after.on_drop &&
                           (before.on_drop != OnDrop::kApply || after.on_drop != OnDrop::kHold);
  const bool ends_conflicts =
      before.on_conflict == OnConflict::kHold && after.on_conflict == OnConflict::kOverwrite;
  return frees_drops || ends_conflicts ? Reach::kTroubled : Reach::kNone;
}

/// Of two entries with one mapping.
Reach reach_of_mapping(const Rule& before, const Rule& after) {
  if (!before.is_mapped()) return Reach::kNone;
  // What a home stands for depends on its pattern.
  if (!before.location.home.empty() && before.pattern != after.pattern) return Reach::kAll;
  const bool new_files = before.files != after.files;
  const bool new_paths = before.on_unmapped != after.on_unmapped;
  if ((new_files && (after.waits_for_files() || before.iceberg != IcebergMode::kSkip)) ||
      (new_paths && after.on_unmapped == OnUnmapped::kHold)) {
    return Reach::kAll;
  }
  return new_files || new_paths ? Reach::kTroubled : Reach::kNone;
}

/// Of a glob that only one side has, with `others` being the other side's rules. Where two entries
/// take turns at deciding for a table, the better one answers for it.
Reach reach_of_lone_glob(const Rule& rule, const RouteRules& others, bool is_new) {
  const auto against = [&](const Rule* other) {
    return is_new ? reach_between(other, unless_exclusion(rule))
                  : reach_between(unless_exclusion(rule), other);
  };
  Reach reach = Reach::kNone;
  for (const Rule& other : others.globs()) {
    if (rank_of(other) >= rank_of(rule) && overlap(other.pattern, rule.pattern))
      reach = std::max(reach, against(unless_exclusion(other)));
    if (reach == Reach::kAll || covers(other.pattern, rule.pattern)) return reach;
  }
  return std::max(reach, against(nullptr));
}

/// Whether some database that cannot be named may get another entry to speak for it.
bool may_change_speakers(const TablePattern& pattern, const RouteRules& others) {
  return has_wildcard(pattern.database) && pattern.table != "*" &&
         std::ranges::none_of(others.globs(), [&](const Rule& other) {
           return covers(other.pattern, {pattern.database, "*"});
         });
}

bool says_the_same_for_copies(const Rule& one, const Rule& other) {
  const std::string_view key = disagreement(one, other);
  return key.empty() || key == "expectEvery";
}

}  // namespace

Reach reach_between(const Rule* before, const Rule* after) {
  if (before == nullptr || after == nullptr) return before == after ? Reach::kNone : Reach::kAll;
  if (before->last_snapshot != after->last_snapshot || before->location != after->location ||
      before->renaming != after->renaming) {
    return Reach::kAll;
  }
  // An entry adopts what was on the target when it came into force.
  const bool may_adopt_more = after->last_snapshot && before->pattern != after->pattern;
  return std::max({reach_of_policies(*before, *after), reach_of_mapping(*before, *after),
                   may_adopt_more ? Reach::kTroubled : Reach::kNone});
}

Reach reach_in_database(const RouteRules& before, const RouteRules& after,
                        const std::string& database) {
  const Rule* earlier = before.match_database(database);
  const Rule* later = after.match_database(database);
  const auto is_whole = [](const Rule* rule) {
    return rule != nullptr && rule->pattern.table == "*";
  };
  return is_whole(earlier) == is_whole(later) ? reach_between(earlier, later) : Reach::kAll;
}

std::map<TablePattern, Reach> edited_patterns(const RouteRules& before, const RouteRules& after) {
  std::map<TablePattern, std::pair<const Rule*, const Rule*>> entries;
  // Backwards, since of a glob that is both excluded and included, the first entry decides.
  for (const Rule& rule : std::views::reverse(before.rules())) entries[rule.pattern].first = &rule;
  for (const Rule& rule : std::views::reverse(after.rules())) entries[rule.pattern].second = &rule;

  std::map<TablePattern, Reach> edited;
  for (const auto& [pattern, sides] : entries) {
    const auto [earlier, later] = sides;
    const bool stays = earlier != nullptr && later != nullptr;
    if (stays && says_the_same_for_copies(*earlier, *later)) continue;
    Reach& reach = edited[pattern];
    if (is_exact(pattern)) {
      const auto table = pattern.as<TableName>();
      reach = reach_between(before.match(table), after.match(table));
    } else if (stays) {
      reach = reach_between(unless_exclusion(*earlier), unless_exclusion(*later));
    } else {
      const bool is_new = later != nullptr;
      const RouteRules& others = is_new ? before : after;
      reach = may_change_speakers(pattern, others)
                  ? Reach::kAll
                  : reach_of_lone_glob(is_new ? *later : *earlier, others, is_new);
    }
  }
  return edited;
}

}  // namespace hms_sync
