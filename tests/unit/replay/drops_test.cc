#include "catalog/marks.h"
#include "unit/replay/replay_fixture.h"

namespace hms_sync {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

TEST_F(ReplayTest, WhatAnUndoneRehearsalAddedIsDroppedEvenIfACheckFindsItFirst) {
  add_partitions(kA, {"1"});
  settle();
  std::vector added{sample::partition(*east.table(kA), {"rehearsed"}),
                    sample::partition(*east.table(kA), {"unexplained"})};
  added.front().parameters[kGivenUpBy] = "east";
  east.add_all(kA, added);

  store.resync(kRoute, kA.as<TablePattern>(), Purpose::kScheduledCheck);
  settle();
  EXPECT_EQ(partitions_on_target(kA), (std::vector<std::string>{"day=1", "day=unexplained"}));
  EXPECT_EQ(held(kA, DropKind::kPartitions), std::set<std::string>{"day=unexplained"});
}

TEST_F(ReplayTest, ABurstOfDropsIsHeldAcrossARestartUntilApproved) {
  replay_options.drop_limits.tables = 1;
  restart();
  for (const TableName& name : {kA, kB}) {
    west.drop_table(name);
    settle();
    restart();
  }
  EXPECT_THAT(tables_on_target(), ElementsAre("b", "big"));
  EXPECT_THAT(statuses(kB), ElementsAre("Held"));

  decide(kB);
  settle();
  EXPECT_THAT(tables_on_target(), ElementsAre("big"));
  EXPECT_THAT(statuses(kB), ElementsAre("Superseded"));
  EXPECT_EQ(rows().archive.size(), 2);
}

TEST_F(ReplayTest, DropsThatAreSpreadOutPass) {
  replay_options.drop_limits.partitions = 1;
  restart();
  add_partitions(kA, days(3));
  for (const std::string& day : days(3)) {
    drop_partition(kA, day);
    settle(11min);
  }
  EXPECT_THAT(partitions_on_target(kA), IsEmpty());
}

TEST_F(ReplayTest, EachDropPolicyHasItsStatus) {
  start_with(R"({"shop.a": {"onDrop": "hold"}, "shop.b": {"onDrop": "ignore"}, "shop.big": {}})");
  for (const TableName& name : {kA, kB, kBig}) west.drop_table(name);
  settle();
  EXPECT_THAT(tables_on_target(), ElementsAre("a", "b"));
  EXPECT_THAT(statuses(kA), ElementsAre("Held"));
  EXPECT_THAT(statuses(kB), ElementsAre("Skipped"));
  EXPECT_THAT(statuses(kBig), ElementsAre("Success"));
}

TEST_F(ReplayTest, AnApprovalCoversNoMoreThanWasShown) {
  add_partitions(kA, days(5));
  start_with(R"({"shop.*": {"onDrop": "hold"}})");
  drop_partition(kA, "1");
  settle();
  decide(kA);
  west.set_logging(false);
  drop_partition(kA, "2");
  drop_partition(kA, "3");
  settle();
  EXPECT_THAT(partitions_on_target(kA), SizeIs(4));
  EXPECT_THAT(held(kA, DropKind::kPartitions), ElementsAre("day=2", "day=3"));

  decide(kA);
  west.drop_table(kA);
  settle();
  EXPECT_THAT(held(kA, DropKind::kTable), SizeIs(1));
}

TEST_F(ReplayTest, AnApprovalCoversNoMoreInOtherPiecesOfARun) {
  add_partitions(kBig, days(900));
  start_with(R"({"shop.*": {"onDrop": "hold"}})");
  drop_partition(kBig, "1");
  settle();
  decide(kBig);
  west.set_logging(false);
  for (const char* day : {"5", "9"}) drop_partition(kBig, day);
  settle();
  EXPECT_THAT(partitions_on_target(kBig), SizeIs(899));
  EXPECT_THAT(held(kBig, DropKind::kPartitions), ElementsAre("day=5", "day=9"));
}

/// The target has a database `mart` of its own, with its function `theirs` and the route's `ours`.
struct SharedDatabaseTest : ReplayTest {
  SharedDatabaseTest() {
    hive::Database own = sample::database("mart");
    own.__set_description("the target's");
    east.create_database(own);
    east.create_function(sample::function("mart", "theirs"));
    west.create_database(sample::database("mart"));
    west.create_function(sample::function("mart", "ours"));
  }

