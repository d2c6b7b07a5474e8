#include "base/time_text.h"
#include "catalog/marks.h"
#include "rules/record.h"
#include "unit/replay/replay_fixture.h"

namespace hms_sync {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

TEST_F(ReplayTest, AnEditOfARuleWithAnOldCutOffSettlesNoConflict) {
  const TableName own{"shop", "own"};
  start_with(R"({"shop.*": {"lastSnapshot": "2001-01-01"}})");
  east.create_table(sample::table(own));
  create(own);
  settle();
  start_with(R"({"shop.*": {"lastSnapshot": "2001-01-01", "onDrop": "hold"}})");
  EXPECT_EQ(rows().doubts.at(own).state, TableState::kConflict);
  EXPECT_THAT(east.table(own)->partitionKeys, IsEmpty());
}

TEST(ReplayAdoption, NothingIsAdoptedInAPromotedDatabase) {
  Rig rig;
  rig.create(kA);
  hive::Database promoted = sample::database("shop");
  promoted.parameters[kPromotedFrom] = Rig::kRoute.source;
  rig.east.create_database(promoted);
  rig.east.create_table(sample::table(kA));
  rig.settle(1h);
  rig.set_rules(R"({"shop.*": {"lastSnapshot": ")" + format_time(rig.clock.now()) + R"("}})");
  rig.settle();
  EXPECT_THAT(rig.take_writes(), IsEmpty());
  EXPECT_THAT(rig.rows().doubts.at(kA).reason, HasSubstr("promoted"));
}

TEST_F(ReplayTest, ATableWithAConstraintOfItsOwnIsNotAdopted) {
  const TableName own{"shop", "own"};
  create(own);
  east.create_table(*west.table(own));
  hive::Constraints key;
  hive::PrimaryKey& column = key.primaryKeys.emplace_back();
  column.__set_database(own.database);
  column.__set_table(own.table);
  column.__set_column("id");
  column.__set_name("theirs");
  east.add_constraints(key);
  settle();
  EXPECT_EQ(rows().doubts.at(own).state, TableState::kConflict);
  EXPECT_THAT(east.constraints(own).primaryKeys, testing::SizeIs(1));
}

TEST_F(ReplayTest, TheTargetsOwnTableIsLeftAloneUnlessTheRuleOverwrites) {
  const TableName own{"shop", "own"};
  east.create_table(sample::table(own));
  create(own);
  add_partitions(own, {"1"});
  settle();
  EXPECT_EQ(rows().doubts.at(own).state, TableState::kConflict);
  EXPECT_THAT(east.table(own)->partitionKeys, IsEmpty());

  start_with(R"({"shop.*": {"onConflict": "overwrite"}})");
  EXPECT_THAT(partitions_on_target(own), ElementsAre("day=1"));
}

TEST_F(ReplayTest, ACopyOfACopyThatCameBackIsHeldForAnOperator) {
  west.set_logging(false);
  west.alter_table(kA, as_copy(*west.table(kA), kRoute.target));
  store.resync(kRoute, kA.as<TablePattern>());
  settle();
  EXPECT_THAT(held(kA, DropKind::kTable), testing::SizeIs(1));

  decide(kA);
  settle();
  EXPECT_THAT(tables_on_target(), ElementsAre("b", "big"));
}

TEST(ReplayAdoption, LastSnapshotTakesOnlyWhatStoodThereAndLooksLikeACopy) {
  Rig rig;
  const TableName later{"shop", "later"};
  for (const TableName& name : {kA, kB, later}) rig.create(name);
  rig.add_partitions(kA, {"1"});
  rig.east.create_database(sample::database("shop"));
  rig.east.create_table(*rig.west.table(kA));
  hive::Table elsewhere = *rig.west.table(kB);
  elsewhere.sd.location = "file:/theirs";
  rig.east.create_table(elsewhere);
  rig.settle(1h);
  const std::string cut_off = format_time(rig.clock.now());
  rig.store.locked()->routes[Rig::kRoute].paused = true;
  rig.set_rules(R"({"shop.*": {"lastSnapshot": ")" + cut_off + R"("}})");
  rig.settle(1min);
  hive::Table lookalike = *rig.west.table(later);
  lookalike.parameters["theirs"] = "true";
  rig.east.create_table(lookalike);
  rig.store.locked()->routes[Rig::kRoute].paused = false;
  rig.settle();
  EXPECT_THAT(rig.partitions_on_target(kA), ElementsAre("day=1"));
  EXPECT_THAT(rig.rows().doubts, ElementsAre(testing::Key(kB), testing::Key(later)));
  EXPECT_EQ(rig.east.table(kB)->sd.location, "file:/theirs");
  EXPECT_EQ(rig.parameter_on_target(later, "theirs"), "true");
}

/// Both sides have `shop` as their own, each with another function `f`.
struct RivalFunctionTest : testing::Test, Rig {
  RivalFunctionTest() {
    east.create_database(sample::database("shop"));
    west.create_function(sample::function("shop", "f", "of.West"));
    east.create_function(sample::function("shop", "f", "of.East"));
  }

  static Record overwriting(const RouteId& route) {
    Record record = parse_record_text(
        R"({"sourceRegion": "any", "filteredTables": {"shop.*": {"onConflict": "overwrite"}}})");
    record.source = route.source;
    record.target = route.target;
    return record;
  }
};

TEST_F(RivalFunctionTest, ARouteThatOverwritesReplacesIt) {
  store.set_rules({overwriting(kRoute)});
  settle();
  EXPECT_EQ(east.functions("shop").at(0).className, "of.West");
}

TEST_F(RivalFunctionTest, OfTwoRoutesThatOverwriteTheSecondLeavesIt) {
  store.set_rules({overwriting(kRoute), overwriting({kRoute.target, kRoute.source})});
  west.create_function(sample::function("shop", "g", "of.West"));
  settle();
  const auto has_class = [](const char* name) {
    return testing::Field(&hive::Function::className, name);
  };
  EXPECT_THAT(east.functions("shop"), ElementsAre(has_class("of.East"), has_class("of.West")));
  EXPECT_FALSE(wait({"shop", "*"}).in_sync());
}

}  // namespace
}  // namespace hms_sync
