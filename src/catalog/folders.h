#pragma once

#include <optional>
#include <span>

#include "base/clock.h"
#include "catalog/names.h"

// The files of a table or partition, as far as its readers see them.
namespace hms_sync {

inline constexpr Duration kLongestDataListing = std::chrono::seconds(30);

struct File {
  /// Within its folder; "" if the location is itself the file.
  std::string path;
  std::int64_t size = 0;
  Time modified{};

  bool operator==(const File&) const = default;
};

/// How readers find a table's files.
enum class Layout {
  kPlain,  // They read all that are not hidden.
  kDelta,  // They read what a log among the files names.
  kHudi,
};

inline constexpr size_t kMostFilesInFolder = 100'000;

/// What storage said of one folder, with all that lies below it.
struct Folder {
  enum class State {
    kListed,
    kAbsent,
    kUnmounted,   // It is absent here, and other machines may have it.
    kOutOfReach,  // No settings lead to it.
    kFailed,
  };

  State state = State::kListed;
  /// In order of path.
  std::vector<File> files;
  /// Of the last three states: the cause and the fix.
  std::string error;
  /// Of the source's: when the listing began, by capture's clock.
  Time listed_at{};
};

constexpr auto words_of(Folder::State) {
  return std::array{"listed", "absent", "unmounted", "out_of_reach", "failed"};
}

struct FolderPlace {
  std::string uri;
  Layout layout = Layout::kPlain;

  auto operator<=>(const FolderPlace&) const = default;
};

/// Reads storage, and never writes to it. Any thread.
class FolderReader {
 public:
  virtual ~FolderReader() = default;

  /// An answer for each. There is none for a folder that was not reached in time, or before
  /// `most_files` had been listed.
  virtual std::vector<std::optional<Folder>> read(std::span<const FolderPlace> places,
                                                  Duration within, size_t most_files) = 0;
};

Layout layout_of(const hive::Table& table);

/// Whether a reader sees this file or directory, given by its path within the folder.
bool is_seen(std::string_view path, Layout layout);

/// Where readers find the files of the table under "", and of each partition under its name. A
/// table has a folder only if it is read as a whole, and a view has none.
std::map<std::string, FolderPlace> folders_of(const hive::Table& table,
                                              std::span<const hive::Partition> partitions);

}  // namespace hms_sync
