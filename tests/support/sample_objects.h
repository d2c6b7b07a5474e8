#pragma once

#include "catalog/names.h"

// Small, valid objects to give to a metastore.
namespace hms_sync::sample {

hive::FieldSchema column(const std::string& name, const std::string& type = "string");
hive::Database database(const std::string& name);
/// External, with the column `id`, and partitioned by these keys.
hive::Table table(const TableName& name, const std::vector<std::string>& keys = {});
hive::Partition partition(const hive::Table& table, const PartitionValues& values);
hive::Function function(const std::string& database, const std::string& name,
                        const std::string& class_name = "a.B");

}  // namespace hms_sync::sample
