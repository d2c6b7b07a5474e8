#include "service/plans.h"

#include "capture/capture.h"
#include "capture/polling/polling_feed.h"
#include "replay/replayer.h"
#include "replay/schedule/thread_workers.h"
#include "route/delivery.h"
#include "route/router.h"
#include "service/route_guard.h"
#include "store/postgres/capture_store.h"
#include "store/postgres/replay_store.h"
#include "store/postgres/route_store.h"
#include "store/postgres/unsettled.h"
#include "store/unit_names.h"

namespace hms_sync {
namespace {

/// Lets a stage that has nothing to do ask Postgres seldom, since new work comes with a
/// notification.
class Lull {
 public:
  /// Well within the time after which status takes a unit for hung.
  static constexpr Duration kLookEvery = std::chrono::seconds(10);

  Lull() { interrupt(); }

  /// What was notified may take a few steps to come about.
  void interrupt() { timer_.restart(); }
  bool has_begun() const { return timer_.is_due(); }

 private:
  Timer timer_{std::chrono::seconds(5)};
};

/// What capture keeps from one stage to the next. The rules tell it whose files are worth listing
/// and what is worth polling, and may be a moment old.
class CaptureMemory {
 public:
  CaptureMemory(const Adapters& adapters, const MetastoreInfo& source, Connector& metastore)
      : polling(
            source, metastore, adapters.settings.metastore(source.id)->polling,
            [this](const TableName& name) { return book_->carries(source_, name); },
            adapters.clock),
        adapters_(adapters),
        source_(source.id) {}

  bool waits_for_files(const TableName& table) {
    read_rules_if_due();
    return book_->waits_for_files(source_, table);
  }
  void refresh_rules() { timer_.make_due(); }
  /// Before a poll, which must not fail halfway through a page.
  void read_rules_if_due() {
    if (!timer_.is_due()) return;
    book_ = adapters_.rules.current(adapters_.database)->book;
    timer_.restart();
  }

  Unsettled<CaptureCommit> unsettled;
  PollingFeed polling;

 private:
  const Adapters& adapters_;
  const std::string source_;
  std::shared_ptr<const RuleBook> book_;
  Timer timer_{std::chrono::seconds(5)};
};

class CaptureStage final : public UnitWork {
 public:
  CaptureStage(const Adapters& adapters, const Lease& lease, const MetastoreInfo& source,
               Connector& metastore, QueueWriter& queue, CaptureMemory& memory)
      : poll_interval_(adapters.settings.sync.poll_interval),
        metastore_(metastore),
        witness_(adapters.database, adapters.settings.metastore(source.id)->connection, metastore),
        store_(memory.unsettled, adapters.database, lease, source.id),
        memory_(memory),
        log_(metastore.needs_polling()
                 ? nullptr
                 : metastore.open_feed(source, adapters.clock, FeedDetail::kWhole)),
        capture_(make_capture(
            {.source = source,
             .checked_per_second = adapters.settings.sync.checked_per_second,
             .storage = &adapters.storage,
             .wants_files = std::bind_front(&CaptureMemory::waits_for_files, &memory),
             .deliverer =
                 [&adapters] {
                   return deliverer_by(adapters.rules.current(adapters.database)->book);
                 },
             .identity = log_ ? "" : metastore.default_id()},
            log_ ? *log_ : memory.polling, metastore, queue, store_, adapters.clock)) {
    store_.settle();
    memory.refresh_rules();
  }

  bool step() override {
    stepped_at_ = std::chrono::steady_clock::now();
    if (!log_) memory_.read_rules_if_due();
    if (facts_timer_.is_due()) {
      log_ ? store_.record_feed(metastore_.log_retention(), std::nullopt)
           : store_.record_feed(std::nullopt, memory_.polling.requests_per_day());
      facts_timer_.restart();
    }
    witness_.answer();
    return capture_->step();
  }

  void notified() override {
    store_.refresh();
    memory_.refresh_rules();
    witness_.notified();
    lull_.interrupt();
  }

  Duration idle_pause() const override {
    if (store_.has_purpose()) {
      // The step's own time counts, or a change would wait for that too. A slow source gets a rest.
      const auto took =
          std::chrono::floor<Duration>(std::chrono::steady_clock::now() - stepped_at_);
      return poll_interval_ - std::min(took, poll_interval_ / 2);
    }
    return lull_.has_begun() ? Lull::kLookEvery : UnitWork::idle_pause();
  }

