#include "replay/files/file_gate.h"

#include "base/encoding.h"
#include "catalog/places.h"

namespace hms_sync {
namespace {

using namespace std::chrono_literals;
using Kind = FileWait::Kind;
using Look = TableWaits::Look;

/// A job may write its files this long before it logs the change.
constexpr Duration kLongestJob = 24h;
/// Past this a write leaves the rest to a look, which may take longer.
constexpr Duration kListingBeforeWrite = 1s;
constexpr Duration kListingOfFolder = 2ms;

std::int32_t hash_of(const FolderPlace& place) {
  return static_cast<std::int32_t>(std::stol(fingerprint(place.uri).substr(0, 7), nullptr, 16));
}

/// The epoch for a resync, unless it stands in for a rename or another logged change.
Time time_logged(const Task& task, const Event& event) {
  if (event.change.snapshot() == nullptr) return event.generated_at;
  const Doubt* doubt = task.journal.doubt(task.subject);
  const bool stands_in = !reads_files(event.change.snapshot()->intent.purpose) &&
                         doubt != nullptr && doubt->trust > DropPermission::kUsual;
  return stands_in ? doubt->since : Time();
}

Kind kind_of_wait(const hive::StorageDescriptor& wanted, const hive::StorageDescriptor* found) {
  if (found == nullptr) return Kind::kAbsent;
  return home_of(wanted) == home_of(*found) ? Kind::kWritten : Kind::kMoving;
}

}  // namespace

FileGate::Object& FileGate::reset(const std::string& name, const Event& event, Time logged_at) {
  Object& object = objects_[name];
  return object = {.logged_at = object.logged_at == Time() ? logged_at : object.logged_at,
                   .needs_files = event.delivery->waits_for_files};
}

void FileGate::add_unlisted(const std::string& name, const Event& event) {
  reset(name, event, event.generated_at);
}

void FileGate::add(Task& task, const Event& event) {
  const Change& change = event.change;
  const Delivery& delivery = *event.delivery;
  if (has_gated_commit(event)) {
    objects_.clear();
    commit_ = event;
    return note_commit(task, event);
  }
  commit_.reset();
  if (!change.table || (!delivery.waits_for_files && task.waits.empty() && objects_.empty()))
    return;
  const auto places = folders_of(*change.table, change.partitions);
  const auto add_object = [&](const std::string& name, const Parameters& parameters) {
    Object& object = reset(name, event, time_logged(task, event));
    object.needs_files = object.needs_files && places.contains(name) &&
                         !std::ranges::binary_search(delivery.unmoved, name);
    if (!object.needs_files) return;
    object.place = places.at(name);
    object.counts = counts_in(parameters);
    if (const auto listed = change.folders.find(name); listed != change.folders.end())
      object.source = listed->second;
  };
  if (change.snapshot() == nullptr || change.snapshot()->speaks_of_own_files())
    add_object("", change.table->parameters);
  for (const hive::Partition& each : change.partitions)
    add_object(partition_name(change.table->partitionKeys, each.values), each.parameters);
}

void FileGate::keep_only(const std::set<std::string>& names) {
  std::erase_if(objects_, [&](const auto& each) { return !names.contains(each.first); });
  if (!names.contains("")) commit_.reset();
}

std::set<std::string> FileGate::compare(Task& task, GateOccasion occasion) const {
  if (commit_)
    return admit_commit(task, *commit_, occasion) ? std::set<std::string>()
                                                  : std::set<std::string>{""};
  std::vector<FolderPlace> places;
  for (const auto& [name, object] : objects_) {
    if (object.source) places.push_back(object.place);
  }
  std::vector<std::optional<Folder>> folders(places.size());
  if (!places.empty() && task.options.storage != nullptr) {
    const Duration within =
        occasion == GateOccasion::kWrite
            ? kListingBeforeWrite + kListingOfFolder * static_cast<int>(places.size())
            : kLongestDataListing;
    folders = task.options.storage->read(places, within, kMostFilesInFolder);
  }
  // Where some were listed, the next look takes the rest. Otherwise it would fare no better.
  const bool is_stuck =
      occasion == GateOccasion::kLook &&
      std::ranges::none_of(folders, [](const auto& each) { return each.has_value(); });
  std::set<std::string> late;
  auto folder = folders.begin();
  for (const auto& [name, object] : objects_) {
    if (object.needs_files && is_stuck) {
      task.waits.fail(
          name,
          "its files could not be listed in time; raise listings_per_second, or set files: assume");
      late.insert(name);
    } else if (object.needs_files) {
      if (!judge(task, name, object, object.source ? std::move(*folder++) : std::nullopt, occasion))
        late.insert(name);
    } else if (occasion != GateOccasion::kSurvey) {
      task.waits.erase(name);
    }
  }
  return late;
}

bool FileGate::judge(Task& task, const std::string& name, const Object& object,
                     const std::optional<Folder>& target, GateOccasion occasion) {
  TableWaits& waits = task.waits;
  const FileWait* earlier = waits.find(name);
  FileWait wait = earlier == nullptr ? waits.new_wait() : *earlier;
  const bool is_logged = object.logged_at != Time();
  if (is_logged && wait.rewritten_since == Time())
    wait.rewritten_since = object.logged_at - kLongestJob;
  const std::int32_t place = object.place.uri.empty() ? wait.place : hash_of(object.place);
  if (std::exchange(wait.place, place) != place) wait.through = {};
  const auto note_change = [&] {
    if (earlier != nullptr && occasion != GateOccasion::kLook && wait.again_from == 0)
      wait.again_from = waits.sequence();
  };
  if (!object.source || !target) {
    note_change();
    if (is_logged) waits.put(name, wait, Look::kSoon);
    waits.put(name, wait, Look::kAtOnce);
    return false;
  }
  FolderVerdict verdict =
      compare_folders({*object.source, object.counts, *target, object.place}, wait);
  if (verdict.went_by_counts)
    task.journal.note(task.subject, "files", "not listed, for want of a [[storage]] entry",
                      "compared with the metastore's counts only");
  if (verdict.has_grown || wait.result == FileWait::Result::kFailed) note_change();
  if (!verdict.has_arrived) {
    waits.put(name, wait, is_logged ? Look::kSoon : Look::kSpaced);
    waits.describe(name, std::move(verdict.detail));
  } else if (occasion == GateOccasion::kSurvey && earlier != nullptr) {
    waits.put(name, wait, Look::kAtOnce);
  } else if (wait.again_from == 0 || (occasion == GateOccasion::kWrite && !verdict.has_grown)) {
    waits.erase(name);
  } else {
    waits.put(name,
              {.since = waits.new_wait().since,
               .sequence = wait.again_from,
               .rewritten_since = wait.rewritten_since},
              Look::kAtOnce);
  }
  return verdict.has_arrived;
}

std::set<std::string> late_objects(Task& task, const Event& event) {
  FileGate gate;
  gate.add(task, event);
  return gate.compare(task, GateOccasion::kWrite);
}

void hold_back(Task& task, const std::set<std::string>& late, PartitionWriter& writer,
               std::vector<hive::Partition>& partitions) {
  if (late.empty()) return;
  std::vector<std::string> names;
  for (const hive::Partition& each : partitions) {
    if (std::string name = writer.name(each); late.contains(name)) names.push_back(std::move(name));
  }
  const PartitionsByName stored = writer.read(names);
  std::erase_if(partitions, [&](const hive::Partition& each) {
    const std::string name = writer.name(each);
    if (!late.contains(name)) return false;
    const auto found = stored.find(name);
    task.waits.set_kind(name,
                        kind_of_wait(each.sd, found == stored.end() ? nullptr : &found->second.sd));
    return task.waits.withholds(name);
  });
}

bool hold_back(Task& task, const std::set<std::string>& late, const hive::Table& wanted,
               const std::optional<hive::Table>& found) {
  if (!late.contains("")) return false;
  if (has_pointer(wanted)) return task.waits.withholds("");
  task.waits.set_kind("", wanted.partitionKeys.empty()
                              ? kind_of_wait(wanted.sd, found ? &found->sd : nullptr)
                              : Kind::kWritten);
  return task.waits.withholds("");
}

}  // namespace hms_sync
