#include "replay/files/table_waits.h"

#include "base/secrets.h"
#include "base/text.h"
#include "base/time_text.h"

namespace hms_sync {
namespace {

using namespace std::chrono_literals;
using Kind = FileWait::Kind;
using Result = FileWait::Result;

constexpr Duration kShortestSpacing = 2s;
constexpr Duration kLongestSpacing = 5min;
constexpr int kLooksInAge = 40;
/// A request can be lost with a halt or a promotion.
constexpr Duration kLookGivenUpAfter = 2min;
constexpr size_t kUrgentInLook = 300;
constexpr size_t kOthersInLook = 100;
/// Reading a table takes as long as reading so many partitions.
constexpr size_t kCostOfLook = 10;

std::string what_waits(const std::string& partition, Kind kind, std::int64_t objects) {
  const char* how = kind == Kind::kAbsent   ? "is not yet written"
                    : kind == Kind::kCommit ? "stays at an earlier commit"
                    : kind == Kind::kMoving ? "is still at its old location"
                                            : "may read wrongly";
  return fmt::format("{} {}{}", partition.empty() ? "it" : partition, how,
                     objects == 1 ? "" : fmt::format(", and {} more wait", objects - 1));
}

std::string shortfall_in_words(const WaitingTable& table) {
  std::vector<std::string> parts;
  if (table.missing_files > 0)
    parts.push_back(fmt::format("lacks {} of {}", counted(table.missing_files, "file"),
                                counted(table.missing_bytes, "byte")));
  if (table.stale_files > 0)
    parts.push_back(
        fmt::format("has {} that the source lacks", counted(table.stale_files, "stale file")));
  return parts.empty() ? "" : fmt::format(": the target {}", fmt::join(parts, " and "));
}

}  // namespace

void TableWaits::restore(std::string name, const FileWait& wait, Time now) {
  rows_.emplace(std::move(name),
                Row{wait, wait.result == Result::kUnknown ? Time() : now, wait.since});
  is_summary_stale_ = is_schedule_stale_ = true;
}

void TableWaits::begin_task(Sequence sequence, Time now) {
  sequence_ = sequence;
  now_ = now;
}

const FileWait* TableWaits::find(const std::string& name) const {
  const auto found = rows_.find(name);
  return found == rows_.end() ? nullptr : &found->second.wait;
}

void TableWaits::schedule(Row& row, Look look) {
  if (look == Look::kSoon) row.stirred = now_;
  const Duration spacing =
      std::clamp<Duration>((now_ - row.stirred) / kLooksInAge, kShortestSpacing, kLongestSpacing);
  row.due = look == Look::kAtOnce ? Time() : now_ + spacing;
  is_schedule_stale_ = true;
}

void TableWaits::put(const std::string& name, const FileWait& wait, Look look) {
  const auto [place, is_new] = rows_.try_emplace(name, Row{.stirred = now_});
  Row& row = place->second;
  if (is_new || row.wait != wait) changed_.insert(name);
  if (row.wait.since != wait.since) row.stirred = now_;
  has_released_ =
      has_released_ || (row.wait.kind != Kind::kWritten && row.wait.sequence != wait.sequence);
  row.wait = wait;
  schedule(row, look);
}

void TableWaits::fail(const std::string& name, std::string cause) {
  if (find(name) == nullptr) return;
  FileWait wait = *find(name);
  wait.result = Result::kFailed;
  put(name, wait, Look::kSpaced);
  describe(name, std::move(cause));
}

void TableWaits::set_kind(const std::string& name, Kind kind) {
  const auto found = rows_.find(name);
  if (found == rows_.end() || std::exchange(found->second.wait.kind, kind) == kind) return;
  changed_.insert(name);
  has_released_ = has_released_ || kind == Kind::kWritten;
}

void TableWaits::put_off(const std::string& name) {
  if (const auto found = rows_.find(name); found != rows_.end())
    schedule(found->second, Look::kSpaced);
}

void TableWaits::hurry(const std::string& name) {
  Row& row = rows_.at(name);
  const Time due = row.due;
  schedule(row, Look::kSoon);
  row.due = std::min(row.due, due);
}

void TableWaits::erase(const std::string& name) {
  const auto row = rows_.extract(name);
  if (!row) return;
  changed_.insert(name);
  is_schedule_stale_ = true;
  has_released_ = has_released_ || row.mapped().wait.kind != Kind::kWritten;
  if (name == kWaitingProperties) next_properties.reset();
  if (name.empty()) commits.clear();
}

void TableWaits::clear() {
  while (!rows_.empty()) erase(std::string(rows_.begin()->first));
}

void TableWaits::take_over(TableWaits& former) {
  clear();
  for (const auto& [name, row] : former.rows_) put(name, row.wait, Look::kSoon);
  former.clear();
}

void TableWaits::describe(const std::string& name, std::string detail) {
  // One that still waits stays the example, unless storage has failed for another.
  const FileWait* shown = detail_.empty() ? nullptr : find(described_);
  const bool is_worse = shown == nullptr || find(name)->result > shown->result;
  if ((!is_worse && name != described_) || (name == described_ && detail == detail_)) return;
  described_ = name;
  detail_ = std::move(detail);
  is_summary_stale_ = true;
}

bool TableWaits::withholds(const std::string& name) const {
  const FileWait* wait = find(name);
  return wait != nullptr && wait->is_withheld();
}

bool TableWaits::withholds_any(Sequence through) const {
  return std::ranges::any_of(rows_, [&](const auto& each) {
    return each.second.wait.is_withheld() && each.second.wait.sequence <= through;
  });
}

void TableWaits::look_ended(size_t in_vain) {
  asked_at_ = {};
  if (in_vain > 0) cost_of_looks_ += kCostOfLook + in_vain;
}

bool TableWaits::is_being_looked_at(Time now) const {
  return asked_at_ != Time() && now < asked_at_ + kLookGivenUpAfter;
}

std::vector<std::string> TableWaits::begin_look(Time now, bool only_urgent) {
  asked_at_ = now;
  std::vector<std::string> names;
  std::vector<const std::pair<const std::string, Row>*> due;
  for (const auto& each : rows_) {
    if (each.first == kWaitingProperties || each.second.due > now) continue;
    if (each.second.due != Time()) {
      due.push_back(&each);
    } else if (names.size() < kUrgentInLook) {
      names.push_back(each.first);
    }
  }
  if (only_urgent) return names;
  if (due.size() > kOthersInLook) {
    // Half for the youngest, whose files are the likeliest to come, and half in turn.
    const auto half = due.begin() + kOthersInLook / 2;
    std::ranges::nth_element(due, half, std::greater(),
                             [](const auto* each) { return each->second.stirred; });
    std::ranges::nth_element(half, due.begin() + kOthersInLook, due.end(), {},
                             [](const auto* each) { return each->second.due; });
    due.resize(kOthersInLook);
  }
  for (const auto* each : due) names.push_back(each->first);
  return names;
}

WaitingTable TableWaits::summary(Duration late_after) const {
  WaitingTable table{.since = Time::max(), .sequence = std::numeric_limits<std::int64_t>::max()};
  // The one that most misleads a reader.
  std::string example;
  Kind worst = Kind::kAbsent;
  std::int64_t unknown = 0;
  for (const auto& [name, row] : rows_) {
    const FileWait& wait = row.wait;
    table.since = std::min(table.since, wait.since);
    table.sequence = std::min(table.sequence, wait.sequence);
    if (wait.kind == Kind::kProperties) continue;
    if (table.objects++ == 0 || (worst == Kind::kAbsent && wait.kind != worst)) {
      example = name;
      worst = wait.kind;
    }
    unknown += wait.result == Result::kUnknown ? 1 : 0;
    table.missing_files += wait.missing_files;
    table.missing_bytes += wait.missing_bytes;
    table.stale_files += wait.stale_files;
  }
  table.late_at = table.since + late_after;
  if (unknown == table.objects) {
    table.reason = "its files are being compared";
    return table;
  }
  table.state = TableState::kWaitingForFiles;
  table.reason =
      what_waits(mask_secrets_in(example), worst, table.objects) + shortfall_in_words(table);
  if (!detail_.empty() && rows_.contains(described_))
    table.reason += "; " + mask_secrets_in(shortened(detail_, 1000));
  table.reason += " (waiting since " + format_time(table.since) + ")";
  return table;
}

std::optional<FileWaitsEdit> TableWaits::take_edit(Duration late_after, bool is_in_doubt) {
  if (has_released_ && rows_.contains(kWaitingProperties) && !withholds_any())
    schedule(rows_.at(kWaitingProperties), Look::kAtOnce);
  if (std::exchange(is_schedule_stale_, false)) {
    next_look_ = Time::max();
    for (const auto& [name, row] : rows_) {
      next_look_ = std::min(next_look_, row.due);
      last_stirred_ = std::max(last_stirred_, row.stirred);
    }
  }
  if (!std::exchange(is_summary_stale_, false) && changed_.empty()) return std::nullopt;
  FileWaitsEdit edit;
  if (std::exchange(has_released_, false) && !is_in_doubt) {
    edit.arrived_before = sequence_;
    for (const auto& [name, row] : rows_) {
      if (row.wait.kind != Kind::kWritten)
        edit.arrived_before = std::min(edit.arrived_before, row.wait.sequence);
    }
  }
  const std::set<std::string> changed = std::exchange(changed_, {});
  if (rows_.empty()) return edit;
  edit.table = summary(late_after);
  for (const std::string& name : changed) {
    const FileWait* wait = find(name);
    edit.waits[name] = wait == nullptr ? std::nullopt : std::optional(*wait);
  }
  return edit;
}

}  // namespace hms_sync
