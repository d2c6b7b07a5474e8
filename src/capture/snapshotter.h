#pragma once

#include "capture/capture.h"
#include "capture/piece_reader.h"
#include "capture/table_read.h"

namespace hms_sync {

/// Why everything is resynced when a feed cannot resume.
inline const std::string kWasNotPolled = "no log tells what changed while it was not being polled";

/// Chooses which requests to serve between two reads of the log, and keeps their progress.
class Snapshotter {
 public:
  /// A piece that has been read and waits for the log to show whether it may be published.
  struct Draft {
    ResyncRequest request;
    /// Requests for the very same, which this run answers too.
    std::vector<std::int64_t> duplicates;
    Change change;
    /// See `ChangeFeed::foresee`.
    std::vector<Event> foreseen;
  };

  Snapshotter(const CaptureOptions& options, ChangeFeed& feed, CatalogReader& catalog,
              const Clock& clock)
      : options_(options), feed_(feed), reader_(catalog, options, clock), clock_(clock) {}

  /// Reads few enough pieces that live events do not notice. Returns whether it read anything.
  bool read(const CaptureWork& work, std::vector<Draft>& drafts);

  /// Keeps the listed partition names current. Every published event must pass through here.
  void observe(const Event& event);

  /// After events were missed or misordered.
  void forget_listings() {
    for (auto& [id, read] : active_) read.forget_listing();
  }

  /// Adds to the commit what becomes of the request once `snapshot` is published.
  void advance(const Draft& draft, const Snapshot& snapshot, CaptureCommit& commit);

 private:
  struct Candidate {
    const TargetWork* target;
    const ResyncRequest* request;
    bool is_reserve = false;
  };

  std::vector<Candidate> candidates(const CaptureWork& work);

  const CaptureOptions& options_;
  ChangeFeed& feed_;
  PieceReader reader_;
  const Clock& clock_;
  std::map<std::int64_t, TableRead> active_;  // By request.
  std::uint64_t turn_ = 0;
  Time next_scheduled_piece_at_{};
};

}  // namespace hms_sync
