#include "capture/capture.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/encoding.h"
#include "base/log.h"
#include "capture/races.h"
#include "capture/snapshotter.h"
#include "capture/source_folders.h"
#include "capture/view_origins.h"
#include "event/masking.h"
#include "hiveql/ddl.h"
#include "ledger/outbox.h"

namespace hms_sync {
namespace {

/// The log of a metastore that is only a target is followed just to keep its position in it.
constexpr Duration kTargetPollInterval = std::chrono::seconds(10);

/// Keeps the names and drops the objects, so that the table is reported and all else goes on.
void replace_with_size_error(Event& event, size_t bytes) {
  Change change{.error = fmt::format("the event takes {} MiB, over the limit of {} MiB",
                                     bytes >> 20, kMaxEventBytes >> 20)};
  if (event.change.snapshot()) {
    change.kind = std::move(event.change.kind);
    change.snapshot()->last = true;
    change.snapshot()->names.clear();
  } else {
    event.type = StatementType::kOther;
  }
  event.change = std::move(change);
}

class Capture final : public Stage {
 public:
  Capture(CaptureOptions options, ChangeFeed& feed, CatalogReader& catalog, QueueWriter& queue,
          CaptureStore& store, const Clock& clock)
      : options_(std::move(options)),
        feed_(feed),
        catalog_(catalog),
        queue_(queue),
        store_(store),
        clock_(clock),
        snapshotter_(options_, feed, catalog, clock) {}

  bool step() override {
    if (!std::exchange(has_resumed_, true)) resume();
    const CaptureWork work = store_.work(clock_.now());
    const bool probed = work.probe != probe_answered_;
    const bool is_wanted = work.publishes || probed || !work.targets.empty();
    if (!is_wanted && at_end_ && clock_.now() < polled_at_ + kTargetPollInterval) {
      return false;
    }
    polled_at_ = clock_.now();

    // Pieces are read first and the log after them, so the page holds every event they raced with.
    std::vector<Snapshotter::Draft> drafts;
    const bool read_pieces = at_end_ && snapshotter_.read(work, drafts);
    using enum ChangeFeed::Search;
    // A rule that was added during the read applies to what was read.
    FeedPage page =
        feed_.next(probed           ? kThorough
                   : drafts.empty() ? kNone
                                    : kRecent,
                   [&] { return work.publishes || store_.work(clock_.now()).publishes; });
    if (!page.rewound.empty()) {
      halt(fmt::format(
          "{} seems to have been restored from a backup: {}. The target may hold the only copy of "
          "what was lost; put it back with `hms-sync mirror --restore`, then request a resync to "
          "go on",
          options_.source.id, page.rewound));
      return true;
    }
    take_note_of(page);
    list_files(drafts, page);
    if (page.at_end && page.gap.empty()) publish_pieces(drafts, page.events);
    for (Event& event : page.events) {
      snapshotter_.observe(event);
      publish(event);
    }
    const bool moved = std::exchange(at_end_, page.at_end) != page.at_end || page.moved;
    if (at_end_) probe_answered_ = work.probe;
    if (moved || !outbox_.empty() || (probed && at_end_)) {
      commit_.unread = page.unread;
      commit_.unread_since = page.unread_since;
      commit();
    }
    return page.has_more || read_pieces || (moved && !work.targets.empty());
  }

 private:
  void resume() {
    const std::string stored = store_.position();
    const std::int64_t published = queue_.last_batch();
    std::string gap;
    if (!stored.empty()) {
      const auto position = nlohmann::json::parse(stored);
      batch_ = position.at("batch");
      // An identity may grow, as when an empty catalog comes to show its account.
      if (const std::string known = position.value("identity", "");
          !options_.identity.empty() && !known.empty() &&
          !(options_.identity + "-").starts_with(known + "-")) {
        batch_ = published;
        return halt(fmt::format(
            "{} was {} and is now {}, so copies of what that lacks would be dropped. Correct its "
            "settings or keys unless that is meant, then request a resync to go on",
            options_.source.id, known, options_.identity));
      }
      // One batch ahead is a crash between publishing and committing.
      const bool is_current = published <= batch_ + 1;
      if (is_current && feed_.can_resume(position)) return feed_.resume(position);
      gap = is_current
                ? kWasNotPolled
                : "the state database is older than the queue, as after a restore from backup";
    }
    batch_ = published;
    feed_.start();
    if (!gap.empty()) resync_everything(gap);
    commit();
  }

  void halt(std::string reason) {
    commit_.halt = std::move(reason);
    log::error("{}", commit_.halt);
    commit_.notices.push_back(commit_.halt);
    feed_.start();
    at_end_ = false;
    snapshotter_.forget_listings();
    commit();
  }

  void take_note_of(const FeedPage& page) {
    if (!page.gap.empty()) resync_everything(page.gap);
    for (const FeedDoubt& doubt : page.doubts) {
      commit_.new_requests.push_back({.scope = doubt.scope,
                                      .subject = doubt.subject,
                                      .intent = {.permission = doubt.permission},
                                      .reason = doubt.reason});
    }
    for (const Event& event : page.events) {
      if (event.subject.table.empty() || event.type == StatementType::kOther) continue;
      restart_runs_across(event);
      if (event.previous) commit_.activity[*event.previous].reset();
      commit_.activity[event.subject] = event.type == StatementType::kDropTable
                                            ? std::nullopt
                                            : std::optional(event.generated_at);
    }
  }

