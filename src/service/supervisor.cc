#include "service/supervisor.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <random>
#include <utility>

#include "service/plan/rule_plan.h"
#include "store/postgres/api/api_store.h"
#include "store/postgres/migrations.h"
#include "store/postgres/route_store.h"
#include "store/unit_names.h"

namespace hms_sync {
namespace {

using namespace std::chrono_literals;

/// The random part tells apart containers that share a host name and a process id.
std::string process_name(bool is_standby) {
  std::array<char, 256> host{};
  ::gethostname(host.data(), host.size() - 1);
  return fmt::format("{}:{}:{:08x}{}", host.data(), ::getpid(), std::random_device{}(),
                     is_standby ? kStandbySuffix : "");
}

std::map<std::string, std::unique_ptr<Connector>> metastore_clients(const Settings& settings,
                                                                    const Roles& roles,
                                                                    Metrics& metrics) {
  std::map<std::string, std::unique_ptr<Connector>> clients;
  for (const auto& [source, connection, polling] : settings.metastores) {
    if (!(roles.capture || roles.replay) || !roles.covers(source.id)) continue;
    MetastoreSettings measured = connection;
    measured.on_call = [&metrics, id = source.id](std::string_view method, auto took) {
      metrics.record_call(id, std::string(method), took);
    };
    clients[source.id] = open_catalog(std::move(measured));
  }
  return clients;
}

}  // namespace

Supervisor::Supervisor(Settings settings, Roles roles)
    : settings_(std::move(settings)),
      roles_(std::move(roles)),
      database_(settings_.postgres),
      storage_(settings_.storage),
      rules_(settings_.sources(), std::bind_front(&Storage::reaches, &storage_)),
      kafka_(settings_.kafka),
      metastores_(metastore_clients(settings_, roles_, metrics_)),
      api_(start_api()),
      kafka_watch_("kafka",
                   [this] {
                     if (roles_.uses_kafka()) kafka_.ping();
                   }),
      adapters_{settings_, database_, rules_, storage_, kafka_, kafka_watch_, threads_} {
  const std::lock_guard lock(mutex_);
  postgres_watch_.emplace("postgres", [this] { migrate_and_start_units(); });
  is_running_ = true;
}

Supervisor::~Supervisor() {
  std::unique_lock lock(mutex_);
  is_running_ = false;
  lock.unlock();
  kafka_watch_.request_stop();
  postgres_watch_->request_stop();
  stop_units();
  postgres_watch_.reset();
  spreader_.reset();
  expiry_.request_stop();
  try {
    if (leases_) leases_->release_all();
  } catch (const std::exception& error) {
    log::warn("the leases end with the session instead: {}", error.what());
  }
  lock.lock();
  auto stopped = std::exchange(units_, {});
  lock.unlock();
  stopped.clear();
}

std::unique_ptr<ApiServer> Supervisor::start_api() {
  if (!roles_.api) return nullptr;
  api_store_ = std::make_unique<ApiStore>(
      api::postgres_event_log(database_), api::postgres_configs(database_, rules_),
      api::postgres_progress(database_), api::postgres_operations(database_),
      api::postgres_history(database_), planning_metastores(settings_.metastores));
  return std::make_unique<ApiServer>(settings_.api, *api_store_, metrics_,
                                     [this] { return readiness(); });
}

std::exception_ptr Supervisor::fault() const {
  const std::exception_ptr found = postgres_watch_->fault();
  return found ? found : kafka_watch_.fault();
}

std::string Supervisor::readiness() const {
  const std::lock_guard lock(mutex_);
  if (!is_running_) return "starting or stopping";
  for (const DependencyWatch* watch : {&*postgres_watch_, &kafka_watch_}) {
    if (std::string trouble = watch->trouble(); !trouble.empty()) return trouble;
  }
  for (const auto& [name, unit] : units_) {
    if (starting_units_.contains(name) && !unit->has_begun()) return name + " is starting";
  }
  return "";
}

void Supervisor::wake(const std::string& name) {
  if (api_ && (name == kApiListener || name == kEveryUnit)) api_->wake();
  const std::lock_guard lock(mutex_);
  if (name == kEveryUnit && is_running_) postgres_watch_->probe_now();
  if (const auto named = units_.find(name); named != units_.end()) named->second->wake();
  if (name != kEveryUnit) return;
  for (const auto& [unit_name, unit] : units_) unit->wake();
}

void Supervisor::migrate_and_start_units() {
  // Done again after any failure, since the database may come back as an older one.
  const bool was_prepared = std::exchange(is_prepared_, false);
  expect_writable(database_);
  if (!was_prepared) {
    migrate(database_);
    rules_.reexamine(database_);
  }
  if (!leases_) {
    leases_.emplace(LeaseOptions{process_name(roles_.is_standby)}, settings_.postgres, database_,
                    [this](const std::string& name) { wake(name); });
    spreader_.emplace(*leases_, [this] { return units(); }, !roles_.is_standby);
    expiry_ = std::jthread([this](const std::stop_token& stop) { keep_expiring(stop); });
  }
  log_refused_records(*rules_.current(database_));
  start_units();
  for (Unit* unit : units()) unit->report_if_hung();
  is_prepared_ = true;
}

void Supervisor::start_units() {
  for (const MetastoreInfo& source : settings_.sources()) {
    if (roles_.capture && roles_.covers(source.id)) {
      start_unit(capture_unit(source.id),
                 [&] { return capture_plan(adapters_, source, *metastores_.at(source.id)); });
    }
    if (roles_.route) {
      start_unit(route_unit(source.id), [&] { return route_plan(adapters_, source.id); });
    }
  }
  if (roles_.replay) {
    for (const RouteId& route : known_routes(database_)) {
      const auto target = metastores_.find(route.target);
      if (target == metastores_.end()) continue;
      start_unit(replay_unit(route.source, route.target),
                 [&] { return replay_plan(adapters_, route, *target->second); });
    }
  }
  has_started_units_ = true;
}

void Supervisor::start_unit(const std::string& name, const std::function<UnitPlan()>& plan) {
  const std::lock_guard lock(mutex_);
  if (!is_running_ || units_.contains(name)) return;
  units_[name] = std::make_unique<Unit>(plan(), *leases_, turns_);
  if (!has_started_units_) starting_units_.insert(name);
}

void Supervisor::log_refused_records(const RulesInForce& rules) {
  for (const auto& [id, error] : rules.errors) {
    if (logged_refusals_[id] == error) continue;
    log::warn("record {} of sync_config is refused{}: {}", id,
              rules.records.contains(id) ? ", and its last good version stays" : "", error);
  }
  logged_refusals_ = rules.errors;
}

void Supervisor::keep_expiring(const std::stop_token& stop) {
  const Retention& retention = settings_.sync.retention;
  const Duration period = std::min<Duration>({10min, retention.events, retention.dropped_tables});
  OutageLog outages("retention");
  for (Doorbell pause; !stop.stop_requested(); pause.wait(period, stop)) {
    try {
      expire(database_, retention, stop);
      outages.succeeded();
    } catch (const Unavailable& error) {
      outages.failed(error.hop(), error.what());
    } catch (const std::logic_error& bug) {
      log::error("retention: this is a bug in hms-sync, so please report it: {}", bug.what());
    }
  }
}

std::vector<Unit*> Supervisor::units() const {
  const std::lock_guard lock(mutex_);
  std::vector<Unit*> all;
  all.reserve(units_.size());
  for (const auto& [name, unit] : units_) all.push_back(unit.get());
  return all;
}

void Supervisor::stop_units() {
  for (Unit* unit : units()) unit->request_stop();
  // A write that is cut short may still land while the next holder is at work.
  wait_for_units(1500ms);
  for (const auto& [id, metastore] : metastores_) metastore->interrupt();
  wait_for_units(500ms);
}

void Supervisor::wait_for_units(Duration at_most) const {
  const auto deadline = std::chrono::steady_clock::now() + at_most;
  while (!std::ranges::all_of(units(), &Unit::has_ended) &&
         std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(10ms);
  }
}

}  // namespace hms_sync
