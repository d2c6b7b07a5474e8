#include "simulation/world/intruder.h"

#include "base/errors.h"
#include "simulation/world/oracle.h"
#include "simulation/world/variations.h"
#include "support/sample_objects.h"

namespace hms_sync::simulation {

void Intruder::act(const std::string& site, bool may_replace) {
  FakeMetastore& target = world_.metastores.at(site);
  std::vector<const FakeTable*> copies;
  for (const auto& [database_name, database] : target.catalog()) {
    for (const auto& [name, table] : database.tables) {
      if (!marked_path(table.definition.parameters, {database_name, name}).empty())
        copies.push_back(&table);
    }
  }
  if (copies.empty()) return;
  const FakeTable copy = *dice_.pick(copies);
  for (const FakeTable* each : copies) {
    const FakeTable* former = being_moved_to(target, *each);
    if (former != nullptr && (*each == copy || *former == copy))
      world_.facts.intruded_moves.insert(
          value_of(each->definition.parameters, "hms-sync.moving-from"));
  }
  const size_t roll = dice_.below(10);
  world_.trace("an intruder makes change {} to {} on {}", roll, name_of(copy.definition).text(),
               site);
  try {
    if (roll < 2 && may_replace) return replace(target, site, copy.definition);
    if (roll == 2) return change_extras(target, copy);
    if (roll < 5 || copy.definition.partitionKeys.empty()) return alter(target, copy.definition);
    change_partition(target, copy);
  } catch (const Refused& refusal) {
    world_.trace("{} refuses: {}", site, refusal.what());
  }
}

void Intruder::replace(FakeMetastore& target, const std::string& site, const hive::Table& copy) {
  const TableName name = name_of(copy);
  // For the next route of a chain, it is its source that has dropped it.
  if (world_.profile.is_source(site))
    world_.facts.departed_tables.emplace(name, value_of(copy.parameters, kBorn));
  target.drop_table(name);
  if (!dice_.one_in(3)) return;
  hive::Table own = sample::table(name, {});
  own.parameters[kBorn] = site + "_" + fresh_tag();
  own.sd.location = kWarehouse + "/" + fresh_tag();
  target.create_table(own);
}

void Intruder::alter(FakeMetastore& target, hive::Table copy) {
  if (copy.parameters.contains(kCommit) && dice_.one_in(2)) {
    copy.parameters["metadata_location"] = kWarehouse + "/metadata/" + fresh_tag();
  } else {
    copy.parameters["edited"] = fresh_tag();
    if (dice_.one_in(2)) vary(copy.sd, fresh_tag(), dice_);
  }
  target.alter_table(name_of(copy), copy);
}

void Intruder::change_partition(FakeMetastore& target, const FakeTable& copy) {
  const TableName name = name_of(copy.definition);
  if (copy.partitions.empty() || dice_.one_in(3)) {
    hive::Partition added =
        sample::partition(copy.definition, {dice_.among<std::string>({"1", "2", "x"})});
    added.parameters["revision"] = fresh_tag();
    added.sd.location = kWarehouse + "/" + fresh_tag();
    target.add_all(name, std::array{added});
    return;
  }
  auto [partition_name, partition] = dice_.pick(copy.partitions);
  if (dice_.one_in(2)) {
    if (world_.profile.routes.size() > 1)
      world_.facts.dropped_partitions.emplace(value_of(copy.definition.parameters, kBorn),
                                              partition_name);
    return target.drop_partitions(name, std::array{partition_name});
  }
  partition.parameters["edited"] = fresh_tag();
  vary(partition, fresh_tag(), dice_);
  target.alter_all(name, std::array{partition});
}

void Intruder::change_extras(FakeMetastore& target, const FakeTable& copy) {
  // What this version does not log is found only by a check.
  if (target.version() != HiveVersion::k4 && world_.profile.check_every == Duration::zero()) return;
  const TableName name = name_of(copy.definition);
  if (!copy.constraints.primaryKeys.empty())
    return target.drop_constraint(name, copy.constraints.primaryKeys[0].name);
  target.delete_statistics(name, copy.partitions.empty() ? "" : dice_.pick(copy.partitions).first,
                           "id");
}

}  // namespace hms_sync::simulation
