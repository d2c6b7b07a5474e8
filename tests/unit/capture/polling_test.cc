#include <gmock/gmock.h>

#include <utility>

#include "base/errors.h"
#include "support/rig.h"

namespace hms_sync {
namespace {

using namespace std::chrono_literals;
using enum StatementType;
using testing::ElementsAre;
using testing::Field;
using testing::IsEmpty;

const TableName kSales{"shop", "sales"};
const TableName kRefunds{"shop", "refunds"};

/// A rig that polls a source like Glue, and has copied `shop.sales` with two partitions.
struct PollingTest : testing::Test, Rig {
  PollingTest() {
    west.act_as_glue();
    create(kSales);
    add_partitions(kSales, {"1", "2"});
    set_rules(R"({"shop.*": {}})");
    start_polling({});
  }

  void start_polling(const PollingSettings& settings, size_t page_size = 100) {
    feed = &poll_source(settings, page_size);
    settle(1min);
    take_events();
  }

  /// The source's, but for pieces, since this was last called.
  std::vector<StatementType> take_events() {
    std::vector<StatementType> types;
    const auto state = store.locked();
    for (const auto& [sequence, event] : state->events) {
      if (sequence > taken && event.type != kSnapshot) types.push_back(event.type);
      taken = std::max(taken, sequence);
    }
    return types;
  }

  std::vector<StatementType> poll() {
    settle(1min);
    return take_events();
  }

  /// Capture's calls to the source that pass the test, while this much time goes by.
  std::int64_t count_calls(Duration time, const std::function<bool(const Call&)>& test) {
    std::int64_t count = 0;
    before_call = [&](const Call& call) { count += call.hop == "west" && test(call) ? 1 : 0; };
    for (const Time end = clock.now() + time; clock.now() < end; capture()) clock.advance(1s);
    before_call = nullptr;
    return count;
  }

