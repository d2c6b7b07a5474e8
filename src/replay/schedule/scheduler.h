#pragma once

#include <deque>
#include <set>

#include "base/packed_text.h"
#include "ledger/inbox.h"
#include "replay/schedule/gathering.h"

namespace hms_sync {

/// What an event costs a scheduler beyond its payload.
inline constexpr size_t kBookkeepingBytes = 600;

/// The tables or the database among whose events this one must keep its place.
std::vector<TableName> lanes_of(const Entry& entry);

/// An event as it waits in memory, until a worker opens it.
struct PackedEvent {
  Entry entry;
  PackedText payload;
};

/// Events that one worker applies in order: a batch of changes to one table, or a single event.
struct Assignment {
  std::vector<PackedEvent> events;
  /// The tables, or the database, that nothing else touches until it is done.
  std::vector<TableName> lanes;
  /// It may keep its worker for long.
  bool bulk = false;
};

/// Decides which events may be applied now. Each table has a lane, in which events keep their
/// order. A rename is in two lanes. An event of a database waits for the earlier events of its
/// tables, and holds back their later ones only if it creates or drops the database.
class Scheduler {
 public:
  explicit Scheduler(size_t events_per_assignment) : max_events_(events_per_assignment) {}

  /// From now on, changes of partitions wait for full batches.
  /// It must outlive this.
  void gather(Gathering& gathering) { gathering_ = &gathering; }

  /// Bulk work that is added from now on waits for a full batch, or until either is called again.
  void hold_only_newcomers() { held_after_ = last_added_; }
  void hold_none() { held_after_.reset(); }

  /// In order of sequence.
  void add(PendingEvent received);

  /// At most `count`, of which at most `bulk_count` are bulk. Lanes take turns.
  std::vector<Assignment> take(size_t count, size_t bulk_count);

  /// One with no events, for other work on the table. Nothing while its lane is busy.
  std::optional<Assignment> reserve(const TableName& table);
  bool has_work_for(const TableName& subject) const { return lanes_.contains(subject); }
  /// Once its outcomes are committed.
  void finish(const Assignment& assignment);

  bool empty() const { return unfinished_.empty(); }
  /// About the memory that unfinished events take.
  size_t bytes() const { return bytes_; }
  /// All before this offset are finished.
  Offset finished_offset() const;

 private:
  struct Lane {
    std::deque<Sequence> waiting;
    /// Once a backlog forms, one of its events: the others differ from it in a few bytes.
    std::shared_ptr<const std::string> sample;
    bool busy = false;
    /// At its last turn. What that left over is no sign of a quiet table, however little it is.
    bool had_backlog = false;
    std::uint64_t last_turn = 0;
  };
  struct Database {
    std::set<Sequence> unfinished;
    std::set<Sequence> barriers;
  };

  bool may_start(const Entry& entry) const;
  bool behind_barrier(const std::string& database, Sequence sequence) const;
  /// How many go together from this front of a lane, which may be none yet, and whether that is
  /// bulk.
  std::pair<size_t, bool> batch_from(const Entry& first) const;
  Assignment assign(const Entry& first, size_t length, bool bulk);

  size_t max_events_;
  Gathering* gathering_ = nullptr;
  Sequence last_added_ = 0;
  std::optional<Sequence> held_after_;
  std::map<Sequence, PackedEvent> waiting_;
  std::map<Sequence, Offset> unfinished_;
  std::map<TableName, Lane> lanes_;
  std::map<std::string, Database> databases_;
  size_t bytes_ = 0;
  Offset end_offset_ = 0;
  std::uint64_t turn_ = 0;
};

}  // namespace hms_sync
