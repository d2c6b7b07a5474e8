#include "service/preflight.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/secrets.h"
#include "rules/locations.h"
#include "service/alias_guard.h"
#include "service/storage_preflight.h"
#include "store/postgres/migrations.h"
#include "store/postgres/rule_store.h"

namespace hms_sync {

namespace {

constexpr Duration kLongestCheckCall = std::chrono::seconds(30);
constexpr size_t kTablesShown = 3;
constexpr size_t kTablesTried = 10;
/// What the writer puts in one batch at most.
constexpr size_t kLeastMessageLimit = 1'000'000;

/// Reads the rules as the service would accept them, and stores nothing.
std::shared_ptr<const RulesInForce> rules_if_accepted(Database& database, const Settings& settings,
                                                      const Storage& storage) {
  struct RollBack : std::exception {};
  std::shared_ptr<const RulesInForce> rules;
  try {
    database.transact([&](Transaction& transaction) {
      rules = RuleStore(settings.sources(), std::bind_front(&Storage::reaches, &storage))
                  .accept(transaction);
      throw RollBack();
    });
  } catch (const RollBack&) {
    return rules;
  }
  return nullptr;
}

class Preflight {
  using enum PreflightReport::Result;

 public:
  Preflight(Settings settings, PreflightReport& report)
      : settings_(std::move(settings)), report_(report) {
    for (auto& metastore : settings_.metastores) {
      metastore.connection.timeout = std::min(metastore.connection.timeout, kLongestCheckCall);
    }
  }

  void run() {
    report_.attempt("postgres", "database", [&] { check_postgres(); });
    for (const auto& entry : settings_.metastores) {
      const auto& id = entry.source.id;
      report_.attempt(id, "settings", [&] {
        if (open_catalog(entry.connection)->preflight(use_of(id), report_)) {
          working_.push_back(entry.connection);
        }
      });
    }
    if (working_.size() > 1) report_.attempt("settings", "distinct", [&] { check_aliases(); });
    report_.attempt("kafka", "connection", [&] { check_kafka(); });
    check_storage_entries(storage_, settings_.storage, report_);
    if (rules_) check_rules();
  }

 private:
  MetastoreUse use_of(const std::string& id) const {
    if (!rules_) return {};
    MetastoreUse use{.as_source = false, .as_target = false, .is_named_by_rule = true};
    for (const auto& [route, entries] : rules_->book->routes()) {
      use.as_source = use.as_source || route.source == id;
      use.as_target = use.as_target || route.target == id;
    }
    return use.as_source || use.as_target ? use : MetastoreUse{};
  }

  void check_postgres() {
    Database database(settings_.postgres);
    expect_writable(database);
    const Row session = database
                            .query(R"(
        SELECT current_user AS role, current_setting('server_version') AS version,
          has_schema_privilege(current_schema(), 'CREATE') AS may_create)")
                            .at(0);
    report_.add({kOk, "postgres", "connection",
                 fmt::format("version {}, as {}", session.text("version"), session.text("role"))});

    if (shares_sessions(settings_.postgres)) {
      report_.add({kFailed, "postgres", "sessions",
                   "a pooler lets connections share a session, so the service would lose its locks "
                   "and notifications: set its pool_mode to session, or connect directly"});
    }

    const auto note = [&](PreflightReport::Result result, const std::string& detail) {
      report_.add({result, "postgres", "migrations", detail});
    };
    const auto applied = schema_version(database);
    const auto state = fmt::format("{} of {} applied", applied, newest_schema_version());
    if (applied > newest_schema_version()) {
      note(kFailed, state + ": the database is newer than this program; run a newer release");
    } else if (applied == newest_schema_version()) {
      note(kOk, state);
      rules_ = rules_if_accepted(database, settings_, storage_);
    } else if (session.boolean("may_create")) {
      note(kOk, state + "; `hms-sync run` applies the rest");
    } else {
      note(kFailed, fmt::format("{}, and this role may create no table: GRANT CREATE ON SCHEMA "
                                "public TO \"{}\", or make it the database's owner",
                                state, session.text("role")));
    }
  }

  void check_aliases() {
    AliasGuard(working_).probe();
    for (const MetastoreSettings& target : working_) {
      if (!open_catalog(target)->capabilities().why_no_target.empty()) continue;
      for (const MetastoreSettings& source : working_) {
        if (rules_ && rules_->book->find(source.id, target.id) != nullptr) {
          expect_two_metastores(source, target);
        }
      }
    }
    report_.add({kOk, "settings", "distinct", "no metastore is entered under two names"});
  }

  void check_kafka() {
    Kafka kafka(settings_.kafka);
    kafka.ping();
    report_.add({kOk, "kafka", "connection", settings_.kafka.brokers});
    const auto check_topic = [&](const std::string& topic) {
      report_.attempt("kafka", "topic", [&] {
        if (kafka.has_topic(topic)) return check_topic_settings(kafka, topic);
        report_.add({kWarning, "kafka", "topic",
                     topic + " does not exist. The service creates it if it has the right; "
                             "otherwise create it with one partition"});
      });
    };
    for (const auto& source : settings_.sources()) {
      const auto use = use_of(source.id);
      if (use.as_source) check_topic(settings_.kafka.source_topic(source.id));
      if (use.as_target) check_topic(settings_.kafka.target_topic(source.id));
    }
  }

