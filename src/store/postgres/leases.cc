#include "store/postgres/leases.h"

#include <random>
#include <utility>

#include "base/doorbell.h"
#include "base/errors.h"
#include "base/secrets.h"
#include "base/text.h"
#include "store/postgres/sql/connection.h"
#include "store/unit_names.h"

namespace hms_sync {
namespace {

constexpr int kHeartbeatsPerLease = 10;
constexpr Duration kSessionRetryPause = std::chrono::milliseconds(250);
constexpr std::int64_t kAskingLock = 0x686d732d61736b73;  // "hms-asks"

/// A session's lock can be had only once the session is gone.
const std::string kHasSuccessor = "NOT pg_try_advisory_xact_lock_shared(successor_session)";
const std::string kTenures = R"(
    SELECT name, holder, CASE WHEN )" +
                             kHasSuccessor + R"( THEN successor END AS successor,
      stuck_since IS NULL AND healthy_at IS NOT NULL AS is_working,
      stuck_since < now() - interval '30 s' AND stuck_hop <> name
        OR stuck_since IS NULL AND holder LIKE '%)" +
                             std::string(kStandbySuffix) + R"(' AS should_leave
    FROM units WHERE expires_at >= now() AND NOT pg_try_advisory_xact_lock_shared(session))";

std::int64_t new_session_key() {
  std::random_device random;
  return std::uniform_int_distribution<std::int64_t>(1)(random);
}

}  // namespace

Leases::Leases(LeaseOptions options, DatabaseOptions session_options, Database& database, Wake wake)
    : options_(std::move(options)),
      session_options_(std::move(session_options)),
      database_(database),
      wake_(std::move(wake)),
      thread_([this](const std::stop_token& stop) { keep_sessions(stop); }) {}

std::int64_t Leases::open_session() {
  has_tried_to_connect_.wait(false);
  const std::lock_guard lock(mutex_);
  if (session_ == 0) throw Unavailable(kPostgresHop, failure_);
  return session_;
}

std::optional<Lease> Leases::acquire(const std::string& unit) {
  const std::int64_t session = open_session();
  // Not an upsert, which would lock the row, and so delay its holder, each time a standby asks.
  const Rows rows = database_.query(R"(
      WITH created AS (
        INSERT INTO units (name, holder, session, epoch, expires_at)
        VALUES ($1, $2, $3, 1, now() + $4::interval) ON CONFLICT DO NOTHING RETURNING epoch),
      taken AS (
        UPDATE units SET holder = $2, session = $3, epoch = epoch + 1,
          expires_at = now() + $4::interval,
          healthy_at = CASE WHEN holder = $2 THEN healthy_at END,
          was_healthy_at = coalesce(healthy_at, was_healthy_at),
          successor_session = CASE WHEN holder = $2 THEN successor_session END
        WHERE name = $1
          AND (holder = $2 OR expires_at < now() OR pg_try_advisory_xact_lock_shared(session))
        RETURNING epoch)
      TABLE created UNION ALL TABLE taken)",
                                    unit, options_.holder, session, options_.time_to_live);
  if (rows.empty()) return std::nullopt;
  Lease lease{unit, session, rows.front().integer("epoch")};
  const std::lock_guard lock(mutex_);
  if (session == session_) held_[unit] = {.epoch = lease.epoch};
  return lease;
}

bool Leases::holds(const Lease& lease) const {
  const std::lock_guard lock(mutex_);
  const auto held = held_.find(lease.unit);
  return lease.session == session_ && held != held_.end() && held->second.epoch == lease.epoch;
}

void Leases::report_healthy(const Lease& lease) {
  {
    const std::lock_guard lock(mutex_);
    const auto held = held_.find(lease.unit);
    if (held == held_.end() || std::exchange(held->second.healthy_at, Steady::now())) return;
  }
  database_.query(R"(
      UPDATE units SET healthy_at = now(), stuck_since = NULL, stuck_hop = NULL, error = NULL
      WHERE name = $1 AND session = $2 AND epoch = $3)",
                  lease.unit, lease.session, lease.epoch);
}

void Leases::report_stuck(const Lease& lease, const std::string& hop, const std::string& cause) {
  {
    const std::lock_guard lock(mutex_);
    if (const auto held = held_.find(lease.unit); held != held_.end()) {
      held->second.healthy_at.reset();
    }
  }
  database_.query(R"(
      UPDATE units SET stuck_since = coalesce(stuck_since, now()), stuck_hop = $4, error = $5
      WHERE name = $1 AND session = $2 AND epoch = $3)",
                  lease.unit, lease.session, lease.epoch, hop,
                  shortened(mask_secrets_in(cause), 2000));
}

std::map<std::string, Tenure> Leases::tenures() {
  std::map<std::string, Tenure> all;
  for (const Row& row : database_.query(kTenures)) {
    all[row.text("name")] = {row.text("holder"), row.text("successor"), row.boolean("is_working"),
                             row.boolean("should_leave")};
  }
  return all;
}

