#pragma once

#include "replay/apply/task.h"
#include "replay/files/file_gate.h"

namespace hms_sync {

/// The end state of a batch of events on one table whose schema they leave alone. Writing it takes
/// a few batch calls, and gives each event its own outcome.
class MergedChanges {
 public:
  bool empty() const { return events_.empty(); }

  void alter_table(Task& task, const Entry& entry, Event event);
  /// Adds, alters, renames or drops partitions, or announces an insert. `table` is the target's.
  void change_partitions(Task& task, const Entry& entry, Event event, const hive::Table& table);
  void set_statistics(const Entry& entry, const Statistics& statistics);

  /// Whether an event of this type may join without changing what the batch does.
  bool accepts(StatementType type) const;

  /// Journals each event's outcome, and holds the table if the target refuses something. `table` is
  /// the target's, and takes the new definition.
  void write(Task& task, hive::Table& table) &&;

 private:
  struct PartitionChange {
    /// Empty if it ends up dropped.
    std::optional<hive::Partition> partition;
    /// It was dropped on the way, which takes its statistics with it.
    bool dropped = false;
    bool is_new = false;
  };
  struct MergedEvent {
    const Entry* entry;
    std::vector<std::string> partitions;
    /// The first of its partitions that is not written, and why; or "".
    std::string withheld;
    std::string why_withheld;
  };
  struct Result {
    /// The objects whose files are not known to be on the target.
    std::set<std::string> late;
    bool partitions_written = false;
    /// Why, by name.
    std::map<std::string, std::string> refused_partitions;
    bool definition_written = false;
    bool properties_wait = false;
    std::optional<std::string> statistics_refusal;
    bool complete = false;
    std::string refusal;
  };

  void write_definition(Task& task, hive::Table& table, Result& result);
  void write_partitions(Task& task, const hive::Table& table, Result& result);
  /// Leaves out the statistics and inserts of what waits for its files.
  void leave_out_withheld(const Task& task, const hive::Table& table);
  /// Makes the claims to the statistics that were written what they are on the source.
  void settle_claims(Task& task, const TargetName& name) const;
  void look_for_outlived_statistics(Task& task, const hive::Table& table) const;
  void record_outcomes(Task& task, const Result& result) const;

  std::vector<MergedEvent> events_;
  std::optional<hive::Table> definition_;
  std::map<std::string, PartitionChange> partitions_;
  Statistics statistics_;
  /// The objects that came with no claim to statistics, as Glue's do.
  std::set<std::string> unclaimed_;
  /// The objects that a poll has found altered. They came with all their statistics.
  std::set<std::string> maybe_replaced_;
  FileGate files_;
  bool has_statistics_events_ = false;
  bool via_empty_directory_ = false;
  /// The first that drops a partition, under which they are all archived.
  const Entry* first_drop_ = nullptr;
  /// Whether it overwrote, by partition values.
  std::map<PartitionValues, bool> inserts_;
};

}  // namespace hms_sync
