#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "catalog/table_kind.h"
#include "catalog/view_query.h"
#include "hiveql/statements.h"

namespace hms_sync::hiveql {
namespace {

/// Hive keeps these up by itself, and some versions refuse to have them set.
constexpr auto kBookkeeping = std::to_array<std::string_view>(
    {"COLUMN_STATS_ACCURATE", "last_modified_by", "last_modified_time", "numFiles",
     "numFilesErasureCoded", "numPartitions", "numRows", "rawDataSize", "totalSize",
     "transient_lastDdlTime"});

Parameters settable_parameters(const hive::Table& table) {
  Parameters parameters = table.parameters;
  for (const auto key : kBookkeeping) parameters.erase(std::string(key));
  return parameters;
}

std::vector<std::string> removed_keys(const Parameters& before, const Parameters& after) {
  std::vector<std::string> keys;
  for (const auto& [key, value] : before) {
    if (!after.contains(key)) keys.push_back(key);
  }
  return keys;
}

bool is_materialized(const hive::Table& table) { return table.tableType == "MATERIALIZED_VIEW"; }

std::string_view kind_keyword(const hive::Table& table) {
  if (is_materialized(table)) return "MATERIALIZED VIEW";
  return is_view(table) ? "VIEW" : "TABLE";
}

std::string bucket_clause(const hive::StorageDescriptor& sd) {
  if (sd.bucketCols.empty() || sd.numBuckets <= 0) return {};
  std::string text = "CLUSTERED BY " + list_of(sd.bucketCols, identifier);
  if (!sd.sortCols.empty()) {
    text += " SORTED BY " + list_of(sd.sortCols, [](const hive::Order& order) {
              return identifier(order.col) + (order.order == 0 ? " DESC" : " ASC");
            });
  }
  return fmt::format("{} INTO {} BUCKETS", text, sd.numBuckets);
}

std::string skewed_value(const std::vector<std::string>& value) {
  return value.size() == 1 ? literal(value.front()) : list_of(value, literal);
}

std::string skew_clause(const hive::StorageDescriptor& sd) {
  const hive::SkewedInfo& skew = sd.skewedInfo;
  if (skew.skewedColNames.empty() || skew.skewedColValues.empty()) return {};
  return fmt::format("SKEWED BY {} ON {}{}", list_of(skew.skewedColNames, identifier),
                     list_of(skew.skewedColValues, skewed_value),
                     sd.storedAsSubDirectories ? " STORED AS DIRECTORIES" : "");
}

void set_skewed_locations(Statements& out, const hive::Table& table) {
  const auto& locations = table.sd.skewedInfo.skewedColValueLocationMaps;
  if (locations.empty()) return;
  out.push_back(alter_prefix(table) + "SET SKEWED LOCATION " +
                list_of(locations, [](const auto& entry) {
                  return skewed_value(entry.first) + '=' + literal(entry.second);
                }));
}

std::string storage_clause(const hive::Table& table) {
  const hive::StorageDescriptor& sd = table.sd;
  const std::string serde_properties =
      sd.serdeInfo.parameters.empty()
          ? ""
          : " WITH SERDEPROPERTIES " + properties(sd.serdeInfo.parameters);
  const std::string_view handler = parameter(table.parameters, "storage_handler");
  if (!handler.empty()) return "\nSTORED BY " + literal(handler) + serde_properties;
  std::string text;
  if (!sd.serdeInfo.serializationLib.empty()) {
    text = "\nROW FORMAT SERDE " + literal(sd.serdeInfo.serializationLib) + serde_properties;
  }
  if (!sd.inputFormat.empty() && !sd.outputFormat.empty()) {
    text += fmt::format("\nSTORED AS INPUTFORMAT {} OUTPUTFORMAT {}", literal(sd.inputFormat),
                        literal(sd.outputFormat));
  }
  return text;
}

std::string comment_clause(const hive::Table& table) {
  const std::string_view comment = parameter(table.parameters, "comment");
  return comment.empty() ? "" : "\nCOMMENT " + literal(comment);
}

/// The parameters that no other clause of CREATE states.
std::string properties_clause(const hive::Table& table) {
  Parameters parameters = settable_parameters(table);
  for (const char* key : {"EXTERNAL", "comment", "storage_handler"}) parameters.erase(key);
  // Without the key a table is hashed the first way, but Hive 3 would create it with the second.
  if (!bucket_clause(table.sd).empty()) parameters.emplace("bucketing_version", "1");
  return parameters.empty() ? "" : "\nTBLPROPERTIES " + properties(parameters);
}

std::string view_columns(const hive::Table& view) {
  std::vector<hive::FieldSchema> columns = view.sd.cols;
  if (columns.empty() || is_materialized(view)) return {};
  columns.insert(columns.end(), view.partitionKeys.begin(), view.partitionKeys.end());
  return ' ' + list_of(columns, [](const hive::FieldSchema& field) {
           return identifier(field.name) +
                  (field.comment.empty() ? "" : " COMMENT " + literal(field.comment));
         });
}

void define_view(Statements& out, std::string_view verb, const hive::Table& view) {
  // Trino keeps its own dialect, encoded, where the query would be.
  if (parameter(view.parameters, "presto_view") == "true") return;
  const auto query =
      embedded_sql(view.viewExpandedText.empty() ? view.viewOriginalText : view.viewExpandedText);
  if (!query) return;
  for (const char* key : kDatabaseKeys) {
    const std::string_view database = parameter(view.parameters, key);
    if (!database.empty()) out.push_back("USE " + identifier(database));
  }
  std::string text = fmt::format("{} {}{}{}", verb, qualified(name_of(view)), view_columns(view),
                                 comment_clause(view));
  if (!view.partitionKeys.empty()) {
    text += "\nPARTITIONED ON " +
            list_of(view.partitionKeys, [](const auto& key) { return identifier(key.name); });
  }
  out.push_back(text + properties_clause(view) + "\nAS " + *query);
}

bool same_column(const hive::FieldSchema& a, const hive::FieldSchema& b) {
  return a.name == b.name && a.type == b.type && a.comment == b.comment;
}

bool has_column(const std::vector<hive::FieldSchema>& columns, const std::string& name) {
  return std::ranges::find(columns, name, &hive::FieldSchema::name) != columns.end();
}

/// Prefers ADD and CHANGE, since Hive allows REPLACE COLUMNS for only a few serdes.
void alter_columns(Statements& out, const std::string& alter,
                   const std::vector<hive::FieldSchema>& before,
                   const std::vector<hive::FieldSchema>& after) {
  if (after.empty()) return;
  const auto moved = [&](size_t index) {
    return before[index].name != after[index].name &&
           (has_column(before, after[index].name) || has_column(after, before[index].name));
  };
  bool in_place = !before.empty() && before.size() <= after.size();
  for (size_t index = 0; in_place && index < before.size(); ++index) in_place = !moved(index);
  if (!in_place) {
    out.push_back(alter + "REPLACE COLUMNS " + list_of(after, column));
    return;
  }
  for (size_t index = 0; index < before.size(); ++index) {
    if (same_column(before[index], after[index])) continue;
    const bool loses_comment = after[index].comment.empty() && !before[index].comment.empty();
    out.push_back(fmt::format("{}CHANGE COLUMN {} {}{}", alter, identifier(before[index].name),
                              column(after[index]), loses_comment ? " COMMENT ''" : ""));
  }
  if (after.size() > before.size()) {
    out.push_back(alter + "ADD COLUMNS " +
                  list_of(std::span(after).subspan(before.size()), column));
  }
}

void alter_storage(Statements& out, const hive::Table& before, const hive::Table& after) {
  const std::string alter = alter_prefix(after);
  alter_columns(out, alter, before.sd.cols, after.sd.cols);
  const size_t keys = std::min(before.partitionKeys.size(), after.partitionKeys.size());
  for (size_t index = 0; index < keys; ++index) {
    if (same_column(before.partitionKeys[index], after.partitionKeys[index])) continue;
    out.push_back(
        fmt::format("{}PARTITION COLUMN ({})", alter, column(after.partitionKeys[index])));
  }
  // Hive lets only the handler alter the storage of its tables.
  if (after.parameters.contains("storage_handler")) return;
  alter_format(out, alter, before.sd, after.sd);
  if (const auto buckets = bucket_clause(after.sd); buckets != bucket_clause(before.sd)) {
    out.push_back(alter + (buckets.empty() ? "NOT CLUSTERED" : buckets));
  }
  const std::string skew = skew_clause(after.sd);
  const bool skew_changed = skew != skew_clause(before.sd);
  if (skew_changed) out.push_back(alter + (skew.empty() ? "NOT SKEWED" : skew));
  if (skew_changed || before.sd.skewedInfo.skewedColValueLocationMaps !=
                          after.sd.skewedInfo.skewedColValueLocationMaps) {
    set_skewed_locations(out, after);
  }
  if (!after.sd.location.empty() && after.sd.location != before.sd.location) {
    out.push_back(alter + "SET LOCATION " + literal(after.sd.location));
  }
}

void alter_properties(Statements& out, const hive::Table& before, const hive::Table& after) {
  const Parameters old_parameters = settable_parameters(before);
  const Parameters new_parameters = settable_parameters(after);
  if (const Parameters set = changed(old_parameters, new_parameters); !set.empty()) {
    out.push_back(alter_prefix(after) + "SET TBLPROPERTIES " + properties(set));
  }
  if (const auto unset = removed_keys(old_parameters, new_parameters); !unset.empty()) {
    out.push_back(alter_prefix(after) + "UNSET TBLPROPERTIES IF EXISTS " + list_of(unset, literal));
  }
}

}  // namespace

std::string alter_prefix(const hive::Table& table) {
  return fmt::format("ALTER {} {} ", is_view(table) ? "VIEW" : "TABLE", qualified(name_of(table)));
}

void create_table(Statements& out, const hive::Table& table, Arrival arrival) {
  if (is_view(table) || is_materialized(table)) {
    define_view(out, fmt::format("CREATE {} IF NOT EXISTS", kind_keyword(table)), table);
    return;
  }
  const bool external = table.tableType == "EXTERNAL_TABLE" ||
                        lower(parameter(table.parameters, "EXTERNAL")) == "true";
  std::string text = fmt::format("CREATE {}TABLE IF NOT EXISTS {}", external ? "EXTERNAL " : "",
                                 qualified(name_of(table)));
  if (!table.sd.cols.empty()) text += ' ' + list_of(table.sd.cols, column);
  text += comment_clause(table);
  if (!table.partitionKeys.empty()) {
    text += "\nPARTITIONED BY " + list_of(table.partitionKeys, column);
  }
  for (const std::string& clause : {bucket_clause(table.sd), skew_clause(table.sd)}) {
    if (!clause.empty()) text += '\n' + clause;
  }
  text += storage_clause(table);
  const std::string location = literal(table.sd.location);
  const bool is_staged = arrival == Arrival::kStaged && !table.sd.location.empty() &&
                         !table.parameters.contains("storage_handler");
  if (!table.sd.location.empty()) text += "\nLOCATION " + (is_staged ? kStagingLocation : location);
  out.push_back(text + properties_clause(table));
  if (is_staged) out.push_back(alter_prefix(table) + "SET LOCATION " + location);
  set_skewed_locations(out, table);
}

void alter_table(Statements& out, const hive::Table* before, const hive::Table& after) {
  if (is_materialized(after)) return;
  const hive::Table unknown;
  const hive::Table& old = before != nullptr ? *before : unknown;
  if (!is_view(after)) {
    alter_storage(out, old, after);
    update_row_counts(out, alter_prefix(after), changed(old.parameters, after.parameters));
  } else if (old.viewExpandedText != after.viewExpandedText ||
             old.viewOriginalText != after.viewOriginalText ||
             view_columns(old) != view_columns(after)) {
    define_view(out, "CREATE OR REPLACE VIEW", after);
  }
  alter_properties(out, old, after);
  if (before != nullptr && !is_view(after) && !after.owner.empty() && after.owner != old.owner) {
    out.push_back(alter_prefix(after) + "SET OWNER " + principal(after.ownerType, after.owner));
  }
}

void rename_table(Statements& out, const TableName& from, const TableName& to,
                  const hive::Table* table) {
  out.push_back(fmt::format("ALTER {} {} RENAME TO {}",
                            table != nullptr && is_view(*table) ? "VIEW" : "TABLE", qualified(from),
                            qualified(to)));
}

void drop_table(Statements& out, const TableName& name, const hive::Table* table) {
  const auto drop = [&](std::string_view kind) {
    out.push_back(fmt::format("DROP {} IF EXISTS {}", kind, qualified(name)));
  };
  if (table != nullptr) {
    drop(kind_keyword(*table));
    return;
  }
  // Hive 2.3 does not say which it was. With IF EXISTS, Hive passes over the wrong one.
  drop("TABLE");
  drop("VIEW");
}

void alter_format(Statements& out, const std::string& alter, const hive::StorageDescriptor& before,
                  const hive::StorageDescriptor& after) {
  const std::string& serde = after.serdeInfo.serializationLib;
  if (serde.empty()) return;
  if ((before.inputFormat != after.inputFormat || before.outputFormat != after.outputFormat) &&
      !after.inputFormat.empty() && !after.outputFormat.empty()) {
    out.push_back(fmt::format("{}SET FILEFORMAT INPUTFORMAT {} OUTPUTFORMAT {} SERDE {}", alter,
                              literal(after.inputFormat), literal(after.outputFormat),
                              literal(serde)));
  } else if (before.serdeInfo.serializationLib != serde) {
    out.push_back(alter + "SET SERDE " + literal(serde));
  }
  const Parameters& old_parameters = before.serdeInfo.parameters;
  if (const Parameters set = changed(old_parameters, after.serdeInfo.parameters); !set.empty()) {
    out.push_back(alter + "SET SERDEPROPERTIES " + properties(set));
  }
  if (const auto unset = removed_keys(old_parameters, after.serdeInfo.parameters); !unset.empty()) {
    out.push_back(alter + "UNSET SERDEPROPERTIES " + list_of(unset, literal));
  }
}

void update_row_counts(Statements& out, const std::string& alter, const Parameters& parameters) {
  Parameters counts;
  for (const char* key : {"numRows", "rawDataSize"}) {
    const std::string_view count = parameter(parameters, key);
    if (!count.empty() && count.find_first_not_of("0123456789") == std::string_view::npos) {
      counts.emplace(key, count);
    }
  }
  if (!counts.empty()) out.push_back(alter + "UPDATE STATISTICS SET " + properties(counts));
}

}  // namespace hms_sync::hiveql
