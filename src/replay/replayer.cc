#include "replay/replayer.h"

#include <atomic>
#include <list>
#include <set>

#include "base/errors.h"
#include "base/log.h"
#include "replay/apply/appliers.h"
#include "replay/apply/task.h"
#include "replay/files/file_looks.h"
#include "replay/running_tasks.h"
#include "replay/state_log.h"

namespace hms_sync {
namespace {

using namespace std::chrono_literals;

constexpr size_t kReceivedBytesPerStep = size_t{2} << 20;
constexpr size_t kBytesOfPartition = 1000;
constexpr size_t kMarkedRetrying = 1000;
constexpr Duration kPingEvery = 3s;
/// How often the target's log and operators' orders are read.
constexpr Duration kLookAroundEvery = 1s;
/// A write that timed out may still land, after those that follow it.
constexpr Duration kStragglersLandWithin = 30s;
/// After a quiet table's write, since more are likely to follow.
constexpr Duration kBulkYieldsFor = 1s;
/// While a backlog is still arriving, a busy table waits this long at most for a full batch.
constexpr Duration kLingerFor = 500ms;
/// So many events in one step may be the front of a backlog.
constexpr size_t kEventsOfBacklog = 50;

/// Ends a task without a call to the target.
void pass_over(Running& running, Status status, const std::string& why) {
  Journal& journal = running.task.journal;
  for (const PackedEvent& received : running.assignment.events)
    journal.record(received.entry, status, why);
  journal.work_for(running.assignment.events.front().entry.intent.job);
  journal.unconfirmed();
  running.finished = true;
}

void add_written_by(const Entry& entry, std::set<TableName>& subjects) {
  if (entry.scope == Scope::kDatabases || only_compares(entry.intent.purpose)) return;
  for (TableName& lane : lanes_of(entry)) subjects.insert(std::move(lane));
}

void add_written_by(const Assignment& assignment, std::set<TableName>& subjects) {
  if (!assignment.events.empty()) add_written_by(assignment.events.front().entry, subjects);
}

class Replayer final : public ReplayingStage {
 public:
  Replayer(ReplayOptions options, QueueReader& queue, CatalogWriter& target, ReplayStore& store,
           Workers& workers, const Clock& clock, std::function<void()> on_news)
      : options_(std::move(options)),
        queue_(queue),
        target_(target),
        store_(store),
        workers_(workers),
        clock_(clock),
        on_news_(std::move(on_news)),
        inbox_(store, queue),
        scheduler_(options_.events_per_task),
        running_(options_.events_per_task / 10) {}

  ~Replayer() override {
    try {
      drain();
      if (!guard_) return;
      // Or the next holder would take the last writes for another's.
      if (is_healthy_) watch_->poll();
      commit_finished(running_.take_finished());
      if (!has_unrecorded_writes_) store_.commit({.may_be_writing = false});
    } catch (const std::exception& error) {
      log::write(log::Level::kDebug,
                 std::string("work in progress will be repeated: ") + error.what());
    }
  }

  bool step() override {
    is_healthy_ = false;
    if (!guard_) resume();
    commit_finished(running_.take_small(clock_.now()));
    if (clock_.now() >= looked_around_at_ + kLookAroundEvery) look_around();
    const bool has_room = scheduler_.bytes() < options_.read_ahead_bytes;
    has_room ? receive() : linger_if(false);
    if (clock_.now() >= bulk_yields_until_) gate_.set_limit(BulkGate::kNoLimit);
    bool ended_some = start_tasks();
    // Last and alone, so that neither a quiet table nor a free worker waits for more than one.
    if (std::list<Running> large = running_.take_one_large(); !large.empty()) {
      commit_finished(std::move(large));
      ended_some = true;
    }
    ping_if_due();
    is_healthy_ = true;
    return ended_some || (has_room && inbox_.has_more());
  }

  bool is_idle() const override {
    return is_healthy_ && running_.empty() && scheduler_.empty() && memories_.empty() &&
           discards_sightings_ == was_promoted_;
  }

