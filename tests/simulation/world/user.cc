#include "simulation/world/user.h"

#include <array>
#include <utility>

#include "base/errors.h"
#include "simulation/world/oracle.h"
#include "simulation/world/variations.h"
#include "support/sample_objects.h"

namespace hms_sync::simulation {
namespace {

// In another order by bytes than by most collations, and with one that a name has to escape.
constexpr std::array kPartitionValues{"1", "10", "2", "Z", "a", "a/b", "b", "é"};

template <class Object>
void touch(Object& object, const std::string& tag) {
  object.parameters["revision"] = tag;
  object.parameters.erase("transient_lastDdlTime");
}

}  // namespace

void User::act() {
  const bool late = site_ == "west" && has(Feature::kLateTwins) && dice_.one_in(4);
  if (late) {
    const int events_ago = dice_.between(1, 3);
    world_.trace("{} commits {} late", site_, events_ago);
    metastore_.commit_next_late(events_ago);
    // Renames that are read out of order can put a copy under a name whose drop is still to come.
    world_.facts.went_back_in_time = world_.facts.went_back_in_time || has(Feature::kRenames);
  }
  const bool unlogged = has(Feature::kUnloggedChanges) && dice_.one_in(8);
  if (unlogged) world_.trace("{} logs nothing", site_);
  metastore_.set_logging(!unlogged);
  try {
    change_something();
  } catch (const Refused& refusal) {
    world_.trace("{} refuses: {}", site_, refusal.what());
  }
  metastore_.set_logging(true);
  metastore_.commit_next_late(0);
}

void User::change_something() {
  const std::vector<const FakeTable*> tables = my_tables();
  if (has(Feature::kDatabaseChanges) && dice_.one_in(8)) return change_database();
  if (tables.empty() || dice_.one_in(2 + 2 * tables.size())) return create_table();
  const FakeTable& table = *dice_.pick(tables);
  if (metastore_.version() == HiveVersion::k1 && dice_.one_in(12)) return fail_to_change(table);
  if (!has(Feature::kOddEvents) || !dice_.one_in(8)) return change_table(table);
  if (dice_.one_in(2)) return metastore_.log_unknown("OPEN_TXN");
  world_.trace("{} logs garbage for", site_);
  metastore_.set_logging(false);
  alter_table(table.definition);
  metastore_.set_logging(true);
  metastore_.log_garbage(name_of(table.definition));
}

void User::fail_to_change(const FakeTable& table) {
  using enum StatementType;
  const TableName name = name_of(table.definition);
  const StatementType type = dice_.among({kCreateTable, kDropTable, kDropPartition, kDropDatabase});
  world_.trace("{} fails to {} {}", site_, spelling(type), name.text());
  if (type == kDropDatabase) return metastore_.log_failure(type, {name.database, ""});
  if (type != kDropPartition) return metastore_.log_failure(type, name);
  if (table.partitions.empty()) return;
  metastore_.log_failure(type, name, {dice_.pick(table.partitions).second.values});
}

void User::change_database() {
  const std::string& name = dice_.pick(world_.profile.databases);
  std::optional<hive::Database> database = metastore_.database(name);
  if (!database) {
    database = sample::database(name);
    database->parameters[kBorn] = fresh_tag();
    world_.trace("{} creates database {}", site_, name);
    metastore_.create_database(*database);
  } else if (!is_mine(database->parameters)) {
    return;
  } else if (has(Feature::kExtras) && may_change_what_is_logged_since(HiveVersion::k2) &&
             dice_.one_in(2)) {
    change_function(name);
  } else if (has(Feature::kDrops) && dice_.one_in(2)) {
    drop_database(name);
  } else if (may_change_what_is_logged_since(HiveVersion::k3)) {
    world_.trace("{} alters database {}", site_, name);
    database->parameters["revision"] = fresh_tag();
    database->__set_ownerName(fresh_tag());
    if (dice_.one_in(2)) database->__set_description(fresh_tag());
    metastore_.alter_database(*database);
  }
}

void User::drop_database(const std::string& name) {
  for (const auto& [table_name, table] : metastore_.catalog().at(name).tables) {
    if (!is_mine(table.definition.parameters)) return;
  }
  for (const hive::Function& function : metastore_.functions(name)) {
    metastore_.drop_function(name, function.functionName);
  }
  for (const std::string& table : metastore_.table_names(name)) drop_table({name, table});
  world_.trace("{} drops database {}", site_, name);

  const hive::Database dropped = *metastore_.database(name);
  world_.facts.dropped_databases[name].insert(value_of(dropped.parameters, kBorn));
  metastore_.drop_database(name);
  for (const std::string& directory : metastore_.directories_of(dropped)) {
    world_.files.remove(directory);
  }
}

void User::change_function(const std::string& database) {
  hive::Function function;
  function.__set_dbName(database);
  function.__set_functionName(site_ + (dice_.one_in(2) ? "_f" : "_g"));
  function.__set_className(fresh_tag());
  function.__set_ownerName(fresh_tag());
  function.__set_resourceUris({{}});
  function.resourceUris.resize(1);
  function.resourceUris[0].__set_uri("s3://jars/" + fresh_tag());
  std::vector<std::string>& earlier = function_classes_[database + "." + function.functionName];

  world_.trace("{} changes function {}.{}", site_, database, function.functionName);
  if (!metastore_.create_function(function)) {
    if (!has(Feature::kUnloggedChanges) || dice_.one_in(2))
      return metastore_.drop_function(database, function.functionName);
    metastore_.alter_function(function);
  }
  world_.facts.changed_functions.insert(earlier.begin(), earlier.end());
  earlier.push_back(function.className);
  // It may be gone again before a route's next write looks.
  for (const RouteId& route : world_.profile.routes) {
    if (route.source == site_ && has(Feature::kNameMapping))
      world_.facts.function_homes[{route, function.className}] = database;
  }
}

void User::create_table() {
  const TableName name = draw_name();
  if (!metastore_.database(name.database)) {
    hive::Database database = sample::database(name.database);
    database.parameters[kBorn] = fresh_tag();
    world_.trace("{} creates database {}", site_, name.database);
    metastore_.create_database(database);
  }
  if (lies_where_routes_map(name.database)) return;
  const bool iceberg = has(Feature::kIceberg) && dice_.one_in(2);
  std::vector<std::string> keys;
  if (!iceberg && !dice_.one_in(5)) keys = {dice_.one_in(6) ? "hour" : "day"};
  hive::Table table = sample::table(name, keys);
  table.parameters[kBorn] = fresh_tag();
  world_.facts.first_homes[table.parameters[kBorn]] = {
      name.database, world_.facts.dropped_databases[name.database]};
  if (iceberg) {
    table.parameters["table_type"] = "ICEBERG";
    table.parameters["metadata_location"] = kWarehouse + "/metadata/" + fresh_tag();
    table.parameters[kCommit] = "0";
  } else if (has(Feature::kOddTables) && dice_.one_in(2)) {
    table.parameters.erase("EXTERNAL");
    table.tableType = "MANAGED_TABLE";
    table.parameters["auto.purge"] = "true";
    if (dice_.one_in(4)) {
      table.parameters["transactional"] = "true";
    } else if (dice_.one_in(3)) {
      table.parameters.erase("auto.purge");
      table.tableType = "VIRTUAL_VIEW";
      table.__set_viewOriginalText("SELECT 1");
    }
  }
  create_with_files(table);
}

void User::create_with_files(const hive::Table& table) {
  if (!metastore_.create_table(table)) return;
  world_.trace("{} creates {} {} {}", site_, name_of(table).text(), table.parameters.at(kBorn),
               table.tableType);
  write_file(table, metastore_.table(name_of(table))->sd.location);
}

void User::write_file(const hive::Table& table, const std::string& location) {
  if (table.tableType == "EXTERNAL_TABLE") world_.facts.external_places.insert(location);
  world_.files.write(location, site_);
}

void User::change_table(const FakeTable& table) {
  const TableName name = name_of(table.definition);
  const size_t roll = dice_.below(20);
  if (roll < 3 && has(Feature::kRenames)) return rename_table(name, draw_name());
  if (roll == 3 && has(Feature::kRenames)) return swap_tables(name);
  if ((roll == 4 || roll == 5) && has(Feature::kDrops)) {
    hive::Table successor = table.definition;
    drop_table(name);
    if (roll == 4) return;
    successor.parameters[kBorn] = fresh_tag();
    touch(successor, fresh_tag());
    return create_with_files(successor);
  }
  if (roll >= 16 && has(Feature::kExtras)) return change_extras(table);
  if (table.definition.parameters.contains(kCommit)) return commit_to_iceberg(table.definition);
  if (table.definition.partitionKeys.empty() || dice_.one_in(4)) {
    return alter_table(table.definition);
  }
  change_partitions(table);
}

void User::alter_table(hive::Table table) {
  touch(table, fresh_tag());
  if (dice_.one_in(2)) vary(table, fresh_tag(), dice_);
  const bool adds_column = dice_.one_in(3);
  const bool cascades = adds_column && dice_.one_in(2);
  if (adds_column) table.sd.cols.push_back(sample::column(fmt::format("c{}", serial_)));
  world_.trace("{} alters {} to {}{}{}", site_, name_of(table).text(), table.parameters["revision"],
               adds_column ? ", with a column" : "", cascades ? ", cascading" : "");
  note_revision(name_of(table), table);
  if (cascades) return metastore_.alter_table_cascade(table);
  metastore_.alter_table(name_of(table), table);
}

void User::commit_to_iceberg(hive::Table table) {
  Parameters& parameters = table.parameters;
  std::string pointer = kWarehouse + "/metadata/" + fresh_tag();
  if (parameters.contains("previous_metadata_location") && dice_.one_in(6)) {
    pointer = parameters["previous_metadata_location"];
    world_.facts.rolled_back.insert(parameters[kBorn]);
  }
  parameters["previous_metadata_location"] =
      std::exchange(parameters["metadata_location"], pointer);
  parameters[kCommit] = std::to_string(std::stoi(parameters[kCommit]) + 1);
  touch(table, fresh_tag());
  world_.trace("{} points {} at {}", site_, name_of(table).text(), pointer);
  metastore_.alter_table(name_of(table), table);
}

void User::rename_table(const TableName& from, const TableName& to) {
  if (metastore_.find(to) != nullptr || !metastore_.database(to.database)) return;
  if (lies_where_routes_map(to.database)) return;
  hive::Table table = *metastore_.table(from);
  // Two sites' own tables may have one directory, and its move would be the user's doing.
  auto others = world_.files.writers_in(table.sd.location);
  others.erase(site_);
  if (table.tableType == "MANAGED_TABLE" && !others.empty()) return;
  table.dbName = to.database;
  table.tableName = to.table;
  touch(table, fresh_tag());
  world_.trace("{} renames {} to {}", site_, from.text(), to.text());
  note_departure(from);
  world_.facts.renames.emplace(from, to);
  note_revision(from, table);
  metastore_.alter_table(from, table);
}

void User::swap_tables(const TableName& first) {
  const TableName second = name_of(dice_.pick(my_tables())->definition);
  const TableName spare{first.database, "swap"};
  if (first == second || metastore_.find(spare) != nullptr) return;
  rename_table(first, spare);
  rename_table(second, first);
  rename_table(spare, second);
}

void User::drop_table(const TableName& name) {
  world_.trace("{} drops {}", site_, name.text());
  note_departure(name);
  const hive::Table dropped = *metastore_.table(name);
  metastore_.drop_table(name);
  if (dropped.tableType == "MANAGED_TABLE") world_.files.remove(dropped.sd.location);
}

void User::change_partitions(const FakeTable& table) {
  const size_t roll = dice_.below(10);
  if (table.partitions.empty() || roll < 4) return add_partitions(table.definition);
  const TableName name = name_of(table.definition);
  const std::string born = table.definition.parameters.at(kBorn);
  std::map<std::string, hive::Partition> chosen;
  for (int count = dice_.between(1, 3); count > 0; --count) {
    chosen.insert(dice_.pick(table.partitions));
  }
  std::vector<std::string> names;
  std::vector<hive::Partition> altered;
  for (auto& [key, partition] : chosen) {
    names.push_back(key);
    touch(partition, fresh_tag());
    if (dice_.one_in(2)) vary(partition, fresh_tag(), dice_);
    altered.push_back(partition);
  }
  if (roll < 6 && has(Feature::kDrops)) {
    world_.trace("{} drops {} of {}", site_, fmt::join(names, " "), name.text());
    for (const std::string& each : names) world_.facts.dropped_partitions.emplace(born, each);
    metastore_.drop_partitions(name, names);
    if (table.definition.tableType != "MANAGED_TABLE") return;
    for (const hive::Partition& dropped : altered) world_.files.remove(dropped.sd.location);
  } else if (roll == 6 && has(Feature::kRenames)) {
    const PartitionValues values = draw_values(table.definition);
    world_.trace("{} renames {} of {} to {}", site_, names[0], name.text(), values[0]);
    metastore_.rename_partition(name, altered[0].values, values);
    world_.facts.renamed_partitions.emplace(born, names[0]);
    note_arrival(table.definition, values);
  } else {
    world_.trace("{} alters {} of {}", site_, fmt::join(names, " "), name.text());
    metastore_.alter_all(name, altered);
  }
}

void User::add_partitions(const hive::Table& table) {
  std::set<PartitionValues> drawn;
  for (int count = dice_.between(1, 4); count > 0; --count) drawn.insert(draw_values(table));
  std::vector<hive::Partition> partitions;
  std::string shown;
  for (const PartitionValues& values : drawn) {
    touch(partitions.emplace_back(sample::partition(table, values)), fresh_tag());
    shown += " " + values[0];
    note_arrival(table, values);
    if (!has(Feature::kColdPartitions) || is_view(table) || !dice_.one_in(6)) continue;
    partitions.back().sd.location = kColdStorage + "/" + fresh_tag();
    shown += " (cold)";
  }
  world_.trace("{} adds{} to {}", site_, shown, name_of(table).text());
  for (const hive::Partition& added : metastore_.add_all(name_of(table), partitions)) {
    write_file(table, added.sd.location);
  }
}

void User::change_extras(const FakeTable& table) {
  const TableName name = name_of(table.definition);
  if (table.definition.tableType == "VIRTUAL_VIEW") return;
  if (!table.definition.partitionKeys.empty() && table.partitions.empty()) return;
  const std::string partition = table.partitions.empty() ? "" : dice_.pick(table.partitions).first;
  // No poll shows these. Statistics come with the next change of their object.
  const bool is_unseen = !world_.profile.polled.empty() && !has(Feature::kUnloggedChanges);
  if (is_unseen && (world_.profile.routes.size() > 1 || has(Feature::kRestoredSource))) return;
  const size_t roll = is_unseen
                          ? 3
                          : dice_.below(may_change_what_is_logged_since(HiveVersion::k4)   ? 5
                                        : may_change_what_is_logged_since(HiveVersion::k3) ? 2
                                                                                           : 1);
  world_.trace("{} changes extra {} of {} {}", site_, roll, name.text(), partition);
  if (roll == 0) {
    const auto values =
        partition.empty() ? PartitionValues{} : table.partitions.at(partition).values;
    metastore_.announce_insert(name, values, dice_.one_in(2));
  } else if (roll == 1 && table.constraints.primaryKeys.empty()) {
    hive::PrimaryKey key;
    key.__set_database(name.database);
    key.__set_table(name.table);
    key.__set_column("id");
    key.__set_name(fresh_tag());
    hive::Constraints constraints;
    constraints.__set_primaryKeys({key});
    metastore_.add_constraints(constraints);
  } else if (roll == 1) {
    metastore_.drop_constraint(name, std::string(table.constraints.primaryKeys[0].name));
  } else if (roll == 2) {
    metastore_.delete_statistics(name, partition, "id");
  } else {
    hive::LongStats numbers;
    numbers.__set_numNulls(0);
    numbers.__set_numDVs(++serial_);
    hive::ColumnStatisticsObj column;
    column.__set_colName("id");
    column.__set_colType("int");
    column.__set_statsData({});
    column.statsData.__set_longStats(numbers);
    metastore_.set_statistics(name, {{partition, {column}}});
    if (!is_unseen) return;
    if (partition.empty()) return alter_table(table.definition);
    hive::Partition altered = table.partitions.at(partition);
    touch(altered, fresh_tag());
    metastore_.alter_all(name, std::array{altered});
  }
}

bool User::may_change_what_is_logged_since(HiveVersion version) const {
  if (has(Feature::kUnloggedChanges)) return true;
  // Further down a chain, it is the service's write that has to be logged.
  return std::ranges::all_of(world_.profile.routes, [&](const RouteId& route) {
    return world_.profile.is_polled(route.source) ||
           world_.profile.versions.at(route.source) >= version;
  });
}

/// Every mapping leads to one place, so the next route of a chain would be told to map onto files
/// that are written there.
bool User::lies_where_routes_map(const std::string& database) const {
  return world_.profile.is_source(site_) &&
         metastore_.database(database)->locationUri.starts_with(kMappedWarehouse);
}

bool User::is_mine(const Parameters& parameters) const {
  return parameter(parameters, kBorn).starts_with(site_) && !parameters.contains("hms-sync.path");
}

std::vector<const FakeTable*> User::my_tables() const {
  std::vector<const FakeTable*> tables;
  for (const auto& [database_name, database] : metastore_.catalog()) {
    for (const auto& [name, table] : database.tables) {
      if (is_mine(table.definition.parameters)) tables.push_back(&table);
    }
  }
  return tables;
}

TableName User::draw_name() {
  return {dice_.pick(world_.profile.databases), dice_.pick(world_.profile.tables)};
}

PartitionValues User::draw_values(const hive::Table& table) {
  return PartitionValues(table.partitionKeys.size(), dice_.pick(kPartitionValues));
}

std::string User::fresh_tag() { return fmt::format("{}_{}", site_, ++serial_); }

void User::note_arrival(const hive::Table& table, const PartitionValues& values) {
  const std::string name = partition_name(table.partitionKeys, values);
  std::erase_if(world_.facts.rejected_partitions,
                [&](const auto& rejected) { return std::get<2>(rejected) == name; });
}

void User::note_revision(const TableName& name, const hive::Table& revised) {
  for (const auto& [partition_name, partition] : metastore_.find(name)->partitions)
    world_.facts.came_before[revised.parameters.at("revision")].insert(partition_name);
}

void User::note_departure(const TableName& name) {
  world_.facts.vacated_names.push_back(name);
  world_.facts.departed_tables.emplace(name,
                                       metastore_.find(name)->definition.parameters.at(kBorn));
}

}  // namespace hms_sync::simulation
