#include "adapters/entries.h"
#include "adapters/servers.h"
#include "ledger/shared_job.h"
#include "store/postgres/capture_store.h"
#include "store/postgres/replay_store.h"
#include "store/postgres/retention.h"
#include "store/postgres/route_store.h"
#include "store/unit_names.h"

// What the stores write for the API to read, and how long it stays.
namespace hms_sync {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

class Ledger : public testing::Test, protected PostgresWorld {
 protected:
  Ledger() { add_record("west", "east"); }

  /// Captures an event of the table and queues it for east.
  Sequence queue_event(const std::string& table) {
    capture.commit({.events = {{entry_for(table, unique_name()), "{}"}}});
    const Entry entry = route.pending(0, 1).at(0);
    route.commit({.done = {entry.sequence}, .queued = {{"east", {entry}}}});
    return entry.sequence;
  }

  Sequence end_event(const std::string& table, Status status) {
    const Sequence sequence = queue_event(table);
    replay.commit({.outcomes = {{sequence, "east", status}}});
    return sequence;
  }

  PostgresCaptureStore capture{database, lease(capture_unit("west")), "west"};
  PostgresRouteStore route{database, rules, lease(route_unit("west")), "west"};
  PostgresReplayStore replay{database, lease(replay_unit("west", "east")), "west", "east"};
};

TEST_F(Ledger, AnOutcomeKeepsItsFirstRetryAndIsCountedOnce) {
  const Sequence event = queue_event("orders");
  replay.commit({.outcomes = {{event, "east", Status::kRetrying, "first"}}});
  const ReplayCommit last{.outcomes = {{event, "east", Status::kRetrying, "second"},
                                       {event, "east", Status::kSuccess}}};
  replay.commit(last);
  replay.commit(last);
  EXPECT_THAT(values("SELECT concat_ws(' ', latest, retrying_detail, queued_at <= retrying_at) "
                     "AS value FROM outcomes"),
              ElementsAre("Success first t"));
  EXPECT_THAT(values("SELECT total AS value FROM outcome_counts"), ElementsAre("1"));
}

TEST_F(Ledger, ThousandsOfRequestsKeepTheirOrderAndTheirJob) {
  std::vector<ResyncRequest> requests;
  std::vector<std::string> tables;
  for (int number = 0; number < 4500; ++number) {
    const bool has_job = number >= 1500 && number < 3200;
    const JobId job = number == 1500 ? kNewJob : kSameJob;
    tables.push_back("orders_" + std::to_string(number));
    requests.push_back({.target = "east",
                        .subject = {"shop", tables.back()},
                        .intent = {.job = has_job ? job : kNoJob, .purpose = Purpose::kFirstCopy}});
  }
  route.commit({.requests = requests});
  EXPECT_TRUE(values("SELECT table_name AS value FROM resync_requests ORDER BY id") == tables);
  EXPECT_THAT(values(R"(
      SELECT concat_ws(' ', pattern, tables_found,
                       (SELECT count(*) FROM resync_requests WHERE job = jobs.id)) AS value
      FROM jobs)"),
              ElementsAre("shop.* 1700 1700"));
}

TEST_F(Ledger, RetentionSparesWhatIsRecentOrUnresolved) {
  end_event("applied", Status::kSuccess);
  end_event("held", Status::kHeld);
  end_event("failed", Status::kFailed);
  const Sequence superseded = end_event("just_superseded", Status::kFailed);
  queue_event("queued");
  capture.commit({.events = {{entry_for("captured")}},
                  .new_requests = {{.intent = {kNewJob}, .reason = "finished"},
                                   {.intent = {kNewJob}, .reason = "running"}},
                  .notices = {"old"}});
  capture.commit({.finished_requests = {1}});
  replay.archive({"shop", "dropped"}, 1, DropKind::kTable, "{}");
  replay.archive({"shop", "dropped"}, 1, DropKind::kTable, "{}");
  database.query(R"(
      INSERT INTO events (event_id, source, database, table_name, statement_type, generated_at,
                          payload)
      SELECT gen_random_uuid(), 'west', '', 'many', '', now(), '' FROM generate_series(1, 2500);
      UPDATE events SET captured_at = now() - interval '8 days';
      UPDATE outcomes SET at = now() - interval '8 days';
      UPDATE jobs SET created_at = now() - interval '8 days';
      UPDATE notices SET at = now() - interval '8 days';
      UPDATE dropped_tables SET dropped_at = now() - interval '8 days')");
  replay.commit({.resolved = {{{"shop", "just_superseded"}, superseded + 1}}});
  capture.commit({.notices = {"new"}});

  expire(database, {});
  EXPECT_THAT(values("SELECT table_name AS value FROM events ORDER BY sequence"),
              ElementsAre("held", "failed", "just_superseded", "queued", "captured"));
  EXPECT_THAT(values("SELECT count(*) AS value FROM outcomes"), ElementsAre("3"));
  EXPECT_THAT(values("SELECT reason AS value FROM jobs"), ElementsAre("running"));
  EXPECT_THAT(values("SELECT message AS value FROM notices"), ElementsAre("new"));
  EXPECT_THAT(values("SELECT change AS value FROM dropped_table_pieces"), ElementsAre("{}"));
  expire(database, {.dropped_tables = std::chrono::days(7)});
  EXPECT_THAT(values("SELECT change AS value FROM dropped_table_pieces"), IsEmpty());
}

}  // namespace
}  // namespace hms_sync
