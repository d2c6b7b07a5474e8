#pragma once

#include <atomic>
#include <functional>
#include <list>

#include "replay/apply/task.h"

namespace hms_sync {

struct Running {
  Assignment assignment;
  Task task;
  Time began_at;
  std::exception_ptr failure;
  std::atomic<bool> finished = false;

  bool has_failed() const { return finished && failure; }
};

/// The tasks that have started, and whose outcomes are not committed yet.
class RunningTasks {
 public:
  /// A commit costs more than a small table's copy. So for this long after its start, a bulk task
  /// that has finished waits for others to share its commit.
  static constexpr Duration kCommitSharedWithin = std::chrono::milliseconds(20);

  /// A bulk task of more events than this is large: its commit takes long enough to delay others.
  explicit RunningTasks(size_t most_events_of_small)
      : most_events_of_small_(most_events_of_small) {}

  Running& add(Assignment assignment, Task task, Time now) {
    return tasks_.emplace_back(std::move(assignment), std::move(task), now);
  }

  bool empty() const { return tasks_.empty(); }
  size_t busy_workers() const;
  size_t workers_on_bulk() const;
  bool has_failure() const;
  bool has_finished_any() const { return busy_workers() < tasks_.size(); }

  /// The small ones that have finished, if it is time to commit them.
  std::list<Running> take_small(Time now);
  /// The oldest large one that has finished, if any.
  std::list<Running> take_one_large();
  std::list<Running> take_finished();
  std::list<Running> take_all() { return std::exchange(tasks_, {}); }

 private:
  bool is_large(const Running& running) const;
  bool may_put_off_commit(Time now) const;
  std::list<Running> take_finished_if(const std::function<bool(const Running&)>& wanted);

  size_t most_events_of_small_;
  std::list<Running> tasks_;
};

/// Adds one task's records to those of others.
void combine(ReplayCommit& all, ReplayCommit more);

}  // namespace hms_sync