  std::optional<Duration> next_step_within() const override {
    if (running_.has_finished_any()) return RunningTasks::kCommitSharedWithin;
    if (!lingers_until_ || scheduler_.empty()) return std::nullopt;
    return std::max(*lingers_until_ - clock_.now(), Duration(1));
  }

  void keep_watch() override {
    is_healthy_ = false;
    commit_finished({});
    if (clock_.now() >= looked_around_at_ + kLookAroundEvery) {
      looked_around_at_ = clock_.now();
      read_target_log();
    }
    // A log that can be read shows as well as a ping that the target works.
    target_answered_at_ = std::max(target_answered_at_, log_read_at_.load());
    ping_if_due();
    is_healthy_ = true;
  }

 private:
  void resume() {
    ping();
    if (target_.capabilities().prefers_full_batches)
      scheduler_.gather(gathering_.emplace(options_.partitions_per_call, clock_));
    ReplayState state = store_.load();
    for (Doubt& doubt : state.doubts) {
      const TableName subject = doubt.subject;
      doubts_.emplace(subject, std::move(doubt));
    }
    // A process that died may have begun on any event that it had read, and its writes may yet
    // land.
    std::set<TableName> subjects;
    const size_t most = (options_.read_ahead_bytes + kReceivedBytesPerStep) / kBookkeepingBytes;
    if (state.may_be_writing) {
      for (const Entry& entry : store_.pending(0, most)) add_written_by(entry, subjects);
    }
    const Time later = clock_.now() + kStragglersLandWithin;
    stragglers_ = std::move(state.repairs_put_off);
    for (const TableName& subject : subjects) stragglers_[subject] = later;
    ReplayCommit commit{
        .requests = resyncs_of(subjects, "a process died while writing to it", later),
        .may_be_writing = true};
    states_.emplace(options_, std::move(state.named));
    watch_.emplace(options_, std::move(state.target_position), clock_);
    if (options_.target_log.feed != nullptr) was_promoted_ = store_.mode() == RouteMode::kPromoted;
    // Before the first write, so that the log is followed from before any copy is made.
    watch_->poll();
    file_looks_.load(store_, clock_.now(), commit);
    report_watch(commit);
    store_.commit(commit);
    states_->follow(commit, {}, store_);
    guard_.emplace(options_.drop_limits, state.state, clock_);
  }

  void receive() {
    std::vector<PendingEvent> events = inbox_.receive(kReceivedBytesPerStep);
    const bool may_be_backlog = lingers_until_ || events.size() >= kEventsOfBacklog;
    linger_if(may_be_backlog && (inbox_.has_more() || store_.has_backlog_upstream()));
    for (PendingEvent& received : events) scheduler_.add(std::move(received));
  }

  void linger_if(bool more_is_coming) {
    if (!more_is_coming) {
      lingers_until_.reset();
      scheduler_.hold_none();
    } else if (!lingers_until_ || clock_.now() >= *lingers_until_) {
      lingers_until_ = clock_.now() + kLingerFor;
      scheduler_.hold_only_newcomers();
    }
  }

  void look_around() {
    looked_around_at_ = clock_.now();
    const RouteMode mode = store_.mode();
    is_active_ = mode == RouteMode::kActive;
    // What is read just after a demotion was written before it.
    if (mode == RouteMode::kPromoted || !is_polling_)
      discards_sightings_ =
          std::exchange(was_promoted_, mode == RouteMode::kPromoted) || was_promoted_;
    if (mode != RouteMode::kPaused) start_orders();
    if (gathering_) {
      const std::int64_t answered = store_.probe_answered();
      if (std::exchange(probe_answered_, answered) != answered) gathering_->hurry();
    }
    read_target_log();
  }

  void read_target_log() {
    if (options_.target_log.feed == nullptr || is_polling_.exchange(true)) return;
    options_.target_log.readers->start([this, began = looked_around_at_] {
      if (watch_->poll()) log_read_at_ = began;
      is_polling_ = false;
      if (watch_->has_news()) on_news_();
    });
  }

