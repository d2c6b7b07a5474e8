#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>

#include "base/clock.h"
#include "catalog/own_folder.h"
#include "catalog/writer.h"
#include "event/change_feed.h"
#include "ledger/file_waits.h"
#include "ledger/queue.h"

// What replay needs, besides a QueueReader. Calls block and throw Unavailable.
namespace hms_sync {

/// What is done about drift that no operator asked to be found.
enum class DriftRepair {
  kOff,   // Reports it.
  kSafe,  // Resyncs the table, and holds any drop for approval.
  kAll,   // Resyncs the table.
};

/// Drops beyond either count, within the window, are held for approval.
struct DropLimits {
  size_t tables = 100;
  size_t partitions = 10'000;
  Duration window = std::chrono::minutes(10);
};

class Workers;

/// The target's own log, which tells of others' writes to copies.
struct TargetLog {
  /// Null to leave the target unwatched.
  ChangeFeed* feed = nullptr;
  /// Whether the target logs changes now.
  std::function<bool()> is_kept;
  /// One is enough. It reads the log beside the writes.
  Workers* readers = nullptr;
};

struct ReplayOptions {
  std::string source;
  std::string target;
  DriftRepair drift_repair = DriftRepair::kSafe;
  DropLimits drop_limits;
  size_t partitions_per_call = 100;
  /// Batches of one table that are added side by side, while workers have nothing else to do.
  size_t calls_per_table = 1;
  /// Batches of bulk work that are written at once while quiet tables are being written too.
  std::optional<size_t> bulk_calls_beside_quiet;
  /// Optional. Called before any task starts on an active route, and throws if none may yet.
  /// Returns "", or why none ever will, and then the events are discarded.
  std::function<std::string()> before_writing;
  /// Events of one table that are merged at most.
  size_t events_per_task = 1000;
  /// How far replay reads past a busy table, to find events of others. This holds over 20,000
  /// of Hive's partition events.
  size_t read_ahead_bytes = size_t{20} << 20;
  TargetLog target_log;
  /// Where no log vouches for the target, a look compares up to so many partitions in full.
  size_t partitions_compared_without_log = 3000;
  bool logs_states = true;
  /// A check asks for the digests of so many tables at once. With zero, it compares all in full.
  size_t tables_per_digest_request = 200;
  /// The target's. Needed if a rule waits for files.
  FolderReader* storage = nullptr;
  /// The same, for Iceberg's metadata.
  FileAccess* files = nullptr;
  /// How long a rewritten file stays after its last use.
  Duration iceberg_grace = std::chrono::hours(6);
  /// Otherwise rewritten metadata is neither mended nor cleaned up.
  bool writes_files = true;
  Duration files_late_after = std::chrono::hours(1);
  /// Otherwise files that were found missing are not looked at again.
  bool keeps_looking_for_files = true;
};

/// Runs tasks side by side: on threads in the service, in an order drawn from a seed in simulation.
class Workers {
 public:
  virtual ~Workers() = default;

  virtual size_t size() const = 0;
  /// Never given more than `size()` at once. A task does not throw.
  virtual void start(std::function<void()> task) = 0;
  /// Returns once no started task is running or will run.
  virtual void drain() = 0;
};

/// In a held drop, the name that stands for the table or database itself.
inline const std::string kItself;

/// A change to the drops that wait for an operator. Each such drop is a set of names of one kind:
/// partitions, functions, or the subject itself, with its tables if it is a database.
struct HeldDropEdit {
  enum class Action {
    /// The names that are in no drop of this kind join the undecided one, which gets a new id.
    /// The subject's drops of other kinds go, except rejected partitions and functions.
    kHold,
    /// The names leave the subject's drops of this kind. A drop with none left goes.
    kRelease,
    /// The partition drops of `from` become the subject's, with their decisions.
    kMove,
    /// All of the subject's drops go.
    kClear,
  };

