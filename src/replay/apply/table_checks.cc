#include "base/secrets.h"
#include "catalog/properties.h"
#include "catalog/table_kind.h"
#include "replay/apply/appliers.h"
#include "replay/apply/drops.h"
#include "replay/apply/ownership.h"
#include "replay/apply/piece_comparison.h"
#include "replay/apply/views.h"
#include "replay/apply/withheld.h"
#include "replay/names/table_search.h"
#include "replay/write/tables.h"

namespace hms_sync {
namespace {

/// A drop that waits, or that an operator has rejected, is named as such already.
std::map<std::string, DropDecision> held_among(Task& task, const Event& piece, DropKind kind,
                                               const std::vector<std::string>& names) {
  if (names.empty() || task.journal.held_drop(piece.subject) == DropKind::kNone) return {};
  auto held = task.store.decisions(piece.subject, kind, names);
  const bool is_operators = piece.change.snapshot()->intent.purpose == Purpose::kCheck;
  std::erase_if(held, [&](const auto& each) {
    return is_operators && each.second != DropDecision::kRejected;
  });
  return held;
}

void check_absence(Task& task, const Event& piece, const hive::Table& found) {
  if (claim_to(found, task.options.source, piece).ownership != Ownership::kOwned) {
    name_unowned(task, found);
  } else if (piece.delivery->on_drop == OnDrop::kIgnore) {
    note_ignored_drop(task, DropKind::kTable);
  } else if (held_among(task, piece, DropKind::kTable, {kItself}).empty()) {
    task.journal.drift(piece.subject, "table", {{kExistence, kAbsent, kPresent}});
  }
}

/// Returns whether there is a reason.
bool report_in_words(Task& task, const std::string& why) {
  if (why.empty()) return false;
  task.journal.drift(task.subject, "table", {{kInWords, mask_secrets_in(why), "(not written)"}});
  return true;
}

/// Such an object has its state already. A wait looks only when those that it is about have their
/// files, so it can pass one that was logged since, but not one that a resync has found.
bool is_withheld(Task& task, const Event& piece, const std::string& name) {
  if (!task.waits.withholds(name)) return false;
  if (is_look(piece.change.snapshot()->intent.purpose) &&
      task.waits.find(name)->rewritten_since == Time())
    task.journal.unconfirmed();
  return true;
}

/// Names alone do not show a partition that was altered. The target's log does, or else a recheck.
void vouch_for_partitions(Task& task, const Snapshot& snapshot) {
  if (snapshot.first && snapshot.last && snapshot.names.empty()) return;
  if (!snapshot.last) return;
  const TargetWatch::Witness witness = task.watch->catch_up();
  if (witness == TargetWatch::Witness::kVouches) return;
  if (witness == TargetWatch::Witness::kNotYet) return task.journal.unconfirmed();
  const bool is_small =
      snapshot.first && snapshot.names.size() <= task.options.partitions_compared_without_log;
  if (is_small) {
    task.journal.request({.subject = task.subject,
                          .intent = {snapshot.intent.job, Purpose::kRecheck},
                          .reason = "a wait asked for it"});
  } else {
    task.journal.note(
        task.subject, "partitions", kPresent,
        "confirmed by name only, since the target's log does not tell who alters them");
  }
}

void check_presence(Task& task, const Event& piece, const hive::Table& found) {
  const Snapshot& snapshot = *piece.change.snapshot();
  hive::Table wanted = wanted_table(task, piece);
  const bool properties_wait = task.waits.find(kWaitingProperties) != nullptr;
  if (properties_wait) wanted = without_new_properties(std::move(wanted), &found);
  const bool owned = task.owns(found);
  // An operator may compare two metastores that no route has joined.
  if (!owned && snapshot.intent.purpose != Purpose::kCheck) {
    report_in_words(task, "the target's table is not this route's copy");
    return;
  }
  const auto report = [&](const std::string& partition, Differences differing) {
    task.journal.drift(piece.subject, object_label(partition),
                       owned ? std::move(differing) : without_provenance(std::move(differing)));
  };
  const bool is_current = snapshot.first && !snapshot.definition_in_flight;
  if (is_current)
    report("",
           differences(wanted, owned ? found : as_copy(found, task.options.source, task.subject)));
  // No change of constraints races with a recheck, and an alter would not put them right.
  const bool has_current_constraints =
      is_current || (snapshot.first && snapshot.intent.purpose == Purpose::kRecheck);
  if (has_current_constraints && piece.change.constraints && !is_view(found)) {
    report("", differences(wanted_constraints(task, piece),
                           task.target.constraints(piece.delivery->name)));
  }
  if (is_current && owned) report_in_words(task, why_misread(task, piece));
  if (!has_same_shape(wanted, found)) return;
  std::set<std::string> in_flight(snapshot.partitions_in_flight.begin(),
                                  snapshot.partitions_in_flight.end());
  if (snapshot.definition_in_flight || properties_wait) in_flight.insert("");
  PieceComparison comparison = compare_piece(task, piece, found, task.memory.for_checking);
  const auto held = held_among(task, piece, DropKind::kPartitions, comparison.surplus);
  for (auto& [name, differing] : comparison.described) {
    if (!in_flight.contains(name) && !held.contains(name) && !is_withheld(task, piece, name))
      report(name, std::move(differing));
  }
  if (snapshot.is_partial && snapshot.intent.purpose == Purpose::kLook &&
      !task.journal.found_drift())
    vouch_for_partitions(task, snapshot);
}

void compare_with_target(Task& task, const Event& piece) {
  if (report_in_words(task, why_unmapped(*piece.delivery, "")) || is_withheld(task, piece, ""))
    return;
  const Snapshot& snapshot = *piece.change.snapshot();
  const bool absent = snapshot.absent || piece.delivery->echo;
  const auto [found, why_misplaced] =
      absent ? std::pair(find_table(task, piece), std::string()) : find_for_check(task, piece);
  if (report_in_words(task, why_misplaced)) return;
  if (found && absent) {
    check_absence(task, piece, *found);
  } else if (found) {
    check_presence(task, piece, *found);
  } else if (!absent) {
    task.journal.drift(piece.subject, "table", {{kExistence, kPresent, kAbsent}});
  } else if (snapshot.intent.purpose != Purpose::kCheck &&
             task.journal.doubt(piece.subject) != nullptr) {
    task.journal.resync(piece.subject, "someone else has made the drop that was held");
  }
}

/// For a wait that is about one partition.
std::string partition_answer(const Task& task, const Event& piece) {
  const Snapshot& snapshot = *piece.change.snapshot();
  const std::string& name = snapshot.asked.front();
  if (snapshot.absent) return piece.subject.text() + " is unknown: the source has no such table";
  if (const auto& table = piece.change.table;
      table && !names_a_partition(name, table->partitionKeys)) {
    if (table->partitionKeys.empty())
      return piece.subject.text() + " has no partition keys; wait for the table";
    const PartitionValues blanks(table->partitionKeys.size(), "VALUE");
    return fmt::format("{} has no partition like {}; give one as {}", piece.subject.text(), name,
                       partition_name(table->partitionKeys, blanks));
  }
  const bool is_on_its_way =
      task.waits.withholds(name) || std::ranges::count(snapshot.partitions_in_flight, name) > 0;
  return piece.change.partitions.empty() || is_on_its_way ? kPartitionAwaited : kPartitionFound;
}

/// A resync that is under way would show as drift, and one that is stuck is named already.
bool is_left_to_resync(const Doubt* doubt, Purpose purpose) {
  if (doubt == nullptr) return false;
  if (doubt->state == TableState::kDropHeld && doubt->partitions == Partitions::kPresent)
    return false;
  return doubt->state == TableState::kSyncing || purpose != Purpose::kCheck;
}

/// A check that overtakes a resync of its table must not hold the drops which that would make.
DropPermission permission_to_mend(Task& task) {
  const bool may_drop =
      task.options.drift_repair == DriftRepair::kAll || task.store.is_on_its_way(task.subject);
  return may_drop ? DropPermission::kUsual : DropPermission::kNoDrops;
}

/// A wait may be answered between two pieces, so earlier findings stand until the last. A run that
/// is not remembered whole leaves them to the next.
void replace_findings_at_end(Task& task, const Snapshot& snapshot) {
  constexpr size_t kMostRemembered = 10'000;
  std::string& run = task.memory.check_run;
  std::vector<Finding>& found = task.memory.check_findings;
  if (snapshot.first) {
    run = snapshot.run;
    found.clear();
  }
  if (run != snapshot.run) return;
  if (snapshot.last) task.journal.recheck(task.subject, found);
  std::ranges::copy(task.journal.findings(), std::back_inserter(found));
  if (snapshot.last || found.size() > kMostRemembered) {
    run.clear();
    found.clear();
  }
}

/// A run with a piece that was not compared cannot say that something has ended.
void note_gap_in_run(Task& task, const Snapshot& snapshot) {
  LaneMemory& memory = task.memory;
  if (memory.for_checking.run == snapshot.run) memory.for_checking.may_have_surplus = true;
  if (memory.check_run != snapshot.run) return;
  memory.check_run.clear();
  memory.check_findings.clear();
}

}  // namespace

void check_piece(Task& task, const Entry& entry, const Event& piece) {
  Journal& journal = task.journal;
  const Snapshot& snapshot = *piece.change.snapshot();
  const Purpose purpose = snapshot.intent.purpose;
  if (!snapshot.asked.empty())
    journal.progress(snapshot.intent.job).answer = partition_answer(task, piece);
  if (const Doubt* doubt = journal.doubt(piece.subject); is_left_to_resync(doubt, purpose)) {
    journal.record(entry, Status::kSkipped, "not compared: " + doubt->reason);
    journal.unconfirmed();
    note_gap_in_run(task, snapshot);
    // The run may be past the place that someone else has written to.
    if (purpose == Purpose::kRecheck && snapshot.first && !doubt->covered_by.empty()) {
      journal.resync(piece.subject, kDriftFound, permission_to_mend(task));
    }
    return;
  }
  // A wait may be answered between two pieces, so only the last says that nothing is kept any more.
  const RunListing& earlier = task.memory.for_checking;
  if (snapshot.asked.empty() && snapshot.last &&
      (snapshot.first || (earlier.run == snapshot.run && !earlier.may_have_surplus)))
    journal.keeps_nothing(piece.subject);
  try {
    if (const std::string& reason = piece.delivery->skip_reason; !reason.empty()) {
      report_in_words(task, name_uncopyable(task, piece));
      journal.record(entry, Status::kSkipped, reason);
    } else if (piece.delivery->outside && !meets_orphaned_copy(task, piece)) {
      name_outsider(task, piece);
      journal.record(entry, Status::kDiscarded, "no rule carries it");
    } else {
      if (!piece.change.error.empty()) throw Refused(piece.change.error);
      compare_with_target(task, piece);
      if (purpose >= Purpose::kCheck && snapshot.first && piece.change.table)
        request_survey(task, piece, piece.subject);
      journal.record(entry, Status::kSuccess, journal.found_drift() ? "the target differs" : "");
    }
  } catch (const Refused& error) {
    report_in_words(task, std::string("it could not be compared: ") + error.what());
    journal.record(entry, Status::kSkipped, std::string("not compared: ") + error.what());
    note_gap_in_run(task, snapshot);
  }
  // A look does not see all that a check does, so it clears none of its findings.
  if (!is_look(purpose)) replace_findings_at_end(task, snapshot);
  repair_drift(task, piece.subject, snapshot.intent);
}

void request_survey(Task& task, const Event& piece, const TableName& table) {
  if (!piece.delivery->waits_for_files) return;
  task.journal.request({.subject = table,
                        .intent = {piece.change.snapshot()->intent.job, Purpose::kBulkSurvey},
                        .reason = "a check asked for it"});
}

void repair_drift(Task& task, const TableName& subject, const Intent& intent) {
  const DriftRepair repair = task.options.drift_repair;
  if (task.journal.found_drift() && intent.purpose != Purpose::kCheck &&
      repair != DriftRepair::kOff) {
    task.journal.resync(subject, kDriftFound, permission_to_mend(task));
  }
}

}  // namespace hms_sync
