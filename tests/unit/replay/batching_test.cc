// How the stages save calls and commits while there is much to do.

#include "replay/running_tasks.h"
#include "replay/schedule/thread_workers.h"
#include "support/eventually.h"
#include "unit/replay/replay_fixture.h"

namespace hms_sync {
namespace {

using namespace std::chrono_literals;
using testing::IsEmpty;
using testing::SizeIs;

/// Replay has 60 adds of `big` and one of `a`, and one more of `big` is still to be routed.
struct ArrivingBacklog : ReplayTest {
  ArrivingBacklog() {
    for (const std::string& day : days(60)) add_partitions(kBig, {day});
    add_partitions(kA, {"1"});
    capture();
    route();
    add_partitions(kBig, {"61"});
    capture();
    replay();
  }
};

TEST_F(ArrivingBacklog, OnlyTheBusyTableWaitsAndIsThenWrittenInOneCall) {
  EXPECT_THAT(partitions_on_target(kA), SizeIs(1));
  EXPECT_THAT(partitions_on_target(kBig), IsEmpty());
  take_writes();
  route();
  replay();
  EXPECT_THAT(partitions_on_target(kBig), SizeIs(61));
  EXPECT_EQ(take_writes()["add_partitions"], 1);
}

TEST_F(ArrivingBacklog, ItWaitsHalfASecondForWhatNeverComes) {
  clock.advance(499ms);
  replay();
  EXPECT_THAT(partitions_on_target(kBig), IsEmpty());
  clock.advance(1ms);
  replay();
  EXPECT_THAT(partitions_on_target(kBig), SizeIs(60));
}

TEST_F(ArrivingBacklog, ReplayAsksForAnEarlyStepOnlyWhileItHoldsSomethingBack) {
  restart();
  const auto own_store = store.lease_replay(kRoute);
  ThreadWorkers workers(2, [] {});
  const auto replayer = make_replayer(replay_options, target_queues.of(kRoute.target), east,
                                      *own_store, workers, clock);
  replayer->step();
  EXPECT_EQ(replayer->next_step_within(), 500ms);
  clock.advance(500ms);
  ASSERT_TRUE(eventually([&] {
    replayer->step();
    return replayer->is_idle();
  }));
  EXPECT_EQ(replayer->next_step_within(), std::nullopt);
}

TEST_F(ReplayTest, CaptureReadsMoreSmallTablesInAStepThanItKeepsUnderWay) {
  for (const std::string& number : days(20)) create({"shop", "t" + number});
  settle();
  std::vector<ResyncRequest> requests;
  for (const std::string& number : days(20))
    requests.push_back({.target = "east", .subject = {"shop", "t" + number}});
  store.locked()->request("west", requests);

  int commits = 0;
  before_call = [&](const Call& call) { commits += call.name == "commit" ? 1 : 0; };
  capture();
  EXPECT_THAT(source_rows().pending, SizeIs(20));
  EXPECT_EQ(commits, 1);
}

TEST_F(ReplayTest, AQuietTablesNextWriteStartsBeforeABacklogsOutcomesAreCommitted) {
  for (const std::string& day : days(150)) add_partitions(kBig, {day});
  add_partitions(kA, {"1"});
  capture();
  route();
  replay_once();
  ASSERT_THAT(partitions_on_target(kBig), SizeIs(150));
  add_partitions(kA, {"2"});
  capture();
  route();

  std::string backlog_at_start;
  before_call = [&](const Call& call) {
    // Replay asks for the route's mode just before it starts tasks.
    if (call.name == "mode") backlog_at_start = statuses(kBig).back();
  };
  replay_once();
  EXPECT_THAT(partitions_on_target(kA), SizeIs(2));
  EXPECT_EQ(backlog_at_start, "Pending");
  EXPECT_EQ(statuses(kBig).back(), "Success");
}

TEST_F(ReplayTest, AltersDoNotMergeAcrossRulesThatRenameTheCopy) {
  start_with(R"({"shop.*": {"targetDatabase": "first"}})");
  east.create_database(sample::database("second"));
  set_parameter(kA, "note", "1");
  capture();
  route();
  set_parameter(kA, "note", "2");
  capture();
  set_rules(R"({"shop.*": {"targetDatabase": "second"}})");
  route();
  start_with(R"({"shop.*": {"targetDatabase": "third"}})");

  EXPECT_EQ(parameter_on_target({"third", "a"}, "note"), "2");
  for (const std::string database : {"first", "second"})
    EXPECT_FALSE(east.table({database, "a"})) << database;
}

/// A bulk task has finished, and another is running.
struct SharedCommit : ReplayTest {
  Running& add_bulk() {
    return tasks.add({.bulk = true},
                     {replay_options, kA, Target(east, nullptr), *own_store, guard,
                      Journal("east", clock.now(), {})},
                     clock.now());
  }

  SharedCommit() { first.finished = true; }

  std::unique_ptr<ReplayStore> own_store = store.lease_replay(kRoute);
  DropGuard guard{{}, "", clock};
  RunningTasks tasks{100};
  Running& first = add_bulk();
  Running& second = add_bulk();
};

TEST_F(SharedCommit, ItFreesItsWorkerAndWaitsForTheOther) {
  EXPECT_EQ(tasks.busy_workers(), 1);
  EXPECT_THAT(tasks.take_small(clock.now()), IsEmpty());
  second.finished = true;
  EXPECT_THAT(tasks.take_small(clock.now()), SizeIs(2));
}

TEST_F(SharedCommit, ItDoesNotWaitLong) {
  EXPECT_THAT(tasks.take_small(clock.now() + RunningTasks::kCommitSharedWithin), SizeIs(1));
}

TEST_F(SharedCommit, LargeTasksAreCommittedOneByOne) {
  const PackedEvent event{{}, PackedText("", nullptr)};
  first.assignment.events.assign(101, event);
  second.assignment.events.assign(102, event);
  second.finished = true;
  EXPECT_THAT(tasks.take_small(clock.now()), IsEmpty());
  for (const size_t events : {101, 102}) {
    const std::list<Running> taken = tasks.take_one_large();
    ASSERT_THAT(taken, SizeIs(1));
    EXPECT_THAT(taken.front().assignment.events, SizeIs(events));
  }
  EXPECT_TRUE(tasks.empty());
}

TEST_F(SharedCommit, AQuietTableDoesNotWait) {
  first.assignment.bulk = false;
  EXPECT_THAT(tasks.take_small(clock.now()), SizeIs(1));
}

}  // namespace
}  // namespace hms_sync
