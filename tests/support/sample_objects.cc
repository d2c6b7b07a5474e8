#include "support/sample_objects.h"

namespace hms_sync::sample {

hive::FieldSchema column(const std::string& name, const std::string& type) {
  hive::FieldSchema column;
  column.__set_name(name);
  column.__set_type(type);
  return column;
}

hive::Database database(const std::string& name) {
  hive::Database database;
  database.__set_name(name);
  database.__set_parameters({});
  return database;
}

hive::Table table(const TableName& name, const std::vector<std::string>& keys) {
  hive::Table table;
  table.__set_dbName(name.database);
  table.__set_tableName(name.table);
  table.__set_tableType("EXTERNAL_TABLE");
  table.__set_parameters({{"EXTERNAL", "TRUE"}});
  table.__set_sd({});
  table.sd.__set_cols({column("id", "int")});
  table.__set_partitionKeys({});
  for (const std::string& key : keys) table.partitionKeys.push_back(column(key));
  return table;
}

hive::Partition partition(const hive::Table& table, const PartitionValues& values) {
  hive::Partition partition;
  partition.__set_dbName(table.dbName);
  partition.__set_tableName(table.tableName);
  partition.__set_values(values);
  partition.__set_parameters({});
  partition.__set_sd({});
  partition.sd.__set_cols(table.sd.cols);
  return partition;
}

hive::Function function(const std::string& database, const std::string& name,
                        const std::string& class_name) {
  hive::Function function;
  function.__set_dbName(database);
  function.__set_functionName(name);
  function.__set_className(class_name);
  return function;
}

}  // namespace hms_sync::sample
