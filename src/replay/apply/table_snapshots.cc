#include "base/batches.h"
#include "catalog/properties.h"
#include "catalog/table_kind.h"
#include "replay/apply/adoption.h"
#include "replay/apply/appliers.h"
#include "replay/apply/drops.h"
#include "replay/apply/ownership.h"
#include "replay/apply/piece_comparison.h"
#include "replay/apply/views.h"
#include "replay/apply/withheld.h"
#include "replay/files/file_gate.h"
#include "replay/names/table_search.h"
#include "replay/write/archive.h"
#include "replay/write/database_places.h"
#include "replay/write/tables.h"

namespace hms_sync {
namespace {

class PieceWriter {
 public:
  PieceWriter(Task& task, const Entry& entry, const Event& piece, bool has_files)
      : task_(task),
        journal_(task.journal),
        entry_(entry),
        piece_(piece),
        snapshot_(*piece.change.snapshot()),
        name_(piece.subject),
        copy_name_(piece.delivery->name),
        has_files_(has_files) {}

  void write() {
    const Delivery& delivery = *piece_.delivery;
    if (delivery.outside || !delivery.skip_reason.empty() || snapshot_.absent) task_.waits.clear();
    if (delivery.outside && !meets_orphaned_copy(task_, piece_)) {
      name_outsider(task_, piece_);
      end_without_copy(Status::kDiscarded, "no rule carries it");
    } else if (!delivery.skip_reason.empty()) {
      skip();
    } else if (delivery.predates_rule && !journal_.doubt(name_) && !find_table(task_, piece_)) {
      const char* reason = "the target lacks it, though it has not changed since lastSnapshot";
      journal_.skipped(name_, reason);
      journal_.record(entry_, Status::kSkipped, reason);
    } else if (snapshot_.is_partial && !delivery.echo) {
      ask_for_whole_table();
    } else if (!snapshot_.first && journal_.is_held(name_)) {
      journal_.record(entry_, Status::kHeld, journal_.doubt(name_)->reason);
    } else {
      if (snapshot_.first) {
        journal_.begin_run(name_, snapshot_.run, snapshot_.adopt);
        review_held_drop(task_, name_);
      }
      if (!piece_.change.error.empty()) {
        journal_.retry_later(name_, piece_.change.error);
        journal_.abandon_run(name_);
        journal_.record(entry_, Status::kFailed, piece_.change.error);
      } else if (snapshot_.absent || delivery.echo) {
        remove();
      } else if (const std::string why = why_unmapped(delivery, ""); !why.empty()) {
        journal_.hold(name_, TableState::kHeld, why);
        journal_.record(entry_, Status::kHeld, why);
      } else if (snapshot_.first && !may_write_view(task_, piece_)) {
        journal_.record(entry_, Status::kHeld, journal_.doubt(name_)->reason);
      } else {
        copy();
      }
    }
  }

 private:
  void skip() {
    const std::string& reason = piece_.delivery->skip_reason;
    const std::string stale = name_uncopyable(task_, piece_);
    journal_.reexamine(name_);
    stale.empty() ? journal_.resolve(name_, entry_)
                  : journal_.hold(name_, TableState::kStale, stale);
    journal_.record(entry_, Status::kSkipped, reason);
  }

  void end_without_copy(Status status, const std::string& reason) {
    journal_.reexamine(name_);
    journal_.resolve(name_, entry_);
    journal_.record(entry_, status, reason);
  }

  DropRequest drop_request() const {
    return {.subject = name_,
            .policy = piece_.delivery->on_drop,
            .permission = snapshot_.intent.permission};
  }

  void count_written(size_t objects) {
    journal_.progress(snapshot_.intent.job).objects_written += static_cast<std::int64_t>(objects);
  }

  /// Version 0.1.0 queued pieces that hold only the definition.
  void ask_for_whole_table() {
    journal_.begin_run(name_, snapshot_.run, true);
    journal_.resync(name_, "it is compared with what the target holds");
    journal_.record(entry_, Status::kSuccess, "unchanged since lastSnapshot");
  }

