#pragma once

#include "ledger/entries.h"

// What capture needs, besides a ChangeFeed, a CatalogReader and a QueueWriter. One thread; calls
// block and throw Unavailable.
namespace hms_sync {

struct TargetWork {
  std::string target;
  /// Snapshots for this target that are pending on either queue.
  size_t snapshots_in_flight = 0;
  /// Those that are due: by purpose, then those under way, then by id. At most 64. A route that is
  /// halted or promoted has only its checks here.
  std::vector<ResyncRequest> requests;
};

struct CaptureWork {
  /// False for a metastore that is the target of a rule and the source of none.
  bool publishes = true;
  /// Raised by whoever waits for capture to read all that the source has committed.
  std::int64_t probe = 0;
  /// Only those with requests.
  std::vector<TargetWork> targets;
};

struct CapturedEvent {
  Entry entry;
  std::string payload;
};

struct CaptureCommit {
  std::string position;
  /// Listed as pending, in order, and recorded unless it `is_unrecorded`. One whose id is already
  /// recorded is left out.
  std::vector<CapturedEvent> events;
  /// When each table last had an event. Nothing for a name that was dropped or renamed away.
  std::map<TableName, std::optional<Time>> activity;
  std::vector<ResyncRequest> new_requests;
  /// Requests with a new `run` and `cursor`.
  std::vector<ResyncRequest> advanced_requests;
  std::vector<std::int64_t> finished_requests;
  /// The runs of these tables that are under way begin again, on every route.
  std::set<TableName> restarted_tables;

  /// Shown in status, such as a gap and its range of ids.
  std::vector<std::string> notices;
  /// If not empty, every route of this source is halted for this reason.
  std::string halt;
  /// The last probe that was raised before a read that reached the end of the log.
  std::int64_t probe_answered = 0;
  /// Notifications not yet read, and the time of the last one that was if there are any.
  std::int64_t unread = 0;
  std::optional<Time> unread_since;
};

/// The state of one source.
class CaptureStore {
 public:
  virtual ~CaptureStore() = default;

  /// As last committed, or "".
  virtual std::string position() = 0;
  virtual CaptureWork work(Time now) = 0;

  /// All or nothing. Throws LeaseLost.
  virtual void commit(const CaptureCommit& commit) = 0;
};

}  // namespace hms_sync
