#include "contract.h"

#include <fmt/format.h>
#include <hive/metastore_types.h>
#include <thrift/protocol/TBinaryProtocol.h>
#include <thrift/transport/TSocket.h>

#include <cstdlib>
#include <filesystem>
#include <random>

#include "aws/endpoints.h"
#include "base/environment.h"
#include "base/text.h"
#include "connectors/hive/metastore.h"
#include "connectors/hive/wire/endpoint.h"
#include "support/fake_metastore.h"

namespace hms_sync {
namespace {

/// The adapter has no such call. If this one fails, so does the adapter's first.
void create_catalog_if_missing(const std::string& uri, const std::string& name) {
  using namespace apache::thrift;
  hive::CreateCatalogRequest request;
  request.catalog.name = name;
  request.catalog.locationUri = "file:" + (std::filesystem::temp_directory_path() / name).string();

  const auto endpoint = parse_endpoints({uri}).front();
  const auto socket = std::make_shared<transport::TSocket>(endpoint.host, endpoint.port);
  socket->open();
  protocol::TBinaryProtocol call(socket);
  call.writeMessageBegin("create_catalog", protocol::T_CALL, 0);
  call.writeFieldBegin("request", protocol::T_STRUCT, 1);
  request.write(&call);
  call.writeFieldStop();
  socket->peek();  // Waits for the reply.
}

/// With no endpoint it is AWS's own.
MetastoreSettings glue_at(const std::string& uri) {
  if (!variable("GLUE_ENDPOINT").empty()) {
    // NOLINTBEGIN(concurrency-mt-unsafe): there is one thread.
    setenv("AWS_ACCESS_KEY_ID", variable("GLUE_ACCESS_KEY").c_str(), 1);
    setenv("AWS_SECRET_ACCESS_KEY", variable("GLUE_SECRET_KEY").c_str(), 1);
    unsetenv("AWS_SESSION_TOKEN");
    // NOLINTEND(concurrency-mt-unsafe)
  }
  return {.id = "glue", .uris = {uri}, .aws = AwsSettings{.endpoint = variable("GLUE_ENDPOINT")}};
}

const std::vector<ContractSubject> kHives{
    {"fake2", HiveVersion::k2},
    {"fake3", HiveVersion::k3},
    {"fake4", HiveVersion::k4},
    {"hive2", HiveVersion::k2, "V23_URI"},
    {"hive3", HiveVersion::k3, "V31_URI"},
    {"hive4", HiveVersion::k4, "SOURCE_URI"},
    {"hive3_other_catalog", HiveVersion::k3, "V31_URI", "contract"},
    {"hive4_other_catalog", HiveVersion::k4, "SOURCE_URI", "contract"}};
const ContractSubject kGlue{"glue", std::nullopt, "GLUE_URI"};

std::string name_of_subject(const testing::TestParamInfo<ContractSubject>& subject) {
  return subject.param.name;
}

}  // namespace

void Contract::SetUp() {
  const auto use = [this](const auto& metastore) {
    log_ = metastore.get();
    target_ = metastore;
  };
  if (const auto& variable = GetParam().uri_variable; variable.empty()) {
    use(std::make_shared<FakeMetastore>(GetParam().version.value()));
  } else {
    const char* uri = std::getenv(variable.c_str());  // NOLINT(concurrency-mt-unsafe)
    ASSERT_NE(uri, nullptr) << variable << " must name a running metastore";
    const auto& catalog = GetParam().catalog;
    if (catalog != "hive") create_catalog_if_missing(uri, catalog);
    if (is_hive()) {
      use(std::make_shared<ThriftMetastore>(
          MetastoreSettings{.id = "real", .uris = {uri}, .catalog = catalog}));
    } else {
      target_ = open_catalog(glue_at(uri));
    }
  }
  database_ = fmt::format("hms_sync_contract_{:08x}", std::random_device()());
  directory_ = std::filesystem::temp_directory_path() / database_;

  hive::Database database;
  database.__set_name(database_);
  database.__set_locationUri("file:" + directory_);
  ASSERT_TRUE(target_->create_database(database));
  if (is_hive()) read_through_ = log_->head();
}

void Contract::TearDown() {
  if (!target_) return;
  for (const auto& table : target_->table_names(database_)) target_->drop_table(named(table));
  for (const auto& function : target_->functions(database_)) {
    target_->drop_function(database_, function.functionName);
  }
  target_->drop_database(database_);
  std::filesystem::remove_all(directory_);
}

hive::Table Contract::new_table(const std::string& name,
                                const std::vector<std::string>& keys) const {
  hive::SerDeInfo serde;
  serde.__set_serializationLib("org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe");
  serde.__set_parameters({});
  hive::StorageDescriptor storage;
  storage.__set_cols({column("id", "bigint"), column("at", "timestamp")});
  storage.__set_location("file:" + directory_ + "/" + lower(name));
  storage.__set_serdeInfo(serde);

  hive::Table table;
  table.__set_dbName(database_);
  table.__set_tableName(name);
  table.__set_tableType("EXTERNAL_TABLE");
  table.__set_parameters({{"EXTERNAL", "TRUE"}});
  table.__set_sd(storage);
  table.__set_partitionKeys({});
  for (const auto& key : keys) table.partitionKeys.push_back(column(key, "string"));
  return table;
}

hive::Partition Contract::new_partition(const hive::Table& table, const PartitionValues& values) {
  hive::Partition partition;
  partition.__set_dbName(table.dbName);
  partition.__set_tableName(table.tableName);
  partition.__set_values(values);
  partition.__set_sd(table.sd);
  partition.sd.location += "/" + partition_name(table.partitionKeys, values);
  return partition;
}

hive::Table Contract::create_orders(const std::vector<std::string>& days) {
  auto table = new_table("orders", {"day"});
  EXPECT_TRUE(target_->create_table(table));
  std::vector<hive::Partition> partitions;
  partitions.reserve(days.size());
  for (const auto& day : days) partitions.push_back(new_partition(table, {day}));
  target_->add_partitions(named("orders"), partitions).of_all();
  new_events();
  return table;
}

bool Contract::has_directory(const std::string& location) const {
  if (const auto* fake = dynamic_cast<const FakeMetastore*>(target_.get())) {
    return fake->files().has_directory(location);
  }
  return std::filesystem::exists(location.substr(std::string_view("file:").size()));
}

std::vector<Event> Contract::new_events() {
  std::vector<Event> events;
  if (!is_hive()) return events;
  for (const auto head = log_->head(); read_through_ < head;) {
    const auto page = log_->read(read_through_, 1000);
    if (page.empty()) break;
    for (const auto& notification : page) {
      if (lower(notification.dbName) == database_) events.push_back(log_->decode(notification));
    }
    read_through_ = page.back().eventId;
  }
  return events;
}

std::vector<StatementType> Contract::new_event_types() {
  std::vector<StatementType> types;
  for (const auto& event : new_events()) types.push_back(event.type);
  return types;
}

INSTANTIATE_TEST_SUITE_P(Hives, Contract, testing::ValuesIn(kHives), name_of_subject);
INSTANTIATE_TEST_SUITE_P(Hives, HiveContract, testing::ValuesIn(kHives), name_of_subject);
INSTANTIATE_TEST_SUITE_P(Glue, Contract, testing::Values(kGlue), name_of_subject);
INSTANTIATE_TEST_SUITE_P(Glue, GlueContract, testing::Values(kGlue), name_of_subject);

}  // namespace hms_sync
