#include "replay/watch/target_watch.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "base/errors.h"
#include "base/log.h"
#include "replay/names/copy_names.h"

namespace hms_sync {

namespace {

using namespace std::chrono_literals;

constexpr Duration kSettingTrustedFor = 30s;
/// A write that takes longer than this to show in the log is taken for another's.
constexpr Duration kOwnWritesKeptFor = 3min;
constexpr int kMostPagesAtOnce = 200;
/// Fewer in a row are part of any outage, which is logged as such.
constexpr int kFailuresOfLog = 6;

bool is_structural(StatementType type) {
  using enum StatementType;
  return type == kCreateTable || type == kDropTable || type == kRenameTable ||
         type == kDropDatabase;
}

/// Whether the target's table is a copy that the route keeps up.
bool has_live_copy(const Standing& standing) {
  using enum TableState;
  if (standing.state == kKept) return !standing.source_lacks_it;
  return standing.state <= kDrifted && standing.state != kConflict;
}

}  // namespace

TargetWatch::Witness TargetWatch::read(bool is_asked) {
  if (options_.target_log.feed == nullptr) return Witness::kNone;
  const std::lock_guard lock(reading_mutex_);
  const bool rests = clock_.now() < next_try_ && (!is_asked || failures_ >= kFailuresOfLog);
  bool vouches = false;
  if (!rests && !std::exchange(is_reading_, true)) {
    try {
      vouches = is_log_kept(is_asked) && read_pages(is_asked);
      failures_ = 0;
    } catch (const std::runtime_error& error) {
      is_feed_ready_ = false;
      next_try_ = clock_.now() + std::chrono::seconds(++failures_ < kFailuresOfLog ? 1 : 30);
      if (failures_ == kFailuresOfLog) {
        log::warn(
            "the log of {} cannot be read, so only a wait or a check finds what others write to "
            "its copies: {}",
            options_.target, error.what());
      }
    }
    is_reading_ = false;
  }
  if (vouches) return Witness::kVouches;
  return is_logged_ && failures_ < kFailuresOfLog ? Witness::kNotYet : Witness::kNone;
}

void TargetWatch::disregarding(const TableName& table, const std::function<void()>& write) {
  std::unique_lock lock(news_mutex_);
  disregarded_.insert(table);
  lock.unlock();
  try {
    write();
  } catch (...) {
    lock.lock();
    disregarded_.erase(table);
    throw;
  }
  poll();
  lock.lock();
  disregarded_.erase(table);
}

bool TargetWatch::is_log_kept(bool is_asked) {
  if (is_asked || clock_.now() >= next_setting_read_) {
    is_logged_ = options_.target_log.is_kept();
    own_writes_.set_logged(is_logged_);
    next_setting_read_ = clock_.now() + kSettingTrustedFor;
  }
  if (is_logged_ || position_.empty()) return is_logged_;
  position_.clear();
  is_feed_ready_ = false;
  const std::lock_guard lock(news_mutex_);
  news_.position = "";
  return false;
}

bool TargetWatch::read_pages(bool is_asked) {
  ChangeFeed& feed = *options_.target_log.feed;
  if (position_.empty()) {
    start_again("the target's log was not followed until now");
  } else if (!is_feed_ready_) {
    feed.resume(nlohmann::json::parse(position_));
  }
  is_feed_ready_ = true;
  const Time began = clock_.now();
  for (int count = 0; count < kMostPagesAtOnce; ++count) {
    const FeedPage page = feed.next(
        is_asked ? ChangeFeed::Search::kRecent : ChangeFeed::Search::kNone, [] { return true; });
    if (!page.rewound.empty()) {
      start_again("the target seems to have been restored: " + page.rewound);
      continue;
    }
    take(page);
    if (page.at_end) own_writes_.forget_before(began - kOwnWritesKeptFor);
    if (page.at_end || !page.has_more) return page.at_end;
  }
  return false;
}

void TargetWatch::start_again(const std::string& why) {
  position_.clear();
  options_.target_log.feed->start();
  take({.gap = why, .moved = true});
}

void TargetWatch::take(const FeedPage& page) {
  // A write whose event was lost would go on to explain another's.
  if (!page.gap.empty()) own_writes_.forget_before(Time::max());
  const std::lock_guard lock(news_mutex_);
  for (const Event& event : page.events) {
    for (const Touch& touch : touches_of(event)) {
      if (own_writes_.explains(touch) || disregarded_.contains(touch.subject)) continue;
      Sighting& sighting = news_.sightings[touch.subject];
      sighting = {touch.type, sighting.is_structural || is_structural(touch.type)};
    }
  }
  if (!page.gap.empty()) news_.gap = page.gap;
  if (!page.moved) return;
  position_ = options_.target_log.feed->position().dump(-1, ' ', true,
                                                        nlohmann::json::error_handler_t::replace);
  news_.position = position_;
}

bool TargetWatch::has_news() {
  const std::lock_guard lock(news_mutex_);
  return news_.position || !news_.sightings.empty() || !news_.gap.empty();
}

bool TargetWatch::report(ReplayCommit& commit, ReplayStore& store, bool discards,
                         const std::function<bool(const TableName&)>& is_busy) {
  std::unique_lock lock(news_mutex_);
  News news = std::exchange(news_, {});
  lock.unlock();
  for (const TableName& subject : own_writes_.take_unexplained())
    news.sightings.try_emplace(subject);
  commit.target_position = std::move(news.position);
  if (discards) return commit.target_position.has_value();

  if (!news.gap.empty() && store.has_copies("")) {
    commit.requests.push_back({.target = options_.target,
                               .scope = Scope::kDatabases,
                               .subject = {"*", "*"},
                               .intent = {kNewJob, Purpose::kRecheck},
                               .reason = "others may have written to copies: " + news.gap});
  }
  std::vector<TargetName> names;
  names.reserve(news.sightings.size());
  for (const auto& [name, sighting] : news.sightings) {
    names.push_back(name.as<TargetName>());
    if (sighting.is_structural || sighting.type == StatementType::kDropConstraint)
      commit.rebuilt.insert(name);
  }
  const std::multimap<TargetName, TableName> behind = subjects_behind(store, names);
  std::vector<TableName> subjects;
  subjects.reserve(behind.size());
  for (const auto& [name, subject] : behind) subjects.push_back(subject);
  std::map<TableName, Standing> known;
  for (Standing& each : subjects.empty() ? std::vector<Standing>() : store.standings(subjects))
    known[each.subject] = each;
  for (const auto& [name, subject] : behind) {
    const Sighting& sighting = news.sightings.at(name.as<TableName>());
    const auto standing = known.find(subject);
    const bool concerns_route =
        standing != known.end()
            ? sighting.is_structural || has_live_copy(standing->second)
            : is_busy(subject) || (subject.table.empty() && store.has_copies(subject.database));
    if (!concerns_route) continue;
    commit.requests.push_back(
        {.target = options_.target,
         .scope = scope_of(subject),
         .subject = subject,
         .intent = {.purpose = Purpose::kRecheck},
         .reason = fmt::format("the target has logged a write to it ({}) that is not known to be "
                               "the route's; it is being compared",
                               spelling(sighting.type))});
  }
  return commit.target_position || !news.sightings.empty();
}

}  // namespace hms_sync