  bool report_watch(ReplayCommit& commit) {
    return watch_->report(
        commit, store_, discards_sightings_ || was_promoted_,
        [this](const TableName& subject) { return scheduler_.has_work_for(subject); });
  }

  void start_orders() {
    for (const ForgetOrder& order : store_.orders()) {
      if (running_.busy_workers() + 1 >= std::max<size_t>(workers_.size(), 2)) return;
      std::optional<Assignment> lane = scheduler_.reserve(order.table);
      if (!lane) continue;
      Task task = task_for(*lane);
      start(running_.add(std::move(*lane), std::move(task), clock_.now()),
            [order](Running& running) { forget(running.task, order); });
    }
  }

  void start(Running& running, std::function<void(Running&)> work) {
    workers_.start([&running, work = std::move(work)] {
      try {
        work(running);
      } catch (...) {
        running.failure = std::current_exception();
      }
      running.finished = true;
    });
  }

  void ping_if_due() {
    if (running_.empty() && clock_.now() >= target_answered_at_ + kPingEvery) ping();
  }

  void ping() {
    try {
      target_.ping();
      target_answered_at_ = clock_.now();
    } catch (const Unavailable& error) {
      ReplayCommit commit;
      for (const Entry& entry : store_.pending(0, kMarkedRetrying)) {
        commit.outcomes.push_back(
            {entry.sequence, options_.target, Status::kRetrying, error.what()});
      }
      if (!commit.outcomes.empty() && store_.mode() == RouteMode::kActive) store_.commit(commit);
      throw;
    }
  }

  /// Returns whether some have ended already.
  bool start_tasks() {
    if (scheduler_.empty() || running_.busy_workers() == workers_.size()) return false;
    const RouteMode mode = store_.mode();
    if (mode == RouteMode::kPaused) return false;
    const std::string why_given_up =
        mode == RouteMode::kActive && options_.before_writing ? options_.before_writing() : "";
    // One worker is kept from bulk work, so that a quiet table never waits for it.
    const size_t bulk_limit = std::max<size_t>(workers_.size() - 1, 1);
    size_t spare = bulk_limit - running_.workers_on_bulk();
    std::vector<Assignment> taken =
        scheduler_.take(workers_.size() - running_.busy_workers(), spare);
    spare -= static_cast<size_t>(std::ranges::count(taken, true, &Assignment::bulk));
    // A worker of its own is not enough for a quiet table, if bulk work saturates the target.
    if (!std::ranges::all_of(taken, &Assignment::bulk)) {
      gate_.set_limit(options_.bulk_calls_beside_quiet.value_or(BulkGate::kNoLimit));
      bulk_yields_until_ = clock_.now() + kBulkYieldsFor;
    }

    bool ended_some = false;
    for (Assignment& assignment : taken) {
      Task task = task_for(assignment);
      if (assignment.bulk) {
        task.width = std::min({spare + 1, options_.calls_per_table, batches_in(assignment)});
        spare -= task.width - 1;
        task.gate = &gate_;
      }
      Running& running = running_.add(std::move(assignment), std::move(task), clock_.now());
      const Entry& first = running.assignment.events.front().entry;
      // Not a scheduled check, which would go on to repair what it finds.
      const bool only_reads =
          first.type == StatementType::kSnapshot && first.intent.purpose == Purpose::kCheck;
      if (mode == RouteMode::kPromoted && !only_reads) {
        pass_over(running, Status::kHeld, "the target has been promoted");
        ended_some = true;
      } else if (!why_given_up.empty()) {
        pass_over(running, Status::kDiscarded, why_given_up);
        ended_some = true;
      } else {
        start(running, [](Running& each) { apply(each.task, each.assignment); });
      }
    }
    return ended_some;
  }

  void drain() {
    gate_.set_limit(BulkGate::kNoLimit);
    workers_.drain();
    if (options_.target_log.readers != nullptr) options_.target_log.readers->drain();
  }

