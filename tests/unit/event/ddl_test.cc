#include "hiveql/ddl.h"

#include <gmock/gmock.h>

#include "hiveql/text.h"
#include "ledger/entries.h"
#include "support/samples.h"

// The wording of each statement. tests/e2e/fidelity runs them in Hive.
namespace hms_sync {
namespace {

using enum StatementType;
using samples::orders;
using samples::orders_partition;
using samples::parsed;

std::string ddl(StatementType type, Change change) {
  return ddl_of({.type = type, .subject = {"shop", "orders"}, .change = std::move(change)});
}

std::string altered(std::string_view patch) {
  return ddl(kAlterTable, {.table = orders(patch), .kind = Before{.table = orders()}});
}

hive::Table view_of(const std::string& query) {
  auto view = orders(R"({"tableType": "VIRTUAL_VIEW", "parameters": null})");
  view.viewExpandedText = query;
  return view;
}

TEST(DdlText, UsersTextStaysText) {
  EXPECT_EQ(hiveql::identifier("a`b"), "`a``b`");
  EXPECT_EQ(hiveql::literal("it's \\ ;\n\t\0011 ${env:HOME} é%"),
            R"('it\'s \\ \;\n\t\0011 $\{env:HOME} é%')");
}

TEST(DdlText, QuotesStructFieldsAndWhateverIsNotAType) {
  EXPECT_EQ(hiveql::column_type("map<string,struct<from:decimal(10,2),a b:array<varchar(8)>>>"),
            "map<string,struct<`from`:decimal(10,2),`a b`:array<varchar(8)>>>");
  for (const std::string type : {"int, b int", "int) AS SELECT (1", "array<int", "int>", "int;"}) {
    EXPECT_EQ(hiveql::column_type(type), '`' + type + '`');
  }
}

TEST(DdlText, StoredSqlCannotLeaveItsStatement) {
  EXPECT_EQ(hiveql::embedded_sql("SELECT ';', `(` ; "), "SELECT ';', `(`");
  EXPECT_EQ(hiveql::embedded_sql("SELECT 1 -- it's"), "SELECT 1 -- it's\n");
  for (const char* sql : {"SELECT 1; SELECT 2", "SELECT 'open", "a) OR (b", "1 /* open", ""}) {
    EXPECT_EQ(hiveql::embedded_sql(sql), std::nullopt) << sql;
  }
}

TEST(Ddl, CreatesATableWithEveryClause) {
  const auto table = orders(R"({"parameters": {"comment": "c", "k": "v", "numFiles": "1"},
    "sd": {"numBuckets": 4, "bucketCols": ["id"], "sortCols": [{"col": "id", "order": 0}],
           "serdeInfo": {"parameters": {"s": "1"}}, "storedAsSubDirectories": true,
           "skewedInfo": {"skewedColNames": ["id"], "skewedColValues": [["1"], ["2"]],
                          "skewedColValueLocationMaps": [[["1"], "s3://a/1"]]}}})");
  EXPECT_EQ(ddl(kCreateTable, {.table = table}),
            R"(CREATE EXTERNAL TABLE IF NOT EXISTS `shop`.`orders` (`id` int)
COMMENT 'c'
PARTITIONED BY (`day` string)
CLUSTERED BY (`id`) SORTED BY (`id` DESC) INTO 4 BUCKETS
SKEWED BY (`id`) ON ('1', '2') STORED AS DIRECTORIES
ROW FORMAT SERDE 'Serde' WITH SERDEPROPERTIES ('s'='1')
STORED AS INPUTFORMAT 'In' OUTPUTFORMAT 'Out'
LOCATION 's3://a/shop.db/orders'
TBLPROPERTIES ('bucketing_version'='1', 'k'='v');
ALTER TABLE `shop`.`orders` SET SKEWED LOCATION ('1'='s3://a/1'))");
}

TEST(Ddl, AStorageHandlerStandsForTheFormat) {
  const auto table = orders(R"({"parameters": {"storage_handler": "H"}, "partitionKeys": null,
    "sd": {"location": null, "serdeInfo": {"parameters": {"s": "1"}}}})");
  EXPECT_EQ(ddl(kCreateTable, {.table = table}),
            "CREATE EXTERNAL TABLE IF NOT EXISTS `shop`.`orders` (`id` int)\n"
            "STORED BY 'H' WITH SERDEPROPERTIES ('s'='1')");
}

TEST(Ddl, DefinesASparkViewInTheDatabaseThatItsQueryIsReadIn) {
  auto view = view_of("SELECT * FROM a");
  view.parameters["view.default.database"] = "older";
  view.parameters["view.catalogAndNamespace.part.1"] = "newer";
  EXPECT_THAT(ddl(kCreateTable, {.table = view}), testing::HasSubstr("USE `newer`;\nCREATE VIEW"));
}

