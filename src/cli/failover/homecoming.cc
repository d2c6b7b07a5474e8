#include "cli/failover/failback.h"
#include "cli/failover/route_promotion.h"
#include "cli/failover/screenful.h"
#include "failover/reverse_rules.h"
#include "rules/pattern.h"

namespace hms_sync::failover {
namespace {

using remote::Json;
using remote::text_of;

/// What the history says of the time for which a route was last promoted.
struct Outage {
  /// A failback has started the opposite route.
  bool was_turned_round = false;
  /// That route had been stopped until then.
  bool opposite_was_stopped = false;
  std::set<std::string> added_records;
};

Outage last_outage(const RemoteRoute& route) {
  std::map<std::int64_t, Json> steps;
  for (const Json& entry : route.client().list("/v1/history", "history", {}, INT64_MAX)) {
    for (const Json& step : entry.at("steps")) steps[step.at("id")] = step;
  }
  Outage outage;
  bool is_under_way = false;
  for (const auto& [id, entry] : steps) {
    const std::string action = text_of(entry, "action");
    const std::string subject = text_of(entry, "subject");
    if (subject == route.id().text() && (action == "route.promote" || action == "route.demote")) {
      if (!is_under_way && action == "route.promote") outage = {};
      is_under_way = action == "route.promote";
    } else if (is_under_way && action == "config.insert") {
      outage.added_records.insert(subject);
    } else if (is_under_way && action == "route.demote" &&
               subject == route.opposite().id().text() &&
               !std::exchange(outage.was_turned_round, true)) {
      outage.opposite_was_stopped = entry.at("before").at("promoted");
    }
  }
  return outage;
}

/// Removes the rules that only served the way back. Others of that direction go on as before.
void retire(const RemoteRoute& back, const RouteRules& home_rules, const Outage& outage) {
  const std::set<TablePattern> reverses = reverse_patterns(home_rules);
  const auto has_counterpart = [&](const Rule& rule) { return reverses.contains(rule.pattern); };
  const auto serves_way_back = [&](const Rule& rule) {
    return has_counterpart(rule) || (rule.exclude && is_exact(rule.pattern));
  };
  for (const Record& record : back.records()) {
    const std::string id = std::to_string(record.id);
    if (outage.added_records.contains(id) && std::ranges::any_of(record.rules, has_counterpart) &&
        std::ranges::all_of(record.rules, serves_way_back))
      back.client().remove("/v1/configs/" + id);
  }
  if (!outage.opposite_was_stopped || back.records().empty()) back.start();
}

/// With the way back stopped earlier, nothing vouches that the promoted side's work has arrived.
void expect_nothing_lost(const FailbackPlan& plan, const RouteId& route) {
  for (const Divergence& each : plan.differences) {
    if (each.changed_on != route.target && each.changed_on != "both") continue;
    throw BadInput(
        fmt::format("{1} has changes that have not reached {0}, as in {2}; stop its writers, run "
                    "`hms-sync failback {0} {1} --keep {1}`, and then this again",
                    route.source, route.target, each.table.text()));
  }
}

}  // namespace

ExitCode go_home(const RemoteRoute& route, const WayBack& way, Output output) {
  const Sides sides(route.id(), way.settings);
  const auto& [home, away] = route.id();
  expect_target<BadInput>(sides.source().metastore, home);
  const RemoteRoute back = route.opposite();
  const RouteRules rules = rules_of(route);
  const Outage outage = last_outage(route);
  const bool is_away = route.is_promoted();
  if (!outage.was_turned_round) {
    throw BadInput(
        is_away ? fmt::format("{0} does not yet have {1}'s changes; run `hms-sync failback {0} {1} "
                              "--keep {1}` first",
                              home, away)
                : fmt::format("{} is not promoted, so there is nothing to bring home; if you have "
                              "promoted, name the old source first",
                              route.id().text()));
  }
  FailbackPlan plan;
  if (is_away) {
    way.confirm(fmt::format("This makes {0} the source again, and {1}'s tables copies. {1}'s "
                            "writers must have stopped, and the copier must have run.",
                            home, away),
                away);
    const bool was_stopped = back.is_promoted();
    route.announce("failback.home");
    // On the way back, home is the target.
    const auto is_carried = [&](const NamePair& names) {
      return rules.carrying(names.on_target) != nullptr;
    };
    const PromotionOptions options{
        .takes = is_carried, .timeout = way.timeout, .way_out = "mend that, and run this again"};
    const Promotion promotion = promote_route(back, way.settings.target(home).access(), options);
    if (promotion.exit_code() != ExitCode::kFine) {
      print_promotion(promotion, options, way.all, output);
      return promotion.exit_code();
    }

    FailbackQuestion question = question_about(back, sides.target(), sides.source());
    question.takes = options.takes;
    plan = plan_failback(question);
    // What was kept at home, or was never carried, is no news here.
    plan.left_behind.clear();
    std::erase_if(plan.differences,
                  [&](const Divergence& each) { return each.only_on == route.id().source; });
    if (output == Output::kText) print_plan(plan, question, way.all);
    if (was_stopped) expect_nothing_lost(plan, route.id());
    hand_over({sides.target(), sides.source(), rules}, plan);
    route.start();
    route.resync(kEveryTable);
  }
  if (back.is_promoted()) retire(back, rules, outage);
  return finish(route, {kEveryTable}, plan, remote::TimeLimit(way.timeout), output,
                /*has_copier=*/false);
}

}  // namespace hms_sync::failover
