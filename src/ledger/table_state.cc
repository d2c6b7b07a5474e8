#include "ledger/table_state.h"

#include <fmt/format.h>

namespace hms_sync {

namespace {

/// `{0}` stands for the table.
std::string_view remedy_text(const Standing& standing) {
  using enum TableState;
  if (standing.reason.find(kWasPromoted) != std::string::npos) {
    return "To give up what was changed on the target, run `hms-sync promote --undo`. To keep it, "
           "promote the whole route and run `hms-sync failback`.";
  }
  switch (standing.state) {
    case kInSync:
      return "";
    case kSyncing:
      return "Nothing is needed. `hms-sync wait {0}` returns when it has arrived.";
    case kWaitingForFiles:
      return "Unless the target has been promoted, run the copier, and let it delete what the "
             "source has deleted. Mend any storage that "
             "cannot be listed. Set files: assume in the rule to go on without the files, unless "
             "it has iceberg: rewrite.";
    case kHeld:
      return "Mend the cause. It is retried by itself, and `hms-sync resync {0}` retries at once.";
    case kConflict:
      return can_be_forgotten(standing)
                 ? "Run `hms-sync forget {0} --drop` to copy it afresh, or exclude it to keep the "
                   "commit. Do not drop it in an engine."
                 : "Set onConflict: overwrite to replace the target's table, or exclude it. Do not "
                   "drop it in an engine.";
    case kDropHeld:
      return "Run `hms-sync drops`, then approve or reject the drop.";
    case kDrifted:
      return "Run `hms-sync resync {0}`. That also drops what only the copy has. If it stays "
             "drifted, the target cannot store that change.";
    case kKept:
      if (standing.reason == kNeverOurs) return "Nothing is needed. Exclude it to stop listing it.";
      return can_be_forgotten(standing)
                 ? "Nothing is needed. `hms-sync forget {0}` leaves it to "
                   "the target, and with --drop removes its entry."
                 : "Nothing is needed. To make the drop after all, change the rule's onDrop: "
                   "ignore, or approve a rejected drop by its id in `hms-sync drops`.";
    case kNotStarted:
      return "Wait for the rule's lastSnapshot, or change it.";
    case kStale:
      return "Make it copyable again, or run `hms-sync forget {0} --drop` to remove the old copy.";
    case kSkipped:
      return "Copy it by other means, change its rule where the reason says how, or exclude it.";
    case kLeftBehind:
      break;
  }
  return "Add a rule for it or remove its exclusion, or run `hms-sync forget {0}`; with --drop "
         "that removes its entry.";
}

}  // namespace

bool can_be_forgotten(const Standing& standing) {
  using enum TableState;
  if (standing.subject.table.empty()) return false;
  if (standing.state == kKept) return standing.source_lacks_it && standing.reason != kNeverOurs;
  if (standing.state == kConflict) return standing.reason.starts_with(kForeignCommit);
  return standing.state == kStale || standing.state == kLeftBehind;
}

std::string remedy_for(const Standing& standing) {
  const TableName& name = standing.subject;
  return fmt::format(fmt::runtime(remedy_text(standing)),
                     name.table.empty() ? "'" + name.database + ".*'" : name.text());
}

}  // namespace hms_sync
