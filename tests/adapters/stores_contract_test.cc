#include "adapters/stores.h"

namespace hms_sync {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::Pair;
using testing::SizeIs;

TYPED_TEST_SUITE(StoreContract, StoreKinds);

auto fields_of(const Entry& entry) {
  return std::tie(entry.event_id, entry.offsets, entry.type, entry.subject, entry.previous,
                  entry.generated_at, entry.snapshot_target, entry.scope, entry.intent);
}

std::vector<std::string> tables_of(const auto& items) {
  std::vector<std::string> tables;
  tables.reserve(items.size());
  for (const auto& item : items) tables.push_back(item.subject.table);
  return tables;
}

TYPED_TEST(StoreContract, EntriesPassFromStageToStageUnchangedAndOnce) {
  Entry rename = entry_for(kAwkwardText);
  rename.offsets = {7, 8, 1LL << 40};
  rename.type = StatementType::kRenameTable;
  rename.previous = TableName{"old", "NULL"};
  Entry snapshot = snapshot_for("orders");
  snapshot.scope = Scope::kDatabase;
  snapshot.intent = {42, Purpose::kCheck, DropPermission::kNoDrops};
  this->capture->commit({.events = {{rename, "{}"}, {rename, "{}"}, {snapshot, kAwkwardText}}});
  this->capture->commit({.position = kAwkwardText, .events = {{rename, "{}"}}});
  EXPECT_EQ(this->capture->position(), kAwkwardText);

  const std::vector<Entry> captured = this->route->pending(0, 10);
  ASSERT_THAT(captured, SizeIs(2));
  EXPECT_THAT(this->route->pending(0, 1), SizeIs(1));
  EXPECT_THAT(tables_of(this->route->pending(captured[0].sequence, 10)), ElementsAre("orders"));
  this->route->commit({.state = "routed",
                       .done = {captured[0].sequence, captured[1].sequence},
                       .queued = {{"east", captured}}});
  EXPECT_EQ(this->route->state(), "routed");
  EXPECT_THAT(this->route->pending(0, 10), IsEmpty());

  const std::vector<Entry> queued = this->replay->pending(0, 10);
  ASSERT_THAT(queued, SizeIs(2));
  EXPECT_TRUE(fields_of(queued[0]) == fields_of(rename));
  EXPECT_TRUE(fields_of(queued[1]) == fields_of(snapshot));
  this->replay->commit({.outcomes = {{queued[0].sequence, "east", Status::kSuccess, kAwkwardText},
                                     {queued[1].sequence, "east", Status::kRetrying, "down"}}});
  EXPECT_THAT(tables_of(this->replay->pending(0, 10)), ElementsAre("orders"));
}

TYPED_TEST(StoreContract, ABacklogIsWhatIsUnreadOrUnroutedButNoSnapshot) {
  this->capture->commit({.events = {{snapshot_for("a")}}});
  EXPECT_FALSE(this->replay->has_backlog_upstream());
  this->capture->commit({.unread = 1});
  EXPECT_TRUE(this->replay->has_backlog_upstream());
  this->capture->commit({.events = {{entry_for("b")}}});
  EXPECT_TRUE(this->replay->has_backlog_upstream());
  const Entry event = this->route->pending(0, 2).at(1);
  this->route->commit({.done = {event.sequence}, .queued = {{"east", {event}}}});
  EXPECT_FALSE(this->replay->has_backlog_upstream());
}

TYPED_TEST(StoreContract, OnlyTheRoutesThatUseADroppedDatabaseAreToldOfIt) {
  this->replay->commit({.copies = {{{"shop", ""}, Copy()}}});
  this->replay->set_copy_name({{"attic", ""}, {"shop", ""}}, true);
  const auto opposite = this->stores.lease_replay({"east", "west"});
  this->replay->tell_other_routes_of_drop("east", "shop");
  opposite->tell_other_routes_of_drop("east", "mart");
  opposite->tell_other_routes_of_drop("north", "shop");
  EXPECT_THAT(this->due(), IsEmpty());

  opposite->tell_other_routes_of_drop("east", "shop");
  std::set<TableName> asked;
  for (const ResyncRequest& request : this->due()) asked.insert(request.subject);
  EXPECT_THAT(asked, ElementsAre(TableName{"attic", ""}, TableName{"shop", ""}));
}

TYPED_TEST(StoreContract, AFormerHolderCommitsNothing) {
  const auto capture = this->stores.lease_capture("west");
  const auto route = this->stores.lease_route("west");
  const auto replay = this->stores.lease_replay(kWestToEast);
  EXPECT_THROW(this->capture->commit({.position = "late", .events = {{entry_for("a")}}}),
               LeaseLost);
  EXPECT_THROW(this->route->commit({.state = "late"}), LeaseLost);
  EXPECT_THROW(this->replay->commit({.state = "late"}), LeaseLost);
  EXPECT_EQ(capture->position() + route->state() + replay->load().state, "");
  EXPECT_THAT(route->pending(0, 10), IsEmpty());

  this->replay->request({{.target = "east", .subject = {"shop", "touched"}}});
  EXPECT_THAT(tables_of(this->due()), ElementsAre("touched"));
}

TYPED_TEST(StoreContract, RequestsComeByPurposeThenProgressThenAge) {
  const auto request = [](const char* table, Purpose purpose, Time not_before = {}) {
    return ResyncRequest{.target = "east",
                         .subject = {"shop", table},
                         .intent = {.purpose = purpose},
                         .not_before = not_before,
                         .copied_at = kNoon};
  };
  const Time later = kNoon + Duration(1);
  this->route->commit(
      {.requests = {request("check", Purpose::kCheck), request("copy", Purpose::kFirstCopy),
                    request("begun", Purpose::kFirstCopy), request("repair", Purpose::kRepair),
                    request("later", Purpose::kRepair, later)}});
  std::vector<ResyncRequest> due = this->due();
  ASSERT_THAT(tables_of(due), ElementsAre("repair", "copy", "begun", "check"));
  due[2].run = "run";
  due[2].cursor = kAwkwardText;
  this->capture->commit({.advanced_requests = {due[2]}, .finished_requests = {due[0].id}});

  due = this->due(later);
  ASSERT_THAT(tables_of(due), ElementsAre("later", "begun", "copy", "check"));
  EXPECT_EQ(due[1].cursor, kAwkwardText);
  EXPECT_EQ(due[1].copied_at, kNoon);

  this->capture->commit({.halt = "restored"});
  EXPECT_THAT(tables_of(this->due(later)), ElementsAre("check"));
  EXPECT_EQ(this->route->view().stopped.at({"west", "north"}), "restored");
}

TYPED_TEST(StoreContract, RestartsOnlyTheRunsOfTheNamedTables) {
  const auto request = [](const std::string& table, const std::string& cursor) {
    return ResyncRequest{.target = "east", .subject = {"shop", table}, .cursor = cursor};
  };
  this->route->commit({.requests = {request("a", ""), request("b", ""), request("trial", "k=1")}});
  std::vector<ResyncRequest> begun = this->due();
  begun.pop_back();
  for (ResyncRequest& each : begun) each.run = each.cursor = "begun";
  this->capture->commit({.advanced_requests = begun});
  this->capture->commit({.restarted_tables = {{"shop", "a"}, {"shop", "trial"}}});

  std::map<std::string, std::string> progress;
  for (const ResyncRequest& each : this->due())
    progress[each.subject.table] = each.run + "/" + each.cursor;
  EXPECT_THAT(progress,
              ElementsAre(Pair("a", "/"), Pair("b", "begun/begun"), Pair("trial", "/k=1")));
}

TYPED_TEST(StoreContract, ARequestForEveryRouteOpensAJobForEachAndCountsItsSnapshots) {
  this->capture->commit({.events = {{snapshot_for("a")}, {snapshot_for("b")}, {entry_for("c")}},
                         .new_requests = {{.intent = {.job = kNewJob}}}});
  const Entry first = this->route->pending(0, 1).at(0);
  this->route->commit({.done = {first.sequence}, .queued = {{"east", {first}}}});

  const std::vector<TargetWork> work = this->capture->work(kNoon).targets;
  ASSERT_THAT(work, SizeIs(2));
  EXPECT_EQ(work[0].snapshots_in_flight, 2U);
  EXPECT_EQ(work[1].snapshots_in_flight, 0U);
  EXPECT_EQ(work[1].requests.at(0).target, "north");
  EXPECT_GT(work[0].requests.at(0).intent.job, 0);
  EXPECT_GT(work[1].requests.at(0).intent.job, work[0].requests.at(0).intent.job);

  std::vector<ResyncRequest> many(100, {.target = "east"});
  for (size_t index = 0; index < many.size(); ++index)
    many[index].subject = {"shop", std::to_string(index)};
  this->route->commit({.requests = many});
  EXPECT_THAT(this->due(), SizeIs(64));
}

TYPED_TEST(StoreContract, DoubtsAreReplacedAndResolved) {
  const Doubt doubt{{"shop", kAwkwardText},
                    TableState::kDropHeld,
                    kAwkwardText,
                    kNoon,
                    true,
                    "run",
                    3,
                    DropPermission::kTrustEmpty,
                    true,
                    DropKind::kTable};
  this->replay->commit({.doubts = {{doubt.subject}, {{"shop", "b"}}, doubt}, .state = "kept"});
  this->replay->commit({.resolved = {{{"shop", "b"}, 1}}});

  const ReplayState loaded = this->replay->load();
  EXPECT_EQ(loaded.state, "kept");
  ASSERT_THAT(loaded.doubts, SizeIs(1));
  const auto fields = [](const Doubt& it) {
    return std::tie(it.subject, it.state, it.reason, it.since, it.holds_events, it.covered_by,
                    it.attempts, it.trust, it.may_adopt, it.held_drop);
  };
  EXPECT_TRUE(fields(loaded.doubts[0]) == fields(doubt));
}

TYPED_TEST(StoreContract, AResyncSupersedesOnlyItsOwnTablesEarlierFailures) {
  this->end(entry_for("orders"), Status::kSuccess);
  this->end(entry_for("orders"), Status::kFailed);
  this->end(entry_for("users"), Status::kHeld);
  this->end(entry_for("orders"), Status::kHeld);
  const Sequence later = this->end(entry_for("orders"), Status::kHeld);
  this->replay->commit({.resolved = {{{"shop", "orders"}, later}}});
  EXPECT_THAT(this->stores.statuses(),
              ElementsAre("Success", "Superseded", "Held", "Superseded", "Held"));
}

TYPED_TEST(StoreContract, AFailedListingIsSupersededWithItsDatabase) {
  Entry listing = snapshot_for("orders");
  listing.scope = Scope::kDatabase;
  const Sequence failed = this->end(listing, Status::kFailed);
  this->replay->commit({.resolved = {{{"shop", ""}, failed + 1}}});
  EXPECT_THAT(this->stores.statuses(), ElementsAre("Superseded"));
}

TYPED_TEST(StoreContract, AResyncOfEverythingSupersedesAllThatIsNotInDoubt) {
  this->end(entry_for("gone"), Status::kHeld);
  const Sequence last = this->end(entry_for("doubted"), Status::kHeld);
  this->replay->commit({.doubts = {{{"shop", "doubted"}}}});
  this->replay->commit({.resolved = {{{"*", ""}, last + 1}}});
  EXPECT_THAT(this->stores.statuses(), ElementsAre("Superseded", "Held"));
}

TYPED_TEST(StoreContract, FindingsAndCopiesReplaceEarlierOnesWhateverTheirLength) {
  const TableName orders{"shop", "orders"};
  const TableName users{"shop", "users"};
  std::string field;
  while (field.size() < 20'000) field += unique_name();
  this->replay->commit(
      {.findings = {{.subject = orders, .field = field, .on_source = "1"}, {.subject = users}},
       .copies = {{orders, Copy()}, {users, Copy()}}});
  this->replay->commit({.reexamined = {users},
                        .findings = {{.subject = orders, .field = field, .on_source = "2"},
                                     {.subject = orders, .field = field, .on_source = "3"}},
                        .copies = {{orders, Copy{TableState::kSkipped}}, {users, std::nullopt}}});
  EXPECT_THAT(this->stores.findings(), ElementsAre("3"));
  EXPECT_THAT(this->stores.copies(), ElementsAre("skipped"));
}

TYPED_TEST(StoreContract, WhatIsKeptIsForgottenApartFromOtherFindings) {
  const TableName carts{"shop", "carts"};
  this->replay->commit(
      {.findings = {{.subject = carts, .kind = FindingKind::kKept, .on_source = "kept"},
                    {.subject = carts, .on_source = "drift"}}});
  this->replay->commit({.rechecked = {carts}});
  EXPECT_THAT(this->stores.findings(), ElementsAre("kept"));
  this->replay->commit({.findings = {{.subject = carts, .on_source = "drift"}}});
  this->replay->commit({.no_longer_kept = {carts}});
  EXPECT_THAT(this->stores.findings(), ElementsAre("drift"));
}

TYPED_TEST(StoreContract, RepairsThatArePutOffAreLoadedWithTheirLatestTime) {
  const TableName late{"shop", "late"};
  const Time due(std::chrono::hours(500'000));
  const auto request = [](const TableName& subject, Time not_before) {
    return ResyncRequest{
        .target = kWestToEast.target, .subject = subject, .not_before = not_before};
  };
  this->replay->commit({.requests = {request(late, due), request(late, due - std::chrono::hours(1)),
                                     request({"shop", "now"}, Time())}});
  EXPECT_THAT(this->replay->load().repairs_put_off, ElementsAre(Pair(late, due)));
}

TYPED_TEST(StoreContract, OnlyCopiesThatExistAreListed) {
  const TableName orders{"shop", "orders"};
  const TableName users{"shop", "users"};
  this->replay->commit({.copies = {{orders, Copy()},
                                   {users, Copy()},
                                   {{"shop", "acid"}, Copy{TableState::kSkipped}},
                                   {{"attic", "gone"}, Copy{.is_dropped = true}}}});
  EXPECT_THAT(this->replay->copied({"*", "*"}), ElementsAre(orders, users));
  EXPECT_THAT(this->replay->copied({"shop", "u*"}), ElementsAre(users));
  EXPECT_THAT(this->replay->copied({"*", ""}), ElementsAre(TableName{"shop", ""}));
}

TYPED_TEST(StoreContract, CopiesAreFoundByTheirLocation) {
  const TableName orders{"shop", "orders"};
  const TableName frozen{"attic", "frozen"};
  const Copy here{.detail = "s3://east/orders"};
  this->replay->commit(
      {.copies = {{orders, here},
                  {frozen, here},
                  {{"shop", "users"}, Copy{.detail = "s3://east/users"}},
                  {{"shop", "gone"}, Copy{.detail = here.detail, .is_dropped = true}}}});
  EXPECT_THAT(this->replay->copied_to(here.detail), ElementsAre(frozen, orders));
}

TYPED_TEST(StoreContract, NamesOfCopiesAreFoundFromEitherSide) {
  const CopyName database{{"shop", ""}, {"prod", ""}};
  const CopyName orders{{"shop", "orders"}, {"prod", "sales"}};
  const CopyName earlier{{"shop", "orders"}, {"old", "orders"}};
  const CopyName staff{{"shxp", "staff"}, {"shop", "orders"}};
  for (const CopyName& each : {database, orders, orders, earlier, staff})
    this->replay->set_copy_name(each, true);

  using testing::UnorderedElementsAre;
  EXPECT_THAT(this->replay->copy_names({"sh*", ""}), ElementsAre(database));
  EXPECT_THAT(this->replay->copy_names({"shop", "o*"}), UnorderedElementsAre(orders, earlier));
  EXPECT_THAT(this->replay->copy_names({"sh_p", "o*"}), ElementsAre());
  EXPECT_THAT(this->replay->copy_names_with({{"prod", "sales"}}), ElementsAre(orders));
  this->replay->set_copy_name(earlier, false);
  EXPECT_THAT(this->replay->copy_names_with({{"shop", "orders"}, {"prod", "sales"}}),
              UnorderedElementsAre(orders, staff));
}

TYPED_TEST(StoreContract, ADecisionCoversTheNamesThatItsIdStoodFor) {
  using enum DropDecision;
  const TableName table{"shop", "a"};
  const DropKind kind = DropKind::kPartitions;
  const std::string odd = "c" + std::string(9000, 'x') + kAwkwardText;
  const std::int64_t outgrown = this->hold(table, kind, {"a"});
  EXPECT_EQ(this->hold(table, kind, {"a"}), outgrown);
  const std::int64_t grown = this->hold(table, kind, {"a", "b"});
  EXPECT_FALSE(this->stores.decide_drop(kWestToEast, outgrown, kApproved));
  EXPECT_TRUE(this->stores.decide_drop(kWestToEast, grown, kRejected));
  this->stores.decide_drop(kWestToEast, this->hold(table, kind, {"b", odd}), kApproved);
  this->hold(table, kind, {"d"});
  const std::vector<std::string> names{"a", "b", odd, "d", "e"};
  EXPECT_THAT(this->replay->decisions(table, kind, names),
              ElementsAre(Pair("a", kRejected), Pair("b", kRejected), Pair(odd, kApproved),
                          Pair("d", kUndecided)));

  this->hold(table, DropKind::kTable, {kItself});
  EXPECT_THAT(this->replay->decisions(table, kind, names),
              ElementsAre(Pair("a", kRejected), Pair("b", kRejected)));
}

TYPED_TEST(StoreContract, HeldDropsMoveAndEnd) {
  using enum HeldDropEdit::Action;
  const TableName from{"shop", "a"};
  const TableName to{"shop", "b"};
  const DropKind kind = DropKind::kPartitions;
  this->stores.decide_drop(kWestToEast, this->hold(from, kind, {"a"}), DropDecision::kRejected);
  this->stores.decide_drop(kWestToEast, this->hold(from, kind, {"b"}), DropDecision::kApproved);
  this->replay->commit({.held_drops = {{.action = kMove, .subject = to, .from = from}}});
  EXPECT_FALSE(this->replay->has_held_drop(from));
  EXPECT_THAT(this->replay->decisions(to, kind, {"a", "b"}),
              ElementsAre(Pair("a", DropDecision::kRejected), Pair("b", DropDecision::kUndecided)));

  this->replay->commit({.held_drops = {{kRelease, to, kind, {"a"}}}});
  EXPECT_TRUE(this->replay->has_held_drop(to));
  this->replay->commit({.held_drops = {{kRelease, to, kind, {"b"}}}});
  EXPECT_FALSE(this->replay->has_held_drop(to));
  this->hold(to, kind, {"c"});
  this->replay->commit({.held_drops = {{kClear, to}}});
  EXPECT_FALSE(this->replay->has_held_drop(to));
}

TYPED_TEST(StoreContract, AScheduledCheckLastsUntilItsLastPieceHasEnded) {
  const Intent check{.purpose = Purpose::kScheduledCheck};
  this->route->commit({.requests = {{.target = "east", .intent = check}, {.target = "north"}}});
  EXPECT_TRUE(this->route->is_checking("east"));
  EXPECT_FALSE(this->route->is_checking("north"));

  Entry piece = snapshot_for("a");
  piece.intent = check;
  this->capture->commit({.events = {{piece}}, .finished_requests = {this->due().at(0).id}});
  EXPECT_TRUE(this->route->is_checking("east"));
  this->route->commit({.done = {this->route->pending(0, 1).at(0).sequence}});
  EXPECT_FALSE(this->route->is_checking("east"));
}

TYPED_TEST(StoreContract, TheNextReplayLearnsWhetherTheLastOneStopped) {
  EXPECT_FALSE(this->replay->load().may_be_writing);
  this->replay->commit({.may_be_writing = true});
  this->replay->commit({});
  EXPECT_TRUE(this->replay->load().may_be_writing);
  this->replay->commit({.may_be_writing = false});
  EXPECT_FALSE(this->replay->load().may_be_writing);
}

TYPED_TEST(StoreContract, ATableHasTheStateOfItsWeightiestRecord) {
  using enum TableState;
  const TableName name{"shop", "a"};
  const auto state = [&] {
    const std::vector<Standing> found = this->replay->standings({name, {"shop", "unknown"}});
    const auto named = this->replay->load().named;
    EXPECT_EQ(named.contains(name) ? named.at(name) : kInSync, found.at(0).state);
    EXPECT_THAT(found, SizeIs(1));
    return spelling(found.at(0).state) + (found.at(0).source_lacks_it ? " whole" : "");
  };
  this->replay->commit({.copies = {{name, Copy()}}});
  EXPECT_EQ(state(), "in_sync");
  this->replay->commit({.findings = {{name, FindingKind::kKept, "partitions"}}});
  EXPECT_EQ(state(), "kept");
  this->replay->commit(
      {.doubts = {{.subject = name, .state = kDropHeld, .held_drop = DropKind::kTable}}});
  const std::int64_t drop = this->hold(name, DropKind::kTable, {kItself});
  EXPECT_EQ(state(), "drop_held");
  this->stores.decide_drop(kWestToEast, drop, DropDecision::kRejected);
  EXPECT_EQ(state(), "kept whole");
  this->replay->commit(
      {.requests = {
           {.target = "east", .subject = name, .intent = {.purpose = Purpose::kRecheck}}}});
  EXPECT_EQ(state(), "drifted");
  this->replay->commit({.copies = {{name, Copy{kLeftBehind}}}});
  EXPECT_EQ(state(), "left_behind");
  this->stores.decide_drop(kWestToEast, drop, DropDecision::kApproved);
  EXPECT_EQ(state(), "syncing");
}

TYPED_TEST(StoreContract, ASubjectHasOneRetryAndNoRepeatOfARequestThatIsDue) {
  const TableName name{"shop", "a"};
  const ResyncRequest repair{.target = "east", .subject = name};
  ResyncRequest retry{.target = "east",
                      .subject = name,
                      .intent = {.purpose = Purpose::kDefinition},
                      .not_before = kNoon};
  for (const char* culprit : {"day=1", "day=2"}) {
    retry.cursor = culprit;
    this->replay->commit({.requests = {repair, retry, retry}});
  }
  ASSERT_THAT(this->due(), SizeIs(2));
  EXPECT_EQ(this->due().back().cursor, "day=2");
  EXPECT_TRUE(this->replay->is_on_its_way(name));
  EXPECT_FALSE(this->replay->is_on_its_way({"shop", "b"}));
  this->replay->commit({.resolved = {{name, 1}}});
  EXPECT_THAT(this->due(), SizeIs(1));
}

TYPED_TEST(StoreContract, ADependentIsRefreshedWhenItIsNewAndWhenItsParentIsRebuilt) {
  const TableName child{"shop", "a"};
  const TableName parent{"shop", "b"};
  const auto is_refreshed_after = [&](const ReplayCommit& commit) {
    this->replay->commit(commit);
    const std::vector<ResyncRequest> requests = this->due();
    if (!requests.empty()) this->capture->commit({.finished_requests = {requests.front().id}});
    return requests.size() == 1 && requests.front().subject == child;
  };
  EXPECT_TRUE(is_refreshed_after({.dependencies = {{child, parent}}}));
  EXPECT_FALSE(is_refreshed_after({.dependencies = {{child, parent}}}));
  EXPECT_TRUE(is_refreshed_after({.rebuilt = {parent}}));
  EXPECT_FALSE(is_refreshed_after({.rebuilt = {parent}, .copies = {{child, std::nullopt}}}));
}

TYPED_TEST(StoreContract, ALooksPieceIsPendingInItsTurnAndIsNeverRecorded) {
  Entry look = snapshot_for("a");
  look.intent.purpose = Purpose::kLook;
  const Sequence passing = this->end(look, Status::kHeld);
  EXPECT_GT(this->end(snapshot_for("b"), Status::kSuccess), passing);
  EXPECT_THAT(this->stores.statuses(), ElementsAre("Success"));
}

TYPED_TEST(StoreContract, ModesAndWhoPublishes) {
  EXPECT_TRUE(this->capture->work(kNoon).publishes);
  EXPECT_FALSE(this->stores.lease_capture("east")->work(kNoon).publishes);
  EXPECT_TRUE(this->stores.lease_capture("unused")->work(kNoon).publishes);

  EXPECT_EQ(this->replay->mode(), RouteMode::kActive);
  this->stores.set_paused(kWestToEast, true);
  EXPECT_EQ(this->replay->mode(), RouteMode::kPaused);
  this->stores.promote(kWestToEast);
  EXPECT_EQ(this->replay->mode(), RouteMode::kPromoted);
  EXPECT_THAT(this->route->view().stopped, SizeIs(1));
}

TYPED_TEST(StoreContract, WaitsForFilesAreKeptAndGiveTheirTableItsState) {
  const TableName orders{"shop", "orders"};
  const auto loaded = [&] {
    std::map<std::string, FileWait> waits;
    this->replay->load_file_waits([&](const TableName&, const std::string& name,
                                      const FileWait& wait) { waits[name] = wait; });
    return waits;
  };
  const FileWait wait{FileWait::Kind::kMoving, FileWait::Result::kDiffers, 1, kNoon, 2, 3,
                      kNoon + Duration(4),     kNoon + Duration(5),        6, 7,     8, 1LL << 40};
  const WaitingTable table{TableState::kWaitingForFiles, "late", kNoon, kNoon};
  const Sequence held = this->end(entry_for("orders"), Status::kHeld);
  FileWaitsEdit edit{table, {{"", wait}}};
  for (int day = 0; day < 6000; ++day) edit.waits[fmt::format("day={}", day)] = wait;
  this->replay->commit({.file_waits = {{orders, edit}}});
  EXPECT_THAT(loaded(), SizeIs(6001));
  EXPECT_EQ(loaded().at(""), wait);
  EXPECT_EQ(this->replay->standings({orders}).at(0).state, TableState::kWaitingForFiles);

  this->replay->commit(
      {.file_waits = {{orders, {table, {{"", std::nullopt}, {"day=1", FileWait()}}}}}});
  EXPECT_THAT(loaded(), SizeIs(6000));
  EXPECT_EQ(loaded().at("day=1"), FileWait());
  EXPECT_THAT(this->stores.statuses(), ElementsAre("Held"));

  this->replay->commit({.file_waits = {{orders, {.arrived_before = held + 1}}}});
  EXPECT_THAT(loaded(), IsEmpty());
  EXPECT_THAT(this->replay->standings({orders}), IsEmpty());
  EXPECT_THAT(this->stores.statuses(), ElementsAre("Superseded"));
}

TYPED_TEST(StoreContract, ARequestKeepsItsPartitions) {
  this->replay->request(
      {{.target = "east", .subject = {"shop", "orders"}, .partitions = {"", "day=a,b"}}});
  EXPECT_THAT(this->due().at(0).partitions, ElementsAre("", "day=a,b"));
}

}  // namespace
}  // namespace hms_sync
