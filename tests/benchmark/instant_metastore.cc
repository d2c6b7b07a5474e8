// `instant_metastore PORT` answers as a Hive 3 metastore would, but at once.
//
// It keeps only the names of partitions, since each follows from its table and its day, and it
// refuses one that differs from that. `setMetaConf("generate", "DATABASE DAYS")` gives each table
// of the database that many further partitions, and logs one event for each. "fill" does so without
// events. `setMetaConf("add", "DATABASE NUMBER")` adds and logs one, in the table orders_NUMBER.
// `setMetaConf("multiply", "DATABASE TABLES")` makes that many of the database's first table.

#include <fmt/format.h>
#include <hive/ThriftHiveMetastore.h>
#include <thrift/protocol/TBinaryProtocol.h>
#include <thrift/protocol/TJSONProtocol.h>
#include <thrift/server/TThreadedServer.h>
#include <thrift/transport/TBufferTransports.h>
#include <thrift/transport/TServerSocket.h>
#include <unistd.h>

#include <deque>
#include <iostream>
#include <mutex>
#include <nlohmann/json.hpp>
#include <set>
#include <sstream>

namespace {

using namespace apache::thrift;
using Names = std::vector<std::string>;

const std::string kKey = "day=";
const std::string kAnyDay = "@DAY@";

hive::Partition partition_of(const hive::Table& table, const std::string& day) {
  hive::Partition partition;
  partition.__set_values({day});
  partition.__set_dbName(table.dbName);
  partition.__set_tableName(table.tableName);
  partition.__set_sd(table.sd);
  partition.sd.location += "/" + kKey + day;
  partition.__set_parameters(
      {{"numFiles", "1"}, {"totalSize", "236"}, {"transient_lastDdlTime", "1700000000"}});
  return partition;
}

template <class Object>
std::string thrift_json(const Object& object) {
  const auto buffer = std::make_shared<transport::TMemoryBuffer>();
  protocol::TJSONProtocol protocol(buffer);
  object.write(&protocol);
  return buffer->getBufferAsString();
}

hive::NotificationEvent addition_to(const hive::Table& table) {
  using nlohmann::json;
  hive::NotificationEvent event;
  event.eventTime = static_cast<std::int32_t>(std::time(nullptr));
  event.eventType = "ADD_PARTITION";
  event.__set_dbName(table.dbName);
  event.__set_tableName(table.tableName);
  event.__set_messageFormat("json-0.2");
  event.message = json{{"db", table.dbName},
                       {"table", table.tableName},
                       {"timestamp", event.eventTime},
                       {"tableObjJson", thrift_json(table)},
                       {"partitions", json::array({{{"day", kAnyDay}}})},
                       {"partitionListJson", {thrift_json(partition_of(table, kAnyDay))}}}
                      .dump();
  return event;
}

class InstantMetastore final : public hive::ThriftHiveMetastoreNull {
 public:
  InstantMetastore() { databases_["default"].definition.__set_name("default"); }

  void getVersion(std::string& release) override { release = "3.1.0"; }
  void get_catalogs(hive::GetCatalogsResponse& found) override { found.names = {"hive"}; }
  void get_config_value(std::string& value, const std::string& key,
                        const std::string& /*fallback*/) override {
    if (key == "hive.metastore.warehouse.dir") value = "file:/warehouse";
    if (key == "hive.metastore.transactional.event.listeners") value = "DbNotificationListener";
  }

  void get_databases(Names& names, const std::string& /*pattern*/) override {
    const std::lock_guard lock(mutex_);
    for (const auto& [name, database] : databases_) names.push_back(name);
  }
  void get_database(hive::Database& found, const std::string& name) override {
    const std::lock_guard lock(mutex_);
    found = at(databases_, name).definition;
  }
  void get_metastore_db_uuid(std::string& uuid) override { uuid = std::to_string(getpid()); }
  void create_database(const hive::Database& database) override {
    const std::lock_guard lock(mutex_);
    if (!databases_.try_emplace(database.name, Database{database}).second) {
      throw hive::AlreadyExistsException();
    }
  }

  void get_all_tables(Names& names, const std::string& database) override {
    const std::lock_guard lock(mutex_);
    if (!databases_.contains(without_catalog(database))) return;
    for (const auto& [name, table] : at(databases_, database).tables) names.push_back(name);
  }
  void get_table_req(hive::GetTableResult& found, const hive::GetTableRequest& request) override {
    const std::lock_guard lock(mutex_);
    found.table = table(request.dbName, request.tblName).definition;
  }
  void create_table(const hive::Table& table) override {
    const std::lock_guard lock(mutex_);
    if (!at(databases_, table.dbName).tables.try_emplace(table.tableName, Table{table}).second) {
      throw hive::AlreadyExistsException();
    }
  }
  void create_table_with_environment_context(const hive::Table& table,
                                             const hive::EnvironmentContext& /*unused*/) override {
    create_table(table);
  }