 private:
  const Duration poll_interval_;
  Connector& metastore_;
  SourceWitness witness_;
  SettlingStore<CachingCaptureStore, CaptureCommit> store_;
  CaptureMemory& memory_;
  /// Null for a source that is polled.
  const std::unique_ptr<ChangeFeed> log_;
  const std::unique_ptr<Stage> capture_;
  std::chrono::steady_clock::time_point stepped_at_;
  Timer facts_timer_{std::chrono::seconds(log_ ? 600 : 5)};
  Lull lull_;
};

class KafkaTargetQueues final : public TargetQueues {
 public:
  explicit KafkaTargetQueues(Kafka& kafka) : kafka_(kafka) {}

  QueueWriter& of(const std::string& target) override {
    auto& writer = writers_[target];
    if (!writer) writer = kafka_.writer(kafka_.settings().target_topic(target));
    return *writer;
  }

  void ping() override { kafka_.ping(); }

 private:
  Kafka& kafka_;
  std::map<std::string, std::unique_ptr<QueueWriter>> writers_;
};

/// Notes which rules were read last.
class NotingRouteStore : public PostgresRouteStore {
 public:
  using PostgresRouteStore::PostgresRouteStore;

  RouteView view() override {
    RouteView read = PostgresRouteStore::view();
    book_ = read.rules;
    return read;
  }

  bool has_routes_from(const std::string& source) const {
    return !book_ || std::ranges::any_of(book_->routes(), [&](const auto& route) {
      return route.first.source == source;
    });
  }

 private:
  std::shared_ptr<const RuleBook> book_;
};

class RouteStage final : public UnitWork {
 public:
  RouteStage(const Adapters& adapters, const Lease& lease, const std::string& source,
             QueueReader& queue, TargetQueues& targets, Unsettled<RouteCommit>& unsettled)
      : source_(source),
        kafka_watch_(adapters.kafka_watch),
        store_(unsettled, adapters.database, adapters.rules, lease, source),
        router_(make_router({source, adapters.settings.sync.check_every}, queue, targets, store_,
                            adapters.clock)) {
    store_.settle();
  }

  bool step() override {
    if (router_->step()) return true;
    kafka_watch_.throw_if_down();  // So that status names it even while nothing is sent.
    return false;
  }

  void notified() override { lull_.interrupt(); }

  Duration idle_pause() const override {
    // Checks and cut-offs come due with no notification.
    const bool rests = lull_.has_begun() && !store_.has_routes_from(source_);
    return rests ? Lull::kLookEvery : UnitWork::idle_pause();
  }

 private:
  const std::string source_;
  const DependencyWatch& kafka_watch_;
  SettlingStore<NotingRouteStore, RouteCommit> store_;
  const std::unique_ptr<Stage> router_;
  Lull lull_;
};

class ReplayStage final : public UnitWork {
 public:
  ReplayStage(const Adapters& adapters, const Lease& lease, ReplayOptions options,
              QueueReader& queue, Connector& target, OwedRepairs& owed,
              const std::function<void()>& wake)
      : target_(target),
        store_(adapters.database, lease, options.source, options.target, owed),
        workers_(
            adapters.settings.sync.workers,
            [this, wake] {
              silence_timer_.restart();
              wake();
            },
            adapters.threads),
        target_feed_(
            target.open_feed({.id = options.target}, adapters.clock, FeedDetail::kAsLogged)),
        log_reader_(1, [] {}, adapters.threads) {
    options.target_log = {target_feed_.get(), [&target] { return target.logs_changes(); },
                          &log_reader_};
    replayer_ =
        make_replayer(std::move(options), queue, target, store_, workers_, adapters.clock, wake);
    silence_timer_.restart();
  }

  bool step() override {
    if (!replayer_->is_idle()) {
      lull_.interrupt();
    } else {
      silence_timer_.restart();
      if (lull_.has_begun() && !look_timer_.is_due()) {
        replayer_->keep_watch();
        return false;
      }
    }
    look_timer_.restart();
    // A step only starts tasks, so it would go on succeeding while all of them hang.
    if (silence_timer_.is_due()) {
      target_.ping();
      silence_timer_.restart();
    }
    return replayer_->step();
  }