  Action action = Action::kHold;
  TableName subject;
  DropKind kind = DropKind::kNone;
  std::vector<std::string> names;
  std::string reason;
  /// The source has just logged it, so it is no drop that was held before and is found again.
  bool is_new = false;
  TableName from;
};

struct ReplayCommit {
  /// Each ends its event's time as pending, except Retrying, which is recorded once for an event.
  std::vector<Outcome> outcomes;
  /// Each replaces its subject's.
  std::vector<Doubt> doubts;
  /// Doubts cleared, with their retries. The subject's Held and Failed events before this sequence
  /// become Superseded.
  std::map<TableName, Sequence> resolved;
  /// In order.
  std::vector<HeldDropEdit> held_drops;
  /// One for a definition replaces the subject's that waits; a repeat of one that is due is left
  /// out.
  std::vector<ResyncRequest> requests;
  /// Subjects whose findings are removed, before `findings` are added.
  std::vector<TableName> reexamined;
  /// The same for only those of the kind kKept.
  std::vector<TableName> no_longer_kept;
  /// The same for those of every other kind.
  std::vector<TableName> rechecked;
  std::vector<Finding> findings;
  /// The snapshots of a held subject since it was held, and before this sequence, are deleted.
  std::map<TableName, Sequence> retried;
  /// A view with a name that it reads, or a table with its foreign key's parent. A new pair asks
  /// for the first one's definition once more, since the second may have changed meanwhile.
  std::set<std::pair<TableName, TableName>> dependencies;
  /// Asks for the definition of whatever depends on these.
  std::set<TableName> rebuilt;
  /// By the order's id: why it was not carried out, or "".
  std::map<std::int64_t, std::string> orders_done;
  /// In the target's log; "" where it has none.
  std::optional<std::string> target_position;
  /// Each replaces or removes its table's.
  std::map<TableName, std::optional<Copy>> copies;
  std::map<TableName, FileWaitsEdit> file_waits;
  std::map<JobId, JobProgress> progress;
  /// If not empty, replaces the stored one.
  std::string state;
  /// True before a replay's first write, and false once it has stopped with all of them answered.
  std::optional<bool> may_be_writing;
};

struct ReplayState {
  std::vector<Doubt> doubts;
  /// As last committed, or "".
  std::string state;
  bool may_be_writing = false;
  /// Every subject that is not in sync.
  std::map<TableName, TableState> named;
  /// When the last of each subject's repairs that were asked for a later time is due.
  std::map<TableName, Time> repairs_put_off;
  std::string target_position;
};

enum class RouteMode { kActive, kPaused, kPromoted };

/// For the source's database `user`, whose copy was in the target's database `dropped`.
inline ResyncRequest resync_after_drop(const std::string& dropped, const std::string& target,
                                       const std::string& user) {
  return {.target = target,
          .scope = Scope::kDatabase,
          .subject = {user, ""},
          .intent = {.purpose = Purpose::kBulkRepair},
          .reason = "the target's database " + dropped + " was dropped"};
}

/// The state of one route. Its pending events are its source's on the target's queue.
class ReplayStore : public PendingList {
 public:
  virtual ReplayState load() = 0;
  /// A few at a time, since there may be very many.
  using TakeFileWait = std::function<void(const TableName&, std::string name, const FileWait&)>;
  virtual void load_file_waits(const TakeFileWait& take) = 0;
  virtual RouteMode mode() = 0;
  /// Grows when capture has read the source to its end for a `wait`.
  virtual std::int64_t probe_answered() = 0;
  /// Whether the source has events that are still to be captured or routed.
  virtual bool has_backlog_upstream() = 0;
  /// The first few that are still to be carried out.
  virtual std::vector<ForgetOrder> orders() = 0;
  /// Of those that the route has a record of. Pending events do not count. Any thread.
  virtual std::vector<Standing> standings(const std::vector<TableName>& subjects) = 0;
  /// In this database or, given "", in any.
  virtual bool has_copies(const std::string& database) = 0;
  /// Those that match, of the tables that it has copied and not dropped. Given a pattern with no
  /// table part, their databases.
  virtual std::vector<TableName> copied(const TablePattern& subjects) = 0;
  /// The tables whose copies have this location. Any thread.
  virtual std::vector<TableName> copied_to(const std::string& location) = 0;
  /// Whether an event or a resync is to come that may create or adopt the table. Any thread.
  virtual bool is_on_its_way(const TableName& table) = 0;

  /// Of the subjects that match; an empty table part stands for databases. Any thread.
  virtual std::vector<CopyName> copy_names(const TablePattern& subjects) = 0;
  /// Those that have one of the names, on either side.
  virtual std::vector<CopyName> copy_names_with(const std::vector<TableName>& names) = 0;
  /// Any thread.
  virtual void set_copy_name(const CopyName& name, bool is_known) = 0;

  /// A database that is not the route's can carry no mark, so the fingerprints of the functions
  /// that the route has made in it are kept here. Any thread.
  virtual std::set<std::string> own_functions(const std::string& database) = 0;
  virtual void set_own_function(const std::string& database, const std::string& print,
                                bool is_own) = 0;
  /// What operators have said of those of the names that are in a held drop. Any thread.
  virtual std::map<std::string, DropDecision> decisions(const TableName& subject, DropKind kind,
                                                        const std::vector<std::string>& names) = 0;
  /// Decided or not. Any thread.
  virtual bool has_held_drop(const TableName& subject) = 0;

  /// All or nothing. Throws LeaseLost.
  virtual void commit(const ReplayCommit& commit) = 0;

  /// Asks each other route that uses this database, of its target `metastore`, to resync it. Any
  /// thread.
  virtual void tell_other_routes_of_drop(const std::string& metastore,
                                         const std::string& database) = 0;

  /// Needs no lease: for a process that finds that it may have written without one.
  virtual void request(const std::vector<ResyncRequest>& requests) = 0;

  /// Keeps one more piece of what an event is about to drop or overwrite: JSON with `table`,
  /// `partitions` and so on, as in an event's `change`. Any thread. A repeat changes nothing.
  virtual void archive(const TableName& subject, Sequence event, DropKind kind,
                       const std::string& change) = 0;
};

}  // namespace hms_sync
