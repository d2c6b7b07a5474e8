#pragma once

#include <array>
#include <set>
#include <string_view>

namespace hms_sync::simulation {

/// The oracle lets a broken promise pass only for one of these reasons, and each use is counted.
enum class Excuse {
  kOvertakenWrite,
  kRepairAfterDisorder,
  kWentBackInTime,
  kNameChangedHands,
  kEarlierRule,
  kIntrudedMove,
  kUnrecordedApproval,
  kDatabaseHeldMore,
  kReadForForerunner,
  kUnloggedInChain,
  kExternalPlace,
  kStopped,
  kCount,
};

/// In the order of the enumerators.
inline constexpr std::array<std::string_view, static_cast<size_t>(Excuse::kCount)> kExcuses{
    "a late write met an object that had changed since the write was decided on",
    "a needless drop or older pointer followed such a write, or an event that a restored store "
    "repeated",
    "the same, after a restore, or after Hive 2.3 logged renames out of order",
    "a drop or rename hit the copy of another table of a name that the source had dropped or "
    "renamed",
    "a write followed an earlier version of the rules",
    "someone else wrote to one of the two tables of a rename on Glue, which takes many calls",
    "an approval served again, since its use by a late write was never recorded",
    "a dropped database stays, since it held something when its drop came",
    "a log of names led to a later table of the name, before its database's new definition",
    "Hive 2.3 did not log that the route before this one altered a database",
    "an external table's directory was made again after another table's drop had removed it",
    "the route is paused, halted or promoted, so its tables are not compared"};

}  // namespace hms_sync::simulation