  void remove() {
    const std::optional<hive::Table> found = find_table(task_, piece_);
    if (const Claim claim = found ? claim_by_piece(task_, piece_, *found) : Claim();
        claim.ownership != Ownership::kOwned) {
      name_unowned(task_, *found);
      return end_without_copy(Status::kSkipped, claim.reason);
    }
    DropRequest request = drop_request();
    request.source_is_empty = snapshot_.database_is_empty || piece_.delivery->echo;
    const DropRuling ruling = found ? drop_table(task_, entry_, *found, request) : DropRuling();
    journal_.record(entry_, ruling.status(), ruling.reason);
    if (ruling.action == OnDrop::kHold) return;
    if (found && ruling.action == OnDrop::kApply) review_former_database(task_, piece_, *found);

    // A name that was never there must not become a table that is known to be dropped.
    const bool logged =
        journal_.permission(name_, DropPermission::kUsual) == DropPermission::kTrustEmpty;
    const bool dropped = ruling.action == OnDrop::kApply && (found || logged);
    journal_.no_copy(name_, dropped);
    journal_.resolve(name_, entry_);
  }

  void copy() {
    const hive::Table wanted = wanted_table(task_, piece_);
    std::optional<hive::Table> found = find_for_writing(task_, piece_);
    const Claim verdict = found ? claim_by_piece(task_, piece_, *found) : Claim();
    // Nothing is taken over in a promoted database, whatever the rule says.
    if (verdict.ownership == Ownership::kTakeOver ||
        verdict.ownership == Ownership::kAdoptIfEqual) {
      ensure_database(task_, piece_);
    }
    if (is_foreign(verdict)) {
      if (!may_adopt_now(*found, verdict)) return;
    } else if (verdict.ownership == Ownership::kTakeOver && !snapshot_.first) {
      journal_.hold_for_resync(name_, verdict.reason);
      journal_.record(entry_, Status::kHeld, verdict.reason);
      return;
    }
    if (verdict.ownership != Ownership::kOwned) begin_takeover(*found);
    if (found && !has_same_shape(*found, wanted)) {
      if (!drop_to_create_again(*found)) return;
      found.reset();
    }
    if (!has_files_) late_ = late_objects(task_, piece_);
    if (hold_back(task_, late_, wanted, found)) return wait_for_files(found.has_value(), verdict);
    // An alter that follows may come after partitions that the piece does not know of.
    const bool has_partitions =
        !snapshot_.last || !piece_.change.partitions.empty() || snapshot_.alter_follows;
    // The partitions of an adopted table are there already.
    if (has_partitions && !is_foreign(verdict) &&
        (!found || !differences(wanted, *found).empty())) {
      if (journal_.partitions(name_) == Partitions::kPresent)
        journal_.set_partitions(name_, Partitions::kArriving);
    }
    if (!has_partitions || is_foreign(verdict)) end_partitions();
    const bool replaces = verdict.ownership == Ownership::kTakeOver ||
                          journal_.held_drop(name_) == DropKind::kTable ||
                          (found && is_disputed(found->parameters, task_.options.target));
    if (found && replaces && snapshot_.first && !differences(wanted, *found).empty())
      archive_table(task_, entry_, *found);
    hive::Table written = as_allowed_now(task_, wanted, found);
    // If its doubt has been ended in the middle of the run, nothing else keeps properties back.
    if (found && has_partitions && journal_.doubt(name_) == nullptr &&
        !wanted.partitionKeys.empty())
      written = without_new_properties(wanted, &*found);
    write_definition(written, found, verdict.ownership);
    write_contents(wanted, written);
    journal_.record(entry_, refusal_.empty() ? Status::kSuccess : Status::kFailed, refusal_);
    if (!snapshot_.last) return;
    end_other_copies(task_, entry_, piece_);
    journal_.copied(name_, wanted.sd.location);
    // A rule may have taken up a copy that was left behind, and on which views are held.
    if (found && snapshot_.intent.purpose == Purpose::kFirstCopy) journal_.rebuilt(name_);
    if (journal_.run_is_clean(name_, snapshot_.run)) journal_.resolve(name_, entry_);
  }

