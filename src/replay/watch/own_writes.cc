#include "replay/watch/own_writes.h"

#include <fmt/ranges.h>

namespace hms_sync {

namespace {

/// Reached only while the log cannot be read, or is far behind.
constexpr size_t kMostExpected = 300'000;

}  // namespace

std::string partition_part(const PartitionValues& values) {
  return fmt::format("partition/{}", fmt::join(values, "/"));
}

std::vector<Touch> touches_of(const Event& event) {
  using enum StatementType;
  const Change& change = event.change;
  std::vector<Touch> touches;
  const auto add = [&](std::string part) {
    touches.push_back({event.subject, std::move(part), event.type});
  };
  // An insert changes files, and nothing that a metastore holds.
  if (!change.irrelevant.empty() || event.subject.database.empty() || event.type == kInsert)
    return {};
  if (event.type == kAddPartition || event.type == kAlterPartition ||
      event.type == kDropPartition) {
    for (const hive::Partition& each : change.partitions) add(partition_part(each.values));
    for (const PartitionValues& values : change.partition_values) add(partition_part(values));
  } else if (event.type == kUpdateStatistics) {
    for (const auto& [partition, columns] : change.statistics) add(statistics_part(partition));
  } else if (event.type == kDeleteStatistics) {
    add(kDeletedStatisticsPart);
  } else if (event.type == kAddConstraint || event.type == kDropConstraint) {
    add(kConstraintsPart);
  } else {
    add(event.type == kCreateFunction || event.type == kDropFunction ? kFunctionsPart : "");
  }
  if (event.previous) touches.push_back({*event.previous, "", event.type});
  return touches;
}

void OwnWrites::expect(const std::vector<Touch>& touches) {
  if (!is_logged_) return;
  const Time now = clock_.now();
  const std::lock_guard lock(mutex_);
  if (expected_.size() > kMostExpected) expected_.clear();
  for (const Touch& touch : touches)
    expected_[{touch.subject, touch.part}].push_back({touch.type, now});
}

void OwnWrites::withdraw(const std::vector<Touch>& touches) {
  if (!is_logged_) return;
  const std::lock_guard lock(mutex_);
  for (const Touch& touch : touches) {
    const auto found = expected_.find({touch.subject, touch.part});
    if (found == expected_.end() || found->second.back().type != touch.type) {
      unexplained_.insert(touch.subject);
      continue;
    }
    found->second.pop_back();
    if (found->second.empty()) expected_.erase(found);
  }
}

bool OwnWrites::explains(const Touch& logged) {
  const std::lock_guard lock(mutex_);
  const auto found = expected_.find({logged.subject, logged.part});
  if (found == expected_.end()) return false;
  std::vector<Expected>& writes = found->second;
  const auto write = std::ranges::find(writes, logged.type, &Expected::type);
  if (write == writes.end()) return false;
  // Those before it were made earlier, and so have logged nothing.
  writes.erase(writes.begin(), write + 1);
  if (writes.empty()) expected_.erase(found);
  return true;
}

std::set<TableName> OwnWrites::take_unexplained() {
  const std::lock_guard lock(mutex_);
  return std::exchange(unexplained_, {});
}

void OwnWrites::forget_before(Time time) {
  const std::lock_guard lock(mutex_);
  for (auto& [key, writes] : expected_)
    std::erase_if(writes, [&](const Expected& each) { return each.at < time; });
  std::erase_if(expected_, [](const auto& each) { return each.second.empty(); });
}

}  // namespace hms_sync
