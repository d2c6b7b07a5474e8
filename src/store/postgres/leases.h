#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <thread>

#include "store/postgres/sql/database.h"

namespace hms_sync {

/// The right to commit for a unit. The next `acquire` of that unit, by anyone, ends it.
struct Lease {
  std::string unit;
  std::int64_t session = 0;
  std::int64_t epoch = 0;
};

struct LeaseOptions {
  /// Shown in status, and unique to this process.
  std::string holder;
  Duration time_to_live = std::chrono::seconds(10);
};

/// Ends the name of a process that holds units only while no other wants them.
inline constexpr std::string_view kStandbySuffix = " (standby)";

/// Who has a unit. One that nobody has, or whose holder is gone, has no such record.
struct Tenure {
  std::string holder;
  /// The process that has asked for it, or "".
  std::string successor;
  bool is_working = false;
  /// The holder is only a reserve, or has long been waiting for a dependency that another process
  /// may reach.
  bool should_leave = false;
};

/// This process's leases. Any thread.
///
/// A thread of its own keeps one session open, which renews the leases, hears notifications and
/// holds an advisory lock. Others may take a lease once it has expired or that lock is gone.
class Leases {
 public:
  using Wake = std::function<void(const std::string& name)>;

  /// `wake` is given each name sent by `notify`, "*" where some may have been missed, and the name
  /// of a unit that is lost or asked for.
  Leases(LeaseOptions options, DatabaseOptions session_options, Database& database, Wake wake);

  /// Nothing while another process has the unit. Taking one's own lease again starts a new epoch,
  /// which shuts out a commit that timed out and is still on its way.
  std::optional<Lease> acquire(const std::string& unit);

  /// False once the heartbeat has found it gone. Does not block.
  bool holds(const Lease& lease) const;

  /// Notes a step that succeeded. Stored at once after `acquire`, and then with each heartbeat.
  void report_healthy(const Lease& lease);
  void report_stuck(const Lease& lease, const std::string& hop, const std::string& cause);

  const std::string& holder() const { return options_.holder; }
  /// By unit, of all processes.
  std::map<std::string, Tenure> tenures();
  /// Asks the holder for a unit, if it is cut off, or works and its holder has at least two more
  /// than this process. Each such move makes the shares more even, so the moves come to an end.
  bool ask_for(const std::string& unit);
  /// As of the last heartbeat. Does not block.
  bool is_asked_for(const Lease& lease) const;
  /// Ends the lease. The unit is then the successor's, if there still is one, and keeps its health.
  void hand_over(const Lease& lease);

  /// Lets others take every unit at once.
  void release_all();

 private:
  using Steady = std::chrono::steady_clock;
  struct Held {
    std::int64_t epoch = 0;
    std::optional<Steady::time_point> healthy_at;
    bool is_asked_for = false;
  };

  std::int64_t open_session();
  void keep_sessions(const std::stop_token& stop);
  void serve_session(const std::stop_token& stop);
  void renew(Sql& session_sql, std::int64_t session);
  void begin_session(std::int64_t session, const std::string& failure);

  const LeaseOptions options_;
  const DatabaseOptions session_options_;
  Database& database_;
  const Wake wake_;

  mutable std::mutex mutex_;
  /// 0 while there is none, for the reason in `failure_`.
  std::int64_t session_ = 0;
  std::string failure_;
  std::atomic<bool> has_tried_to_connect_ = false;
  std::map<std::string, Held> held_;

  std::jthread thread_;  // Last, so that it ends first.
};

}  // namespace hms_sync
