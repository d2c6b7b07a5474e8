#pragma once

#include "ledger/stage.h"
#include "replay/ports.h"

namespace hms_sync {

class ReplayingStage : public Stage {
 public:
  /// No event that it has received is unfinished, and no resync is half done.
  virtual bool is_idle() const = 0;
  /// If it has put something off.
  virtual std::optional<Duration> next_step_within() const = 0;
  /// In place of a step, while it is idle and the store has nothing new for it. Follows the target
  /// and the waits for files, and calls the store only if they have news.
  virtual void keep_watch() = 0;
};

/// Applies one route's events to its target: in order within a table, and tables side by side.
/// Step it when a task ends or an event is queued, and about once a second. When destroyed it
/// drains the workers, and commits what they did if it can.
///
/// `on_news` is called, on a reader's thread, when the target's log has something for a step.
std::unique_ptr<ReplayingStage> make_replayer(
    ReplayOptions options, QueueReader& queue, CatalogWriter& target, ReplayStore& store,
    Workers& workers, const Clock& clock, std::function<void()> on_news = [] {});

}  // namespace hms_sync