  PollingFeed* feed = nullptr;
  Sequence taken = 0;
};

TEST_F(PollingTest, EachChangeOfATableBecomesItsOrdinaryEvent) {
  EXPECT_THAT(poll(), IsEmpty());
  create(kRefunds);
  EXPECT_THAT(poll(), ElementsAre(kCreateTable));
  set_parameter(kSales, "comment", "sold");
  EXPECT_THAT(poll(), ElementsAre(kAlterTable));
  add_partitions(kSales, {"3"});
  EXPECT_THAT(poll(), ElementsAre(kAddPartition));
  alter_partition(kSales, "1", "late");
  EXPECT_THAT(poll(), ElementsAre(kAlterPartition));
  drop_partition(kSales, "2");
  EXPECT_THAT(poll(), ElementsAre(kDropPartition));
  west.drop_table(kRefunds);
  EXPECT_THAT(poll(), ElementsAre(kDropTable));
  EXPECT_THAT(tables_on_target(), ElementsAre("sales"));
  EXPECT_THAT(partitions_on_target(kSales), ElementsAre("day=1", "day=3"));
}

TEST_F(PollingTest, EachChangeOfADatabaseBecomesItsOrdinaryEvent) {
  set_rules(R"({"*.*": {}})");
  poll();
  hive::Database attic = sample::database("attic");
  west.create_database(attic);
  EXPECT_THAT(poll(), ElementsAre(kCreateDatabase));
  attic.__set_description("old things");
  west.alter_database(attic);
  EXPECT_THAT(poll(), ElementsAre(kAlterDatabase));
  for (const std::string name : {"first", "second"}) {
    hive::Function function;
    function.__set_dbName("attic");
    function.__set_functionName(name);
    west.create_function(function);
    EXPECT_THAT(poll(), ElementsAre(kCreateFunction));
  }
  west.drop_function("attic", "first");
  EXPECT_THAT(poll(), ElementsAre(kDropFunction));
  west.drop_function("attic", "second");
  west.drop_database("attic");
  EXPECT_THAT(poll(), ElementsAre(kDropFunction, kDropDatabase));
}

TEST_F(PollingTest, PartitionsAreToldBeforeTheTablesProperties) {
  start_polling({}, 1);
  add_partitions(kSales, {"3", "4"});
  set_parameter(kSales, "loaded_through", "4");
  EXPECT_THAT(poll(), ElementsAre(kAddPartition, kAddPartition, kAlterTable));
}

TEST_F(PollingTest, ATableThatIsDroppedBetweenTwoPagesIsNotAlteredWithoutItsPartitions) {
  start_polling({}, 1);
  add_partitions(kSales, {"3", "4"});
  set_parameter(kSales, "loaded_through", "4");
  int pages = 0;
  before_call = [&](const Call& call) {
    if (call.hop != "west") return;
    if (call.name == "table") pages = 0;
    // After those that are known, so that none is missed.
    if (call.name == "partitions" && ++pages == 3) west.drop_table(kSales);
  };
  EXPECT_THAT(poll(), testing::Not(testing::Contains(kAlterTable)));
  EXPECT_EQ(west.find(kSales), nullptr);
}

TEST_F(PollingTest, APartitionThatIsReplacedBetweenTwoPollsLosesItsStatistics) {
  hive::ColumnStatisticsObj column;
  column.__set_colName("id");
  column.__set_colType("int");
  alter_partition(kSales, "1", "analyzed");
  west.set_statistics(kSales, {{"day=1", {column}}});
  poll();
  ASSERT_THAT(east.find(kSales)->statistics.at("day=1"), testing::SizeIs(1));

  drop_partition(kSales, "1");
  add_partitions(kSales, {"1"});
  EXPECT_THAT(poll(), ElementsAre(kAlterPartition));
  EXPECT_THAT(east.statistics(kSales, std::array<std::string, 1>{"id"},
                              std::array<std::string, 1>{"day=1"}),
              IsEmpty());
}

TEST_F(PollingTest, AStaleListingDropsNothing) {
  create(kRefunds);
  poll();
  const FakeMetastore::Backup whole = west.backup();
  FakeMetastore::Backup stale = whole;
  auto& tables = stale.catalog.at("shop").tables;
  tables.erase("refunds");
  tables.at("sales").partitions.erase("day=2");
  std::string_view last_call;
  before_call = [&](const Call& call) {
    // The first read of partitions after the table's own is its listing.
    const bool lists =
        call.name == "table_names" || (call.name == "partitions" && last_call == "table");
    if (call.subject == kSales) last_call = call.name;
    west.restore(lists ? stale : whole);
  };
  EXPECT_THAT(poll(), IsEmpty());
  before_call = nullptr;
}

TEST_F(PollingTest, TheSweepKeepsItsBudgetAndFavoursATableThatChangedLately) {
  for (int number = 0; number < 30; ++number) create({"shop", "idle" + std::to_string(number)});
  start_polling({.interval = 10s, .partition_requests_per_minute = 20});
  settle(72h);
  add_partitions(kSales, {"3"});
  ASSERT_TRUE(wait({"shop", "sales"}).in_sync());
  count_calls(5min, [](const Call&) { return false; });

  std::map<std::string, int> reads;
  const std::int64_t requests = count_calls(30min, [&](const Call& call) {
    if (call.name == "partitions") ++reads[call.subject.table];
    return !call.subject.table.empty();
  });
  EXPECT_NEAR(requests, 30 * 20, 20);
  EXPECT_GT(reads["idle7"], 0);
  EXPECT_GT(reads["sales"], 5 * reads["idle7"]);
}

TEST_F(PollingTest, APageThatWasNotCommittedIsRepeated) {
  add_partitions(kSales, {"3"});
  const Offset earlier = source_queue.end();
  const size_t notices = source_rows().notices.size();
  before_call = [failed = false](const Call& call) mutable {
    if (call.name == "commit" && !std::exchange(failed, true))
      throw Unavailable("postgres", "gone");
  };
  EXPECT_THAT(poll(), ElementsAre(kAddPartition));
  EXPECT_EQ(source_queue.end(), earlier + 2);
  EXPECT_EQ(source_rows().notices.size(), notices);
}

TEST_F(PollingTest, WhatChangedWhileNothingPolledIsMadeUpFor) {
  add_partitions(kSales, {"3"});
  drop_partition(kSales, "1");
  start_polling({});
  EXPECT_THAT(partitions_on_target(kSales), ElementsAre("day=2", "day=3"));
}

TEST_F(PollingTest, WhatCameJustBeforeTheFeedLearntOfItsRuleIsTold) {
  bool knows_rule = false;
  const auto wants = [&](const TableName& name) { return knows_rule || name == TableName{"shop"}; };
  PollingFeed lagging({.id = "west"}, west, {.interval = 1s}, wants, clock);
  const auto next_events = [&] {
    clock.advance(1s);
    return lagging.next(ChangeFeed::Search::kNone, [] { return true; }).events;
  };
  next_events();
  create(kRefunds);
  create({"attic", "boxes"});
  EXPECT_THAT(next_events(), IsEmpty());
  knows_rule = true;
  EXPECT_THAT(next_events(), testing::UnorderedElementsAre(Field(&Event::type, kCreateDatabase),
                                                           Field(&Event::type, kCreateTable),
                                                           Field(&Event::type, kCreateTable)));
}

TEST_F(PollingTest, AGlanceStillReadsTheTargetsLog) {
  evidence.weight_of_copy = 1000;
  watch_target();
  start_polling({});
  hive::Partition edited = east.find(kSales)->partitions.at("day=1");
  edited.parameters["edited"] = "yes";
  before_call = [&, done = false](const Call& call) mutable {
    if (call.hop == "west" && !std::exchange(done, true))
      east.alter_all(kSales, std::array{edited});
  };
  EXPECT_TRUE(wait({"shop", "*"}).in_sync());
  EXPECT_FALSE(east.find(kSales)->partitions.at("day=1").parameters.contains("edited"));
}

TEST_F(PollingTest, AWaitSeesWhatNoPollHasYet) {
  capture_options.partitions_per_look = 0;
  restart();
  alter_partition(kSales, "1", "late");
  EXPECT_TRUE(wait({"shop", "*"}).in_sync());
  EXPECT_TRUE(east.find(kSales)->partitions.at("day=1").parameters.contains("note"));
}

TEST_F(PollingTest, TheRequestsOfADayAreThoseThatAreMade) {
  create(kRefunds);
  add_partitions(kRefunds, {"1", "2", "3", "4", "5"});
  start_polling({.interval = 5min}, 2);
  poll();
  const std::int64_t in_an_hour = count_calls(1h, [](const Call&) { return true; });
  EXPECT_EQ(feed->requests_per_day(), 24 * in_an_hour);
}

}  // namespace
}  // namespace hms_sync
