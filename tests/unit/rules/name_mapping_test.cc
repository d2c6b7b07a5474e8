#include "rules/rule_book.h"
#include "support/samples.h"
#include "unit/rules/entries.h"

namespace hms_sync {
namespace {

using samples::refusal;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

RouteRules renaming_rules(const std::string& entries) {
  return RouteRules(record_with(entries).rules);
}

TEST(NameMapping, AStarStandsForTheSourcesName) {
  const RouteRules rules = renaming_rules(R"({
    "*.*": {"targetDatabase": " Prod_* "},
    "shop.orders": {"targetDatabase": "`Team`", "targetTable": "*_v2"},
    "old_*.*": {"targetDatabase": {"old_*": "*_new"}}})");
  EXPECT_EQ(rules.new_name_of({"hr", "staff"}).text(), "prod_hr.staff");
  EXPECT_EQ(rules.new_name_of({"hr", ""}).text(), "prod_hr");
  EXPECT_EQ(rules.new_name_of({"shop", "orders"}).text(), "team.orders_v2");
  EXPECT_EQ(rules.new_name_of({"old_hr", "staff"}).text(), "hr_new.staff");

  EXPECT_THAT(rules.origins_of({"team", "orders_v2"}), ElementsAre(TableName{"shop", "orders"}));
  EXPECT_THAT(rules.origins_of({"hr_new", ""}), ElementsAre(TableName{"old_hr", ""}));
  EXPECT_THAT(rules.origins_of({"prod_shop", "orders"}), IsEmpty());
  EXPECT_THAT(rules.origins_of({"hr", "staff"}), IsEmpty());
}

TEST(NameMapping, ItsCleanFormReadsBack) {
  const Record record = record_with(
      R"({"p_*.*": {"targetDatabase": {"P_*": "*"}, "TARGETTABLE": "x_*"}, "a.b": {"targetTable": "*"}})");
  EXPECT_EQ(record_json(record)["filteredTables"].dump(),
            R"({"a.b":{},"p_*.*":{"targetDatabase":{"p_*":"*"},"targetTable":"x_*"}})");
  EXPECT_EQ(record_json(parse_record(record_json(record))), record_json(record));
}

TEST(NameMapping, AMistakeIsRefusedWithTheFix) {
  for (const auto& [entries, words] : std::map<std::string, std::string>{
           {R"({"shop.*": {"targetTable": "sales"}})", R"(write "sales_*")"},
           {R"({"shop.a": {"targetTable": "prod.sales"}})", "give the database in targetDatabase"},
           {R"({"shop.*": {"targetDatabase": "prod-*"}})", "letters, digits and underscores"},
           {R"({"shop.*": {"targetDatabase": "*_*"}})", "several stars"},
           {R"({"shop.*": {"targetDatabase": 3}})", R"(such as "prod_*")"},
           {R"({"*.*": {"targetDatabase": {"prod_*": "*"}}})", "narrow the entry's pattern"},
           {R"({"shop.*": {"targetDatabase": {"shop": "x"}}})", "a * on each side"},
           {R"({"shop.a": {"targetTable": "b"}, "shop.b": {}})", "both be called shop.b"},
           {R"({"shop.*": {"targetDatabase": "x"}, "*.logs": {}})", "disagree on targetDatabase"},
       }) {
    EXPECT_THAT(refusal([&, &text = entries] { renaming_rules(text); }), HasSubstr(words));
  }
}

}  // namespace
}  // namespace hms_sync
