#include "rules/rule_edit.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <random>

#include "route/stored_rules.h"
#include "rules/pattern.h"
#include "support/rig.h"

namespace hms_sync {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

const TableName kOrders{"shop", "orders"};
const TableName kCarts{"shop", "carts"};

struct RuleEditTest : testing::Test, Rig {
  RuleEditTest() {
    for (const TableName& name : {kOrders, kCarts, {"shop", "tmp_1"}}) create(name);
    add_partitions(kOrders, {"1", "2"});
    before_call = [this](const Call& call) {
      if (call.hop != "west" && call.hop != "east") return;
      if (call.hop == "west" && call.name == "table") tables_read.insert(call.subject.table);
      if (call.name == "table_names") ++listings;
      if (call.name != "head" && call.name != "read" && call.name != "ping") ++calls;
    };
  }

  void edit(std::string_view rules) {
    tables_read.clear();
    listings = calls = 0;
    const JobId last_job = store.locked()->last_job;
    set_rules(rules);
    settle();
    jobs = store.locked()->last_job - last_job;
  }

  /// `t_0` and so on, after the other entries.
  static std::string with_names(std::string others, int count, std::string_view settings = "{}") {
    for (int number = 0; number < count; ++number)
      others += fmt::format(R"({}"shop.t_{}": {})", others.empty() ? "" : ",", number, settings);
    return "{" + others + "}";
  }

  // Of the last edit.
  std::set<std::string> tables_read;
  int listings = 0;
  int calls = 0;
  JobId jobs = 0;
};

TEST_F(RuleEditTest, WhatChangesNoCopyCostsNoCall) {
  edit(R"({"*.*": {"onConflict": "overwrite"}})");
  for (const char* rules : {
           R"({"*.*": {}})",
           R"({"*.*": {"onDrop": "hold"}})",
           R"({"*.*": {"onDrop": "hold", "onUnmapped": "keep", "expectEvery": "1h"}})",
           R"({"*.*": {"onDrop": "hold"}, "shop.*": {"onDrop": "hold"}})",
           R"({"shop.*": {"onDrop": "hold"}, "shop.o*": {"onDrop": "hold"},
               "*.*": {"onDrop": "hold"}})",
           R"({"*.*": {"onDrop": "hold"}, "shop.carts": {"onDrop": "hold"}})",
       }) {
    restart();
    settle();
    edit(rules);
    EXPECT_EQ(jobs, 0) << rules;
    EXPECT_EQ(calls, 0) << rules;
  }
}

TEST_F(RuleEditTest, NoLongerIgnoringDropsReadsOnlyWhatWasKept) {
  edit(R"({"shop.*": {"onDrop": "ignore"}})");
  drop_partition(kOrders, "1");
  west.drop_table({"shop", "tmp_1"});
  settle();
  edit(R"({"shop.*": {}})");
  EXPECT_THAT(tables_read, ElementsAre("orders", "tmp_1"));
  EXPECT_EQ(jobs, 1);
  EXPECT_THAT(tables_on_target(), ElementsAre("carts", "orders"));
  EXPECT_THAT(partitions_on_target(kOrders), ElementsAre("day=2"));
}

TEST_F(RuleEditTest, ADropThatIsStillOnItsWayUnderTheOldRuleIsMadeUpFor) {
  edit(R"({"shop.*": {"onDrop": "ignore"}})");
  drop_partition(kOrders, "1");
  capture();
  route();
  set_rules(R"({"shop.*": {}})");
  route();
  settle();
  EXPECT_THAT(partitions_on_target(kOrders), ElementsAre("day=2"));
}

TEST_F(RuleEditTest, OverwritingReadsOnlyConflictsAndTakesTheDatabase) {
  hive::Database theirs = sample::database("shop");
  theirs.parameters["team"] = "east";
  east.create_database(theirs);
  east.create_table(sample::table(kCarts, {"region"}));
  edit(R"({"*.*": {}})");
  ASSERT_EQ(state_of(kCarts), "conflict");
  edit(R"({"*.*": {"onConflict": "overwrite"}})");
  EXPECT_THAT(tables_read, ElementsAre("carts"));
  EXPECT_EQ(state_of(kCarts), "in_sync");
  EXPECT_FALSE(east.database("shop")->parameters.contains("team"));
}

TEST_F(RuleEditTest, SkippedTablesAreReadOnlyWhenIcebergIsAskedFor) {
  const TableName ledger{"shop", "ledger"};
  west.create_table(sample::table(ledger, {}));
  set_parameter(ledger, "metadata_location", "file:/lake/0.metadata.json");
  edit(R"({"shop.*": {"onDrop": "ignore"}})");
  edit(R"({"shop.*": {}})");
  EXPECT_THAT(tables_read, IsEmpty());
  edit(R"({"shop.*": {"iceberg": "share"}})");
  EXPECT_THAT(tables_read, ElementsAre("ledger"));
  EXPECT_EQ(state_of(ledger), "in_sync");
  edit(R"({"shop.*": {}})");
  EXPECT_EQ(state_of(ledger), "stale");
}

TEST_F(RuleEditTest, AnExclusionReadsOnlyWhatItMatches) {
  edit(R"({"shop.*": {}})");
  edit(R"({"shop.*": {}, "shop.tmp_*": {"exclude": true}, "shop.carts": {"exclude": true}})");
  EXPECT_THAT(tables_read, ElementsAre("carts", "tmp_1"));
  EXPECT_EQ(jobs, 1);
  EXPECT_EQ(state_of(kCarts), "left_behind");
  EXPECT_EQ(state_of({"shop", "tmp_1"}), "left_behind");
}

