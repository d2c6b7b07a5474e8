#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <set>

#include "event/event.h"

namespace hms_sync {

/// One object that a write changes, as the target's log will tell it.
struct Touch {
  TableName subject;
  /// Which part of the subject: "" for itself, or a partition, a function and so on.
  std::string part;
  StatementType type = StatementType::kOther;
};

std::string partition_part(const PartitionValues& values);
inline std::string statistics_part(const std::string& partition) {
  return "statistics/" + partition;
}
inline const std::string kDeletedStatisticsPart = "deleted statistics";
inline const std::string kConstraintsPart = "constraints";
inline const std::string kFunctionsPart = "functions";

/// What a logged event has changed.
std::vector<Touch> touches_of(const Event& event);

/// The route's recent writes, by which they are told from those of others in the target's log. An
/// error can only take one of the route's for another's, which costs a comparison. Any thread.
class OwnWrites {
 public:
  explicit OwnWrites(const Clock& clock) : clock_(clock) {}

  /// While the target keeps no log, nothing is remembered.
  void set_logged(bool is_logged) { is_logged_ = is_logged; }

  /// Before the call, whose event may be read before it returns.
  void expect(const std::vector<Touch>& touches);
  /// Of a write that has not been made after all.
  void withdraw(const std::vector<Touch>& touches);
  /// Whether the route made it. Each expected write explains one event.
  bool explains(const Touch& logged);
  /// Subjects with an event that a withdrawn write was taken to explain.
  std::set<TableName> take_unexplained();
  /// Some writes are never logged.
  void forget_before(Time time);

 private:
  struct Expected {
    StatementType type;
    Time at;
  };

  const Clock& clock_;
  std::atomic<bool> is_logged_ = true;
  std::mutex mutex_;
  std::map<std::pair<TableName, std::string>, std::vector<Expected>> expected_;
  std::set<TableName> unexplained_;
};

}  // namespace hms_sync
