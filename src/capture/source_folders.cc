#include "capture/source_folders.h"

#include "catalog/table_kind.h"

namespace hms_sync {
namespace {

using namespace std::chrono_literals;

constexpr Duration kShortestMoment = 250ms;
constexpr Duration kLongestMoment = 2s;
constexpr size_t kMostFilesInEvent = 5000;

std::map<std::string, FolderPlace> places_in(const Change& change) {
  if (!change.table || !why_not_copyable(*change.table).empty()) return {};
  auto places = folders_of(*change.table, change.partitions);
  if (change.snapshot() != nullptr && !change.snapshot()->speaks_of_own_files()) places.erase("");
  return places;
}

using Folders = std::map<FolderPlace, Folder>;

Folders list_all(const std::set<FolderPlace>& wanted, Duration within,
                 const CaptureOptions& options, const Clock& clock) {
  if (wanted.empty()) return {};
  const std::vector places(wanted.begin(), wanted.end());
  const Time began = clock.now();
  std::vector<std::optional<Folder>> answers =
      options.storage->read(places, within, kMostFilesInFolder);
  Folders folders;
  for (size_t index = 0; index < places.size(); ++index) {
    if (auto& answer = answers[index])
      folders.emplace(places[index], *std::move(answer)).first->second.listed_at = began;
  }
  return folders;
}

}  // namespace

void read_folders(Change& piece, const CaptureOptions& options, const Clock& clock) {
  if (options.storage == nullptr) return;
  const auto places = places_in(piece);
  std::set<FolderPlace> wanted;
  for (const auto& [name, place] : places) wanted.insert(place);
  const Folders folders = list_all(wanted, kLongestDataListing, options, clock);
  size_t files = 0;
  for (const auto& [name, place] : places) {
    const auto found = folders.find(place);
    if (found == folders.end() || files + found->second.files.size() > kMostFilesInFolder) continue;
    files += found->second.files.size();
    piece.folders[name] = found->second;
  }
}

void add_folders(std::span<Change* const> changes, bool is_backlog, const CaptureOptions& options,
                 const Clock& clock) {
  if (options.storage == nullptr) return;
  std::vector<std::pair<Change*, std::map<std::string, FolderPlace>>> asked;
  std::set<FolderPlace> wanted;
  for (Change* change : changes) {
    if (!change->table || !options.wants_files(name_of(*change->table))) continue;
    for (const auto& [name, place] : asked.emplace_back(change, places_in(*change)).second)
      wanted.insert(place);
  }
  const Duration moment = kShortestMoment + Duration(wanted.size() * (is_backlog ? 8 : 1) / 4);
  const Folders folders = list_all(wanted, std::min(moment, kLongestMoment), options, clock);
  for (const auto& [change, places] : asked) {
    size_t files = 0;
    for (const auto& [name, place] : places) {
      const auto found = folders.find(place);
      // The source may have moved it since the event, so its absence shows nothing.
      if (found == folders.end() || found->second.state == Folder::State::kAbsent ||
          found->second.state == Folder::State::kUnmounted)
        continue;
      files += found->second.files.size();
      if (files <= kMostFilesInEvent) change->folders[name] = found->second;
    }
  }
}

bool may_change_files(StatementType type) {
  using enum StatementType;
  return type == kCreateTable || type == kAlterTable || type == kAddPartition ||
         type == kAlterPartition || type == kRenamePartition || type == kDropPartition ||
         type == kInsert;
}

}  // namespace hms_sync
