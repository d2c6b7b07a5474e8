#pragma once

#include <hive/model_types.h>

#include <algorithm>
#include <charconv>
#include <string_view>

#include "base/text.h"
#include "catalog/names.h"

namespace hms_sync {

inline bool is_view(const hive::Table& table) { return table.tableType == "VIRTUAL_VIEW"; }

inline std::string_view iceberg_pointer(const hive::Table& table) {
  return parameter(table.parameters, "metadata_location");
}

/// An Iceberg table or view, or a materialized view of Trino's.
inline bool has_pointer(const hive::Table& table) { return !iceberg_pointer(table).empty(); }

/// With the value "catalog", Spark takes a table's partitions from the metastore.
inline const std::string kPartitionProvider = "spark.sql.partitionProvider";

inline std::string spark_provider(const hive::Table& table) {
  return lower(parameter(table.parameters, "spark.sql.sources.provider"));
}

inline bool is_hudi(const hive::Table& table) {
  return table.sd.inputFormat.starts_with("org.apache.hudi.") ||
         spark_provider(table).ends_with("hudi");
}

/// Its data lies outside the file system, as in Kudu, HBase, Kafka or a JDBC database.
inline bool has_storage_handler(const hive::Table& table) {
  return table.parameters.contains("storage_handler") && !has_pointer(table);
}

/// Whether its metastore deletes its files at a drop, or moves them at a rename.
inline bool owns_its_files(const hive::Table& table) {
  const auto is_on = [&](const char* key) {
    return lower(parameter(table.parameters, key)) == "true";
  };
  return !is_view(table) && (table.tableType != "EXTERNAL_TABLE" || is_on("external.table.purge") ||
                             is_on("TRANSLATED_TO_EXTERNAL"));
}

/// Whether one can be altered into the other.
inline bool has_same_shape(const hive::Table& a, const hive::Table& b) {
  const auto name = [](const hive::FieldSchema& key) { return lower(key.name); };
  return is_view(a) == is_view(b) &&
         std::ranges::equal(a.partitionKeys, b.partitionKeys, {}, name, name);
}

/// The type of a database that stands for one elsewhere: a data connector's or a link.
inline constexpr std::int32_t kRemoteDatabase = 2;
inline bool is_remote(const hive::Database& database) { return database.type == kRemoteDatabase; }

/// The type of a table that stands for one elsewhere, or that only its catalog's engines can read.
inline const std::string kLinkedTable = "LINKED_TABLE";

/// In seconds since the epoch, or 0.
inline std::int64_t last_ddl_time(const Parameters& parameters) {
  const std::string_view text = parameter(parameters, "transient_lastDdlTime");
  std::int64_t seconds = 0;
  std::from_chars(text.data(), text.data() + text.size(), seconds);
  return seconds;
}

/// Why no copy of this table could be truthful, or "".
inline std::string_view why_not_copyable(const hive::Table& table) {
  if (table.tableType == "MATERIALIZED_VIEW") {
    return "a materialized view depends on the source's transactions";
  }
  if (table.tableType == kLinkedTable)
    return "it is a link, or is defined outside the catalog; copy the table that it stands for";
  if (table.tableType == "INDEX_TABLE") return "an index table belongs to the source's index";
  if (lower(parameter(table.parameters, "transactional")) == "true") {
    return "a transactional (ACID) table cannot be read without the source's transaction state";
  }
  return {};
}

}  // namespace hms_sync
