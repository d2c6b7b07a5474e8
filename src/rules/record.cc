#include "rules/record.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <nlohmann/json.hpp>
#include <set>

#include "base/errors.h"
#include "base/secrets.h"
#include "base/text.h"
#include "base/time_text.h"
#include "base/typed_text.h"
#include "base/uri.h"
#include "rules/pattern.h"

namespace hms_sync {
namespace {

using nlohmann::json;

constexpr size_t kMaxEntries = 10'000;
constexpr size_t kMaxPrefixes = 100;
constexpr size_t kMaxUriLength = 2'000;
constexpr size_t kMaxRegionLength = 200;
constexpr size_t kMaxNameLength = 200;

void expect_kind(bool holds, const json& value, std::string_view wanted) {
  if (!holds) throw BadInput(fmt::format("must be {}; found {}", wanted, value.type_name()));
}

struct KeyReader {
  std::string_view key;
  std::function<void(const json&)> read;
};

/// Keys match in any case, and a null is the same as no key.
void read_keys(const json& object, const std::vector<KeyReader>& readers) {
  std::set<std::string_view> seen;
  for (const auto& item : object.items()) {
    const auto reader = std::ranges::find(readers, plain_form(item.key()),
                                          [](const KeyReader& known) { return lower(known.key); });
    if (reader == readers.end()) {
      std::string keys;
      for (const KeyReader& known : readers)
        keys.append(keys.empty() ? "" : ", ").append(known.key);
      throw BadInput(fmt::format("unknown key {}; the keys are {}", in_quotes(item.key()), keys));
    }
    under_key(reader->key, [&] {
      if (!seen.insert(reader->key).second) throw BadInput("is given twice; keep one");
      if (!item.value().is_null()) reader->read(item.value());
    });
  }
}

std::string_view text_value(const json& value) {
  expect_kind(value.is_string(), value, "a string");
  return without_padding(value.get_ref<const std::string&>());
}

bool says_none(const json& value) {
  const std::string text = lower(text_value(value));
  return text.empty() || text == "na" || text == "n/a";
}

bool flag_value(const json& value) {
  if (value.is_boolean()) return value.get<bool>();
  const std::string text = value.is_string() ? lower(text_value(value)) : "";
  expect_kind(text == "true" || text == "false", value, "true or false");
  return text == "true";
}

std::string region_value(const json& value) {
  const std::string_view text = text_value(value);
  if (text.size() > kMaxRegionLength || printable(plain_form(text)) != plain_form(text)) {
    throw BadInput(in_quotes(text) + " is not a metastore's id or region");
  }
  return std::string(text);
}

std::string name_value(const json& value) {
  std::string name = plain_form(text_value(value));
  if (name.size() > kMaxNameLength || printable(name) != name)
    throw BadInput(fmt::format("must be one line of up to {} characters", kMaxNameLength));
  if (!name.empty() && name.find_first_not_of("0123456789") == std::string::npos)
    throw BadInput(in_quotes(name) + " could be taken for a record's id; put a letter in it");
  return name;
}

/// In whole seconds, like the events' times.
std::optional<Time> cut_off_value(const json& value) {
  if (says_none(value)) return std::nullopt;
  return std::chrono::floor<std::chrono::seconds>(parse_time(text_value(value)));
}

std::optional<Duration> period_value(const json& value) {
  expect_kind(value.is_string(), value, R"(a duration with its unit, such as "30m")");
  if (says_none(value)) return std::nullopt;
  const Duration period = parse_duration(text_value(value));
  if (period == Duration::zero()) throw BadInput("must be more than zero");
  return period;
}

template <class Enum>
Enum choice_value(const json& value) {
  return spelled<Enum>(printable(shortened(plain_form(text_value(value)), 100)));
}

Uri checked_uri(std::string_view text, bool needs_scheme) {
  const std::string shown = in_quotes(mask_secrets_in(text));
  if (text.size() > kMaxUriLength) {
    throw BadInput(fmt::format("{} is longer than {} characters", shown, kMaxUriLength));
  }
  const std::optional<Uri> uri = Uri::parse(text);
  if (!uri || (needs_scheme && uri->scheme.empty()) || printable(text) != text ||
      (uri->authority.empty() && uri->path.empty())) {
    throw BadInput(shown +
                   " is not a URI such as s3://bucket/path, hdfs://host/path or file:/path");
  }
  return uri->as_folder();
}

std::map<std::string, std::string> prefixes_value(const json& object) {
  if (object.size() > kMaxPrefixes) {
    throw BadInput(fmt::format("has {} prefixes; the limit is {}", object.size(), kMaxPrefixes));
  }
  std::map<std::string, std::string> prefixes;
  std::vector<Uri> folders;
  for (const auto& item : object.items()) {
    const std::string_view from = without_padding(item.key());
    const Uri folder = checked_uri(from, /*needs_scheme=*/false);
    under_key(in_quotes(mask_secrets_in(from)), [&] {
      if (std::ranges::count(folders, folder) > 0) throw BadInput("is given twice; keep one");
      checked_uri(text_value(item.value()), /*needs_scheme=*/true);
    });
    folders.push_back(folder);
    prefixes.emplace(from, text_value(item.value()));
  }
  return prefixes;
}

LocationMapping location_value(const json& value, const TablePattern& pattern) {
  if (value.is_object()) return {.prefixes = prefixes_value(value)};
  expect_kind(value.is_string(), value, R"("NA", a URI or an object of prefixes)");
  if (says_none(value)) return {};
  checked_uri(text_value(value), /*needs_scheme=*/true);
  if (has_wildcard(pattern.database) || (pattern.table != "*" && has_wildcard(pattern.table))) {
    throw BadInput(
        R"(a URI is the home of one database (db.*) or one table; for this pattern map prefixes, )"
        R"(as in {"s3://old/": "s3://new/"})");
  }
  return {.home = std::string(text_value(value))};
}

/// `part` is the part of the entry's pattern that it applies to.
NameMapping mapping_value(const json& value, const std::string& part) {
  if (!value.is_object()) {
    expect_kind(value.is_string(), value, R"(a name such as "prod_*")");
    return text_value(value).empty() ? NameMapping()
                                     : NameMapping{.to = parse_name_template(text_value(value))};
  }
  const std::string form =
      R"(as an object it has one pair, with a * on each side: {"prod_*": "*"})";
  if (value.size() != 1) throw BadInput(form);
  NameMapping mapping{parse_name_template(value.begin().key()),
                      parse_name_template(text_value(value.front()))};
  if (!has_wildcard(mapping.from) || !has_wildcard(mapping.to)) throw BadInput(form);
  if (!mapping.fits(part)) {
    throw BadInput(fmt::format("{} does not match all that {} does; narrow the entry's pattern",
                               in_quotes(mapping.from), in_quotes(part)));
  }
  return mapping.is_same() ? NameMapping() : mapping;
}

NameMapping table_mapping_value(const json& value, const std::string& part) {
  NameMapping mapping = mapping_value(value, part);
  if (mapping.reversed(part)) return mapping;
  throw BadInput(fmt::format("every table would get the one name {}; write {}, or name one table",
                             in_quotes(mapping.to), in_quotes(mapping.to + "_*")));
}

json mapping_json(const NameMapping& mapping) {
  return mapping.from == "*" ? json(mapping.to) : json::object({{mapping.from, mapping.to}});
}

Rule entry_value(const std::string& pattern, const json& entry) {
  Rule rule{.pattern = parse_pattern(pattern)};
  if (entry.is_null()) return rule;
  expect_kind(entry.is_object(), entry, "an object, such as {}");
  read_keys(
      entry,
      {{"lastSnapshot", [&](const json& value) { rule.last_snapshot = cut_off_value(value); }},
       {"targetlocation",
        [&](const json& value) { rule.location = location_value(value, rule.pattern); }},
       {"targetDatabase",
        [&](const json& value) {
          rule.renaming.database = mapping_value(value, rule.pattern.database);
        }},
       {"targetTable",
        [&](const json& value) {
          rule.renaming.table = table_mapping_value(value, rule.pattern.table);
        }},
       {"exclude", [&](const json& value) { rule.exclude = flag_value(value); }},
       {"onDrop", [&](const json& value) { rule.on_drop = choice_value<OnDrop>(value); }},
       {"onConflict",
        [&](const json& value) { rule.on_conflict = choice_value<OnConflict>(value); }},
       {"onUnmapped",
        [&](const json& value) { rule.on_unmapped = choice_value<OnUnmapped>(value); }},
       {"iceberg", [&](const json& value) { rule.iceberg = choice_value<IcebergMode>(value); }},
       {"files", [&](const json& value) { rule.files = choice_value<FilesMode>(value); }},
       {"expectEvery", [&](const json& value) { rule.expect_every = period_value(value); }}});
  if (rule.iceberg == IcebergMode::kRewrite && !rule.exclude && !rule.waits_for_files()) {
    throw BadInput(rule.location.empty()
                       ? "iceberg: rewrite points the copy at files of its own, so it needs a "
                         "targetlocation"
                       : "iceberg: rewrite must see the files, so leave out files: assume");
  }
  return rule;
}

json entry_json(const Rule& rule) {
  json entry = json::object();
  if (rule.exclude) entry["exclude"] = true;
  if (rule.last_snapshot) entry["lastSnapshot"] = format_time(*rule.last_snapshot);
  if (!rule.location.home.empty()) entry["targetlocation"] = rule.location.home;
  if (!rule.location.prefixes.empty()) entry["targetlocation"] = rule.location.prefixes;
  if (!rule.renaming.database.is_same())
    entry["targetDatabase"] = mapping_json(rule.renaming.database);
  if (!rule.renaming.table.is_same()) entry["targetTable"] = mapping_json(rule.renaming.table);
  if (rule.on_drop != OnDrop::kApply) entry["onDrop"] = spelling(rule.on_drop);
  if (rule.on_conflict != OnConflict::kHold) entry["onConflict"] = spelling(rule.on_conflict);
  if (rule.on_unmapped != OnUnmapped::kHold) entry["onUnmapped"] = spelling(rule.on_unmapped);
  if (rule.iceberg != IcebergMode::kSkip) entry["iceberg"] = spelling(rule.iceberg);
  if (rule.files != FilesMode::kWait) entry["files"] = spelling(rule.files);
  if (rule.expect_every) entry["expectEvery"] = format_duration(*rule.expect_every);
  return entry;
}

std::vector<Rule> entries_value(const json& entries) {
  expect_kind(entries.is_object(), entries, R"(an object, such as {"shop.*": {}})");
  if (entries.size() > kMaxEntries) {
    throw BadInput(fmt::format("has {} entries; the limit is {}, so use globs or a second record",
                               entries.size(), kMaxEntries));
  }
  std::map<TablePattern, Rule> by_pattern;
  for (const auto& item : entries.items()) {
    under_key(in_quotes(item.key()), [&] {
      const Rule rule = entry_value(item.key(), item.value());
      const auto [first, is_new] = by_pattern.emplace(rule.pattern, rule);
      if (!is_new && entry_json(first->second) != entry_json(rule)) {
        throw BadInput("is given twice, in two spellings that disagree; keep one");
      }
    });
  }
  std::vector<Rule> rules;
  rules.reserve(by_pattern.size());
  for (auto& [pattern, rule] : by_pattern) rules.push_back(std::move(rule));
  return rules;
}

}  // namespace

std::string_view disagreement(const Rule& a, const Rule& b) {
  if (a.exclude != b.exclude) return "exclude";
  if (a.exclude) return {};
  if (a.last_snapshot != b.last_snapshot) return "lastSnapshot";
  if (a.location != b.location) return "targetlocation";
  if (a.renaming.database != b.renaming.database) return "targetDatabase";
  if (a.renaming.table != b.renaming.table) return "targetTable";
  if (a.is_mapped() && a.files != b.files) return "files";
  if (a.on_drop != b.on_drop) return "onDrop";
  if (a.on_conflict != b.on_conflict) return "onConflict";
  if (a.on_unmapped != b.on_unmapped) return "onUnmapped";
  if (a.iceberg != b.iceberg) return "iceberg";
  return a.expect_every != b.expect_every ? "expectEvery" : "";
}

Record parse_record(const json& json) {
  under_key("the record", [&] { expect_kind(json.is_object(), json, "a JSON object"); });
  Record record;
  bool has_entries = false;
  read_keys(
      json,
      {{"sourceRegion", [&](const auto& value) { record.source_region = region_value(value); }},
       {"targetRegion", [&](const auto& value) { record.target_region = region_value(value); }},
       {"filteredTables",
        [&](const auto& value) {
          record.rules = entries_value(value);
          has_entries = true;
        }},
       {"lastSnapshot", [&](const auto& value) { record.last_snapshot = cut_off_value(value); }},
       {"enabled", [&](const auto& value) { record.enabled = flag_value(value); }},
       {"name", [&](const auto& value) { record.name = name_value(value); }},
       {"id", [](const auto&) {}}});
  if (record.source_region.empty()) {
    throw BadInput("sourceRegion: is missing; give a metastore's id or region");
  }
  if (!has_entries) throw BadInput(R"(filteredTables: is missing; give one like {"shop.*": {}})");
  return record;
}

void expect_reachable(const Record& record, const StorageReach& reaches) {
  for (const Rule& rule : record.rules) {
    if (!record.enabled || !rule.waits_for_files()) continue;
    auto moves = rule.location.prefixes;
    if (moves.empty()) moves[""] = rule.location.home;
    for (const auto& [from, to] : moves) {
      if (same_place(from, to) || reaches(to)) continue;
      throw BadInput(fmt::format(
          "{}: it would wait for the files at {}, which the settings cannot reach; add "
          "a [[storage]] entry for that{}",
          in_quotes(rule.pattern.text()), mask_secrets_in(to),
          rule.iceberg == IcebergMode::kRewrite ? ""
                                                : ", or set files: assume to sync metadata only"));
    }
  }
}

json record_json(const Record& record) {
  json entries = json::object();
  for (const Rule& rule : record.rules) entries[rule.pattern.text()] = entry_json(rule);
  json clean{{"sourceRegion", record.source_region},
             {"targetRegion", record.target_region},
             {"filteredTables", std::move(entries)},
             {"enabled", record.enabled}};
  if (record.last_snapshot) clean["lastSnapShot"] = format_time(*record.last_snapshot);
  if (!record.name.empty()) clean["name"] = record.name;
  if (record.id != 0) clean["id"] = record.id;
  return clean;
}

}  // namespace hms_sync
