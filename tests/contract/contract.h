#pragma once

#include <gmock/gmock.h>

#include "base/errors.h"
#include "connectors/hive/log/notification_log.h"
#include "support/sample_objects.h"

namespace hms_sync {

struct ContractSubject {
  std::string name;
  /// Nothing for Glue.
  std::optional<HiveVersion> version;
  /// The environment variable that holds a real server's URI. Empty for the fake.
  std::string uri_variable;
  std::string catalog = "hive";
};

inline void PrintTo(const ContractSubject& subject, std::ostream* out) { *out << subject.name; }

/// What every CatalogWriter must do, and every NotificationLog. Each test has a database of its
/// own, which holds nothing at first.
class Contract : public testing::TestWithParam<ContractSubject> {
 protected:
  void SetUp() override;
  void TearDown() override;

  bool is_hive() const { return GetParam().version.has_value(); }
  bool at_least(HiveVersion version) const { return GetParam().version >= version; }
  TableName named(const std::string& table) const { return {database_, table}; }

  /// External, with the columns id and at, and partitioned by `keys`.
  hive::Table new_table(const std::string& name, const std::vector<std::string>& keys = {}) const;
  static hive::Partition new_partition(const hive::Table& table, const PartitionValues& values);
  /// Creates `orders`, partitioned by day, with these partitions.
  hive::Table create_orders(const std::vector<std::string>& days);

  bool has_directory(const std::string& location) const;

  /// Those of this test's database since the last call, decoded. None without a log.
  std::vector<Event> new_events();
  std::vector<StatementType> new_event_types();

  std::shared_ptr<CatalogWriter> target_;
  NotificationLog* log_ = nullptr;
  std::string database_;
  std::string directory_;

 private:
  std::int64_t read_through_ = 0;
};

/// What only a Hive has: a log, constraints and directories.
class HiveContract : public Contract {};

/// What only Glue does.
class GlueContract : public Contract {};

using sample::column;

}  // namespace hms_sync