  void check_topic_settings(Kafka& kafka, const std::string& topic) {
    const std::map<std::string, std::string> found = kafka.topic_settings(topic);
    const auto limit = found.find("max.message.bytes");
    const auto policy = found.find("cleanup.policy");
    if (limit == found.end() || policy == found.end()) {
      report_.add({kOk, "kafka", "topic",
                   topic + "; with the right DescribeConfigs its settings would be checked too"});
    } else if (std::stoull(limit->second) < kLeastMessageLimit) {
      report_.add({kFailed, "kafka", "topic",
                   fmt::format("{} takes messages of {} bytes, and a larger event would stop its "
                               "writer: set its max.message.bytes to {} or more",
                               topic, limit->second, kLeastMessageLimit)});
    } else if (policy->second.find("compact") != std::string::npos) {
      report_.add({kWarning, "kafka", "topic",
                   topic + " is compacted, and each event that it loses costs a resync: set its "
                           "cleanup.policy to delete"});
    } else {
      report_.add({kOk, "kafka", "topic", topic});
    }
  }

  /// Tries a few of the rule's tables, as they would lie on the target.
  void check_locations(Connector& source, const std::string& target_id, const Rule& rule,
                       std::span<const std::string> tables) {
    const auto settings = std::ranges::find(working_, target_id, &MetastoreSettings::id);
    if (settings == working_.end() || rule.exclude) return;
    const auto target = open_catalog(*settings);
    for (const std::string& text : tables.first(std::min(tables.size(), kTablesTried))) {
      const TableName name = table_named(text);
      Change change{.database = source.database(name.database), .table = source.table(name)};
      const Mapped mapped = map_locations(rule, change);
      if (!change.table) continue;
      if (rule.is_mapped() && rule.on_unmapped == OnUnmapped::kHold &&
          !mapped.uncovered_data.empty()) {
        return report_.add(
            {kWarning, fmt::format("record {}", rule.record_id), "location",
             fmt::format("{} will be held, since targetlocation does not cover {}", text,
                         mask_secrets_in(mapped.uncovered_data.begin()->second))});
      }
      const std::string& location = change.table->sd.location;
      if (const std::string why = target->why_location_is_refused(location); !why.empty()) {
        return report_.add({kWarning, fmt::format("record {}", rule.record_id), "location",
                            fmt::format("{} may refuse {} at {}. {}", target_id, text,
                                        mask_secrets_in(location), why)});
      }
    }
  }

  void check_rules() {
    for (const auto& [id, error] : rules_->errors) {
      report_.add({kFailed, fmt::format("record {}", id), "rule", error});
    }
    if (rules_->book->routes().empty()) {
      report_.add({kWarning, "rules", "rule",
                   "none is in force, so nothing is copied: add one with `hms-sync config`"});
    }
    for (const auto& route : rules_->book->routes()) {
      const auto source = std::ranges::find(working_, route.first.source, &MetastoreSettings::id);
      if (source == working_.end()) continue;
      report_.attempt(source->id, "rule",
                      [&] { check_matches(*source, route.first.target, route.second); });
    }
  }

  void check_matches(const MetastoreSettings& source, const std::string& target,
                     const RouteRules& rules) {
    const auto metastore = open_catalog(source);
    std::map<const Rule*, std::vector<std::string>> matches;
    for (const auto& database : metastore->database_names()) {
      const auto names_it = [&](const Rule& rule) {
        return glob_matches(rule.pattern.database, database);
      };
      if (std::ranges::none_of(rules.rules(), names_it)) continue;
      for (const auto& table : metastore->table_names(database)) {
        const TableName name{database, table};
        if (const Rule* rule = rules.deciding(name)) matches[rule].push_back(name.text());
      }
    }
    for (const Rule& rule : rules.rules()) {
      const auto& names = matches[&rule];
      check_files_of_rule(storage_, rule,
                          names.empty() || !rule.waits_for_files()
                              ? std::nullopt
                              : metastore->table(table_named(names.front())),
                          report_);
      check_locations(*metastore, target, rule, names);
      const auto subject = fmt::format("record {}", rule.record_id);
      const auto what = fmt::format("{} from {} to {}", rule.pattern.text(), source.id, target);
      if (names.empty()) {
        report_.add({kWarning, subject, "rule",
                     what + " decides for no table now: check its spelling; it is a glob"});
        continue;
      }
      report_.add(
          {kOk, subject, "rule",
           fmt::format(
               "{} {} {}: {}{}", what, rule.exclude ? "excludes" : "carries",
               counted(std::ssize(names), "table"),
               fmt::join(std::span(names).first(std::min(names.size(), kTablesShown)), ", "),
               names.size() > kTablesShown ? ", ..." : "")});
    }
  }

  Settings settings_;
  Storage storage_{settings_.storage};
  PreflightReport& report_;
  std::shared_ptr<const RulesInForce> rules_;
  std::vector<MetastoreSettings> working_;
};

}  // namespace

void run_preflight(Settings settings, PreflightReport& report) {
  Preflight(std::move(settings), report).run();
}

}  // namespace hms_sync