  void drop_on_source() {
    ASSERT_THAT(east.functions("mart"), SizeIs(2));
    west.drop_function("mart", "ours");
    west.drop_database("mart");
    settle();
  }

  void expect_only_theirs() {
    EXPECT_THAT(east.functions("mart"),
                ElementsAre(testing::Field(&hive::Function::functionName, "theirs")));
  }

  const TableName mart{"mart", ""};
};

TEST_F(SharedDatabaseTest, TheHeldDropOfAFunctionOutlastsTheDropOfItsDatabase) {
  start_with(R"({"mart.*": {"onDrop": "hold"}})");
  drop_on_source();
  EXPECT_THAT(held(mart, DropKind::kFunctions), ElementsAre("ours"));
  decide(mart);
  settle();
  expect_only_theirs();
  EXPECT_THAT(rows().doubts, IsEmpty());
}

TEST_F(SharedDatabaseTest, ACheckFindsTheFunctionsOfADatabaseWhoseDropWasNotLogged) {
  replay_options.drift_repair = DriftRepair::kAll;
  start_with(R"({"mart.*": {}})");
  west.set_logging(false);
  drop_on_source();
  store.resync(kRoute, {"mart", "*"}, Purpose::kScheduledCheck);
  settle();
  expect_only_theirs();
}

TEST_F(ReplayTest, TheApprovalOfOneFunctionCoversNoOther) {
  const TableName shop{"shop", ""};
  for (const char* name : {"f", "g"}) west.create_function(sample::function("shop", name));
  start_with(R"({"shop.*": {"onDrop": "hold"}})");
  west.drop_function("shop", "f");
  settle();
  EXPECT_THAT(held(shop, DropKind::kFunctions), ElementsAre("f"));

  decide(shop);
  west.set_logging(false);
  west.drop_function("shop", "g");
  settle();
  EXPECT_THAT(east.functions("shop"), SizeIs(1));
  EXPECT_THAT(held(shop, DropKind::kFunctions), ElementsAre("g"));

  decide(shop);
  settle();
  EXPECT_THAT(east.functions("shop"), IsEmpty());
}

TEST_F(ReplayTest, ADatabaseThatVanishedIsHeldTogetherWithItsTables) {
  router_options.check_every = 1h;
  restart();
  settle();
  west.set_logging(false);
  for (const TableName& name : {kA, kB, kBig}) west.drop_table(name);
  west.drop_database("shop");
  settle(1h);
  for (int retry = 0; retry < 8; ++retry) settle(2min);
  EXPECT_THAT(tables_on_target(), SizeIs(3));
  EXPECT_THAT(held({"shop", ""}, DropKind::kDatabase), ElementsAre(kItself, "a", "b", "big"));

  decide({"shop", ""});
  settle(15min);
  EXPECT_EQ(east.database("shop"), std::nullopt);
}

TEST_F(ReplayTest, TheApprovalOfADatabaseLeavesARejectedTable) {
  start_with(R"({"shop.*": {"onDrop": "hold"}})");
  for (const TableName& name : {kA, kB, kBig}) west.drop_table(name);
  west.drop_database("shop");
  settle();
  decide(kB, DropDecision::kRejected);
  decide({"shop", ""});
  settle(10min);
  EXPECT_THAT(tables_on_target(), ElementsAre("b"));

  decide(kB);
  settle(30min);
  EXPECT_EQ(east.database("shop"), std::nullopt);
}

TEST_F(ReplayTest, ARetryMayDropJustWhatItsFirstTryMight) {
  add_partitions(kA, days(2));
  settle();
  west.set_logging(false);
  drop_partition(kA, "1");
  const auto refuse_once = [&](const std::string& day) {
    add_partitions(kA, {day});
    east.refuse_partition("day=" + day);
    settle(0s);
    ASSERT_EQ(rows().doubts.at(kA).state, TableState::kHeld);
    east.accept_everything();
    settle(1min);
  };
  store.resync(kRoute, kA.as<TablePattern>(), Purpose::kScheduledCheck);
  refuse_once("3");
  EXPECT_THAT(partitions_on_target(kA), ElementsAre("day=1", "day=2", "day=3"));

  decide(kA);
  refuse_once("4");
  EXPECT_THAT(partitions_on_target(kA), ElementsAre("day=2", "day=3", "day=4"));
}

TEST_F(ReplayTest, PartitionsThatAnIgnoredDropLeftAreNoted) {
  add_partitions(kA, {"old"});
  start_with(R"({"shop.*": {"onDrop": "ignore"}})");
  west.drop_table(kA);
  create(kA);
  settle();
  const auto findings = rows().findings.at(kA);
  ASSERT_THAT(findings, SizeIs(1));
  EXPECT_THAT(findings.begin()->second.words, HasSubstr("day=old"));
}

TEST_F(ReplayTest, ARejectionOutlastsLaterApprovalsResyncsAndARename) {
  add_partitions(kA, days(3));
  start_with(R"({"shop.*": {"onDrop": "hold"}})");
  drop_partition(kA, "1");
  settle();
  decide(kA, DropDecision::kRejected);
  drop_partition(kA, "2");
  settle();
  EXPECT_THAT(held(kA, DropKind::kPartitions), ElementsAre("day=2"));
  decide(kA);
  settle();
  store.resync(kRoute, kA.as<TablePattern>());
  settle();
  const TableName renamed{"shop", "c"};
  rename(kA, renamed);
  settle(1h);
  EXPECT_THAT(partitions_on_target(renamed), ElementsAre("day=1", "day=3"));
  EXPECT_THAT(held(renamed, DropKind::kPartitions, DropDecision::kRejected), ElementsAre("day=1"));
}

TEST_F(ReplayTest, ADropThatGrowsCannotBeApprovedByItsOldId) {
  add_partitions(kA, days(2));
  start_with(R"({"shop.*": {"onDrop": "hold"}})");
  drop_partition(kA, "1");
  settle();
  const std::int64_t listed = rows().held_drops.find(kA)->at(0).id;
  drop_partition(kA, "2");
  settle();
  EXPECT_FALSE(store.decide_drop(kRoute, listed, DropDecision::kApproved));
}

TEST_F(ReplayTest, ARenameDoesNotExplainThatItsNewNameIsGoneToo) {
  const TableName renamed{"shop", "renamed"};
  rename(kA, renamed);
  capture();
  route();
  replay();
  west.set_logging(false);
  for (const TableName& name : {renamed, kB, kBig}) west.drop_table(name);
  settle();
  EXPECT_THAT(held(renamed, DropKind::kTable), ElementsAre(kItself));
  EXPECT_THAT(tables_on_target(), ElementsAre("b", "big", "renamed"));
}

TEST_F(ReplayTest, DroppedPartitionsAreArchivedFirst) {
  add_partitions(kA, days(2));
  settle();
  drop_partition(kA, "1");
  settle();
  const auto archive = rows().archive;
  ASSERT_THAT(archive, SizeIs(1));
  EXPECT_EQ(std::get<DropKind>(archive.begin()->first), DropKind::kPartitions);
  EXPECT_THAT(archive.begin()->second, ElementsAre(HasSubstr("shop.db/a/day=1")));
}

}  // namespace
}  // namespace hms_sync