  /// A run that went on with the name's next table would pass for a whole copy of that table.
  void restart_runs_across(const Event& event) {
    if (event.type != StatementType::kDropTable && !event.previous) return;
    commit_.restarted_tables.insert(event.subject);
    if (event.previous) commit_.restarted_tables.insert(*event.previous);
  }

  void resync_everything(const std::string& reason) {
    log::warn("{}: {}; resyncing its tables", options_.source.id, reason);
    commit_.notices.push_back(reason);
    commit_.new_requests.push_back({.scope = Scope::kDatabases,
                                    .subject = {"*", "*"},
                                    .intent = {.job = kNewJob, .purpose = Purpose::kBulkRepair},
                                    .reason = reason});
    snapshotter_.forget_listings();
  }

  void list_files(std::vector<Snapshotter::Draft>& drafts, FeedPage& page) {
    std::vector<Change*> changes;
    for (Event& event : page.events) {
      if (may_change_files(event.type)) changes.push_back(&event.change);
    }
    for (Snapshotter::Draft& draft : drafts) {
      const Purpose purpose = draft.request.intent.purpose;
      if (!only_compares(purpose) && !reads_files(purpose)) changes.push_back(&draft.change);
    }
    add_folders(changes, !page.at_end, options_, clock_);
  }

  void publish_pieces(std::vector<Snapshotter::Draft>& drafts, const std::vector<Event>& later) {
    for (Snapshotter::Draft& draft : drafts) {
      Change& change = draft.change;
      const auto spoils = [&](const Event& each) { return invalidates(each, change); };
      if (std::ranges::any_of(later, spoils) || std::ranges::any_of(draft.foreseen, spoils))
        continue;
      Snapshot& snapshot = *change.snapshot();
      for (const Event& each : later) mark_in_flight(each, change);
      for (const Event& each : draft.foreseen) mark_in_flight(each, change);
      const Time now = clock_.now();
      Event event{.id = name_based_uuid(fmt::format("hms-sync:{}/snapshot/{}/{}/{}",
                                                    options_.source.id, draft.request.id, batch_,
                                                    now.time_since_epoch().count())),
                  .type = StatementType::kSnapshot,
                  .generated_at = now,
                  .source = options_.source};
      if (snapshot.scope != Scope::kDatabases) event.subject.database = snapshot.subject.database;
      if (snapshot.scope == Scope::kTable) event.subject.table = snapshot.subject.table;
      if (snapshot.first) snapshot.run = event.id;
      event.change = std::move(change);
      publish(event);
      snapshotter_.advance(draft, *event.change.snapshot(), commit_);
    }
  }

  void publish(Event& event) {
    add_view_reads(event, catalog_);
    std::string payload = serialize_with_ddl(event);
    if (payload.size() > kMaxEventBytes) {
      replace_with_size_error(event, payload.size());
      payload = serialize_with_ddl(event);
    }
    if (!event.change.error.empty()) {
      log::write(log::Level::kWarn, event.subject.text() + ": " + event.change.error, event.id);
    }
    outbox_.add(event, payload);
    // Replay reads the queue, so the store needs no true secret and no files.
    const bool had_folders = !std::exchange(event.change.folders, {}).empty();
    if (is_unrecorded(event.change.as<Snapshot>().intent.purpose)) {
      payload.clear();
    } else if (hide_secrets(event) || had_folders) {
      payload = serialize_with_ddl(event);
    }
    commit_.events.push_back({.payload = std::move(payload)});
  }

  void commit() {
    if (!outbox_.empty()) {
      std::vector<Entry> entries = std::exchange(outbox_, {}).send(queue_, ++batch_);
      for (size_t index = 0; index < entries.size(); ++index) {
        commit_.events[index].entry = std::move(entries[index]);
      }
    }
    nlohmann::json position = feed_.position();
    position["batch"] = batch_;
    if (!options_.identity.empty()) position["identity"] = options_.identity;
    commit_.position = position.dump(-1, ' ', true, nlohmann::json::error_handler_t::replace);
    commit_.probe_answered = probe_answered_;
    store_.commit(std::exchange(commit_, {}));
  }

  CaptureOptions options_;
  ChangeFeed& feed_;
  CatalogReader& catalog_;
  QueueWriter& queue_;
  CaptureStore& store_;
  const Clock& clock_;
  Snapshotter snapshotter_;

  bool has_resumed_ = false;
  /// Counts the commits that published something.
  std::int64_t batch_ = 0;
  bool at_end_ = false;
  Time polled_at_{};
  std::int64_t probe_answered_ = 0;

  // What the step has gathered so far.
  Outbox outbox_;
  CaptureCommit commit_;
};

}  // namespace

std::unique_ptr<Stage> make_capture(CaptureOptions options, ChangeFeed& feed,
                                    CatalogReader& catalog, QueueWriter& queue, CaptureStore& store,
                                    const Clock& clock) {
  return std::make_unique<Capture>(std::move(options), feed, catalog, queue, store, clock);
}

}  // namespace hms_sync