  /// Another of the source's tables may get the same name, and have come first.
  void begin_takeover(const hive::Table& found) {
    takeover_.emplace(*task_.names, copy_name_);
    if (task_.target.table(copy_name_) != found)
      throw Refused("the target's table changed as it was being taken over");
  }

  void wait_for_files(bool is_on_target, const Claim& verdict) {
    journal_.record(entry_, Status::kHeld, kWaitsForFiles);
    if (!is_on_target) journal_.no_copy(name_);
    // The doubt remembers that the target's table may be adopted.
    if (verdict.ownership == Ownership::kOwned && journal_.run_is_clean(name_, snapshot_.run))
      journal_.resolve(name_, entry_);
  }

  /// Properties need wait no longer, unless a partition went missing on the way.
  void end_partitions() {
    if (journal_.partitions(name_) == Partitions::kArriving)
      journal_.set_partitions(name_, Partitions::kPresent);
  }

  /// An unowned table is only compared, until the last piece has found it equal too.
  bool may_adopt_now(const hive::Table& found, const Claim& verdict) {
    if (!may_yet_adopt(task_, entry_, piece_, found, verdict)) return false;
    if (!snapshot_.last || !journal_.run_is_clean(name_, snapshot_.run)) {
      journal_.record(entry_, Status::kSuccess, "equal to the target's own table so far");
      return false;
    }
    if (!snapshot_.first)
      journal_.resync(name_, "it was adopted, and takes the source's time stamps");
    return true;
  }

  /// Hive cannot alter partition keys, or a table into a view.
  bool drop_to_create_again(const hive::Table& found) {
    const DropRuling ruling = drop_table(task_, entry_, found, drop_request());
    if (ruling.action == OnDrop::kIgnore) {
      hold_conflict(task_, entry_, "the target's has other partition keys, and " + ruling.reason);
    } else if (ruling.action == OnDrop::kHold) {
      journal_.block(name_);
      journal_.record(entry_, Status::kHeld, ruling.reason);
    }
    return ruling.action == OnDrop::kApply;
  }

  void write_definition(const hive::Table& wanted, const std::optional<hive::Table>& found,
                        Ownership ownership) {
    if (found) {
      if (differences(wanted, *found).empty()) return;

      task_.target.alter_found_table(*found, wanted);
      if (ownership != Ownership::kOwned) journal_.rebuilt(name_);
      settle_table(task_, wanted);
    } else {
      if (!ensure_database(task_, piece_) || !create_table(task_, wanted, *piece_.delivery)) {
        throw Refused("the table or its database changed as it was being copied");
      }
      if (!snapshot_.first) {
        journal_.resync(name_, "it went missing as it was being copied");
        journal_.set_partitions(name_, Partitions::kLacking);
      }
    }
    count_written(1);
    wrote_definition_ = true;
  }

  /// `written` is the definition as it stands, which may lack properties.
  void write_contents(const hive::Table& wanted, hive::Table& written) {
    PieceComparison comparison = compare_piece(task_, piece_, wanted, task_.memory.for_writing);
    PartitionWriter partitions(task_, wanted);
    if (needs_staging(task_, wanted, *piece_.delivery)) partitions.add_via_empty_directory();
    hold_back(task_, late_, partitions, comparison);
    partitions.add(comparison.missing);
    partitions.alter(comparison.differing);
    take_refusals(partitions, comparison);
    release_present(partitions);
    drop_surplus(wanted, partitions, comparison.surplus);
    if (const std::string why = why_unmapped(*piece_.delivery); !why.empty()) {
      journal_.lacks_partition(name_, piece_.delivery->held_paths.begin()->first, why);
    }
    if (snapshot_.last) write_properties(wanted, written);
    write_compared_statistics(task_, piece_, written, partitions, comparison.statistics);
    count_written(comparison.statistics.described.size());
    partitions.report();
    // Of a view too, on which a late write that was meant for a table may have left some.
    if (!snapshot_.first || (!piece_.change.constraints && !is_view(wanted))) return;
    try {
      count_written(
          write_constraints(task_, copy_name_, wanted_constraints(task_, piece_), true) ? 1 : 0);
    } catch (const Refused& error) {
      journal_.retry_later(name_, error.what());
    }
  }

