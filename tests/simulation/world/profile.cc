#include "simulation/world/profile.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

namespace hms_sync::simulation {
namespace {

struct FeatureOdds {
  std::string_view name;
  size_t percent;
};

/// In the order of the enumerators.
constexpr std::array<FeatureOdds, static_cast<size_t>(Feature::kCount)> kFeatureOdds{{
    {"renames", 70},
    {"drops", 80},
    {"database-changes", 35},
    {"iceberg", 35},
    {"odd-tables", 35},
    {"extras", 30},
    {"odd-events", 15},
    {"late-twins", 20},
    {"unlogged-changes", 12},
    {"crashes", 55},
    {"lost-calls", 40},
    {"late-writes", 20},
    {"denied-reads", 15},
    {"freezes", 15},
    {"log-expiry", 20},
    {"queue-expiry", 15},
    {"repeats", 25},
    {"refusals", 20},
    {"restored-source", 8},
    {"restored-store", 5},
    {"rule-edits", 30},
    {"drop-policies", 20},
    {"location-mapping", 20},
    {"cold-partitions", 25},
    {"target-writers", 20},
    {"overwrite", 10},
    {"earlier-copy", 8},
    {"operator-resyncs", 45},
    {"pauses", 10},
    {"promotion", 8},
    {"blind-source", 8},
    {"intruder", 35},
    {"target-without-log", 10},
    {"name-mapping", 25},
}};

std::vector<RouteId> draw_routes(Dice& dice) {
  switch (dice.below(12)) {
    case 0:
      return {{"west", "east"}, {"west", "north"}};
    case 1:
      return {{"west", "east"}, {"north", "east"}};
    case 2:
      return {{"west", "east"}, {"east", "north"}};
    case 3:
    case 4:
      return {{"west", "east"}, {"east", "west"}};
    default:
      return {{"west", "east"}};
  }
}

}  // namespace

Profile::Profile(Dice& dice) : routes(draw_routes(dice)) {
  draw_features(dice);
  for (const RouteId& route : routes) {
    for (const std::string& id : {route.source, route.target}) {
      versions[id] =
          dice.among({HiveVersion::k2, HiveVersion::k3, HiveVersion::k4, HiveVersion::k4});
    }
  }
  if (has(Feature::kLateTwins)) versions["west"] = HiveVersion::k2;
  if (std::ranges::count(routes, "west", &RouteId::target) == 0 && dice.one_in(6))
    versions["west"] = HiveVersion::k1;
  draw_catalogs_without_logs(dice);
  databases = {"shop", "attic", "mart"};
  databases.resize(dice.between(1, 3));
  tables = {"a", "b", "tmp", "c"};
  tables.resize(dice.between(2, 4));

  turns = is_focused ? dice.between(30, 120) : dice.between(60, 300);
  interleaving_rarity = dice.among<size_t>({4, 10, 30});
  fault_rarity = dice.among<size_t>({12, 30, 80});
  capture.partitions_per_piece = dice.between(1, is_focused ? 2 : 4);
  capture.pieces_in_flight = dice.between(1, 6);
  replay.partitions_per_call = dice.between(1, 5);
  replay.events_per_task = dice.among<size_t>({1, 3, 8, 500});
  if (dice.one_in(4)) replay.read_ahead_bytes = 4000;
  if (has(Feature::kDropPolicies) && dice.one_in(2)) {
    replay.drop_limits = {.tables = 2, .partitions = 4};
  }
  replay.drift_repair = dice.one_in(2) ? DriftRepair::kSafe : DriftRepair::kAll;
  workers = dice.between(1, 3);

  // A repeated id leaves no gap when it expires unread or is lost in a restore, and an expired log
  // cannot show that it was rewritten.
  const bool hides_changes = has(Feature::kLateTwins)
                                 ? has(Feature::kLogExpiry) || has(Feature::kRestoredSource)
                                 : has(Feature::kLogExpiry) && has(Feature::kRestoredSource);
  const bool hides_writer = std::ranges::any_of(routes, [this](const RouteId& route) {
    const bool has_rival =
        has(Feature::kOverwrite) && std::ranges::count(routes, route.target, &RouteId::target) > 1;
    return !logs(route.target) && (has(Feature::kIntruder) || has_rival);
  });
  const bool has_unseen = has(Feature::kUnloggedChanges) || has(Feature::kBlindSource) ||
                          hides_changes || hides_writer || has(Feature::kTargetWithoutLog);
  if (has_unseen) check_every = std::chrono::minutes(20);
  // A change that no log shows in time is found only in what a look reads.
  looks_at_everything = has_unseen || has(Feature::kLateTwins) || has(Feature::kRestoredSource) ||
                        has(Feature::kRestoredStore) || dice.one_in(3);
  if (!looks_at_everything) capture.partitions_per_look = dice.between(0, 2);
  capture.names_per_piece = dice.between(1, 4);
  capture.patience = {};
  replay.logs_states = false;
}

void Profile::draw_catalogs_without_logs(Dice& dice) {
  using namespace std::chrono_literals;
  if (!dice.one_in(3)) return;
  while (glues.empty() && polled.empty()) {
    for (const auto& [id, version] : versions) {
      if (dice.one_in(is_source(id) ? 4 : 2)) glues.insert(id);
      if (is_source(id) && (is_glue(id) || dice.one_in(3))) polled.insert(id);
    }
  }
  for (const std::string& id : glues) versions[id] = HiveVersion::k3;
  if (is_polled("west")) set(Feature::kLateTwins, false);
  polling.interval = dice.among<Duration>({300ms, 1s, 1s, 5s, 1min, 5min});
  polling.partition_requests_per_minute = dice.among({20, 300, 300});
  rules_lag = dice.among<Duration>({0s, 5s});
  page_size = dice.among<size_t>({1, 2, 100});
}

void Profile::draw_features(Dice& dice) {
  for (size_t index = 0; index < features.size(); ++index) {
    features[index] = dice.below(100) < kFeatureOdds.at(index).percent;
  }
  is_focused = dice.one_in(2);
  if (is_focused) {
    const auto first_fault = static_cast<size_t>(Feature::kLateTwins);
    for (size_t index = first_fault; index < features.size(); ++index) features[index] = false;
    for (int count = dice.between(1, 2); count > 0; --count) {
      features[first_fault + dice.below(features.size() - first_fault)] = true;
    }
    if (dice.one_in(3)) {
      // Users then mostly add and alter partitions.
      for (size_t index = 0; index < first_fault; ++index) features[index] = false;
    }
    // Each of these shows little alone.
    if (has(Feature::kOperatorResyncs) && dice.one_in(2)) set(Feature::kLostCalls, true);
    if (has(Feature::kLostCalls) && dice.one_in(2)) set(Feature::kOperatorResyncs, true);
    if (has(Feature::kLateWrites) && dice.one_in(2)) set(Feature::kCrashes, true);
    if (has(Feature::kCrashes) && dice.one_in(2)) set(Feature::kOperatorResyncs, true);
    if (has(Feature::kTargetWithoutLog) || dice.one_in(6)) set(Feature::kIntruder, true);
    if (has(Feature::kColdPartitions)) set(Feature::kLocationMapping, true);
    if (has(Feature::kNameMapping) && dice.one_in(2)) set(Feature::kRuleEdits, true);
    if (dice.one_in(has(Feature::kRuleEdits) ? 2 : 6)) set(Feature::kNameMapping, true);
    if (dice.one_in(12)) {
      // Nothing drifts then, so whatever a check finds is false.
      for (size_t index = first_fault; index < features.size(); ++index) features[index] = false;
      set(Feature::kOperatorResyncs, true);
    }
  }
  if (routes.size() > 1) {
    set(Feature::kEarlierCopy, false);
    set(Feature::kPromotion, false);
  }
}

bool Profile::never_drifts() const {
  auto others = features >> static_cast<size_t>(Feature::kLateTwins)
                                << static_cast<size_t>(Feature::kLateTwins);
  for (const Feature harmless : {Feature::kOperatorResyncs, Feature::kRepeatedDeliveries,
                                 Feature::kPauses, Feature::kLostCalls, Feature::kCrashes}) {
    others[static_cast<size_t>(harmless)] = false;
  }
  // What a poll had yet to see is lost with its process, as in a log that has expired.
  if (!polled.empty() && has(Feature::kCrashes)) return false;
  return is_focused && routes.size() == 1 && others.none() && !has(Feature::kOddEvents);
}

bool Profile::loses_nothing() const {
  using enum Feature;
  return routes.size() == 1 &&
         std::ranges::none_of(
             std::array{kLateTwins, kUnloggedChanges, kLateWrites, kFreezes, kLogExpiry,
                        kQueueExpiry, kLostCalls, kRestoredSource, kRestoredStore, kRuleEdits,
                        kTargetWriters, kEarlierCopy, kPromotion, kBlindSource, kIntruder},
             [this](Feature each) { return has(each); });
}

bool Profile::is_source(const std::string& metastore) const {
  return std::ranges::count(routes, metastore, &RouteId::source) > 0;
}

std::string Profile::text() const {
  std::vector<std::string> words;
  words.reserve(routes.size() + features.count());
  const auto described = [this](const std::string& id) {
    if (is_glue(id)) return id + "(glue)";
    return fmt::format("{}({}{})", id, static_cast<int>(versions.at(id)),
                       is_polled(id) ? ",polled" : "");
  };
  for (const auto& [source, target] : routes)
    words.push_back(described(source) + ">" + described(target));
  for (size_t index = 0; index < features.size(); ++index) {
    if (features[index]) words.emplace_back(kFeatureOdds.at(index).name);
  }
  return fmt::to_string(fmt::join(words, " "));
}

}  // namespace hms_sync::simulation