TEST(Ddl, CreatesViewsInHiveQlOnly) {
  auto view = view_of("SELECT 1, 2");
  EXPECT_EQ(ddl(kCreateTable, {.table = view}),
            "CREATE VIEW IF NOT EXISTS `shop`.`orders` (`id`, `day`)\nPARTITIONED ON (`day`)\n"
            "AS SELECT 1, 2");
  view.parameters["presto_view"] = "true";
  EXPECT_EQ(ddl(kCreateTable, {.table = view}), "");
}

TEST(Ddl, AnAlterStatesOnlyWhatChanged) {
  for (const auto& [patch, clause] : std::vector<std::pair<std::string, std::string>>{
           {R"({"parameters": {"transient_lastDdlTime": "5"}})", "TOUCH"},
           {R"({"parameters": {"k": "v"}})", "SET TBLPROPERTIES ('k'='v')"},
           {R"({"parameters": null})", "UNSET TBLPROPERTIES IF EXISTS ('EXTERNAL')"},
           {R"({"parameters": {"numRows": "7"}})", "UPDATE STATISTICS SET ('numRows'='7')"},
           {R"({"owner": "ops", "ownerType": 2})", "SET OWNER ROLE `ops`"},
           {R"({"sd": {"location": "s3://b"}})", "SET LOCATION 's3://b'"},
           {R"({"sd": {"serdeInfo": {"serializationLib": "S"}}})", "SET SERDE 'S'"},
           {R"({"sd": {"cols": [{"name": "n", "type": "int"}]}})", "CHANGE COLUMN `id` `n` int"},
           {R"({"sd": {"cols": [{"name": "id", "type": "int"}, {"name": "n", "type": "int"}]}})",
            "ADD COLUMNS (`n` int)"},
           {R"({"sd": {"cols": [{"name": "n", "type": "int"}, {"name": "id", "type": "int"}]}})",
            "REPLACE COLUMNS (`n` int, `id` int)"}}) {
    EXPECT_EQ(altered(patch), "ALTER TABLE `shop`.`orders` " + clause);
  }
}

TEST(Ddl, DropsATableOrAViewOrWhicheverItWas) {
  EXPECT_EQ(ddl(kDropTable, {.table = orders()}), "DROP TABLE IF EXISTS `shop`.`orders`");
  EXPECT_EQ(ddl(kDropTable, {.table = view_of("")}), "DROP VIEW IF EXISTS `shop`.`orders`");
  EXPECT_EQ(ddl(kDropTable, {}),
            "DROP TABLE IF EXISTS `shop`.`orders`;\nDROP VIEW IF EXISTS `shop`.`orders`");
}

TEST(Ddl, OnlyASnapshotsFirstPieceCreatesTheTable) {
  Change piece{.table = orders(),
               .partitions = {orders_partition("1", "s3://a/1"), orders_partition("2", "s3://a/2")},
               .kind = Snapshot{.first = false}};
  const std::string added =
      "ALTER TABLE `shop`.`orders` ADD IF NOT EXISTS PARTITION (`day`='1') LOCATION 's3://a/1'\n"
      "PARTITION (`day`='2') LOCATION 's3://a/2'";
  EXPECT_EQ(ddl(kSnapshot, piece), added);
  piece.snapshot()->first = true;
  EXPECT_EQ(ddl(kSnapshot, piece), ddl(kCreateTable, piece) + ";\n" + added);
}

TEST(Ddl, WritesDecimalAndDateStatisticsAsText) {
  const auto columns = parsed<std::vector<hive::ColumnStatisticsObj>>(R"([
    {"colName": "a", "statsData": {"decimalStats": {"lowValue": {"unscaled": "/w==", "scale": 2},
                                                    "highValue": {"unscaled": "AP8=", "scale": -1}}}},
    {"colName": "b", "statsData": {"dateStats": {"lowValue": {"sinceEpoch": -1}}}}])");
  EXPECT_EQ(ddl(kUpdateStatistics, {.table = orders(), .statistics = {{"day=a%2Fb", columns}}}),
            "ALTER TABLE `shop`.`orders` PARTITION (`day`='a/b') UPDATE STATISTICS FOR COLUMN `a` "
            "SET ('highValue'='2550', 'lowValue'='-0.01', 'numDVs'='0', 'numNulls'='0');\n"
            "ALTER TABLE `shop`.`orders` PARTITION (`day`='a/b') UPDATE STATISTICS FOR COLUMN `b` "
            "SET ('lowValue'='1969-12-31', 'numDVs'='0', 'numNulls'='0')");
}

TEST(Ddl, WithoutItsTableAnEventSaysOnlyWhatItCan) {
  const Change change{.partitions = {orders_partition("1", "s3://a/1")},
                      .partition_values = {{"1"}},
                      .statistics = {{"day=1", {{}}}},
                      .kind = Dropped{"pk"}};
  std::vector<StatementType> with_text;
  for (size_t index = 0; index < words_of(StatementType()).size(); ++index) {
    const auto type = static_cast<StatementType>(index);
    if (!ddl(type, change).empty()) with_text.push_back(type);
  }
  EXPECT_THAT(with_text,
              testing::ElementsAre(kCreateDatabase, kDropDatabase, kDropTable, kDropConstraint));
}

}  // namespace
}  // namespace hms_sync
