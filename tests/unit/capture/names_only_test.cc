// A source whose log, as on Hive 1.2, holds only names.
#include <gmock/gmock.h>

#include "base/errors.h"
#include "support/rig.h"

namespace hms_sync {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

struct NamesOnlyTest : testing::Test, Rig {
  NamesOnlyTest() : Rig(HiveVersion::k1) {
    create(orders);
    add_partitions(orders, {"1", "2"});
    set_rules(R"({"shop.*": {}})");
    settle();
    take_writes();
  }

  const TableName orders{"shop", "orders"};
};

TEST_F(NamesOnlyTest, ChangesOfPartitionsAreReadAndApplied) {
  add_partitions(orders, {"3"});
  alter_partition(orders, "1", "new");
  drop_partition(orders, "2");
  settle();
  EXPECT_THAT(partitions_on_target(orders), ElementsAre("day=1", "day=3"));
  EXPECT_THAT(statuses(orders), testing::IsSupersetOf({"Success", "Success", "Success"}));
}

TEST_F(NamesOnlyTest, ARenameOutOfTheRulesThatCouldNotBeReadDropsNothingByItself) {
  set_rules(R"({"shop.*": {}, "shop.tmp": {"exclude": true}})");
  settle();
  rename(orders, {"shop", "tmp"});
  rename({"shop", "tmp"}, orders);
  before_call = [](const Call& call) {
    if (call.hop == "west" && call.subject.table == "tmp") throw Refused("access denied");
  };
  settle();
  EXPECT_EQ(take_writes()["drop_table"], 0);
  EXPECT_THAT(partitions_on_target(orders), ElementsAre("day=1", "day=2"));
}

TEST_F(NamesOnlyTest, ARunBeginsAgainWhenItsNameIsGivenToAnotherTable) {
  const TableName carts{"shop", "carts"};
  const TableName spare{"shop", "spare"};
  create(carts);
  add_partitions(carts, {"0", "2"});
  set_parameter(carts, "loaded", "0 and 2");
  settle();
  capture_options.partitions_per_piece = 1;
  capture_options.pieces_in_flight = 1;
  restart();
  store.resync(kRoute, {"shop", "orders"}, Purpose::kBulkRepair);
  capture();
  rename(orders, spare);
  rename(carts, orders);
  rename(spare, carts);
  bool was_ahead = false;
  before_call = [&](const Call&) {
    was_ahead = was_ahead || (!parameter_on_target(orders, "loaded").empty() &&
                              partitions_on_target(orders).front() != "day=0");
  };
  settle();
  EXPECT_FALSE(was_ahead);
  EXPECT_THAT(partitions_on_target(orders), ElementsAre("day=0", "day=2"));
  EXPECT_EQ(parameter_on_target(orders, "loaded"), "0 and 2");
}

TEST_F(NamesOnlyTest, ATableThatIsReadAheadOfItsDatabasesDropIsNotDropped) {
  const TableName carts{"shop", "carts"};
  create(carts);
  for (const TableName& name : {carts, orders}) west.drop_table(name);
  west.drop_database("shop");
  hive::Database successor = sample::database("shop");
  successor.parameters["life"] = "second";
  west.create_database(successor);
  create(carts);
  add_partitions(carts, {"1"});
  before_call = [&](const Call& call) {
    EXPECT_FALSE(call.name == "drop_database" ||
                 (call.name == "drop_table" && call.subject == carts));
  };
  settle();
  EXPECT_THAT(tables_on_target(), ElementsAre("carts"));
  EXPECT_THAT(partitions_on_target(carts), ElementsAre("day=1"));
  EXPECT_EQ(east.database("shop")->parameters.at("life"), "second");
  EXPECT_TRUE(wait({"shop", "*"}).in_sync());
}

TEST_F(NamesOnlyTest, ADropThatFailedDropsNothing) {
  west.log_failure(StatementType::kDropPartition, orders, {{"1"}});
  west.log_failure(StatementType::kDropTable, orders);
  west.log_failure(StatementType::kDropDatabase, {"shop", ""});
  settle();
  EXPECT_THAT(take_writes(), IsEmpty());
}

TEST_F(NamesOnlyTest, ADropThatFailedDoesNotExplainThatTheSourceThenListsNothing) {
  west.log_failure(StatementType::kDropTable, orders);
  before_call = [&](const Call& call) {
    if (call.hop != "postgres" || !call.writes || !west.table(orders)) return;
    west.set_logging(false);
    west.drop_table(orders);
  };
  settle();
  EXPECT_THAT(tables_on_target(), ElementsAre("orders"));
  EXPECT_THAT(held(orders, DropKind::kTable), testing::SizeIs(1));
}

TEST_F(NamesOnlyTest, TheDropOfADatabasesLastTableIsHeldAndAnyOtherIsMade) {
  const TableName carts{"shop", "carts"};
  create(carts);
  settle();
  west.drop_table(carts);
  settle();
  west.drop_table(orders);
  settle();
  EXPECT_THAT(tables_on_target(), ElementsAre("orders"));
  EXPECT_THAT(held(orders, DropKind::kTable), testing::SizeIs(1));
}

TEST_F(NamesOnlyTest, ARenameOutOfTheRulesSparesTheCopyOfALaterTable) {
  west.create_database(sample::database("attic"));
  rename(orders, {"attic", "orders"});
  create(orders);
  settle();
  EXPECT_FALSE(take_writes().contains("drop_table"));
  EXPECT_THAT(partitions_on_target(orders), IsEmpty());
}

TEST_F(NamesOnlyTest, ARenamedPartitionIsFoundEvenIfItsOldNameIsTakenAtOnce) {
  west.rename_partition(orders, {"1"}, {"7"});
  settle();
  EXPECT_THAT(partitions_on_target(orders), ElementsAre("day=2", "day=7"));

  west.rename_partition(orders, {"2"}, {"8"});
  add_partitions(orders, {"2"});
  settle();
  EXPECT_THAT(partitions_on_target(orders), ElementsAre("day=2", "day=7", "day=8"));
}

TEST_F(NamesOnlyTest, APropertyThatWasReadLateDoesNotOvertakeItsPartitions) {
  set_parameter(orders, "done", "2");
  add_partitions(orders, {"3"});
  set_parameter(orders, "done", "3");
  before_call = [&](const Call& /*call*/) {
    if (parameter_on_target(orders, "done") != "3") return;
    EXPECT_THAT(partitions_on_target(orders), testing::Contains("day=3"));
  };
  settle();
  EXPECT_EQ(parameter_on_target(orders, "done"), "3");
}

TEST_F(NamesOnlyTest, CommitsThatAreDeliveredAgainDoNotMoveAnIcebergPointerBack) {
  const TableName ice{"shop", "ice"};
  hive::Table table = sample::table(ice, {});
  table.parameters["metadata_location"] = "file:/warehouse/1.json";
  west.create_table(table);
  set_rules(R"({"shop.*": {"iceberg": "share"}})");
  settle();
  for (const char* pointer : {"file:/warehouse/2.json", "file:/warehouse/3.json"}) {
    table.parameters["previous_metadata_location"] =
        std::exchange(table.parameters["metadata_location"], pointer);
    west.alter_table(ice, table);
    capture();
  }

  std::vector<std::string> pointers;
  bool has_failed = false;
  before_call = [&](const Call& call) {
    pointers.push_back(parameter_on_target(ice, "metadata_location"));
    if (call.name == "commit" && pointers.back().ends_with("3.json") &&
        !std::exchange(has_failed, true))
      throw Unavailable("postgres", "down");
  };
  settle();
  EXPECT_TRUE(has_failed);
  EXPECT_TRUE(std::ranges::is_sorted(pointers));
  EXPECT_EQ(state_of(ice), "in_sync");
}

}  // namespace
}  // namespace hms_sync
