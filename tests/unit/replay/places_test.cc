#include "catalog/places.h"

#include "catalog/marks.h"
#include "unit/replay/replay_fixture.h"

namespace hms_sync {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Key;
using testing::StartsWith;

hive::Table managed(const TableName& name) {
  hive::Table table = sample::table(name, {"day"});
  table.parameters.erase("EXTERNAL");
  table.tableType = "MANAGED_TABLE";
  return table;
}

hive::Table iceberg(const TableName& name) {
  hive::Table table = sample::table(name);
  table.parameters["metadata_location"] = "file:/warehouse/1.json";
  return table;
}

TEST_F(ReplayTest, ADatabasesCopyDeletesNoneOfTheSourcesFiles) {
  files.write("file:/warehouse/shop.db/a", "west");
  const hive::Database copy = *east.database("shop");
  for (const std::string& directory : east.directories_of(copy)) {
    EXPECT_THAT(files.writers_in(directory), IsEmpty()) << directory;
  }
  EXPECT_EQ(copy.parameters.at(kSourceLocation), "file:/warehouse/shop.db");
}

TEST(ReplayPlaces, OnHive4ACopyLeavesAWarehouseThatHoldsTheSourcesFiles) {
  Rig rig;
  hive::Database elsewhere = sample::database("lake");
  elsewhere.locationUri = "s3://lake";
  rig.west.create_database(elsewhere);
  rig.set_rules(R"({"*.*": {}})");
  rig.settle();
  const auto location = [&](const char* name) { return rig.east.database(name)->locationUri; };
  EXPECT_THAT(location("shop"), StartsWith("file:/hms-sync.copies/shop-"));
  EXPECT_THAT(location("lake"), StartsWith("file:/warehouse/hms-sync.copies/lake-"));

  hive::Table stayed = sample::table({"lake", "stayed"});
  stayed.sd.location = "file:/warehouse/lake.db/stayed";
  rig.west.create_table(stayed);
  rig.settle();
  rig.store.resync(Rig::kRoute, {"*", "*"});
  rig.settle();
  EXPECT_THAT(location("lake"), StartsWith("file:/hms-sync.copies/lake-"));
}

TEST(ReplayPlaces, InAChainItAlsoLeavesTheWarehouseThatHoldsTheOriginsFiles) {
  Rig rig;
  hive::Database copy = sample::database("lake");
  copy.locationUri = "s3://lake";
  copy.parameters = {{"hms-sync.path", "south"},
                     {"hms-sync.name", "lake"},
                     {"hms-sync.source-location", "file:/warehouse/lake.db"}};
  rig.west.create_database(copy);
  rig.set_rules(R"({"lake.*": {}})");
  rig.settle();
  EXPECT_THAT(rig.east.database("lake")->locationUri, StartsWith("file:/hms-sync.copies/lake-"));
}

TEST(ReplayPlaces, ACopyOnTheSourcesDirectoryIsMovedOrNamed) {
  for (const HiveVersion version : {HiveVersion::k2, HiveVersion::k3, HiveVersion::k4}) {
    Rig rig(HiveVersion::k4, version);
    hive::Database earlier = *rig.west.database("shop");
    earlier.parameters = {{"hms-sync.path", "west"}, {"hms-sync.name", "shop"}};
    rig.east.create_database(earlier);
    rig.set_rules(R"({"shop.*": {}})");
    rig.settle();
    EXPECT_EQ(is_own_directory(rig.east.database("shop")->locationUri), version != HiveVersion::k2);
    if (version != HiveVersion::k2) continue;
    EXPECT_THAT(rig.rows().findings.at({"shop", ""}).begin()->second.on_target,
                HasSubstr("DROP DATABASE"));
  }
}

TEST(ReplayPlaces, AMappedCopyThatIsStuckAmongTheSourcesDatabasesIsNamed) {
  Rig rig(HiveVersion::k4, HiveVersion::k2);
  rig.east.create_database(sample::database("attic"));
  rig.set_rules(R"({"shop.*": {"targetDatabase": "attic", "onConflict": "overwrite",
                               "targetlocation": "s3://copy/shop", "files": "assume"}})");
  rig.settle();
  const auto findings = rig.rows().findings.at({"shop", ""});
  EXPECT_TRUE(std::ranges::any_of(findings, [](const auto& each) {
    return each.second.on_target.starts_with("DROP DATABASE");
  }));
}