bool Leases::ask_for(const std::string& unit) {
  Batch batch;
  // One at a time, so that each counts what the others have asked for.
  batch.query("SELECT pg_advisory_xact_lock($1::bigint)", kAskingLock);
  batch.query("WITH tenures AS MATERIALIZED (" + kTenures + R"(),
      shares AS (SELECT coalesce(successor, holder) AS process FROM tenures)
      UPDATE units SET successor = $2, successor_session = $3 FROM tenures AS wanted
      WHERE (units.name, units.holder) = (wanted.name, wanted.holder)
        AND wanted.name = $1 AND wanted.holder <> $2 AND wanted.successor IS NULL
        AND (should_leave OR is_working AND
             (SELECT count(*) FROM shares WHERE process = wanted.holder)
               >= (SELECT count(*) FROM shares WHERE process = $2) + 2)
      RETURNING units.name)",
              unit, options_.holder, open_session());
  return !database_.run_batch(batch).empty();
}

bool Leases::is_asked_for(const Lease& lease) const {
  const std::lock_guard lock(mutex_);
  const auto held = held_.find(lease.unit);
  return held != held_.end() && held->second.is_asked_for;
}

void Leases::hand_over(const Lease& lease) {
  {
    const std::lock_guard lock(mutex_);
    held_.erase(lease.unit);
  }
  database_.query(R"(
      UPDATE units SET holder = successor, session = successor_session, epoch = epoch + 1,
        expires_at = now() + $4::interval, successor = NULL, successor_session = NULL
      WHERE name = $1 AND session = $2 AND epoch = $3 AND )" +
                      kHasSuccessor,
                  lease.unit, lease.session, lease.epoch, options_.time_to_live);
}

void Leases::release_all() {
  thread_.request_stop();
  database_.query(
      "UPDATE units SET holder = NULL, session = NULL, expires_at = '-infinity' WHERE holder = $1",
      options_.holder);
}

void Leases::keep_sessions(const std::stop_token& stop) {
  for (Doorbell pause; !stop.stop_requested(); pause.wait(kSessionRetryPause, stop)) {
    try {
      serve_session(stop);
    } catch (const std::exception& error) {
      begin_session(0, error.what());
    }
  }
}

void Leases::serve_session(const std::stop_token& stop) {
  Connection connection(session_options_);
  const std::int64_t session = new_session_key();
  connection.query("SELECT pg_advisory_lock($1)", session);
  // A heartbeat that a crash of the server loses harms nobody, so it need not wait for the disk.
  connection.query("SET synchronous_commit = off");
  connection.listen();
  begin_session(session, "");
  wake_(kEveryUnit);
  while (!stop.stop_requested()) {
    const auto next_beat = Steady::now() + options_.time_to_live / kHeartbeatsPerLease;
    for (auto now = Steady::now(); now < next_beat && !stop.stop_requested(); now = Steady::now()) {
      const auto names = connection.notifications(std::chrono::ceil<Duration>(next_beat - now));
      for (const std::string& name : names) wake_(name);
    }
    renew(connection, session);
  }
}

void Leases::renew(Sql& session_sql, std::int64_t session) {
  std::unique_lock lock(mutex_);
  std::map<std::string, Held> unconfirmed = held_;
  lock.unlock();

  Columns units(2);
  for (const auto& [unit, held] : unconfirmed) {
    std::optional<Duration> age;
    if (held.healthy_at) age = std::chrono::floor<Duration>(Steady::now() - *held.healthy_at);
    units.add(unit, age);
  }
  const Rows renewed = session_sql.query(R"(
      UPDATE units SET expires_at = now() + $2::interval,
        healthy_at = greatest(healthy_at, now() - held.age)
      FROM unnest($3::text[], $4::interval[]) AS held (unit, age)
      WHERE name = held.unit AND session = $1
      RETURNING name, )" + kHasSuccessor + " AS is_asked_for",
                                         session, options_.time_to_live, units);

  std::vector<std::string> concerned;
  lock.lock();
  for (const Row& row : renewed) {
    const std::string unit = row.text("name");
    unconfirmed.erase(unit);
    const auto held = held_.find(unit);
    if (held == held_.end()) continue;
    held->second.is_asked_for = row.boolean("is_asked_for");
    if (held->second.is_asked_for) concerned.push_back(unit);
  }
  for (const auto& [unit, lost] : unconfirmed) {
    const auto held = held_.find(unit);
    if (held == held_.end() || held->second.epoch != lost.epoch) continue;
    held_.erase(held);
    concerned.push_back(unit);
  }
  lock.unlock();
  for (const std::string& unit : concerned) wake_(unit);
}

void Leases::begin_session(std::int64_t session, const std::string& failure) {
  const std::lock_guard lock(mutex_);
  session_ = session;
  failure_ = failure;
  held_.clear();
  has_tried_to_connect_ = true;
  has_tried_to_connect_.notify_all();
}

}  // namespace hms_sync
