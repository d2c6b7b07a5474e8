#include "replay/apply/merged_changes.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/text.h"
#include "catalog/statistics.h"
#include "event/parts.h"
#include "replay/apply/withheld.h"
#include "replay/write/archive.h"
#include "replay/write/constraints_and_statistics.h"
#include "replay/write/partitions.h"
#include "replay/write/tables.h"

namespace hms_sync {
namespace {

void overlay(Statistics& statistics, const Statistics& newer) {
  for (const auto& [object, columns] : newer) {
    for (const hive::ColumnStatisticsObj& column : columns) {
      std::erase_if(statistics[object], [&](const hive::ColumnStatisticsObj& each) {
        return label_of(each) == label_of(column);
      });
      statistics[object].push_back(column);
    }
  }
}

void note_claim(std::set<std::string>& unclaimed, const std::string& name, const Parameters& all) {
  claims_column_statistics(all) ? void(unclaimed.erase(name)) : void(unclaimed.insert(name));
}

/// A poll cannot tell an alter from a drop and an add, which would have taken statistics with it.
bool may_hide_replacement(const Event& event) {
  return !event.notification_id &&
         (event.type == StatementType::kAlterTable || event.type == StatementType::kAlterPartition);
}

void announce_insert(Task& task, const hive::Table& table, const PartitionValues& values,
                     bool replace) {
  const TargetName name = target_name_of(table);
  try {
    task.target.announce_insert(name, values, replace);
  } catch (const Refused&) {
    // A partition that is withheld must not hold up the others.
    if (values.empty() || task.journal.doubt(task.subject) == nullptr) throw;
    const std::array partition{partition_name(table.partitionKeys, values)};
    if (!task.target.partitions(name, partition).empty()) throw;
    task.journal.lacks_partition(task.subject, partition.front(),
                                 "the partition " + partition.front() + " is missing");
  }
}

}  // namespace

bool MergedChanges::accepts(StatementType type) const {
  // Setting statistics changes the object's parameters, so a later alter must come after it.
  return !has_statistics_events_ || type == StatementType::kUpdateStatistics;
}

void MergedChanges::alter_table(Task& task, const Entry& entry, Event event) {
  events_.push_back({&entry, {}});
  definition_ = wanted_table(task, event);
  files_.add(task, event);
  statistics_.erase("");
  if (may_hide_replacement(event)) maybe_replaced_.insert("");
  note_claim(unclaimed_, "", definition_->parameters);
  statistics_.merge(event.change.statistics);
}

void MergedChanges::set_statistics(const Entry& entry, const Statistics& statistics) {
  events_.push_back({&entry, {}});
  overlay(statistics_, statistics);
  has_statistics_events_ = true;
}

void MergedChanges::change_partitions(Task& task, const Entry& entry, Event event,
                                      const hive::Table& table) {
  const auto& held = event.delivery->held_paths;
  events_.push_back(
      {&entry, {}, held.empty() ? "" : held.begin()->first, why_unmapped(*event.delivery)});
  std::vector<std::string>& names = events_.back().partitions;
  withhold_partitions(event);
  Change& change = event.change;
  for (const PartitionValues& values : change.partition_values) {
    const std::string name = partition_name(table.partitionKeys, values);
    if (event.type != StatementType::kInsert) {
      files_.remove(name);
      task.waits.erase(name);
    } else if (!name.empty()) {
      files_.add_unlisted(name, event);
    }
  }
  files_.add(task, event);
  if (event.type == StatementType::kInsert) {
    bool& replace = inserts_[change.partition_values.empty() ? PartitionValues()
                                                             : change.partition_values.front()];
    replace = replace || change.as<Inserted>().overwrote;
    return;
  }
  if (!change.partitions.empty()) {
    via_empty_directory_ =
        via_empty_directory_ || needs_staging(task, *change.table, *event.delivery);
  }
  for (const PartitionValues& values : change.partition_values) {
    if (first_drop_ == nullptr) first_drop_ = &entry;
    const std::string& name = names.emplace_back(partition_name(table.partitionKeys, values));
    partitions_[name] = {.dropped = true};
    statistics_.erase(name);
    inserts_.erase(values);
  }
  for (hive::Partition& partition : change.partitions) {
    const std::string& name =
        names.emplace_back(partition_name(table.partitionKeys, partition.values));
    PartitionChange& merged = partitions_[name];
    note_claim(unclaimed_, name, partition.parameters);
    if (may_hide_replacement(event)) maybe_replaced_.insert(name);
    merged.partition = std::move(partition);
    merged.is_new = merged.is_new || merged.dropped || event.type != StatementType::kAlterPartition;
    statistics_.erase(name);
  }
  statistics_.merge(change.statistics);
}

void MergedChanges::write(Task& task, hive::Table& table) && {
  const TargetName name = target_name_of(table);
  Result result;
  try {
    result.late = files_.compare(task, GateOccasion::kWrite);
    // Partitions first, since a property may say "done up to here".
    write_partitions(task, table, result);
    write_definition(task, table, result);
    leave_out_withheld(task, table);
    result.statistics_refusal = write_statistics(task, name, statistics_);
    if (!result.statistics_refusal) settle_claims(task, name);
    look_for_outlived_statistics(task, table);
    for (const auto& [values, replace] : inserts_) announce_insert(task, table, values, replace);
    result.complete = true;
  } catch (const Refused& error) {
    result.refusal = error.what();
    task.journal.hold(task.subject, TableState::kHeld, result.refusal);
  }
  record_outcomes(task, result);
}

void MergedChanges::write_definition(Task& task, hive::Table& table, Result& result) {
  if (definition_ && !hold_back(task, result.late, *definition_, table)) {
    hive::Table allowed = as_allowed_now(task, *definition_, table);
    result.properties_wait = allowed.parameters != definition_->parameters;
    if (allowed.parameters != table.parameters || !differences(allowed, table).empty()) {
      task.target.alter_found_table(table, allowed);
      settle_table(task, allowed);
    }
    table = std::move(allowed);
  }
  result.definition_written = true;
}

void MergedChanges::write_partitions(Task& task, const hive::Table& table, Result& result) {
  PartitionWriter writer(task, table);
  if (via_empty_directory_) writer.add_via_empty_directory();
  std::vector<std::string> replaced;
  std::vector<std::string> gone;
  std::vector<hive::Partition> added;
  std::vector<hive::Partition> altered;
  for (auto& [name, change] : partitions_) {
    if (change.dropped) (change.partition ? replaced : gone).push_back(name);
    if (change.partition) {
      (change.is_new ? added : altered).push_back(writer.wanted(std::move(*change.partition)));
    }
  }
  if (first_drop_ != nullptr) {
    archive_partitions(task, *first_drop_, table, replaced);
    archive_partitions(task, *first_drop_, table, gone);
  }
  writer.drop(replaced);
  hold_back(task, result.late, writer, added);
  hold_back(task, result.late, writer, altered);
  writer.add(added);
  writer.alter(altered);
  // A renamed partition must never be missing under both names, so its old one goes last, if at
  // all.
  for (const MergedEvent& event : events_) {
    if (!event.withheld.empty())
      task.journal.lacks_partition(task.subject, event.withheld, event.why_withheld);
    if (event.entry->type == StatementType::kRenamePartition && !event.partitions.empty() &&
        writer.refused().contains(event.partitions.back())) {
      std::erase(gone, event.partitions.front());
    }
  }
  writer.report();
  writer.drop(gone);
  result.refused_partitions = writer.refused();
  for (const auto& [name, reason] : writer.refused()) statistics_.erase(name);
  result.partitions_written = true;
}

void MergedChanges::leave_out_withheld(const Task& task, const hive::Table& table) {
  std::erase_if(statistics_, [&](const auto& each) { return task.waits.withholds(each.first); });
  std::erase_if(inserts_, [&](const auto& each) {
    return task.waits.withholds(partition_name(table.partitionKeys, each.first));
  });
}

void MergedChanges::settle_claims(Task& task, const TargetName& name) const {
  if (has_statistics_events_) return claim_statistics(task, name, statistics_);
  std::vector<std::string> names;
  for (const auto& [object, columns] : statistics_) {
    if (unclaimed_.contains(object)) names.push_back(object);
  }
  withdraw_claims(task, name, std::move(names));
}

void MergedChanges::look_for_outlived_statistics(Task& task, const hive::Table& table) const {
  std::vector<std::string> partitions(maybe_replaced_.begin(), maybe_replaced_.end());
  std::erase_if(partitions, [&](const std::string& name) { return task.waits.withholds(name); });
  const bool of_table = std::erase(partitions, "") > 0;
  if (!compare_statistics(task, table, statistics_, of_table, partitions).to_delete.empty())
    task.journal.resync(task.subject, "the target has statistics that the source no longer has");
}

void MergedChanges::record_outcomes(Task& task, const Result& result) const {
  const auto is_withheld = [&](const std::string& name) { return task.waits.withholds(name); };
  bool blamed = false;
  for (const auto& [entry, partitions, withheld, why_withheld] : events_) {
    const StatementType type = entry->type;
    const bool is_definition = type == StatementType::kAlterTable;
    const bool written = is_definition        ? result.definition_written
                         : partitions.empty() ? result.complete
                                              : result.partitions_written;
    const auto refused = std::ranges::find_if(partitions, [&](const std::string& each) {
      return result.refused_partitions.contains(each);
    });
    if (type == StatementType::kUpdateStatistics && result.statistics_refusal) {
      task.journal.record(*entry, Status::kSkipped, *result.statistics_refusal);
    } else if (refused != partitions.end()) {
      task.journal.record(*entry, Status::kFailed, result.refused_partitions.at(*refused));
    } else if (!written) {
      // The first event of the kind that was being written is the one that failed.
      const bool is_suspect = result.partitions_written || !partitions.empty();
      task.journal.record(
          *entry, is_suspect && !std::exchange(blamed, true) ? Status::kFailed : Status::kHeld,
          result.refusal);
    } else if (!withheld.empty()) {
      task.journal.record(*entry, Status::kHeld, why_withheld);
    } else if (std::ranges::any_of(partitions, is_withheld) || (is_definition && is_withheld(""))) {
      task.journal.record(*entry, Status::kHeld, kWaitsForFiles);
    } else if (is_definition && result.properties_wait) {
      task.journal.record(*entry, Status::kHeld,
                          "its properties wait for the partitions that came before them");
    } else {
      task.journal.record(*entry, Status::kSuccess);
    }
    if (!written || refused != partitions.end()) task.journal.take_as_explained(*entry);
  }
}

}  // namespace hms_sync
