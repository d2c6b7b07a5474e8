#include <fmt/format.h>

#include "adapters/entries.h"
#include "adapters/servers.h"
#include "base/embedded.h"
#include "base/errors.h"
#include "store/postgres/api/api_store.h"
#include "store/postgres/capture_store.h"
#include "store/postgres/replay_store.h"
#include "store/postgres/retention.h"
#include "store/postgres/route_store.h"
#include "store/unit_names.h"

// How events are stored: that they come back as they were, and the room that they take.
namespace hms_sync {

namespace embedded {
Files migrations();
}

namespace {

using testing::ElementsAre;
using testing::IsEmpty;

/// As captured from Hive 4.
CapturedEvent partition_added(int number) {
  const std::string table = fmt::format("orders_{}", number % 10);
  Entry entry = entry_for(table, std::to_string(number));
  entry.type = StatementType::kAddPartition;
  entry.generated_at += std::chrono::seconds(number / 50);
  const std::string home = "s3a://acme-warehouse-us-west-2/production/hive/warehouse/shop.db";
  const std::string day = fmt::format("2026-{:04}", number / 10);
  const auto storage = [&](const std::string& folder) {
    return fmt::format(
        R"({{"cols":[{{"name":"id","type":"int"}},{{"name":"note","type":"string"}}],)"
        R"("location":"{}/{}","inputFormat":"org.apache.hadoop.mapred.TextInputFormat",)"
        R"("outputFormat":"org.apache.hadoop.hive.ql.io.HiveIgnoreKeyTextOutputFormat",)"
        R"("compressed":false,"numBuckets":-1,"serdeInfo":{{"serializationLib":)"
        R"("org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe","parameters":)"
        R"({{"serialization.format":"1"}}}},"bucketCols":[],"sortCols":[],"parameters":{{}},)"
        R"("skewedInfo":{{"skewedColNames":[],"skewedColValues":[],)"
        R"("skewedColValueLocationMaps":[]}},"storedAsSubDirectories":false}})",
        home, folder);
  };
  return {
      entry,
      fmt::format(
          R"({{"schema_version":1,"event_id":"{0}","notification_id":{1},)"
          R"("statement_type":"ADD_PARTITION","database":"shop","table_name":"{2}",)"
          R"("table_type":"EXTERNAL_TABLE","listener_generation_time":)"
          R"("2026-01-01 12:{8:02}:{9:02} GMT","src_cluster_id":"west",)"
          R"("src_cluster_type":"Apache","src_region":"us-west-2","ddl":"ALTER TABLE )"
          R"(`shop`.`{2}` ADD IF NOT EXISTS PARTITION (`day`='{3}') LOCATION )"
          R"('{4}/{2}/day={3}'","change":{{"database":{{"name":"shop","locationUri":"{4}",)"
          R"("parameters":{{}},"ownerName":"etl","ownerType":1}},"table":{{"tableName":"{2}",)"
          R"("dbName":"shop","owner":"etl","createTime":1767261234,"lastAccessTime":0,)"
          R"("retention":0,"sd":{5},"partitionKeys":[{{"name":"day","type":"string"}}],)"
          R"("parameters":{{"EXTERNAL":"TRUE","transient_lastDdlTime":"1767261234"}},)"
          R"("tableType":"EXTERNAL_TABLE","rewriteEnabled":false,"ownerType":1}},)"
          R"("partitions":[{{"values":["{3}"],"dbName":"shop","tableName":"{2}",)"
          R"("createTime":{7},"lastAccessTime":0,"sd":{6},)"
          R"("parameters":{{"transient_lastDdlTime":"{7}"}}}}]}}}})",
          entry.event_id, number, table, day, home, storage(table), storage(table + "/day=" + day),
          1'767'268'800 + (number / 50), number / 3000, number / 50 % 60)};
}

class StoredEvents : public testing::Test, protected PostgresWorld {
 protected:
  /// Returns the commit that has ended them.
  RouteCommit discard(std::vector<CapturedEvent> events) {
    capture.commit({.events = std::move(events)});
    RouteCommit commit;
    for (const Entry& entry : route.pending(0, 1000)) {
      commit.done.push_back(entry.sequence);
      commit.outcomes.push_back({entry.sequence, "", Status::kDiscarded, "no rule matches"});
    }
    route.commit(commit);
    return commit;
  }

  void discard_partitions(int first, int end, int per_commit) {
    while (first < end) {
      std::vector<CapturedEvent> events;
      while (first < end && std::ssize(events) < per_commit)
        events.push_back(partition_added(first++));
      discard(std::move(events));
    }
  }

  /// From every page, oldest first.
  std::vector<std::string> payloads(const api::EventFilter& filter = {}) {
    std::vector<std::string> all;
    for (api::Paging paging{.limit = 70};;) {
      const auto page = log->find(filter, paging, size_t{1} << 30);
      for (const api::StoredEvent& event : page.items) all.push_back(event.payload);
      if (!page.next) return {all.rbegin(), all.rend()};
      paging.cursor = page.next;
    }
  }

  static std::vector<std::string> partition_payloads(int first, int end, int step = 1) {
    std::vector<std::string> all;
    for (; first < end; first += step) all.push_back(partition_added(first).payload);
    return all;
  }

  std::int64_t number(const std::string& query) { return std::stoll(values(query).at(0)); }

  std::int64_t bytes_in(const std::string& schema) {
    database.query("VACUUM");
    return number(
        "SELECT sum(pg_total_relation_size(oid)) AS value FROM pg_class WHERE relkind = 'r' "
        "AND relnamespace = '" +
        schema + "'::regnamespace");
  }

  PostgresCaptureStore capture{database, lease(capture_unit("west")), "west"};
  PostgresRouteStore route{database, rules, lease(route_unit("west")), "west"};
  std::unique_ptr<api::EventLog> log = api::postgres_event_log(database);
};

TEST_F(StoredEvents, EachPayloadComesBackWithItsOwnEvent) {
  const std::string large(3 << 20, 'x');
  const std::string awkward = kAwkwardText + kAwkwardText + kAwkwardText;
  capture.commit({.events = {{entry_for("a"), ""}, {entry_for("b"), awkward}}});
  capture.commit({.events = {{entry_for("c"), large}, {entry_for("d"), "1"}}});
  EXPECT_TRUE(payloads() == (std::vector<std::string>{"", awkward, large, "1"}));
  EXPECT_EQ(log->get(entry_for("b").event_id).value().payload, awkward);
  // A page's limit counts the bytes that it returns.
  EXPECT_EQ(log->find({}, {.limit = 10}, 1 << 20).items.size(), 2);
}

TEST_F(StoredEvents, ACommitThatFailedLeavesNoEventWithoutItsDictionary) {
  database.query("ALTER TABLE events ADD CONSTRAINT no_room CHECK (false)");
  EXPECT_THROW(capture.commit({.events = {partition_added(0)}}), Unavailable);
  database.query("ALTER TABLE events DROP CONSTRAINT no_room");
  capture.commit({.events = {partition_added(1)}});
  EXPECT_EQ(payloads(), partition_payloads(1, 2));
}

TEST_F(StoredEvents, APieceOfACheckGetsAnOutcomeOnlyIfTheReleaseRecordedIt) {
  Entry unrecorded = snapshot_for("new");
  unrecorded.intent.purpose = Purpose::kCheck;
  capture.commit({.events = {{snapshot_for("old"), "{}"}, {unrecorded, ""}}});
  database.query("UPDATE pending SET purpose = 'check'");
  const std::vector<Entry> pieces = route.pending(0, 2);
  route.commit({.done = {pieces[0].sequence, pieces[1].sequence}, .queued = {{"east", pieces}}});
  PostgresReplayStore(database, lease(replay_unit("west", "east")), "west", "east")
      .commit({.outcomes = {{pieces[0].sequence, "east", Status::kSuccess},
                            {pieces[1].sequence, "east", Status::kSuccess}}});

  EXPECT_EQ(log->get(pieces[0].event_id).value().per_target.at(0).outcome, Status::kSuccess);
  EXPECT_EQ(number("SELECT count(*) AS value FROM outcomes"), 1);
}

TEST_F(StoredEvents, DiscardedOnesAreFoundByStatusNameAndTimeAndCountedOnce) {
  discard_partitions(0, 299, 23);
  route.commit(discard({partition_added(299)}));
  capture.commit({.events = {partition_added(300)}});

  const auto status = Status::kDiscarded;
  EXPECT_EQ(payloads({.status = status}), partition_payloads(0, 300));
  EXPECT_EQ(payloads({.status = Status::kCaptured}), partition_payloads(300, 301));
  EXPECT_EQ(payloads({.subject = {"shop", "orders_0"}, .status = status}),
            partition_payloads(0, 300, 10));
  for (int second = 0; second < 8; ++second) {
    EXPECT_EQ(payloads({.status = status, .since = kNoon + std::chrono::seconds(second)}),
              partition_payloads(50 * second, 300));
  }
  EXPECT_THAT(payloads({.target = "east", .status = status}), IsEmpty());
  const auto progress = log->get(partition_added(299).entry.event_id).value().per_target;
  ASSERT_EQ(progress.size(), 1);
  EXPECT_EQ(progress[0].outcome, status);
  EXPECT_EQ(progress[0].detail, "no rule matches");
  EXPECT_THAT(values("SELECT total AS value FROM outcome_counts"), ElementsAre("300"));
}

TEST_F(StoredEvents, AnOldEventThatStaysKeepsItsDictionaryAndIsFoundByItsTime) {
  discard_partitions(0, 1500, 50);
  ASSERT_GT(number("SELECT count(*) AS value FROM dictionaries"), 2);
  database.query(R"(
      UPDATE events SET captured_at = now() - interval '8 days';
      UPDATE dictionaries SET created_at = now() - interval '8 days';
      UPDATE discards SET at = now() - interval '8 days'
      WHERE at <> (SELECT min(at) FROM discards))");
  // Whatever the clock says, these times are then old.
  database.query(R"(
      UPDATE events SET generated_at = generated_at - interval '87600 hours';
      UPDATE event_times SET newest = newest - interval '87600 hours')");

  expire(database, {});
  EXPECT_EQ(payloads({.status = Status::kDiscarded, .since = kNoon - std::chrono::hours(87'600)}),
            partition_payloads(0, 50));
  EXPECT_EQ(number("SELECT count(*) AS value FROM dictionaries"), 2);
  EXPECT_EQ(number("SELECT count(*) AS value FROM discarded_events"), 50);
  EXPECT_EQ(number("SELECT count(*) AS value FROM event_times"), 1);
}

TEST_F(StoredEvents, OneThatNoRuleWantsTakesAQuarterOfItsBytesInTheFirstSchema) {
  constexpr int kWarmUp = 300;
  constexpr int kEvents = 3000;
  database.query("CREATE SCHEMA first; SET LOCAL search_path = first;" +
                 std::string(embedded::migrations().begin()->second));
  const auto store_in_both = [&](int first, int end) {
    discard_partitions(first, end, 10);
    Columns rows(4);
    for (; first < end; ++first) {
      const auto [entry, payload] = partition_added(first);
      rows.add(entry.event_id, entry.subject.table, entry.generated_at, payload);
    }
    database.query(R"(
        WITH added AS (
          INSERT INTO first.events (source, database, statement_type, event_id, table_name,
                                    generated_at, payload)
          SELECT 'west', 'shop', 'ADD_PARTITION', *
          FROM unnest($1::uuid[], $2::text[], $3::timestamptz[], $4::text[]) RETURNING sequence)
        INSERT INTO first.outcomes (sequence, target, status, detail, queued_at)
        SELECT sequence, '', 'Discarded', 'no rule matches', now() FROM added)",
                   rows);
    // The queue's dead rows are in neither count: their room is used again.
    database.query("TRUNCATE pending");
    return std::pair(bytes_in("public"), bytes_in("first"));
  };
  const auto before = store_in_both(0, kWarmUp);
  const auto after = store_in_both(kWarmUp, kWarmUp + kEvents);
  const std::int64_t now = (after.first - before.first) / kEvents;
  const std::int64_t at_first = (after.second - before.second) / kEvents;
  RecordProperty("bytes", fmt::format("{} against {}", now, at_first));
  EXPECT_LE(4 * now, at_first);
  EXPECT_EQ(payloads({.status = Status::kDiscarded}).size(), kWarmUp + kEvents);
}

}  // namespace
}  // namespace hms_sync
