#include "replay/apply/drops.h"

#include "catalog/marks.h"
#include "replay/write/archive.h"

namespace hms_sync {
namespace {

/// Whether the approved drop of the database lists the table, or takes the functions with it.
bool goes_with_database(Task& task, const DropRequest& request) {
  if (request.kind != DropKind::kTable && request.kind != DropKind::kFunctions) return false;
  const std::string& name = request.subject.table;
  return task.store.decisions({request.subject.database, ""}, DropKind::kDatabase, {name})[name] ==
         DropDecision::kApproved;
}

std::optional<std::string> why_held(Task& task, const DropRequest& request) {
  // First, since whoever approves a rule's usual drops must see that this one loses a change.
  if (request.marked == Verdict::kDisputed)
    return "a failback found that " + task.options.source + " may never have had it";
  if (request.policy == OnDrop::kHold) return "the rule has onDrop: hold";
  // A check's repair may come upon it before the operator's own resync does.
  if (request.marked == Verdict::kGivenUp) return std::nullopt;
  const DropPermission given = request.permission.value_or(DropPermission::kTrustEmpty);
  const DropPermission permission = task.journal.permission(
      request.subject, given == DropPermission::kApproved ? DropPermission::kUsual : given);
  if (permission == DropPermission::kNoDrops) {
    return "a check found it, and drift_repair is \"safe\"";
  }
  const auto needed = request.kind == DropKind::kPartitions ? DropPermission::kTrustNoPartitions
                                                            : DropPermission::kTrustEmpty;
  if (request.source_is_empty && permission < needed) {
    return "the source suddenly lists nothing there, and no event says why";
  }
  if (task.journal.held_drop(request.subject) != DropKind::kNone) {
    return "an earlier drop of it is held";
  }
  return task.guard.admit(request.kind == DropKind::kTable ? 1 : 0,
                          request.kind == DropKind::kPartitions ? request.names.size() : 0);
}

}  // namespace

Verdict verdict_in(const Parameters& marks, const std::string& target) {
  if (is_disputed(marks, target)) return Verdict::kDisputed;
  return parameter(marks, kGivenUpBy) == target ? Verdict::kGivenUp : Verdict::kNone;
}

Status DropRuling::status() const {
  if (action == OnDrop::kApply) return Status::kSuccess;
  return action == OnDrop::kHold ? Status::kHeld : Status::kSkipped;
}

std::vector<std::string> approved_names(Task& task, const DropRequest& request) {
  if (request.permission != DropPermission::kApproved) return {};
  auto decisions = task.store.decisions(request.subject, request.kind, request.names);
  const bool with_database = goes_with_database(task, request);
  std::vector<std::string> approved = request.names;
  std::erase_if(approved, [&](const std::string& name) {
    const DropDecision decision = decisions[name];
    return with_database ? decision == DropDecision::kRejected
                         : decision != DropDecision::kApproved;
  });
  return approved;
}

void note_ignored_drop(Task& task, DropKind kind, const std::string& example) {
  const bool is_whole = kind == DropKind::kTable || kind == DropKind::kDatabase;
  task.journal.kept(task.subject, spelling(kind),
                    "the source has dropped " +
                        (is_whole ? "it" : spelling(kind) + " such as " + example) +
                        ", and the rule has onDrop: ignore");
}

DropRuling rule_on(Task& task, const DropRequest& request) {
  if (request.policy == OnDrop::kIgnore) {
    note_ignored_drop(task, request.kind, request.names.empty() ? kItself : request.names.front());
    return {OnDrop::kIgnore, "the rule has onDrop: ignore"};
  }
  std::vector<std::string> granted = approved_names(task, request);
  DropRequest rest = request;
  const std::set<std::string> approved(granted.begin(), granted.end());
  std::erase_if(rest.names, [&](const std::string& name) { return approved.contains(name); });
  const std::optional<std::string> why = rest.names.empty() ? std::nullopt : why_held(task, rest);
  if (!why) return {.granted = request.names};
  task.journal.hold_drop(request.subject, request.kind, std::move(rest.names), *why,
                         !request.permission);
  return {OnDrop::kHold, *why, std::move(granted)};
}

DropRuling drop_table(Task& task, const Entry& entry, const hive::Table& found,
                      DropRequest request) {
  request.subject = task.subject;
  if (is_disputed(found.parameters, task.options.target)) request.marked = Verdict::kDisputed;
  DropRuling ruling = rule_on(task, request);
  if (ruling.action == OnDrop::kApply) {
    archive_table(task, entry, found);
    task.target.drop_table(target_name_of(found));
    task.journal.release_drops(request.subject, DropKind::kTable, {kItself});
    task.memory = {};
    task.waits.clear();
    ++task.journal.progress(entry.intent.job).objects_written;
    task.journal.rebuilt(request.subject);
  }
  return ruling;
}

void review_after_creation(Task& task) {
  const auto is_kept = [](const Standing& each) { return each.state == TableState::kKept; };
  if (task.journal.held_drop(task.subject) != DropKind::kNone ||
      std::ranges::any_of(task.store.standings({task.subject}), is_kept)) {
    task.journal.resync(task.subject, "the source may again have what the target has kept");
  }
}

void review_held_drop(Task& task, const TableName& subject) {
  if (task.journal.held_drop(subject) != DropKind::kNone && !task.store.has_held_drop(subject)) {
    task.journal.forget_held_drop(subject);
  }
}

}  // namespace hms_sync
