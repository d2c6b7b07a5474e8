#include "cli/failover/route_promotion.h"

#include <fmt/format.h>

#include "base/time_text.h"
#include "cli/remote/records.h"
#include "cli/remote/screen.h"

namespace hms_sync::failover {
namespace {

using remote::Json;

PromotionOrder order_for(const std::string& source, const PromotionOptions& options) {
  PromotionOrder order{.occasion = {source, SystemClock().now()},
                       .takes = options.takes,
                       .take_files = options.take_files,
                       .dry_run = options.dry_run};
  if (options.rehearsed) order.takes = tables_matching(*options.rehearsed);
  return order;
}

std::map<TableName, Standing> tables_not_in_sync(const RemoteRoute& route) {
  using enum TableState;
  return route.standings({kSyncing, kWaitingForFiles, kHeld, kConflict, kDropHeld, kDrifted, kKept,
                          kNotStarted, kStale, kSkipped});
}

void sort_out_troubles(Promotion& promotion, const PromotionOrder& order) {
  const Copies& copies = promotion.result.copies;
  const auto on_source = [&](const TableName& name) { return copies.names_of(name).on_source; };
  std::set<TableName> promoted;
  if (const auto earlier = copies.promoted.find(order.occasion.source);
      earlier != copies.promoted.end()) {
    for (const TableName& name : earlier->second.names) promoted.insert(on_source(name));
  }
  for (const PromotedObject& object : promotion.result.objects)
    promoted.insert(on_source(object.name));
  std::set<TableName> left;
  for (const NamedTable& copy : promotion.result.left) left.insert(on_source(copy.name));
  for (const auto& [name, standing] : order.states) {
    if (!order.takes({name, order.rules->new_name_of(name)}) || left.contains(name)) continue;
    if (promoted.contains(name)) {
      promotion.stale.push_back(standing);
    } else if (standing.state != TableState::kKept) {
      promotion.missing.push_back(standing);
    }
  }
}

void expect_rehearsed_tables(const std::string& source, const Copies& copies,
                             const PromotionOptions& options) {
  if (!options.rehearsed) return;
  const auto found = copies.by_source.find(source);
  if (found != copies.by_source.end() &&
      std::ranges::any_of(found->second, tables_matching(*options.rehearsed),
                          std::bind_front(&Copies::names_of, &copies)))
    return;
  throw BadInput(fmt::format("--tables: no copy from {} matches {}; `hms-sync tables` lists them",
                             source, options.rehearsed->text()));
}

std::string only_source(const Copies& copies) {
  std::set<std::string> sources;
  for (const auto& [source, objects] : copies.by_source) sources.insert(source);
  if (sources.empty()) {
    for (const auto& [source, objects] : copies.promoted) sources.insert(source);
  }
  if (sources.empty()) throw BadInput("the metastore holds no copies; check the URI");
  if (sources.size() > 1) {
    throw BadInput(fmt::format("the metastore holds copies from {}; name one with --from",
                               fmt::join(sources, " and ")));
  }
  return *sources.begin();
}

}  // namespace

size_t Promotion::refused() const {
  return static_cast<size_t>(std::ranges::count_if(
      result.objects, [](const PromotedObject& each) { return !each.error.empty(); }));
}

ExitCode Promotion::exit_code() const {
  return refused() > 0 ? ExitCode::kError : remote::fine_if(!replay_is_busy);
}

Promotion promote_route(const RemoteRoute& route, const TargetAccess& target,
                        const PromotionOptions& options) {
  const remote::TimeLimit limit(options.timeout);
  const std::vector<Record> records = route.records();
  if (records.empty()) {
    throw BadInput(
        route.id().text() +
        " has no rule, so nothing was promoted; add the rules for what should be taken over");
  }
  const RouteRules rules = remote::rules_in(records);
  const TablePattern tables = options.rehearsed.value_or(kEveryTable);
  const bool was_stopped = route.is_promoted();
  target.metastore.ping();
  if (options.rehearsed)
    expect_rehearsed_tables(route.id().source, find_copies(target.metastore, target.width),
                            options);

  Promotion promotion{route.id()};
  promotion.assumed_files = std::ranges::any_of(rules.rules(), &Rule::assumes_files);
  promotion.compared_files = std::ranges::any_of(rules.rules(), &Rule::waits_for_files);
  Time arrived_through = SystemClock().now();
  promotion.not_drained = route.drain(tables, options.dry_run ? remote::TimeLimit("0") : limit);
  const bool is_drained = promotion.not_drained.empty();
  if (!is_drained) {
    promotion.needs_force = !was_stopped;
    if (!options.dry_run && !options.force && promotion.needs_force) {
      throw BadInput(fmt::format("{} is not in sync ({}), so nothing was promoted; {}",
                                 route.id().text(), promotion.not_drained, options.way_out));
    }
    promotion.not_compared = route.compare(tables, remote::TimeLimit(options.timeout));
    const std::chrono::duration<double> lag(route.status().at("lag_seconds").get<double>());
    arrived_through = SystemClock().now() - std::chrono::ceil<Duration>(lag);
  }
  // Before the stop, which ends what is on its way.
  std::map<TableName, Standing> states = tables_not_in_sync(route);
  if (!options.dry_run && options.rehearsed) route.announce("promote.rehearse");
  if (!options.dry_run && !options.rehearsed) {
    promotion.last_arrived = route.stop();
    promotion.replay_is_busy = !route.falls_idle();
  }
  if (!is_drained && !promotion.last_arrived.is_null()) {
    arrived_through =
        std::min(arrived_through,
                 parse_time(remote::text_of(promotion.last_arrived, "listener_generation_time")));
  }

  PromotionOrder order = order_for(route.id().source, options);
  order.rules = &rules;
  order.states = std::move(states);
  order.drained = is_drained;
  if (!was_stopped) order.occasion.arrived_through = arrived_through;
  promotion.result = promote(target, order);
  sort_out_troubles(promotion, order);
  return promotion;
}

Promotion promote_by_marks(RouteId route, const TargetAccess& target,
                           const PromotionOptions& options) {
  if (route.source.empty()) route.source = only_source(find_copies(target.metastore, target.width));
  Promotion promotion{route, promote(target, order_for(route.source, options))};
  // Where either of these fails, there was nothing to write.
  const Copies& copies = promotion.result.copies;
  if (!copies.by_source.contains(route.source) && !copies.promoted.contains(route.source)) {
    throw BadInput(
        fmt::format("the metastore holds no copies from {}; leave --from out to see the sources",
                    route.source));
  }
  expect_rehearsed_tables(route.source, copies, options);
  promotion.not_drained = "without the service, what has arrived is not known";
  promotion.not_compared = promotion.not_drained;
  return promotion;
}

}  // namespace hms_sync::failover
