#include "replay/schedule/scheduler.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "base/encoding.h"
#include "replay/ports.h"

namespace hms_sync {
namespace {

struct SchedulerTest : testing::Test {
  void add(const std::string& table, StatementType type, int count = 1) {
    for (; count > 0; --count) {
      ++sequence;
      scheduler.add({.entry = {.sequence = sequence,
                               .offsets = {sequence},
                               .type = type,
                               .subject = {"shop", table}}});
    }
  }

  Scheduler scheduler{500};
  std::int64_t sequence = 0;
};

TEST_F(SchedulerTest, ATableThatIsALittleBehindTakesTheWorkerThatBulkWorkMayNot) {
  add("busy", StatementType::kAddPartition, 1000);
  add("copied", StatementType::kSnapshot);
  add("quiet", StatementType::kAddPartition, 20);

  const std::vector<Assignment> taken = scheduler.take(3, 0);
  ASSERT_EQ(taken.size(), 1);
  EXPECT_EQ(taken[0].lanes[0].table, "quiet");
  EXPECT_EQ(taken[0].events.size(), 20);
}

TEST_F(SchedulerTest, TheRestOfABacklogLeavesThatWorkerFree) {
  add("busy", StatementType::kAddPartition, 600);
  scheduler.finish(scheduler.take(1, 1).at(0));
  EXPECT_THAT(scheduler.take(1, 0), testing::IsEmpty());

  const Assignment rest = scheduler.take(1, 1).at(0);
  add("busy", StatementType::kAddPartition, 20);
  scheduler.finish(rest);
  EXPECT_EQ(scheduler.take(1, 0).size(), 1) << "the table is quiet again";
}

TEST_F(SchedulerTest, TheLastFewEventsOfABacklogAreBulkToo) {
  add("busy", StatementType::kAddPartition, 503);
  scheduler.finish(scheduler.take(1, 1).at(0));
  add("quiet", StatementType::kAddPartition, 6);

  EXPECT_EQ(scheduler.take(1, 0).at(0).lanes[0].table, "quiet");
  EXPECT_THAT(scheduler.take(1, 0), testing::IsEmpty());
  EXPECT_EQ(scheduler.take(1, 1).at(0).events.size(), 3);
}

TEST_F(SchedulerTest, AStreamOfNewTablesDoesNotStarveABusyOne) {
  add("busy", StatementType::kAddPartition, 1500);
  int turns_of_busy = 0;
  for (int turn = 0; turn < 8; ++turn) {
    add("copied" + std::to_string(turn), StatementType::kSnapshot);
    const Assignment assignment = scheduler.take(1, 1).at(0);
    turns_of_busy += assignment.lanes[0].table == "busy" ? 1 : 0;
    scheduler.finish(assignment);
  }
  EXPECT_EQ(turns_of_busy, 3);
}

TEST_F(SchedulerTest, ABacklogTakesLittleMemoryAndComesBackWhole) {
  std::string common;
  for (int number = 0; number < 1000; ++number) common += std::to_string(number * 7919);
  const auto payload_of = [&](Sequence each) {
    return each == 50 ? "" : common + std::to_string(each.number());
  };
  while (++sequence <= 100) {
    scheduler.add({{.sequence = sequence,
                    .offsets = {sequence},
                    .type = StatementType::kAddPartition,
                    .subject = {"shop", "busy"}},
                   payload_of(sequence)});
  }
  EXPECT_LT(scheduler.bytes(), 100 * common.size() / 4);

  const Assignment assignment = scheduler.take(1, 1).at(0);
  ASSERT_EQ(assignment.events.size(), 100);
  for (const PackedEvent& received : assignment.events) {
    EXPECT_EQ(received.payload.unpack(), payload_of(received.entry.sequence));
  }
  scheduler.finish(assignment);
  EXPECT_EQ(scheduler.bytes(), 0);
}

TEST_F(SchedulerTest, TheUsualReadAheadHoldsABacklogOfTwentyThousandWhileSomeOfItIsApplied) {
  std::string definitions;
  for (int number = 0; definitions.size() < 4000; ++number) {
    definitions += name_based_uuid(std::to_string(number));
  }
  while (++sequence <= 20'000) {
    const std::string own = std::to_string(sequence);
    scheduler.add({{.sequence = sequence,
                    .offsets = {sequence},
                    .type = StatementType::kAddPartition,
                    .subject = {"shop", "busy" + std::to_string(sequence % 20)}},
                   fmt::format("{}{}{}", name_based_uuid(own + "id"), definitions, own)});
  }
  EXPECT_EQ(scheduler.take(5, 5).size(), 5);
  EXPECT_LT(scheduler.bytes(), ReplayOptions().read_ahead_bytes);
}

}  // namespace
}  // namespace hms_sync
