#pragma once

#include "replay/files/commit_gate.h"
#include "replay/files/folder_comparison.h"
#include "replay/write/partitions.h"

namespace hms_sync {

/// Compares the files of some of a table's objects, and begins or ends their waits. Those that it
/// begins are of the kind kWritten, until the caller holds them back.
class FileGate {
 public:
  /// Each replaces what an earlier event said of the object.
  void add(Task& task, const Event& event);
  /// Of an object that the event changes without saying where it is.
  void add_unlisted(const std::string& name, const Event& event);
  void remove(const std::string& name) { objects_.erase(name); }
  void keep_only(const std::set<std::string>& names);

  /// Returns the names of those whose files are not known to be there.
  std::set<std::string> compare(Task& task, GateOccasion occasion) const;

 private:
  struct Object {
    /// On the target. No URI if it is not known.
    FolderPlace place;
    std::optional<Folder> source;
    std::optional<FileCounts> counts;
    /// Of the earliest live event, if any.
    Time logged_at{};
    bool needs_files = true;
  };

  Object& reset(const std::string& name, const Event& event, Time logged_at);
  static bool judge(Task& task, const std::string& name, const Object& object,
                    const std::optional<Folder>& target, GateOccasion occasion);

  std::map<std::string, Object> objects_;
  /// The last event of an Iceberg table, which then is the only object.
  std::optional<Event> commit_;
};

inline const std::string kWaitsForFiles = "it waits for its files";

/// For one event that is about to be written.
std::set<std::string> late_objects(Task& task, const Event& event);

/// Takes out of `partitions` those that are late, and that the target lacks or has elsewhere.
void hold_back(Task& task, const std::set<std::string>& late, PartitionWriter& writer,
               std::vector<hive::Partition>& partitions);

/// The same for a table, which waits only if it has no partitions. Returns whether it does.
bool hold_back(Task& task, const std::set<std::string>& late, const hive::Table& wanted,
               const std::optional<hive::Table>& found);

}  // namespace hms_sync