  void notified() override { lull_.interrupt(); }
  Duration idle_pause() const override {
    return replayer_->next_step_within().value_or(UnitWork::idle_pause());
  }
  bool is_idle() const override { return replayer_->is_idle(); }

 private:
  CatalogWriter& target_;
  Timer silence_timer_{std::chrono::seconds(5)};
  Lull lull_;
  Timer look_timer_{Lull::kLookEvery};
  RepairingReplayStore store_;
  ThreadWorkers workers_;
  const std::unique_ptr<ChangeFeed> target_feed_;
  ThreadWorkers log_reader_;
  std::unique_ptr<ReplayingStage> replayer_;
};

}  // namespace

// The queues belong to the plans and not the stages, so that an outage of another hop does not
// open new connections to Kafka with each retry.

UnitPlan capture_plan(const Adapters& adapters, const MetastoreInfo& source, Connector& metastore) {
  const std::shared_ptr<QueueWriter> queue =
      adapters.kafka.writer(adapters.settings.kafka.source_topic(source.id));
  return {.name = capture_unit(source.id),
          .metastore = source.id,
          .can_move_here =
              [&adapters, &metastore] {
                // What polling has seen is in its process's memory, so a move resyncs everything.
                if (metastore.needs_polling()) return false;
                metastore.ping();
                adapters.kafka.ping();
                return true;
              },
          .build =
              [&adapters, &metastore, source, queue,
               memory = std::make_shared<CaptureMemory>(adapters, source, metastore)](
                  const Lease& lease, const auto&) {
                return std::make_unique<CaptureStage>(adapters, lease, source, metastore, *queue,
                                                      *memory);
              }};
}

UnitPlan route_plan(const Adapters& adapters, const std::string& source) {
  const KafkaSettings& names = adapters.settings.kafka;
  const std::shared_ptr<QueueReader> queue =
      adapters.kafka.reader(names.source_topic(source), names.route_group(source));
  const auto targets = std::make_shared<KafkaTargetQueues>(adapters.kafka);
  return {.name = route_unit(source),
          .can_move_here =
              [&adapters] {
                adapters.kafka.ping();
                return true;
              },
          .build =
              [&adapters, source, queue, targets,
               unsettled = std::make_shared<Unsettled<RouteCommit>>()](const Lease& lease,
                                                                       const auto&) {
                return std::make_unique<RouteStage>(adapters, lease, source, *queue, *targets,
                                                    *unsettled);
              }};
}

UnitPlan replay_plan(const Adapters& adapters, const RouteId& route, Connector& target) {
  ReplayOptions options = adapters.settings.sync.replay;
  options.source = route.source;
  options.target = route.target;
  options.storage = options.files = &adapters.storage;
  options.calls_per_table = adapters.settings.sync.workers;
  options.bulk_calls_beside_quiet = adapters.settings.sync.bulk_calls_beside_quiet;
  const MetastoreEntry* source = adapters.settings.metastore(options.source);
  const auto guard = std::make_shared<RouteGuard>(
      adapters.database, options.source, source == nullptr ? nullptr : &source->connection,
      adapters.settings.metastore(options.target)->connection, target);
  options.before_writing = [&adapters, guard, route]() -> std::string {
    try {
      guard->expect_two_metastores();
      return {};
    } catch (const Refused& refusal) {
      const auto rules = adapters.rules.current(adapters.database);
      if (rules->book->find(route.source, route.target) != nullptr) throw;
      return std::string("the route has no rule any more, and ") + refusal.what();
    }
  };
  const KafkaSettings& names = adapters.settings.kafka;
  const std::shared_ptr<QueueReader> queue = adapters.kafka.reader(
      names.target_topic(options.target), names.replay_group(options.source, options.target));
  const auto owed = std::make_shared<OwedRepairs>(adapters.database, options.source);
  return {.name = replay_unit(options.source, options.target),
          .metastore = options.target,
          .before_each_try = [owed] { owed->deliver(); },
          .can_move_here =
              [&adapters, &target] {
                target.ping();
                adapters.kafka.ping();
                return true;
              },
          .build =
              [&adapters, &target, options, queue, owed](const Lease& lease, const auto& wake) {
                return std::make_unique<ReplayStage>(adapters, lease, options, *queue, target,
                                                     *owed, wake);
              }};
}

}  // namespace hms_sync