  void take_refusals(PartitionWriter& partitions, PieceComparison& comparison) {
    const size_t tried = comparison.missing.size() + comparison.differing.size();
    const auto& refused = partitions.refused();
    count_written(tried - refused.size());
    if (refused.empty()) return;
    refusal_ = refused.begin()->second;
    partitions.report();

    for (const auto& [name, reason] : refused) comparison.forget(name);
  }

  /// Once the partitions that came before them are there. An alter that follows brings them itself,
  /// after the partitions that it follows.
  void write_properties(const hive::Table& wanted, hive::Table& written) {
    if (journal_.partitions(name_) == Partitions::kLacking) return;
    journal_.set_partitions(name_, Partitions::kPresent);
    if (snapshot_.alter_follows) return;
    const hive::Table allowed = as_allowed_now(task_, wanted, written);
    if (written.parameters == allowed.parameters) return;
    try {
      task_.target.alter_found_table(written, allowed);
      settle_table(task_, written = allowed);
      count_written(wrote_definition_ ? 0 : 1);
    } catch (const Refused& error) {
      journal_.retry_later(name_, refusal_ = error.what());
    }
  }

  /// A drop that was held is void once the source has the table, or the partition, again.
  void release_present(const PartitionWriter& partitions) {
    if (journal_.held_drop(name_) == DropKind::kNone) return;
    std::vector<std::string> names;
    names.reserve(piece_.change.partitions.size());
    for (const hive::Partition& each : piece_.change.partitions) {
      names.push_back(partitions.name(each));
    }
    journal_.release_drops(name_, DropKind::kPartitions, std::move(names));
    if (snapshot_.last) journal_.release_drops(name_, DropKind::kTable, {kItself});
  }

  void drop_surplus(const hive::Table& table, PartitionWriter& partitions,
                    const std::vector<std::string>& surplus) {
    // In the order of verdicts, since a held drop holds those after it.
    std::map<Verdict, std::vector<std::string>> marked;
    for (const auto batch : batches_of(surplus, task_.options.partitions_per_call)) {
      for (const auto& [name, partition] : partitions.read(batch))
        marked[verdict_in(partition.parameters, task_.options.target)].push_back(name);
    }
    for (auto& [verdict, names] : marked)
      drop_partitions(table, partitions, std::move(names), verdict);
  }

  void drop_partitions(const hive::Table& table, PartitionWriter& partitions,
                       std::vector<std::string> names, Verdict marked) {
    DropRequest request = drop_request();
    request.kind = DropKind::kPartitions;
    request.names = std::move(names);
    request.marked = marked;
    request.source_is_empty = piece_.change.partitions.empty();
    const std::vector<std::string> granted = rule_on(task_, request).granted;
    archive_partitions(task_, entry_, table, granted);
    partitions.drop(granted);
    journal_.release_drops(name_, request.kind, granted);
    count_written(granted.size());
  }

  Task& task_;
  Journal& journal_;
  const Entry& entry_;
  const Event& piece_;
  const Snapshot& snapshot_;
  const TableName& name_;
  const TargetName& copy_name_;
  const bool has_files_;
  std::optional<SharedNames::Takeover> takeover_;
  /// The objects whose files are not known to be on the target.
  std::set<std::string> late_;
  bool wrote_definition_ = false;
  /// The first that the run has gone on after.
  std::string refusal_;
};

void write_or_hold(Task& task, const Entry& entry, const Event& piece, bool has_files) {
  try {
    PieceWriter(task, entry, piece, has_files).write();
  } catch (const Refused& error) {
    task.journal.hold(piece.subject, TableState::kHeld, error.what());
    task.journal.record(entry, Status::kFailed, error.what());
  }
}

}  // namespace

void write_piece(Task& task, const Entry& entry, const Event& piece) {
  write_or_hold(task, entry, piece, false);
}

void write_piece_with_files(Task& task, const Entry& entry, const Event& piece) {
  write_or_hold(task, entry, piece, true);
}

}  // namespace hms_sync