TEST_F(RuleEditTest, ManyNamesAreOneJobAndOneListingOfEachSide) {
  create({"shop", "t_7"});
  create({"shop", "t_99"});
  edit(R"({"hr.*": {}})");
  edit(with_names(R"("hr.*": {})", 50));
  EXPECT_EQ(jobs, 1);
  EXPECT_EQ(listings, 2);
  EXPECT_THAT(tables_read, ElementsAre("t_7"));

  edit(with_names(R"("hr.*": {})", 9'999));
  EXPECT_EQ(jobs, 1);
  EXPECT_EQ(listings, 2);
  EXPECT_THAT(tables_read, ElementsAre("t_99"));
  EXPECT_THAT(tables_on_target(), ElementsAre("t_7", "t_99"));
}

TEST_F(RuleEditTest, NamesBesideARuleThatSaysTheSameCostNothingThenOrLater) {
  edit(R"({"shop.*": {}})");
  edit(with_names(R"("shop.*": {})", 9'999));
  EXPECT_EQ(calls, 0);

  store.locked()->sources["west"].router_state = "not written again";
  add_partitions(kCarts, {"1"});
  settle();
  EXPECT_THAT(partitions_on_target(kCarts), ElementsAre("day=1"));
  EXPECT_EQ(source_rows().router_state, "not written again");
}

TEST_F(RuleEditTest, TheReleasesStateResyncsItsCopiesOnce) {
  edit(R"({"shop.*": {}})");
  store.locked()->sources["west"].router_state =
      R"({"east": {"checked_at": 1, "entries": {"shop.*": "0123456789abcdef"}}})";
  restart();
  edit(R"({"shop.*": {}})");
  EXPECT_THAT(tables_read, ElementsAre("carts", "orders", "tmp_1"));
  restart();
  edit(R"({"shop.*": {}})");
  EXPECT_THAT(tables_read, IsEmpty());
}

TEST(StoredRulesTest, EverySettingThatBearsOnCopiesIsKept) {
  const RouteRules rules(parse_record_text(R"({"sourceRegion": "west", "filteredTables": {
      "a.*": {"targetlocation": "s3://a", "files": "assume", "onUnmapped": "keep"},
      "a.b": {"targetlocation": {"s3://a/": "s3://b/"}, "iceberg": "rewrite", "onDrop": "hold"},
      "b.*": {"targetDatabase": "c_*", "targetTable": "*_d", "onConflict": "overwrite"},
      "c.*": {"lastSnapshot": "2020-01-01"}, "c.x*": {"exclude": true}}})")
                             .rules);
  EXPECT_THAT(edited_patterns(rules, rules_from_stored(stored_form(rules))), IsEmpty());
}

class RandomRules {
 public:
  /// One entry more or fewer, or one with other settings. Ties are drawn again.
  RouteRules edited(const RouteRules& earlier) {
    for (;;) {
      std::vector<Rule> rules = earlier.rules();
      for (size_t edits = 1 + below(3); edits > 0; --edits) {
        if (!rules.empty() && below(2) == 0)
          rules.erase(rules.begin() + static_cast<int>(below(rules.size())));
        if (rules.size() > 5 || below(4) == 0) continue;
        const Rule rule = draw();
        std::erase_if(rules, [&](const Rule& each) {
          return each.pattern == rule.pattern && each.exclude == rule.exclude;
        });
        rules.push_back(rule);
      }
      try {
        return RouteRules(rules);
      } catch (const BadInput&) {
        continue;
      }
    }
  }

 private:
  size_t below(size_t count) { return dice_() % count; }
  Rule draw() {
    const std::array parts{"*", "*", "a*", "*b", "?", "a", "b", "ab"};
    Rule rule{.pattern = {parts[below(parts.size())], parts[below(parts.size())]},
              .exclude = below(6) == 0};
    if (below(3) == 0) rule.on_drop = below(2) == 0 ? OnDrop::kHold : OnDrop::kIgnore;
    if (below(8) == 0) rule.location.prefixes["s3://a/"] = "s3://b/";
    return rule;
  }

  std::seed_seq seed_{7};
  std::mt19937 dice_{seed_};
};

TEST(EditedPatternsTest, AnExclusionOfAGlobThatIsAlsoIncludedReachesAll) {
  const Rule included{.pattern = {"shop", "*"}};
  const RouteRules carried({included});
  const RouteRules excluded({included, {.pattern = included.pattern, .exclude = true}});
  const std::map<TablePattern, Reach> all{{included.pattern, Reach::kAll}};
  EXPECT_TRUE(edited_patterns(carried, excluded) == all);
  EXPECT_TRUE(edited_patterns(excluded, carried) == all);
}

TEST(EditedPatternsTest, TheyReachEveryTableAsFarAsItsOwnEntriesDo) {
  const std::array names{"a", "b", "c", "ab", "ac", "cb", "acb", "cc"};
  RandomRules random;
  RouteRules before{std::vector<Rule>()};
  for (int round = 0; round < 3'000; ++round) {
    RouteRules after = random.edited(before);
    const auto edited = edited_patterns(before, after);
    for (const char* database : names) {
      for (const char* table : names) {
        Reach reach = Reach::kNone;
        for (const auto& [pattern, each] : edited) {
          if (covers(pattern, {database, table})) reach = std::max(reach, each);
        }
        ASSERT_GE(reach,
                  reach_between(before.match({database, table}), after.match({database, table})))
            << database << "." << table << " from " << stored_form(before) << " to "
            << stored_form(after);
      }
    }
    before = std::move(after);
  }
}

}  // namespace
}  // namespace hms_sync
