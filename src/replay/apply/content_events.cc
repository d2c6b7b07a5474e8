#include "replay/apply/content_events.h"

#include <utility>

#include "base/errors.h"
#include "catalog/properties.h"
#include "catalog/table_kind.h"
#include "replay/apply/drops.h"
#include "replay/apply/ownership.h"
#include "replay/apply/withheld.h"
#include "replay/write/constraints_and_statistics.h"
#include "replay/write/tables.h"

namespace hms_sync {
namespace {

bool may_change_columns(const Change& change) {
  const std::optional<hive::Table>& before = change.as<Before>().table;
  return !before || before->sd.cols != change.table->sd.cols;
}

/// Hive rewrites partitions without an event when it cascades columns or moves a table's directory.
bool may_rewrite_partitions(const Change& change) {
  return !change.table->partitionKeys.empty() &&
         (may_change_columns(change) ||
          change.as<Before>().table->sd.location != change.table->sd.location);
}

/// Where the log omits the earlier table, Iceberg's own record of its last pointer stands in.
std::string_view pointer_before(const Change& change) {
  const std::optional<hive::Table>& before = change.as<Before>().table;
  return before ? iceberg_pointer(*before)
                : parameter(change.table->parameters, "previous_metadata_location");
}

bool is_merged(StatementType type) {
  return type != StatementType::kAddConstraint && type != StatementType::kDropConstraint &&
         type != StatementType::kDeleteStatistics;
}

}  // namespace

void ContentEvents::add(const Entry& entry, Event event) {
  // The rules may rename the copy between two events. Merged, an alter would move it unrecorded.
  if (table_ && target_name_of(*table_) != event.delivery->name) {
    flush();
    table_.reset();
  }
  const bool is_withheld =
      !event.delivery->skip_reason.empty() || event.delivery->held_paths.contains("");
  const bool changes_schema =
      event.type == StatementType::kAlterTable && event.change.table && !has_gated_commit(event) &&
      (may_rewrite_partitions(event.change) || may_change_columns(event.change));
  // Whether a partition was ever written decides whether its drop needs a ruling.
  const bool may_keep = event.type == StatementType::kDropPartition &&
                        event.delivery->waits_for_files &&
                        event.delivery->on_drop != OnDrop::kApply;
  if (is_withheld || may_keep || changes_schema || !is_merged(event.type) ||
      !merged_.accepts(event.type))
    flush();
  try {
    if (skip_or_hold(task_, entry, event) || waits_with_table(entry, event)) return;
    if (const std::string obstacle = obstacle_to(event); !obstacle.empty()) {
      flush();
      task_.journal.hold_for_resync(name_, obstacle);
      skip_or_hold(task_, entry, event);
    } else if (event.type == StatementType::kAlterTable) {
      alter_table(entry, std::move(event));
    } else if (event.type == StatementType::kDropPartition) {
      drop_partitions(entry, std::move(event));
    } else if (event.type == StatementType::kUpdateStatistics) {
      merged_.set_statistics(entry, event.change.statistics);
    } else if (is_merged(event.type)) {
      note_unmapped_path(task_, event);
      review_returning(event);
      merged_.change_partitions(task_, entry, std::move(event), *table_);
    } else {
      change_details(entry, event);
    }
  } catch (const Refused& error) {
    task_.journal.hold(name_, TableState::kHeld, error.what());
    task_.journal.record(entry, Status::kFailed, error.what());
  }
  if (changes_schema) flush();
}

void ContentEvents::flush() {
  if (merged_.empty()) return;
  std::exchange(merged_, {}).write(task_, *table_);
  task_.journal.copied(name_, table_->sd.location);
  table_.reset();  // Statistics change its parameters, so it is read again.
}

bool ContentEvents::waits_with_table(const Entry& entry, const Event& event) {
  if (!task_.waits.withholds("")) return false;
  if (has_gated_commit(event)) {
    // The next look takes it, or an earlier one.
    if (event.type == StatementType::kAlterTable) note_commit(task_, event);
    task_.waits.hurry("");
  } else {
    FileGate gate;
    gate.add_unlisted("", event);
    if (gate.compare(task_, GateOccasion::kWrite).empty()) return false;
  }
  task_.journal.record(entry, Status::kHeld, kWaitsForFiles);
  return true;
}

std::string ContentEvents::obstacle_to(const Event& event) {
  if (!table_) {
    table_ = task_.target.table(event.delivery->name);
    if (!table_) return "the table is missing on the target";
    pointer_ = iceberg_pointer(*table_);
  }
  if (Claim claim = claim_to(*table_, task_.options.source, event);
      claim.ownership != Ownership::kOwned) {
    return std::move(claim.reason);
  }
  if (is_disputed(table_->parameters, task_.options.target))
    return "it is archived before a failback overwrites it";
  if (!event.change.table) return "the source no longer has the table";
  if (!has_same_shape(*table_, *event.change.table))
    return "its partition keys differ on the target";
  return {};
}

void ContentEvents::alter_table(const Entry& entry, Event event) {
  const std::string_view after = iceberg_pointer(*event.change.table);
  if (pointer_ != after && pointer_ != pointer_before(event.change)) {
    const std::string reason = "the target's Iceberg pointer is not where the event says it was";
    task_.journal.resync(name_, reason);
    task_.journal.record(entry, Status::kSuperseded, reason);
    return;
  }
  pointer_ = after;
  if (may_rewrite_partitions(event.change)) {
    task_.journal.resync(name_, "its partitions may have changed with its columns or location");
  }
  await_partitions_if_ahead(task_, event);
  merged_.alter_table(task_, entry, std::move(event));
}

void ContentEvents::review_returning(const Event& event) {
  const Doubt* doubt = task_.journal.doubt(name_);
  if (doubt == nullptr || doubt->held_drop != DropKind::kPartitions) return;
  std::vector<std::string> names;
  names.reserve(event.change.partitions.size());
  for (const hive::Partition& each : event.change.partitions)
    names.push_back(partition_name(table_->partitionKeys, each.values));
  const bool was_held =
      !names.empty() && (task_.journal.has_held_drops() ||
                         !task_.store.decisions(name_, DropKind::kPartitions, names).empty());
  if (!was_held) return;
  task_.journal.release_drops(name_, DropKind::kPartitions, std::move(names));
  task_.journal.resync(name_, "the source again has a partition whose drop was held");
}

void ContentEvents::drop_partitions(const Entry& entry, Event event) {
  DropRequest request{name_, DropKind::kPartitions, {}, event.delivery->on_drop};
  for (const PartitionValues& values : event.change.partition_values) {
    std::string name = partition_name(table_->partitionKeys, values);
    const FileWait* wait = task_.waits.find(name);
    if (wait == nullptr || wait->kind != FileWait::Kind::kAbsent) request.names.push_back(name);
    task_.waits.erase(name);
  }
  const DropRuling ruling = request.names.empty() ? DropRuling() : rule_on(task_, request);
  if (ruling.action == OnDrop::kApply) {
    merged_.change_partitions(task_, entry, std::move(event), *table_);
  } else {
    task_.journal.record(entry, ruling.status(), ruling.reason);
  }
}

void ContentEvents::change_details(const Entry& entry, const Event& event) {
  const Change& change = event.change;
  try {
    if (event.type == StatementType::kDeleteStatistics && !change.statistics.empty()) {
      const std::string reason = "the log does not say which engine's statistics were deleted";
      task_.journal.resync(name_, reason);
      return task_.journal.record(entry, Status::kSuperseded, reason);
    }
    if (event.type == StatementType::kDeleteStatistics) {
      const std::string partition =
          change.partition_values.empty()
              ? ""
              : partition_name(table_->partitionKeys, change.partition_values.front());
      if (!task_.waits.withholds(partition))
        task_.target.delete_statistics(event.delivery->name, partition, change.as<Dropped>().name);
    } else if (event.type == StatementType::kDropConstraint) {
      task_.target.drop_constraint(event.delivery->name, change.as<Dropped>().name);
    } else if (const hive::Constraints wanted = wanted_constraints(task_, event);
               differences(wanted, change.constraints.value_or(wanted)).empty()) {
      write_constraints(task_, event.delivery->name, wanted, false);
    } else {
      task_.journal.record(entry, Status::kSkipped, "the target cannot hold the constraint");
      return;
    }
    task_.journal.record(entry, Status::kSuccess);
  } catch (const Refused& error) {
    task_.journal.retry_later(name_, error.what());
    task_.journal.record(entry, Status::kFailed, error.what());
  }
}

}  // namespace hms_sync
