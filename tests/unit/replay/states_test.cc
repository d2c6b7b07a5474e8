#include <gmock/gmock.h>

#include "base/errors.h"
#include "catalog/marks.h"
#include "support/sample_objects.h"
#include "unit/replay/replay_fixture.h"

namespace hms_sync {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

const TablePattern kJustA{"shop", "a"};
const TablePattern kShop{"shop", "*"};

struct StatesTest : ReplayTest {
  void edit_copy(const TableName& name) {
    hive::Table copy = east.table(name).value();
    copy.sd.cols.push_back(sample::column("x"));
    east.alter_table(name, copy);
  }
  void restart_with(DriftRepair repair, bool watches) {
    replay_options.drift_repair = repair;
    if (watches) watch_target();
    restart();
    settle();
  }
  void replace_table_during_its_run() {
    capture_options.partitions_per_piece = 1;
    capture_options.pieces_in_flight = 1;
    add_partitions(kA, days(3));
    start_with(R"({"shop.*": {}})");
    store.resync(kRoute, kJustA);
    capture();
    west.drop_table(kA);
    create(kA);
  }
};

TEST_F(StatesTest, AWaitMendsACopyThatWasDroppedFromTheTarget) {
  east.drop_table(kA);
  EXPECT_TRUE(wait(kJustA).in_sync());
  EXPECT_TRUE(east.table(kA));
}

TEST_F(StatesTest, AWaitNamesWhatItMayNotMend) {
  restart_with(DriftRepair::kOff, false);
  edit_copy(kA);
  EXPECT_EQ(wait(kShop).reason,
            "shop.a has drifted: the target has a column `x` that the source lacks");
  EXPECT_TRUE(wait({"shop", "b"}).in_sync());
}

struct UnloggedFunctionTest : StatesTest {
  void create_function() {
    west.set_logging(false);
    west.create_function(sample::function("shop", "f"));
    west.set_logging(true);
  }
};

TEST_F(UnloggedFunctionTest, AWaitForItsDatabaseBringsIt) {
  create_function();
  EXPECT_TRUE(wait(kJustA).in_sync());
  EXPECT_THAT(east.functions("shop"), IsEmpty());
  EXPECT_TRUE(wait(kShop).in_sync());
  EXPECT_EQ(east.functions("shop").size(), 1);
}

TEST_F(UnloggedFunctionTest, AWaitThatMayNotMendNamesIt) {
  restart_with(DriftRepair::kOff, false);
  create_function();
  EXPECT_EQ(wait(kShop).reason, "shop has drifted: the target lacks the function `f`");
  EXPECT_TRUE(wait({"shop", "?*"}).in_sync());
}

TEST_F(StatesTest, AWaitForALargeTableReadsNamesAndTheTargetsLog) {
  capture_options.partitions_per_look = 2;
  add_partitions(kA, days(9));
  restart_with(DriftRepair::kOff, true);
  int partitions_read = 0;
  before_call = [&](const Call& call) { partitions_read += call.name == "partitions" ? 1 : 0; };
  EXPECT_TRUE(wait(kJustA).in_sync());
  EXPECT_EQ(partitions_read, 0);

  std::vector<hive::Partition> moved = east.partitions(kA, std::array<std::string, 1>{"day=3"});
  moved[0].sd.location = "file:/elsewhere";
  east.alter_all(kA, moved);
  EXPECT_THAT(wait(kJustA).reason, HasSubstr("in the partition `day=3`, the location is"));
}

TEST_F(StatesTest, AWaitForALargeGlobReadsNoTableThatTheLogVouchesFor) {
  evidence.weight_of_copy = 1000;
  restart_with(DriftRepair::kOff, true);
  int tables_read = 0;
  before_call = [&](const Call& call) { tables_read += call.name == "table" ? 1 : 0; };
  EXPECT_TRUE(wait(kShop).in_sync());
  EXPECT_EQ(tables_read, 0);

  east.set_logging(false);
  east.drop_table(kB);
  EXPECT_EQ(wait(kShop).reason, "shop.b has drifted: the target lacks the table");
}

TEST_F(StatesTest, AnothersWriteIsMendedUnaskedAndTheRoutesOwnCostNoComparison) {
  restart_with(DriftRepair::kSafe, true);
  const std::int64_t requests = store.locked()->last_request;
  add_partitions(kA, days(3));
  alter_partition(kA, "1", "again");
  drop_partition(kA, "2");
  set_parameter(kA, "k", "v");
  create({"shop", "new"});
  west.drop_table(kB);
  settle();
  settle();
  EXPECT_EQ(store.locked()->last_request, requests);

  edit_copy(kA);
  settle(2s);
  EXPECT_EQ(east.table(kA).value().sd.cols, west.table(kA).value().sd.cols);
  EXPECT_EQ(state_of(kA), "in_sync");
}

TEST_F(StatesTest, AWriteWhoseEventHasExpiredIsNotTakenToExplainAnothers) {
  restart_with(DriftRepair::kOff, true);
  set_parameter(kA, "k", "v");
  capture();
  route();
  replay();
  east.expire_log(east.head());
  create({"shop", "new"});
  settle();
  settle();
  ASSERT_EQ(state_of(kA), "in_sync");

  edit_copy(kA);
  settle();
  EXPECT_EQ(state_of(kA), "drifted");
}

TEST_F(StatesTest, AnEventThatRewritesNothingDoesNotHideAnothersWrite) {
  restart_with(DriftRepair::kOff, true);
  const std::vector<std::function<void(const TableName&)>> changes{
      [&](const TableName& name) { west.announce_insert(name, {}, false); },
      [&](const TableName& name) {
        hive::ColumnStatisticsObj column;
        column.__set_colName("id");
        column.__set_colType("int");
        column.__set_statsData({});
        column.statsData.__set_longStats({});
        west.set_statistics(name, {{"", {column}}});
      }};
  for (size_t index = 0; index < changes.size(); ++index) {
    const TableName name{"shop", "t" + std::to_string(index)};
    west.create_table(sample::table(name, {}));
    settle();
    const std::int64_t head = west.head();
    bool has_raced = false;
    before_call = [&](const Call& call) {
      if (call.name == "constraints" && !std::exchange(has_raced, true)) changes[index](name);
    };
    edit_copy(name);
    settle();
    before_call = nullptr;
    ASSERT_GT(west.head(), head) << index;
    EXPECT_THAT(reason_of(name), HasSubstr("a column `x`")) << index;
  }
}

TEST_F(StatesTest, ALookThatIsGivenUpHalfwayForgetsNothingThatIsKept) {
  capture_options.partitions_per_look = 2;
  capture_options.names_per_piece = 2;
  start_with(R"({"shop.*": {"onDrop": "ignore"}})");
  add_partitions(kA, days(9));
  drop_partition(kA, "9");
  settle();
  ASSERT_EQ(state_of(kA), "kept");
  int times_forgotten = 0;
  before_call = [&](const Call&) { times_forgotten += state_of(kA) == "kept" ? 0 : 1; };
  EXPECT_FALSE(wait(kJustA).in_sync());
  before_call = nullptr;
  EXPECT_EQ(times_forgotten, 0);

  add_partitions(kA, {"9"});
  EXPECT_TRUE(wait(kJustA).in_sync());
}

TEST_F(StatesTest, ACheckThatIsHalfwayForgetsNothingThatIsKept) {
  capture_options.partitions_per_piece = 2;
  start_with(R"({"shop.*": {"onDrop": "ignore"}})");
  add_partitions(kA, days(9));
  drop_partition(kA, "9");
  settle();
  ASSERT_EQ(state_of(kA), "kept");
  int times_forgotten = 0;
  before_call = [&](const Call&) { times_forgotten += state_of(kA) == "kept" ? 0 : 1; };
  store.resync(kRoute, kJustA, Purpose::kCheck);
  settle();
  before_call = nullptr;
  EXPECT_EQ(times_forgotten, 0);

  add_partitions(kA, {"9"});
  store.resync(kRoute, kJustA, Purpose::kCheck);
  settle();
  EXPECT_EQ(state_of(kA), "in_sync");
}

TEST_F(StatesTest, ACheckThatARepairOvertakesForgetsNothingThatIsKept) {
  capture_options.partitions_per_piece = 2;
  capture_options.pieces_in_flight = 2;
  start_with(R"({"shop.*": {"onDrop": "ignore"}})");
  add_partitions(kA, days(9));
  drop_partition(kA, "4");
  settle();
  edit_copy(kA);
  store.resync(kRoute, kJustA, Purpose::kScheduledCheck);
  for (int round = 0; round < 10; ++round) {
    clock.advance(1s);
    capture();
    route();
    replay();
  }
  EXPECT_THAT(east.table(kA)->sd.cols, testing::SizeIs(1));
  EXPECT_EQ(state_of(kA), "kept");
}

TEST_F(StatesTest, ACheckThatIsHalfwayForgetsNoDrift) {
  capture_options.partitions_per_piece = 2;
  replay_options.drift_repair = DriftRepair::kOff;
  start_with(R"({"shop.*": {}})");
  add_partitions(kA, days(9));
  settle();
  const auto lost = east.partitions(kA, std::array<std::string, 1>{"day=8"});
  east.drop_partitions(kA, std::array<std::string, 1>{"day=8"});
  store.resync(kRoute, kJustA, Purpose::kScheduledCheck);
  settle();
  ASSERT_EQ(state_of(kA), "drifted");
  int times_forgotten = 0;
  before_call = [&](const Call&) { times_forgotten += state_of(kA) == "drifted" ? 0 : 1; };
  store.resync(kRoute, kJustA, Purpose::kScheduledCheck);
  settle();
  before_call = nullptr;
  EXPECT_EQ(times_forgotten, 0);

  east.add_all(kA, lost);
  store.resync(kRoute, kJustA, Purpose::kScheduledCheck);
  settle();
  EXPECT_EQ(state_of(kA), "in_sync");
}

TEST_F(StatesTest, ATableThatIsRenamedOntoAKeptOneGetsItsPartitionsBeforeItsProperties) {
  start_with(R"({"shop.*": {"onDrop": "ignore"}})");
  add_partitions(kA, days(2));
  west.drop_table(kB);
  settle();
  rename(kA, kB);
  set_parameter(kB, "done", "2");
  capture();
  route();
  replay();
  EXPECT_EQ(parameter_on_target(kB, "done"), "");
  settle();
  EXPECT_EQ(parameter_on_target(kB, "done"), "2");
  EXPECT_THAT(partitions_on_target(kB), ElementsAre("day=1", "day=2"));
}

TEST_F(StatesTest, ADroppedDatabaseThatAForeignCommitKeepsAsksForNoApproval) {
  router_options.check_every = 1min;
  start_with(R"({"shop.*": {"iceberg": "share"}})");
  set_parameter(kA, "metadata_location", "file:/0.json");
  settle();
  hive::Table copy = east.table(kA).value();
  copy.parameters["metadata_location"] = "file:/theirs.json";
  east.alter_table(kA, copy);
  for (const TableName& name : {kA, kB, kBig}) west.drop_table(name);
  west.drop_database("shop");
  for (int round = 0; round < 20; ++round) settle(1min);
  EXPECT_EQ(state_of(kA), "kept");
  EXPECT_EQ(state_of({"shop", ""}), "kept");
}

TEST_F(StatesTest, ACopyWhoseOriginalTheOppositeRouteTakesOverIsNamed) {
  west.alter_table(kA, as_copy(west.table(kA).value(), "east"));
  settle();
  EXPECT_EQ(state_of(kA), "drop_held");
}

TEST_F(StatesTest, AnEmptyPieceLeavesPropertiesToTheAlterThatFollowsIt) {
  replace_table_during_its_run();
  capture();
  route();
  replay();
  add_partitions(kA, {"9"});
  set_parameter(kA, "done", "9");
  bool was_ahead = false;
  before_call = [&](const Call&) {
    was_ahead =
        was_ahead || (parameter_on_target(kA, "done") == "9" && partitions_on_target(kA).empty());
  };
  settle();
  before_call = nullptr;
  EXPECT_FALSE(was_ahead);
  EXPECT_EQ(parameter_on_target(kA, "done"), "9");
}

TEST_F(StatesTest, ARunDoesNotGoOnWithTheNextTableOfItsName) {
  replace_table_during_its_run();
  // As when a poll had yet to see them, and its process died.
  west.set_logging(false);
  add_partitions(kA, {"0", "9"});
  set_parameter(kA, "done", "0 and 9");
  settle();
  EXPECT_THAT(partitions_on_target(kA), ElementsAre("day=0", "day=9"));
  EXPECT_EQ(parameter_on_target(kA, "done"), "0 and 9");
}

TEST_F(StatesTest, ARejectedDropIsKeptAndAnIgnoredOneToo) {
  start_with(R"({"shop.a": {"onDrop": "hold"}, "shop.*": {"onDrop": "ignore"}})");
  add_partitions(kBig, days(2));
  settle();
  west.drop_table(kA);
  west.drop_table(kB);
  drop_partition(kBig, "1");
  settle();
  EXPECT_EQ(state_of(kA), "drop_held");
  decide(kA, DropDecision::kRejected);
  settle();
  for (const TableName& name : {kA, kB, kBig}) EXPECT_EQ(state_of(name), "kept") << name.text();
  EXPECT_THAT(wait(kShop).reason, HasSubstr("shop.big is kept"));
  EXPECT_TRUE(wait(kShop, {TableState::kKept}).in_sync());
  EXPECT_TRUE(wait({"shop", "b"}, {TableState::kKept}).in_sync());

  add_partitions(kBig, {"1"});
  EXPECT_TRUE(wait(kShop).in_sync());
}

TEST_F(StatesTest, AHeldDropEndsWhenThePartitionIsAddedAgain) {
  start_with(R"({"shop.*": {"onDrop": "hold"}})");
  add_partitions(kA, days(2));
  settle();
  drop_partition(kA, "1");
  add_partitions(kA, {"1"});
  settle();
  EXPECT_THAT(rows().held_drops.all(), IsEmpty());
  EXPECT_EQ(state_of(kA), "in_sync");
}

TEST_F(StatesTest, ALastSnapshotThatIsTakenBackStartsTheCopy) {
  const TableName later{"attic", "t"};
  create(later);
  start_with(R"({"attic.*": {"lastSnapshot": "2262-01-01"}})");
  EXPECT_EQ(state_of(later), "not_started");
  EXPECT_TRUE(rows().requests.empty());
  start_with(R"({"attic.*": {}})");
  EXPECT_EQ(state_of(later), "in_sync");
}

TEST_F(StatesTest, ForgettingLeavesAnExcludedCopyToTheTargetOrDropsIt) {
  start_with(R"({"shop.big": {}})");
  EXPECT_EQ(state_of(kA), "left_behind");
  forget(kA, false);
  forget(kB, true);
  forget(kBig, true);
  EXPECT_THAT(tables_on_target(), ElementsAre("a", "big"));
  EXPECT_THAT(path_of(east.table(kA).value()), IsEmpty());
  EXPECT_EQ(east.table(kA).value().tableType, "EXTERNAL_TABLE");
  EXPECT_EQ(rows().archive.size(), 1U);
  EXPECT_EQ(state_of(kA) + state_of(kB), "");
}

TEST_F(StatesTest, AStaleCopyIsSkippedOnceItIsForgotten) {
  set_parameter(kA, "transactional", "true");
  settle();
  EXPECT_EQ(state_of(kA), "stale");
  forget(kA, true);
  EXPECT_EQ(state_of(kA), "skipped");
  EXPECT_FALSE(east.table(kA));
}

TEST_F(StatesTest, PropertiesWaitForARefusedPartitionWhileOthersPass) {
  east.refuse_partition("day=2");
  add_partitions(kA, days(3));
  set_parameter(kA, "last_commit_time_sync", "3");
  settle();
  add_partitions(kA, {"4"});
  settle(1h);
  EXPECT_THAT(partitions_on_target(kA), ElementsAre("day=1", "day=3", "day=4"));
  EXPECT_EQ(parameter_on_target(kA, "last_commit_time_sync"), "");
  EXPECT_EQ(state_of(kA), "held");

  east.accept_everything();
  settle(1h);
  EXPECT_EQ(parameter_on_target(kA, "last_commit_time_sync"), "3");
  EXPECT_EQ(state_of(kA), "in_sync");
}

TEST_F(StatesTest, AFirstCopyHasOnlyThePropertiesThatReadingNeedsUntilItsPartitionsAreThere) {
  const TableName hudi{"attic", "t"};
  create(hudi);
  add_partitions(hudi, days(3));
  set_parameter(hudi, "spark.sql.sources.provider", "parquet");
  set_parameter(hudi, "done_up_to", "3");
  std::vector<std::string> seen;
  before_call = [&](const Call& call) {
    if (call.name != "add_partitions") return;
    seen.push_back(parameter_on_target(hudi, "spark.sql.sources.provider") +
                   parameter_on_target(hudi, "done_up_to"));
  };
  capture_options.partitions_per_piece = 2;
  settle();
  start_with(R"({"attic.*": {}})");
  EXPECT_THAT(seen, ElementsAre("parquet", "parquet"));
  EXPECT_EQ(parameter_on_target(hudi, "done_up_to"), "3");
}

TEST_F(StatesTest, AHeldTableIsRetriedWithoutListingItsPartitions) {
  const TableName theirs{"shop", "theirs"};
  east.create_table(sample::table(theirs, {"hour"}));
  create(theirs);
  east.refuse_partition("day=2");
  add_partitions(kA, days(3));
  settle();
  store.resync(kRoute, kEveryTable);
  settle();
  int listings = 0;
  before_call = [&](const Call& call) { listings += call.name == "partition_names" ? 1 : 0; };
  for (int retry = 0; retry < 5; ++retry) settle(1h);
  EXPECT_EQ(listings, 0);
  EXPECT_GE(rows().doubts.at(theirs).attempts, 5);
  EXPECT_EQ(rows().requests.of(theirs).size(), 1U);
  EXPECT_EQ(state_of(theirs) + " " + state_of(kA), "conflict held");
}

TEST_F(StatesTest, ABurstOfRefusedEventsDoesNotPutOffTheRetry) {
  before_call = [](const Call& call) {
    if (call.writes && call.hop == kRoute.target && call.subject == kA)
      throw Refused("an earlier write is still running");
  };
  for (int swap = 0; swap < 6; ++swap) {
    rename(kA, {"shop", "aside"});
    settle(0s);
    rename({"shop", "aside"}, kA);
    set_parameter(kA, "revision", std::to_string(swap));
    settle(0s);
  }
  ASSERT_EQ(state_of(kA), "held");
  ASSERT_GE(rows().doubts.at(kA).attempts, 5);
  before_call = {};
  settle(2s);
  EXPECT_EQ(state_of(kA), "in_sync");
  EXPECT_EQ(parameter_on_target(kA, "revision"), "5");
}

TEST_F(StatesTest, ARepairGoesBeforeTheTablesOfABulkResync) {
  store.resync(kRoute, kEveryTable);
  store.resync(kRoute, kJustA);
  EXPECT_EQ(rows().requests.due(clock.now(), false).front().subject, kA);
}

}  // namespace
}  // namespace hms_sync
