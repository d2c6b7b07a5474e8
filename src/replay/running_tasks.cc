#include "replay/running_tasks.h"

#include <algorithm>

namespace hms_sync {
namespace {

constexpr size_t kMostInSharedCommit = 64;

template <class Item>
void move_onto(std::vector<Item>& all, std::vector<Item>& more) {
  all.insert(all.end(), std::make_move_iterator(more.begin()), std::make_move_iterator(more.end()));
}

}  // namespace

size_t RunningTasks::busy_workers() const {
  return static_cast<size_t>(
      std::ranges::count_if(tasks_, [](const Running& each) { return !each.finished; }));
}

size_t RunningTasks::workers_on_bulk() const {
  size_t count = 0;
  for (const Running& each : tasks_)
    count += each.assignment.bulk && !each.finished ? each.task.width : 0;
  return count;
}

bool RunningTasks::has_failure() const { return std::ranges::any_of(tasks_, &Running::has_failed); }

bool RunningTasks::is_large(const Running& running) const {
  return running.assignment.bulk && running.assignment.events.size() > most_events_of_small_;
}

bool RunningTasks::may_put_off_commit(Time now) const {
  const auto is_patient = [&](const Running& each) {
    return each.assignment.bulk && !each.failure && now < each.began_at + kCommitSharedWithin;
  };
  return tasks_.size() < kMostInSharedCommit && busy_workers() > 0 &&
         std::ranges::all_of(tasks_, [&](const Running& each) {
           return !each.finished || is_large(each) || is_patient(each);
         });
}

std::list<Running> RunningTasks::take_finished_if(
    const std::function<bool(const Running&)>& wanted) {
  std::list<Running> finished;
  for (auto each = tasks_.begin(); each != tasks_.end();) {
    const auto current = each++;
    if (current->finished && wanted(*current)) finished.splice(finished.end(), tasks_, current);
  }
  return finished;
}

std::list<Running> RunningTasks::take_small(Time now) {
  if (may_put_off_commit(now)) return {};
  return take_finished_if([this](const Running& each) { return !is_large(each); });
}

std::list<Running> RunningTasks::take_one_large() {
  size_t seen = 0;
  return take_finished_if([&](const Running& each) { return is_large(each) && ++seen == 1; });
}

std::list<Running> RunningTasks::take_finished() {
  return take_finished_if([](const Running&) { return true; });
}

void combine(ReplayCommit& all, ReplayCommit more) {
  move_onto(all.outcomes, more.outcomes);
  move_onto(all.doubts, more.doubts);
  move_onto(all.held_drops, more.held_drops);
  move_onto(all.requests, more.requests);
  move_onto(all.reexamined, more.reexamined);
  move_onto(all.findings, more.findings);
  all.copies.merge(more.copies);
  move_onto(all.no_longer_kept, more.no_longer_kept);
  move_onto(all.rechecked, more.rechecked);
  all.retried.merge(more.retried);
  all.dependencies.merge(more.dependencies);
  all.rebuilt.merge(more.rebuilt);
  all.orders_done.merge(more.orders_done);
  all.resolved.merge(more.resolved);
  for (const auto& [job, progress] : more.progress) all.progress[job].add(progress);
}

}  // namespace hms_sync