  /// A guess, since the events have yet to be opened.
  size_t batches_in(const Assignment& assignment) const {
    size_t bytes = 0;
    for (const PackedEvent& received : assignment.events) bytes += received.payload.size();
    const size_t partitions =
        assignment.events.size() > 1 ? assignment.events.size() : bytes / kBytesOfPartition;
    return std::max<size_t>(partitions / options_.partitions_per_call, 1);
  }

  Task task_for(const Assignment& assignment) {
    std::map<TableName, Doubt> doubts;
    LaneMemory memory;
    for (const TableName& lane : assignment.lanes) {
      if (const auto found = doubts_.find(lane); found != doubts_.end()) doubts.insert(*found);
      auto kept = memories_.extract(lane);
      if (kept && assignment.lanes.size() == 1) memory = std::move(kept.mapped());
    }
    Task task{options_,
              assignment.lanes.front(),
              Target(target_, options_.target_log.feed == nullptr ? nullptr : watch_->own_writes()),
              store_,
              *guard_,
              Journal(options_.target, clock_.now(), std::move(doubts)),
              std::move(memory)};
    task.watch = &*watch_;
    task.names = &names_;
    task.clean_ups = &clean_ups_;
    task.expects_late_write = std::ranges::any_of(assignment.lanes, [&](const TableName& lane) {
      const auto found = stragglers_.find(lane);
      return found != stragglers_.end() && clock_.now() < found->second;
    });
    const Sequence first =
        assignment.events.empty() ? Sequence() : assignment.events.front().entry.sequence;
    task.waits = file_looks_.lend(task.subject, first, clock_.now());
    if (assignment.lanes.size() > 1)
      task.former_waits = file_looks_.lend(assignment.lanes.back(), first, clock_.now());
    if (!assignment.events.empty() && is_listing(assignment.events.front().entry.scope)) {
      for (const auto& [subject, doubt] : doubts_) task.doubted.push_back(subject);
      task.named = states_->named_in(task.subject.database);
    }
    return task;
  }

  /// Commits what these tasks did. If any task has failed, commits all and throws what it met.
  void commit_finished(std::list<Running> finished) {
    if (std::ranges::any_of(finished, &Running::has_failed) || running_.has_failure()) {
      drain();
      finished.splice(finished.end(), running_.take_finished());
    }
    ReplayCommit commit;
    // After the tasks are collected, so that a look ends with all that it has relied on.
    const bool has_news = report_watch(commit);
    for (Running& each : finished) take_back_waits(each, commit);
    const bool asks_for_looks = is_active_ && file_looks_.ask(clock_.now(), commit);
    if (finished.empty() && !has_news && !asks_for_looks) return;
    std::vector<TableName> worked_on;
    std::exception_ptr failure;
    for (Running& each : finished) {
      if (each.failure) failure = each.failure;
      worked_on.insert(worked_on.end(), each.assignment.lanes.begin(), each.assignment.lanes.end());
      combine(commit, each.failure ? interrupted(each) : std::move(each.task.journal).finish());
    }
    commit.state = guard_->changed_text();
    try {
      const bool had_some = std::exchange(has_unrecorded_writes_, true);
      store_.commit(commit);
      has_unrecorded_writes_ = had_some;
    } catch (const LeaseLost&) {
      repair_after_lost_lease(finished);
      throw;
    } catch (const Unavailable&) {
      // Out of the store's reach, this process cannot know whether it still held the lease.
      repair_after_lost_lease(finished);
      throw;
    }
    if (failure) std::rethrow_exception(failure);

    for (const auto& [subject, sequence] : commit.resolved) doubts_.erase(subject);
    for (Doubt& doubt : commit.doubts) doubts_[doubt.subject] = doubt;
    for (Running& each : finished) {
      scheduler_.finish(each.assignment);
      LaneMemory& memory = each.task.memory;
      if (!memory.empty()) memories_[each.assignment.lanes.front()] = std::move(memory);
    }
    states_->follow(commit, worked_on, store_);
    if (!commit.orders_done.empty()) looked_around_at_ = {};
    if (finished.empty()) return;
    target_answered_at_ = clock_.now();
    queue_.acknowledge(scheduler_.finished_offset());
  }

