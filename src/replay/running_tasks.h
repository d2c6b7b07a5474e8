#pragma once

#include <atomic>
#include <list>

#include "replay/apply/task.h"

namespace hms_sync {

struct Running {
  Assignment assignment;
  Task task;
  Time began_at;
  std::exception_ptr failure;
  std::atomic<bool> finished = false;
};

/// The tasks that have started, and whose outcomes are not committed yet.
class RunningTasks {
 public:
  /// A commit costs more than a small table's copy. So for this long after its start, a bulk task
  /// that has finished waits for others to share its commit.
  static constexpr Duration kCommitSharedWithin = std::chrono::milliseconds(20);

  Running& add(Assignment assignment, Task task, Time now) {
    return tasks_.emplace_back(std::move(assignment), std::move(task), now);
  }

  bool empty() const { return tasks_.empty(); }
  size_t busy_workers() const;
  size_t workers_on_bulk() const;
  bool has_failure() const;
  bool has_finished_any() const { return busy_workers() < tasks_.size(); }

  /// Those that have finished, if it is time to commit them.
  std::list<Running> take_finished(Time now);
  std::list<Running> take_all() { return std::exchange(tasks_, {}); }

 private:
  bool may_put_off_commit(Time now) const;

  std::list<Running> tasks_;
};

/// Adds one task's records to those of others.
void combine(ReplayCommit& all, ReplayCommit more);

}  // namespace hms_sync