  void get_partition_names(Names& names, const std::string& database, const std::string& name,
                           std::int16_t /*most*/) override {
    const std::lock_guard lock(mutex_);
    for (const std::string& day : table(database, name).days) names.push_back(kKey + day);
  }
  void get_partitions_by_names(std::vector<hive::Partition>& found, const std::string& database,
                               const std::string& name, const Names& names) override {
    const std::lock_guard lock(mutex_);
    const Table& stored = table(database, name);
    for (const std::string& each : names) {
      const std::string day = each.substr(kKey.size());
      if (stored.days.contains(day)) found.push_back(partition_of(stored.definition, day));
    }
  }
  void add_partitions_req(hive::PartitionsResult& added,
                          const hive::AddPartitionsRequest& request) override {
    const std::lock_guard lock(mutex_);
    Table& stored = table(request.dbName, request.tblName);
    added.__isset.partitions = request.needResult;
    for (const hive::Partition& given : request.parts) {
      hive::Partition due = partition_of(stored.definition, given.values.at(0));
      if (given.sd.location != due.sd.location || given.sd.cols != due.sd.cols ||
          given.parameters != due.parameters) {
        throw std::invalid_argument("this is not the source's partition");
      }
      if (stored.days.insert(given.values[0]).second) added.partitions.push_back(std::move(due));
    }
  }

  void setMetaConf(const std::string& key, const std::string& value) override {
    const std::lock_guard lock(mutex_);
    std::string database;
    size_t count = 0;
    std::istringstream(value) >> database >> count;
    if (key == "generate" || key == "fill") add_days(database, count, key == "generate");
    if (key == "add") {
      Table& chosen = table(database, fmt::format("orders_{}", count));
      log_.emplace_back(&patterns_.emplace_back(addition_to(chosen.definition)), add_day(chosen));
    }
    if (key == "multiply") multiply(at(databases_, database), count);
  }

  void get_current_notificationEventId(hive::CurrentNotificationEventId& head) override {
    const std::lock_guard lock(mutex_);
    head.eventId = std::ssize(log_);
  }
  void get_next_notification(hive::NotificationEventResponse& page,
                             const hive::NotificationEventRequest& request) override {
    const std::lock_guard lock(mutex_);
    const auto first = std::max<std::int64_t>(request.lastEvent, 0);
    for (auto id = first; id < std::min(first + request.maxEvents, std::ssize(log_)); ++id) {
      hive::NotificationEvent& event = page.events.emplace_back(*log_[id].first);
      event.eventId = id + 1;
      for (size_t at = 0; (at = event.message.find(kAnyDay, at)) != std::string::npos;) {
        event.message.replace(at, kAnyDay.size(), log_[id].second);
      }
    }
  }

 private:
  struct Table {
    hive::Table definition;
    std::set<std::string> days;
  };
  struct Database {
    hive::Database definition;
    std::map<std::string, Table> tables;
  };

  static std::string without_catalog(const std::string& name) {
    return name.substr(name.find('#') + 1);
  }
  template <class Object>
  static Object& at(std::map<std::string, Object>& objects, const std::string& name) {
    const auto found = objects.find(without_catalog(name));
    if (found == objects.end()) throw hive::NoSuchObjectException();
    return found->second;
  }
  static const std::string& add_day(Table& table) {
    return *table.days.insert(fmt::format("{:07}", table.days.size())).first;
  }
  void add_days(const std::string& database, size_t days, bool logs) {
    std::vector<std::pair<Table*, const hive::NotificationEvent*>> tables;
    for (auto& [name, table] : at(databases_, database).tables) {
      tables.emplace_back(&table, &patterns_.emplace_back(addition_to(table.definition)));
    }
    while (days-- > 0) {
      for (const auto& [table, pattern] : tables) {
        const std::string& day = add_day(*table);
        if (logs) log_.emplace_back(pattern, day);
      }
    }
  }

  static void multiply(Database& database, size_t count) {
    hive::Table table = database.tables.begin()->second.definition;
    while (database.tables.size() < count) {
      table.tableName = fmt::format("orders_{}", database.tables.size());
      table.sd.location = database.definition.locationUri + "/" + table.tableName;
      database.tables.emplace(table.tableName, Table{table});
    }
  }

  Table& table(const std::string& database, const std::string& name) {
    return at(at(databases_, database).tables, name);
  }

  std::mutex mutex_;
  std::map<std::string, Database> databases_;
  std::deque<hive::NotificationEvent> patterns_;
  /// Each event's pattern, and the day to put into it.
  std::vector<std::pair<const hive::NotificationEvent*, std::string>> log_;
};

/// Does not know the call by which clients recognise Hive 4.
class Hive3Processor final : public hive::ThriftHiveMetastoreProcessor {
 public:
  using ThriftHiveMetastoreProcessor::ThriftHiveMetastoreProcessor;

 protected:
  bool dispatchCall(protocol::TProtocol* in, protocol::TProtocol* out, const std::string& name,
                    std::int32_t number, void* context) override {
    return ThriftHiveMetastoreProcessor::dispatchCall(
        in, out, name == "get_database_req" ? "" : name, number, context);
  }
};

class LargeBuffers final : public transport::TTransportFactory {
 public:
  std::shared_ptr<transport::TTransport> getTransport(
      std::shared_ptr<transport::TTransport> socket) override {
    return std::make_shared<Buffered>(socket, 64 << 10);
  }

 private:
  /// Thrift's own counts all of a connection's requests towards the limit for one message.
  struct Buffered final : transport::TBufferedTransport {
    using TBufferedTransport::TBufferedTransport;
    std::uint32_t readEnd() override {
      resetConsumedMessageSize();
      return 0;
    }
  };
};

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) throw std::invalid_argument("usage: instant_metastore PORT");
  GlobalOutput.setOutputFunction([](const char*) {});
  server::TThreadedServer(
      std::make_shared<Hive3Processor>(std::make_shared<InstantMetastore>()),
      std::make_shared<transport::TServerSocket>("127.0.0.1", std::stoi(argv[1])),
      std::make_shared<LargeBuffers>(),
      std::make_shared<protocol::TBinaryProtocolFactoryT<transport::TBufferBase>>())
      .serve();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
