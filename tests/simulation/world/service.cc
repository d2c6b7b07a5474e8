#include "simulation/world/service.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/errors.h"
#include "simulation/world/oracle.h"

namespace hms_sync::simulation {
namespace {

/// How many calls may wait on the stack while others act.
constexpr int kMaxDepth = 3;

bool is_metastore(std::string_view hop) { return hop != "kafka" && hop != "postgres"; }

}  // namespace

Service::Service(World& world, Asker& asker, std::function<void()> meanwhile)
    : world_(world), asker_(asker), meanwhile_(std::move(meanwhile)) {
  std::set<std::string> sources;
  for (const RouteId& route : world.profile.routes) {
    if (sources.insert(route.source).second) {
      units_.push_back({Role::kCapture, {route.source, ""}});
      units_.push_back({Role::kRoute, {route.source, ""}});
    }
    units_.push_back({Role::kReplay, route});
  }
}

Service::~Service() { crash_all(); }

void Service::restart_ended() {
  processes_.remove_if([](const Process& process) { return process.is_over(); });
  for (const Unit& unit : units_) {
    const bool held = std::ranges::any_of(processes_, [&](const Process& process) {
      return !process.deposed && process.unit().role == unit.role &&
             process.unit().route == unit.route;
    });
    if (!held) processes_.emplace_back(world_, unit, std::bind_front(&Service::pass, this));
  }
}

void Service::act() {
  restart_ended();
  Process& process =
      *std::next(processes_.begin(), static_cast<int>(world_.dice.below(processes_.size())));
  if (world_.dice.one_in(4) || !process.run_task()) process.step();
}

bool Service::sweep() {
  restart_ended();
  published_or_committed_ = false;
  bool worked = false;
  for (Process& process : processes_) {
    worked = process.step() || worked;
    while (process.run_task()) worked = true;
  }
  return worked || published_or_committed_;
}

void Service::crash_one() {
  if (processes_.empty()) return;
  Process& process =
      *std::next(processes_.begin(), static_cast<int>(world_.dice.below(processes_.size())));
  if (process.deposed) return;
  world_.trace("{} crashes", process.unit().text());
  process.killed = true;
}

void Service::crash_all() {
  for (Process& process : processes_) process.killed = true;
}

bool Service::is_writing_to(const std::string& metastore) const {
  return std::ranges::any_of(processes_, [&](const Process& process) {
    return process.unit().route.target == metastore && process.is_running_task();
  });
}

void Service::deliver_late_writes(Duration within) {
  while (!late_writes_.empty() && late_writes_.begin()->first <= world_.clock.now() + within) {
    world_.trace("a write that timed out arrives");
    try {
      asker_.around({}, late_writes_.extract(late_writes_.begin()).mapped());
    } catch (const Refused& refusal) {
      world_.trace("and is refused: {}", refusal.what());
    }
  }
}

void Service::pass(Process& process, const Call& call, const std::function<void()>& make) {
  const auto fail = [&](const char* how, bool timed_out) {
    world_.trace("{} {} {}: {}", process.unit().text(), call.name, call.subject.text(), how);
    throw Unavailable(std::string(call.hop), how, timed_out);
  };
  if (!process.killed) let_others_act(process, call);
  const bool may_land_late =
      is_metastore(call.hop) && call.writes && !process.killed && !process.deposed;
  if (strikes(Feature::kCrashes, process)) {
    process.killed = true;
    if (may_land_late && world_.profile.has(Feature::kLateWrites)) send_late(process, call, make);
  }
  if (process.killed) fail("the process is dead", false);
  if (strikes(Feature::kLostCalls, process)) fail("the call is lost", false);
  if (is_metastore(call.hop) && !call.writes && strikes(Feature::kDeniedReads, process)) {
    world_.trace("{} {} {}: denied", process.unit().text(), call.name, call.subject.text());
    throw Refused("access denied");
  }
  if (may_land_late && strikes(Feature::kLateWrites, process)) {
    send_late(process, call, make);
    fail("the call times out", true);
  }
  // Not making the call answers that there is nothing.
  const bool is_blind = process.unit().role == Role::kCapture && call.hop == world_.facts.blinded;
  if (is_blind && (call.name == "table" || call.name == "table_names")) return;
  carry_out(process, call, make);
  if (process.unit().role == Role::kReplay && call.name == "database") {
    const RouteId& route = process.unit().route;
    const FakeCatalog& target = world_.metastores.at(route.target).catalog();
    if (const auto found = target.find(call.subject.database); found != target.end())
      world_.facts.databases_as_read[{route, found->first}] = found->second.definition.parameters;
  }
  if (!call.writes) return;
  if (strikes(Feature::kCrashes, process)) process.killed = true;
  if (process.killed) fail("the process dies before the reply", false);
  if (strikes(Feature::kLostCalls, process)) fail("the reply is lost", world_.dice.one_in(2));
}

void Service::send_late(const Process& process, const Call& call,
                        const std::function<void()>& make) {
  const RouteId route = process.unit().route;
  Call kept = call;
  kept.hop = {};
  late_writes_.emplace(
      world_.clock.now() + std::chrono::seconds(world_.dice.between(0, 25)),
      [this, route, kept, make, seen = world_.metastores.at(route.target).catalog()] {
        world_.trace("it is {} of {}", kept.name, kept.subject.text());
        judge_write(world_, {.route = route, .call = kept, .decided_on = &seen}, make);
      });
}

void Service::let_others_act(Process& process, const Call& call) {
  if (calm_ || world_.depth >= kMaxDepth) return;
  const bool is_about_to_write = is_metastore(call.hop) && call.writes;
  // Only where nothing drifts does a false finding show, and it takes a write during this read.
  const bool may_race_a_check = process.unit().role == Role::kCapture &&
                                call.name == "partitions" && world_.profile.never_drifts() &&
                                world_.profile.has(Feature::kOperatorResyncs);
  int turns = 0;
  const bool may_freeze =
      world_.depth == 0 && !process.deposed && world_.profile.has(Feature::kFreezes);
  if (may_freeze &&
      (strikes(Feature::kFreezes, process) || (is_about_to_write && world_.dice.one_in(6)))) {
    world_.trace("{} freezes and loses its lease", process.unit().text());
    process.frozen = process.deposed = true;
    process.frozen_at = world_.clock.now();
    if (process.unit().role == Role::kReplay) {
      process.last_seen = std::make_shared<FakeCatalog>(
          world_.metastores.at(process.unit().route.target).catalog());
    }
    turns = world_.dice.between(5, 40);
  } else if (may_race_a_check && world_.dice.one_in(2)) {
    turns = world_.dice.between(2, 6);
  } else if (world_.dice.one_in(world_.profile.interleaving_rarity << (2 * world_.depth))) {
    turns = world_.dice.between(1, 2);
  }
  ++world_.depth;
  for (; turns > 0; --turns) meanwhile_();
  if (process.frozen && world_.dice.one_in(2)) {
    // Long enough for its successor to have repaired what a dead process may have written.
    for (const int seconds : {0, 40}) {
      deliver_late_writes(std::chrono::seconds(seconds));
      world_.clock.advance(std::chrono::seconds(seconds));
      for (int count = 0; count < 120; ++count) act();
    }
  }
  --world_.depth;
  process.frozen = false;
}

bool Service::strikes(Feature fault, const Process& process) {
  if (calm_ || !world_.profile.has(fault)) return false;
  // Of what a process writes long after it lost its lease, only it and the next check can know.
  const bool is_only_witness = process.deposed && world_.profile.check_every == Duration::zero() &&
                               world_.clock.now() > process.frozen_at + std::chrono::seconds(25);
  if (is_only_witness || (process.deposed && fault != Feature::kCrashes)) return false;
  const size_t rarer = fault == Feature::kFreezes ? 3 : 1;
  return world_.dice.one_in(world_.profile.fault_rarity * rarer);
}

void Service::carry_out(Process& process, const Call& call, const std::function<void()>& make) {
  if (world_.traced() && (call.writes || is_metastore(call.hop))) {
    world_.trace("{}{} {} {} {}", process.deposed ? "deposed " : "", process.unit().text(),
                 call.name, call.subject.text(), fmt::join(call.dropped_partitions, " "));
  }
  published_or_committed_ = published_or_committed_ || call.writes;
  Facts& facts = world_.facts;
  if (call.name == "view") process.rules_seen = facts.rules_written;
  if (call.name == "commit" && process.rules_seen > facts.rules_taken_up && !process.deposed) {
    make();
    facts.rules_taken_up = process.rules_seen;
    facts.rules_taken_up_at = world_.clock.now();
    return;
  }
  if (call.name == "commit" && process.unit().role == Role::kReplay) {
    make();
    return judge_findings(world_, process.unit().route);
  }
  if (!call.writes || !is_metastore(call.hop)) return make();
  ++writes_;
  asker_.around(process.deposed ? RouteId() : process.unit().route, [&] {
    judge_write(world_,
                {process.unit().route, call, process.last_seen.get(),
                 process.deposed ? nullptr : &process.unapproved_drops},
                make);
  });
}

}  // namespace hms_sync::simulation