  void take_back_waits(Running& running, ReplayCommit& commit) {
    if (running.failure) return;
    const std::vector<TableName>& lanes = running.assignment.lanes;
    Task& task = running.task;
    for (const TableName& lane : lanes) {
      file_looks_.take_back(lane, std::move(lane == task.subject ? task.waits : task.former_waits),
                            task.journal.doubt(lane) != nullptr, clock_.now(), commit);
    }
  }

  ReplayCommit interrupted(const Running& running) const {
    ReplayCommit commit;
    try {
      std::rethrow_exception(running.failure);
    } catch (const std::exception& error) {
      for (const PackedEvent& received : running.assignment.events) {
        commit.outcomes.push_back(
            {received.entry.sequence, options_.target, Status::kRetrying, error.what()});
      }
      const auto* outage = dynamic_cast<const Unavailable*>(&error);
      if (outage != nullptr && outage->timed_out() && outage->hop() != "postgres") {
        std::set<TableName> subjects;
        add_written_by(running.assignment, subjects);
        commit.requests = resyncs_of(subjects, "a write to it timed out, and may have landed late",
                                     clock_.now() + kStragglersLandWithin);
      }
    }
    return commit;
  }

  /// The new holder has gone on meanwhile, so what this one wrote may have undone its work.
  void repair_after_lost_lease(std::list<Running>& finished) {
    drain();
    finished.splice(finished.end(), running_.take_all());
    std::set<TableName> subjects;
    for (const Running& each : finished) add_written_by(each.assignment, subjects);
    store_.request(
        resyncs_of(subjects, "a process wrote to it and may have lost its lease", Time()));
  }

  std::vector<ResyncRequest> resyncs_of(const std::set<TableName>& subjects,
                                        const std::string& reason, Time not_before) const {
    std::vector<ResyncRequest> requests;
    requests.reserve(subjects.size());
    for (const TableName& lane : subjects) {
      requests.push_back({.target = options_.target,
                          .scope = scope_of(lane),
                          .subject = lane,
                          .reason = reason,
                          .not_before = not_before});
    }
    return requests;
  }

  ReplayOptions options_;
  QueueReader& queue_;
  CatalogWriter& target_;
  ReplayStore& store_;
  Workers& workers_;
  const Clock& clock_;
  const std::function<void()> on_news_;
  Inbox inbox_;
  std::optional<Gathering> gathering_;
  std::int64_t probe_answered_ = 0;
  Scheduler scheduler_;
  std::optional<DropGuard> guard_;
  std::optional<StateLog> states_;
  std::optional<TargetWatch> watch_;
  std::atomic<bool> is_polling_ = false;
  std::atomic<Time> log_read_at_;
  bool was_promoted_ = false;
  bool discards_sightings_ = false;
  Time looked_around_at_{};
  /// The last step ended without an exception.
  bool is_healthy_ = false;
  std::map<TableName, Doubt> doubts_;
  std::map<TableName, LaneMemory> memories_;
  FileLooks file_looks_{options_};
  bool is_active_ = false;
  BulkGate gate_;
  SharedNames names_;
  CleanUps clean_ups_;
  /// Until when a write for each subject may still land.
  std::map<TableName, Time> stragglers_;
  Time bulk_yields_until_{};
  std::optional<Time> lingers_until_;
  RunningTasks running_;
  bool has_unrecorded_writes_ = false;
  Time target_answered_at_{};
};

}  // namespace

std::unique_ptr<ReplayingStage> make_replayer(ReplayOptions options, QueueReader& queue,
                                              CatalogWriter& target, ReplayStore& store,
                                              Workers& workers, const Clock& clock,
                                              std::function<void()> on_news) {
  return std::make_unique<Replayer>(std::move(options), queue, target, store, workers, clock,
                                    std::move(on_news));
}

}  // namespace hms_sync
