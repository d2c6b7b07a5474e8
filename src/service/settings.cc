#include "service/settings.h"

#include <fmt/format.h>

#include <algorithm>

#include "aws/login_tokens.h"
#include "base/errors.h"
#include "base/text.h"
#include "service/aws_settings.h"
#include "service/metastore_settings.h"
#include "service/settings_table.h"
#include "service/storage_settings.h"

namespace hms_sync {
namespace {

using namespace std::chrono_literals;

constexpr Duration kLongestSetting = std::chrono::days(3650);

size_t count_setting(const SettingsTable& table, std::string_view key, std::int64_t least,
                     std::int64_t most, size_t absent) {
  return static_cast<size_t>(table.integer(key, least, most, static_cast<std::int64_t>(absent)));
}

SettingsTable open_settings(const std::string& path) {
  return SettingsTable::open(path,
                             {"postgres", "kafka", "api", "log", "sync", "metastore", "storage"});
}

std::shared_ptr<AwsLoginTokens> aws_login(const SettingsTable& owner) {
  if (!owner.has("aws")) return nullptr;
  return std::make_shared<AwsLoginTokens>(aws_login_settings(owner));
}

DatabaseOptions postgres_settings(const SettingsTable& file) {
  const SettingsTable table = file.table("postgres", {"url", "timeout", "aws"});
  table.require("url", R"("postgresql://user@host/hms_sync")");
  DatabaseOptions postgres{.url = table.secret("url")};
  postgres.timeout = table.duration("timeout", 1s, 10min, postgres.timeout);
  if (const auto tokens = aws_login(table)) {
    postgres.password_for = [tokens](const std::string& server, const std::string& user) {
      return tokens->for_rds(server, user).text;
    };
  }
  return postgres;
}

void require_plain_name(const SettingsTable& table, const std::string& key,
                        const std::string& name) {
  if (name.empty() || name.size() > kLongestName ||
      lower(name).find_first_not_of(std::string(kIdCharacters) + '.') != std::string::npos) {
    table.refuse(key, "must be 1 to 64 letters, digits, dots, dashes or underscores");
  }
}

KafkaSettings kafka_settings(const SettingsTable& file) {
  const SettingsTable table = file.table(
      "kafka", {"brokers", "topic_prefix", "replication_factor", "timeout", "properties", "aws"});
  table.require("brokers", R"("host:9092,other:9092")");
  KafkaSettings kafka{.brokers = fmt::to_string(fmt::join(table.texts("brokers"), ",")),
                      .properties = table.properties("properties")};
  kafka.topic_prefix = table.text("topic_prefix", kafka.topic_prefix);
  require_plain_name(table, "topic_prefix", kafka.topic_prefix);
  kafka.replication_factor =
      static_cast<int>(table.integer("replication_factor", 1, 100, kafka.replication_factor));
  kafka.timeout = table.duration("timeout", 2s, 5min, kafka.timeout);
  if (const auto tokens = aws_login(table)) {
    kafka.login_token = [tokens] {
      LoginToken token = tokens->for_msk();
      return std::pair(std::move(token.text), token.expires);
    };
  }
  return kafka;
}

std::vector<ApiToken> api_tokens(const SettingsTable& api) {
  std::vector<ApiToken> tokens;
  for (const std::string role : {"admin", "read"}) {
    if (!api.has(role + "_token")) continue;
    api.require(role + "_token", R"({file = "PATH"})");
    tokens.push_back({role, api.secret(role + "_token"), role == "admin"});
  }
  for (const SettingsTable& table : api.tables("token", {"name", "role", "secret"})) {
    table.require("name", R"("airflow")");
    table.require("role", R"("read")");
    table.require("secret", R"({file = "PATH"})");
    const std::string name = lower(table.text("name"));
    require_plain_name(table, "name", name);
    if (std::ranges::count(tokens, name, &ApiToken::name) > 0)
      table.refuse("name", fmt::format("\"{}\" is used twice", name));
    tokens.push_back(
        {name, table.secret("secret"), table.choice("role", {"read", "admin"}, 0) == 1});
  }
  return tokens;
}

ApiSettings api_settings(const SettingsTable& file) {
  const SettingsTable table = file.table(
      "api", {"listen", "admin_token", "read_token", "token", "tls_certificate", "tls_key"});
  return {.listen = table.text("listen", ApiSettings().listen),
          .tokens = api_tokens(table),
          .tls_certificate = table.path("tls_certificate"),
          .tls_key = table.path("tls_key")};
}

LogSettings log_settings(const SettingsTable& file) {
  const SettingsTable table = file.table("log", {"format", "level"});
  const SettingsTable::Keys levels{"info", "debug", "warn", "error", "off"};
  return {.format = static_cast<log::Format>(table.choice("format", {"text", "json"}, 0)),
          .level = std::string(levels[table.choice("level", levels, 0)])};
}

SyncSettings sync_settings(const SettingsTable& file) {
  const SettingsTable table = file.table(
      "sync", {"poll_interval", "check_every", "checked_per_second", "drift_repair", "workers",
               "bulk_calls_beside_quiet", "partitions_per_call", "event_retention",
               "dropped_table_retention", "drop_limit_tables", "drop_limit_partitions",
               "drop_limit_window", "files_late_after", "iceberg_grace"});
  const auto read_duration = [&](std::string_view key, Duration least, Duration& value) {
    value = table.duration(key, least, kLongestSetting, value);
  };
  const auto read_count = [&](std::string_view key, int least, int most, size_t& value) {
    value = count_setting(table, key, least, most, value);
  };
  SyncSettings sync;
  // A longer pause would make status take capture for stuck.
  sync.poll_interval = table.duration("poll_interval", 1ms, 5s, sync.poll_interval);
  read_duration("check_every", 0s, sync.check_every);
  read_count("checked_per_second", 1, 1'000'000, sync.checked_per_second);
  read_count("workers", 1, 256, sync.workers);
  read_count("bulk_calls_beside_quiet", 1, 256, sync.bulk_calls_beside_quiet);
  read_count("partitions_per_call", 1, 10'000, sync.replay.partitions_per_call);
  sync.replay.drift_repair = static_cast<DriftRepair>(table.choice(
      "drift_repair", {"off", "safe", "all"}, static_cast<size_t>(sync.replay.drift_repair)));
  read_duration("event_retention", 1s, sync.retention.events);
  read_duration("dropped_table_retention", 1s, sync.retention.dropped_tables);
  read_count("drop_limit_tables", 0, 1'000'000'000, sync.replay.drop_limits.tables);
  read_count("drop_limit_partitions", 0, 1'000'000'000, sync.replay.drop_limits.partitions);
  read_duration("drop_limit_window", 1s, sync.replay.drop_limits.window);
  read_duration("files_late_after", 1s, sync.replay.files_late_after);
  read_duration("iceberg_grace", 1s, sync.replay.iceberg_grace);
  return sync;
}

}  // namespace

const MetastoreEntry* Settings::metastore(std::string_view id) const {
  const auto found =
      std::ranges::find_if(metastores, [&](const auto& entry) { return entry.source.id == id; });
  return found == metastores.end() ? nullptr : &*found;
}

std::vector<MetastoreInfo> Settings::sources() const {
  std::vector<MetastoreInfo> all;
  all.reserve(metastores.size());
  for (const MetastoreEntry& entry : metastores) all.push_back(entry.source);
  return all;
}

Settings load_settings(const std::string& path) {
  const SettingsTable file = open_settings(path);
  Settings settings{.postgres = postgres_settings(file),
                    .kafka = kafka_settings(file),
                    .api = api_settings(file),
                    .log = log_settings(file),
                    .sync = sync_settings(file),
                    .metastores = metastore_entries(file, Region::kRequired),
                    .storage = storage_entries(file)};
  if (settings.metastores.empty())
    file.refuse("metastore", "add a [[metastore]] table for each metastore");
  return settings;
}

Settings load_places(const std::string& path) {
  const SettingsTable file = open_settings(path);
  return {.metastores = metastore_entries(file, Region::kOptional),
          .storage = storage_entries(file)};
}

}  // namespace hms_sync