TEST_F(ReplayTest, ABacklogMakesNoDirectoryAgainThatTheSourceHasMoved) {
  const TableName live{"shop", "live"};
  const TableName old{"shop", "old"};
  west.create_table(managed(live));
  add_partitions(live, {"1"});
  rename(live, old);
  settle();
  EXPECT_FALSE(files.has_directory("file:/warehouse/shop.db/live"));
  EXPECT_EQ(east.find(old)->partitions.at("day=1").sd.location,
            "file:/warehouse/shop.db/old/day=1");
}

TEST_F(ReplayTest, APointerIsCopiedOnlyWhileItsRuleSharesIt) {
  const TableName ice{"shop", "ice"};
  west.create_table(iceberg(ice));
  settle();
  EXPECT_FALSE(east.table(ice));
  EXPECT_THAT(rows().copies.at(ice).detail, HasSubstr("iceberg: share"));
  EXPECT_THAT(rows().doubts, IsEmpty());

  start_with(R"({"shop.*": {"iceberg": "share"}})");
  EXPECT_EQ(parameter_on_target(ice, "metadata_location"), "file:/warehouse/1.json");

  start_with(R"({"shop.*": {}})");
  EXPECT_TRUE(east.table(ice));
  EXPECT_THAT(rows().doubts.at(ice).reason, HasSubstr("earlier copy"));
}

TEST_F(ReplayTest, ACommitOnTheTargetBetweenALookAndAWriteIsNotLost) {
  const TableName ice{"shop", "ice"};
  west.create_table(iceberg(ice));
  start_with(R"({"shop.*": {"iceberg": "share"}})");
  set_parameter(ice, "metadata_location", "file:/warehouse/2.json");
  before_call = [&](const Call& call) {
    if (call.name != "alter_table") return;
    hive::Table theirs = *east.table(ice);
    theirs.parameters["metadata_location"] = "file:/warehouse/theirs.json";
    east.alter_table(ice, theirs);
  };
  settle(1min);
  EXPECT_EQ(parameter_on_target(ice, "metadata_location"), "file:/warehouse/theirs.json");
  EXPECT_EQ(rows().doubts.at(ice).state, TableState::kConflict);
}

TEST_F(ReplayTest, AnUnmappedPartitionIsHeldWhileTheOthersGoOn) {
  start_with(R"({"shop.*": {"files": "assume", "targetlocation": "s3://copy"}})");
  hive::Partition stray = sample::partition(*west.table(kA), {"stray"});
  stray.sd.location = "file:/cold/stray";
  west.add_all(kA, std::array{stray});
  add_partitions(kA, {"1"});
  settle();
  EXPECT_THAT(partitions_on_target(kA), ElementsAre("day=1"));
  EXPECT_THAT(rows().doubts, ElementsAre(Key(kA)));

  start_with(
      R"({"shop.*": {"files": "assume", "targetlocation": "s3://copy", "onUnmapped": "keep"}})");
  EXPECT_THAT(partitions_on_target(kA), ElementsAre("day=1", "day=stray"));
  EXPECT_THAT(rows().doubts, IsEmpty());
}

TEST_F(ReplayTest, AMappingDoesNotMoveUnderItsCopies) {
  start_with(R"({"shop.*": {"files": "assume", "targetlocation": "s3://copy"}})");
  hive::Database moved = *west.database("shop");
  moved.locationUri = "file:/elsewhere";
  west.alter_database(moved);
  create({"shop", "new"});
  restart();
  store.resync(kRoute, {"shop", "*"});
  settle();
  EXPECT_EQ(east.table(kA)->sd.location, "s3://copy/a");
  EXPECT_EQ(east.table({"shop", "new"})->sd.location, "s3://copy/new");
  EXPECT_THAT(rows().doubts, IsEmpty());
}

}  // namespace
}  // namespace hms_sync
