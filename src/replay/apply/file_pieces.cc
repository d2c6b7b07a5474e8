#include "base/errors.h"
#include "catalog/marks.h"
#include "catalog/properties.h"
#include "catalog/table_kind.h"
#include "replay/apply/appliers.h"
#include "replay/apply/piece_comparison.h"
#include "replay/files/file_gate.h"
#include "replay/write/tables.h"

namespace hms_sync {
namespace {

bool is_carried(const Event& piece) {
  return piece.change.table && !piece.delivery->outside && piece.delivery->skip_reason.empty();
}

/// The objects that the piece has current news of.
std::set<std::string> answered_waits(Task& task, const Snapshot& snapshot) {
  std::set<std::string> names;
  for (const std::string& name : snapshot.asked) {
    if (task.waits.find(name) != nullptr) names.insert(name);
  }
  for (const std::string& name : snapshot.partitions_in_flight) names.erase(name);
  return names;
}

void forget_those_gone(Task& task, const Event& piece, std::set<std::string> names) {
  names.erase("");
  for (const hive::Partition& each : piece.change.partitions)
    names.erase(partition_name(piece.change.table->partitionKeys, each.values));
  for (const std::string& name : names) task.waits.erase(name);
}

void write_partitions(Task& task, Event piece, const hive::Table& found,
                      const std::set<std::string>& names) {
  std::erase_if(piece.change.partitions, [&](const hive::Partition& each) {
    return !names.contains(partition_name(found.partitionKeys, each.values));
  });
  if (piece.change.partitions.empty()) return;
  std::erase_if(piece.change.statistics,
                [&](const auto& each) { return !names.contains(each.first); });
  piece.change.snapshot()->asked.clear();
  PieceComparison comparison = compare_piece(task, piece, found, task.memory.for_writing);
  PartitionWriter partitions(task, found);
  partitions.add(comparison.missing);
  partitions.alter(comparison.differing);
  for (const auto& [name, reason] : partitions.refused()) comparison.forget(name);
  write_compared_statistics(task, piece, found, partitions, comparison.statistics);
  partitions.report();
}

/// New partitions may never stop waiting, so the properties follow them one state at a time.
void write_due_properties(Task& task, const Event& piece, const hive::Table& found) {
  TableWaits& waits = task.waits;
  // The resync that is to come brings them.
  if (task.journal.partitions(task.subject) != Partitions::kPresent)
    return waits.erase(kWaitingProperties);
  auto& next = waits.next_properties;
  const bool is_current = !piece.change.snapshot()->alter_follows;
  const hive::Table wanted = wanted_table(task, piece);
  if (is_current && (!next || !waits.withholds_any())) next = {waits.sequence(), wanted};
  if (!next || waits.withholds_any(next->first)) return;
  const hive::Table allowed = without_new_properties(found, &next->second);
  task.target.alter_found_table(found, allowed);
  settle_table(task, allowed);
  if (is_current && next->second.parameters == wanted.parameters)
    return waits.erase(kWaitingProperties);
  FileWait later = *waits.find(kWaitingProperties);
  later.sequence = std::exchange(next, std::nullopt)->first;
  later.since = waits.new_wait().since;
  waits.put(kWaitingProperties, later, TableWaits::Look::kSoon);
}

void write_arrivals(Task& task, const Event& piece, const std::set<std::string>& arrived) {
  const bool properties_wait = task.waits.find(kWaitingProperties) != nullptr;
  if (arrived.empty() && !properties_wait) return;
  const std::optional<hive::Table> found = task.target.table(piece.delivery->name);
  if (!found || !task.owns(*found) || is_disputed(found->parameters, task.options.target) ||
      !has_same_shape(*found, *piece.change.table)) {
    task.waits.erase(kWaitingProperties);
    task.journal.resync(task.subject, "its copy changed while it waited for files");
    return task.journal.set_partitions(task.subject, Partitions::kLacking);
  }
  write_partitions(task, piece, *found, arrived);
  if (properties_wait) write_due_properties(task, piece, *found);
}

/// Returns how many go on waiting.
size_t end_waits(Task& task, const Entry& entry, const Event& piece) {
  const std::set<std::string> answered = answered_waits(task, *piece.change.snapshot());
  std::set<std::string> arrived = answered;
  std::erase_if(arrived, [&](const std::string& name) { return !task.waits.withholds(name); });
  forget_those_gone(task, piece, answered);
  FileGate gate;
  gate.add(task, piece);
  gate.keep_only(answered);
  const std::set<std::string> late = gate.compare(task, GateOccasion::kLook);
  for (const std::string& name : late) arrived.erase(name);
  if (arrived.erase("") > 0) {
    if (piece.change.table->partitionKeys.empty()) {
      write_piece_with_files(task, entry, piece);
      return 0;
    }
    task.journal.resync(task.subject, "it has partitions now");
  }
  write_arrivals(task, piece, arrived);
  task.journal.record(entry, Status::kSuccess);
  return late.size();
}

}  // namespace

void look_at_files(Task& task, const Entry& entry, const Event& piece) {
  const std::vector<std::string>& asked = piece.change.snapshot()->asked;
  task.waits.put_off(kWaitingProperties);
  if (!piece.change.error.empty()) {
    for (const std::string& name : asked)
      task.waits.fail(name, "the source cannot be read: " + piece.change.error);
  } else if (!is_carried(piece)) {
    task.waits.clear();
  } else if (task.journal.is_held(task.subject)) {
    for (const std::string& name : asked) task.waits.put_off(name);
  } else {
    try {
      return task.waits.look_ended(end_waits(task, entry, piece));
    } catch (const Refused& error) {
      task.journal.hold(task.subject, TableState::kHeld, error.what());
    }
  }
  task.waits.look_ended(asked.size());
  task.journal.record(entry, Status::kSkipped);
}

void survey_files(Task& task, const Entry& entry, const Event& piece) {
  try {
    if (!piece.change.error.empty()) throw Refused(piece.change.error);
    if (task.journal.is_held(task.subject)) {
      task.journal.unconfirmed();
    } else if (is_carried(piece) &&
               (task.waits.withholds("") || task.target.table(piece.delivery->name))) {
      FileGate gate;
      gate.add(task, piece);
      gate.compare(task, GateOccasion::kSurvey);
    }
  } catch (const Refused&) {
    // The look or the check that goes with it names the cause.
    task.journal.unconfirmed();
  }
  task.journal.record(entry, Status::kSuccess);
}

}  // namespace hms_sync
