#include "support/watched_ports.h"

#include "catalog/moves.h"
#include "support/fake_metastore.h"
#include "support/glue_like.h"

namespace hms_sync {
namespace {

/// The way from a stage to one hop.
class Line {
 public:
  Line(std::string hop, Watcher& watcher) : hop_(std::move(hop)), watcher_(watcher) {}

  template <class Make>
  auto read(std::string_view name, Make make, const TableName& subject = {}) const {
    return pass({hop_, name, false, subject}, std::move(make));
  }

  template <class Make>
  auto write(std::string_view name, Make make, const TableName& subject = {},
             std::vector<std::string> dropped_partitions = {}) const {
    return pass({hop_, name, true, subject, std::move(dropped_partitions)}, std::move(make));
  }

 private:
  template <class Make>
  auto pass(const Call& call, Make make) const {
    using Result = decltype(make());
    if constexpr (std::is_void_v<Result>) {
      watcher_.pass(call, std::move(make));
    } else {
      const auto result = std::make_shared<Result>();
      watcher_.pass(call, [result, make = std::move(make)] { *result = make(); });
      return std::move(*result);
    }
  }

  std::string hop_;
  Watcher& watcher_;
};

template <class Item>
std::vector<Item> owned(std::span<const Item> items) {
  return {items.begin(), items.end()};
}

TableName constrained_table(const hive::Constraints& constraints) {
  TableName name;
  const auto take = [&](const auto&... lists) {
    ((name = lists.empty() ? name : TableName{lists.front().database, lists.front().table}), ...);
  };
  take(constraints.primaryKeys, constraints.foreignKeys, constraints.uniques, constraints.notNulls,
       constraints.defaults, constraints.checks);
  return name;
}

// Writes hold copies of their arguments, since one may be carried out after its caller has gone.
template <class Kind>
class WatchedTarget final : public Kind {
 public:
  WatchedTarget(FakeHive& real, Line line, size_t page_size)
      : real_(real), line_(std::move(line)), page_size_(page_size) {}

  HiveVersion version() override { return real_.version(); }

  void ping() override {
    line_.read("ping", [&] { real_.ping(); });
  }
  std::vector<std::string> database_names() override {
    return line_.read("database_names", [&] { return real_.database_names(); });
  }
  std::optional<hive::Database> database(const std::string& name) override {
    return line_.read("database", [&] { return real_.database(name); }, {name, ""});
  }
  std::vector<hive::Function> functions(const std::string& database) override {
    return line_.read("functions", [&] { return real_.functions(database); }, {database, ""});
  }
  std::vector<std::string> table_names(const std::string& database) override {
    return line_.read("table_names", [&] { return real_.table_names(database); }, {database, ""});
  }
  std::optional<hive::Table> table(const TableName& name) override {
    return line_.read("table", [&] { return real_.table(name); }, name);
  }
  hive::Constraints constraints(const TableName& name) override {
    return line_.read("constraints", [&] { return real_.constraints(name); }, name);
  }
  std::vector<std::string> partition_names(const TableName& name) override {
    return line_.read("partition_names", [&] { return real_.partition_names(name); }, name);
  }
  std::vector<hive::Partition> partitions(const TableName& name,
                                          std::span<const std::string> names) override {
    return line_.read("partitions", [&] { return real_.partitions(name, names); }, name);
  }
  Statistics statistics(const TableName& name, std::span<const std::string> columns,
                        std::span<const std::string> partitions) override {
    const auto make = [&] { return real_.statistics(name, columns, partitions); };
    return line_.read("statistics", make, name);
  }

  Pages<hive::Table> table_pages(const std::string& database,
                                 const std::function<bool(const TableName&)>& wanted) override {
    if (!kIsGlue) return Kind::table_pages(database, wanted);
    return pages<hive::Table>(
        "table_names", {database, ""}, [this, database] { return real_.table_names(database); },
        [this, database](const std::string& name) {
          return real_.table({database, name}).value();
        });
  }
  Pages<hive::Partition> partition_pages(const hive::Table& table) override {
    if (!kIsGlue && page_size_ >= kUsualPageSize) return Kind::partition_pages(table);
    const TableName name = name_of(table);
    return pages<hive::Partition>(
        "partitions", name, [this, name] { return real_.partition_names(name); },
        [this, name](const std::string& each) {
          return real_.partitions(name, std::array{each}).at(0);
        });
  }

  Warehouse warehouse() override {
    return line_.read("warehouse", [&] { return real_.warehouse(); });
  }
  bool create_database(const hive::Database& database) override {
    return write("create_database", {database.name, ""}, &CatalogWriter::create_database, database);
  }
  void alter_database(const hive::Database& database) override {
    write("alter_database", {database.name, ""}, &CatalogWriter::alter_database, database);
  }
  void drop_database(const std::string& name) override {
    write("drop_database", {name, ""}, &CatalogWriter::drop_database, name);
  }
  bool create_table(const hive::Table& table) override {
    return write("create_table", name_of(table), &CatalogWriter::create_table, table);
  }
  void replace_table(const TableName& name, const hive::Table& table,
                     const std::string& expected_pointer) override {
    if (kIsGlue && name != name_of(table)) return move_table(*this, name, table, expected_pointer);
    write(name == name_of(table) ? "alter_table" : "rename_table", name,
          &CatalogWriter::replace_table, name, table, expected_pointer);
  }
  void drop_table(const TableName& name) override {
    write("drop_table", name, &CatalogWriter::drop_table, name);
  }
  std::vector<hive::Partition> add_all(const TableName& name, PartitionBatch partitions) override {
    return write("add_partitions", name, &FakeHive::add_all, name, owned(partitions));
  }
  void alter_all(const TableName& name, PartitionBatch partitions) override {
    write("alter_partitions", name, &FakeHive::alter_all, name, owned(partitions));
  }
  void drop_partitions(const TableName& name, std::span<const std::string> names) override {
    line_.write("drop_partitions",
                std::bind_front(&CatalogWriter::drop_partitions, &real_, name, owned(names)), name,
                owned(names));
  }
  bool create_function(const hive::Function& function) override {
    return write("create_function", {function.dbName, ""}, &CatalogWriter::create_function,
                 function);
  }
  void alter_function(const hive::Function& function) override {
    write("alter_function", {function.dbName, ""}, &CatalogWriter::alter_function, function);
  }
  void drop_function(const std::string& database, const std::string& name) override {
    write("drop_function", {database, ""}, &CatalogWriter::drop_function, database, name);
  }
  void add_constraints(const hive::Constraints& constraints) override {
    write("add_constraints", constrained_table(constraints), &CatalogWriter::add_constraints,
          constraints);
  }
  void drop_constraint(const TableName& name, const std::string& constraint) override {
    write("drop_constraint", name, &CatalogWriter::drop_constraint, name, constraint);
  }
  void set_statistics(const TableName& name, const Statistics& statistics) override {
    write("set_statistics", name, &CatalogWriter::set_statistics, name, statistics);
  }
  void delete_statistics(const TableName& name, const std::string& partition,
                         const std::string& column) override {
    write("delete_statistics", name, &CatalogWriter::delete_statistics, name, partition, column);
  }
  void announce_insert(const TableName& name, const PartitionValues& values,
                       bool replace) override {
    write("announce_insert", name, &CatalogWriter::announce_insert, name, values, replace);
  }

 private:
  static constexpr bool kIsGlue = std::is_same_v<Kind, GlueLike>;

  /// Each page is one call, and has what follows the last name of the page before.
  template <class Item>
  Pages<Item> pages(std::string_view call, const TableName& subject,
                    const std::function<std::vector<std::string>()>& list,
                    const std::function<Item(const std::string&)>& read) {
    return [this, call, subject, list, read, after = std::string(), has_ended = false]() mutable {
      const auto make = [&] {
        std::vector<std::string> names = list();
        std::erase_if(names, [&](const std::string& each) { return each <= after; });
        std::ranges::sort(names);
        has_ended = names.size() <= page_size_;
        names.resize(std::min(names.size(), page_size_));
        std::optional<std::vector<Item>> page(std::in_place);
        for (const std::string& each : names) page->push_back(read(after = each));
        return page;
      };
      return has_ended ? std::nullopt : line_.read(call, make, subject);
    };
  }

  template <class Method, class... Arguments>
  std::invoke_result_t<Method, FakeHive*, Arguments...> write(std::string_view name,
                                                              const TableName& subject,
                                                              Method method,
                                                              Arguments... arguments) {
    return line_.write(name, std::bind_front(method, &real_, std::move(arguments)...), subject);
  }

  FakeHive& real_;
  Line line_;
  size_t page_size_;
};

class WatchedLog final : public NotificationLog {
 public:
  WatchedLog(NotificationLog& real, Line line) : real_(real), line_(std::move(line)) {}

  HiveVersion version() override { return real_.version(); }
  std::int64_t head() override {
    return line_.read("head", [&] { return real_.head(); });
  }
  std::vector<hive::NotificationEvent> read(std::int64_t after, int limit) override {
    return line_.read("read", [&] { return real_.read(after, limit); });
  }
  Event decode(const hive::NotificationEvent& notification) const override {
    return real_.decode(notification);
  }

 private:
  NotificationLog& real_;
  Line line_;
};

class WatchedWriter final : public QueueWriter {
 public:
  WatchedWriter(QueueWriter& real, Watcher& watcher) : real_(real), line_("kafka", watcher) {}

  std::vector<Offset> append(std::vector<Message> messages) override {
    return line_.write("append", [&] { return real_.append(messages); });
  }
  std::int64_t last_batch() override {
    return line_.read("last_batch", [&] { return real_.last_batch(); });
  }

 private:
  QueueWriter& real_;
  Line line_;
};

class WatchedReader final : public QueueReader {
 public:
  WatchedReader(QueueReader& real, Watcher& watcher) : real_(real), line_("kafka", watcher) {}

  std::optional<Message> read(Offset offset) override {
    return line_.read("read", [&] { return real_.read(offset); });
  }
  void acknowledge(Offset offset) override { real_.acknowledge(offset); }

 private:
  QueueReader& real_;
  Line line_;
};

class WatchedQueues final : public TargetQueues {
 public:
  WatchedQueues(TargetQueues& real, Watcher& watcher) : real_(real), watcher_(watcher) {}

  QueueWriter& of(const std::string& target) override {
    return writers_.try_emplace(target, real_.of(target), watcher_).first->second;
  }
  void ping() override {
    Line("kafka", watcher_).read("ping", [&] { real_.ping(); });
  }

 private:
  TargetQueues& real_;
  Watcher& watcher_;
  std::map<std::string, WatchedWriter> writers_;
};

template <class Store, class Commit>
class WatchedStore : public Store {
 public:
  WatchedStore(std::unique_ptr<Store> real, Watcher& watcher)
      : real_(std::move(real)), line_("postgres", watcher) {}

  void commit(const Commit& commit) override {
    line_.write("commit", [&] { real_->commit(commit); });
  }

 protected:
  std::unique_ptr<Store> real_;
  Line line_;
};

template <class Store, class Commit>
class WatchedListStore : public WatchedStore<Store, Commit> {
 public:
  using WatchedStore<Store, Commit>::WatchedStore;

  std::vector<Entry> pending(Sequence after, size_t limit) override {
    return this->line_.read("pending", [&] { return this->real_->pending(after, limit); });
  }
};

class WatchedCaptureStore final : public WatchedStore<CaptureStore, CaptureCommit> {
 public:
  using WatchedStore::WatchedStore;

  std::string position() override {
    return line_.read("position", [&] { return real_->position(); });
  }
  CaptureWork work(Time now) override {
    return line_.read("work", [&] { return real_->work(now); });
  }
};

class WatchedRouteStore final : public WatchedListStore<RouteStore, RouteCommit> {
 public:
  using WatchedListStore::WatchedListStore;

  std::string state() override {
    return line_.read("state", [&] { return real_->state(); });
  }
  bool is_checking(const std::string& target) override {
    return line_.read("is_checking", [&] { return real_->is_checking(target); });
  }
  std::vector<std::pair<TableName, TableState>> troubles(const std::string& target) override {
    return line_.read("troubles", [&] { return real_->troubles(target); });
  }
  RouteView view() override {
    return line_.read("view", [&] { return real_->view(); });
  }
};

class WatchedReplayStore final : public WatchedListStore<ReplayStore, ReplayCommit> {
 public:
  using WatchedListStore::WatchedListStore;

  void load_file_waits(const TakeFileWait& take) override {
    line_.read("load_file_waits", [&] {
      real_->load_file_waits(take);
      return true;
    });
  }
  ReplayState load() override {
    return line_.read("load", [&] { return real_->load(); });
  }
  std::map<std::string, DropDecision> decisions(const TableName& subject, DropKind kind,
                                                const std::vector<std::string>& names) override {
    return line_.read("decisions", [&] { return real_->decisions(subject, kind, names); });
  }
  bool has_held_drop(const TableName& subject) override {
    return line_.read("has_held_drop", [&] { return real_->has_held_drop(subject); });
  }
  std::vector<ForgetOrder> orders() override {
    return line_.read("orders", [&] { return real_->orders(); });
  }
  std::vector<Standing> standings(const std::vector<TableName>& subjects) override {
    return line_.read("standings", [&] { return real_->standings(subjects); });
  }
  bool has_copies(const std::string& database) override {
    return line_.read("has_copies", [&] { return real_->has_copies(database); });
  }
  std::vector<TableName> copied(const TablePattern& subjects) override {
    return line_.read("copied", [&] { return real_->copied(subjects); });
  }
  std::vector<TableName> copied_to(const std::string& location) override {
    return line_.read("copied_to", [&] { return real_->copied_to(location); });
  }
  bool is_on_its_way(const TableName& table) override {
    return line_.read("is_on_its_way", [&] { return real_->is_on_its_way(table); });
  }
  std::vector<CopyName> copy_names(const TablePattern& subjects) override {
    return line_.read("copy_names", [&] { return real_->copy_names(subjects); });
  }
  std::vector<CopyName> copy_names_with(const std::vector<TableName>& names) override {
    return line_.read("copy_names_with", [&] { return real_->copy_names_with(names); });
  }
  void set_copy_name(const CopyName& name, bool is_known) override {
    line_.write("set_copy_name", [&] { real_->set_copy_name(name, is_known); });
  }
  std::set<std::string> own_functions(const std::string& database) override {
    return line_.read("own_functions", [&] { return real_->own_functions(database); });
  }
  void set_own_function(const std::string& database, const std::string& print,
                        bool is_own) override {
    line_.write("set_own_function", [&] { real_->set_own_function(database, print, is_own); });
  }
  RouteMode mode() override {
    return line_.read("mode", [&] { return real_->mode(); });
  }
  bool has_backlog_upstream() override {
    return line_.read("has_backlog_upstream", [&] { return real_->has_backlog_upstream(); });
  }

  std::int64_t probe_answered() override {
    return line_.read("probe_answered", [&] { return real_->probe_answered(); });
  }
  void tell_other_routes_of_drop(const std::string& metastore,
                                 const std::string& database) override {
    line_.write("tell_other_routes_of_drop",
                [&] { real_->tell_other_routes_of_drop(metastore, database); });
  }
  void request(const std::vector<ResyncRequest>& requests) override {
    line_.write("request", [&] { real_->request(requests); });
  }
  void archive(const TableName& table, Sequence event, DropKind kind,
               const std::string& change) override {
    line_.write("archive", [&] { real_->archive(table, event, kind, change); }, table);
  }
};

}  // namespace

std::unique_ptr<CatalogWriter> watched_target(FakeHive& target, std::string id, Watcher& watcher) {
  return std::make_unique<WatchedTarget<FakeHive>>(target, Line(std::move(id), watcher),
                                                   kUsualPageSize);
}

std::unique_ptr<CatalogWriter> watched_catalog(FakeMetastore& catalog, std::string id,
                                               Watcher& watcher, size_t page_size) {
  const Line line(std::move(id), watcher);
  if (catalog.is_glue()) return std::make_unique<WatchedTarget<GlueLike>>(catalog, line, page_size);
  return std::make_unique<WatchedTarget<FakeHive>>(catalog, line, page_size);
}

std::unique_ptr<NotificationLog> watched_log(NotificationLog& log, std::string id,
                                             Watcher& watcher) {
  return std::make_unique<WatchedLog>(log, Line(std::move(id), watcher));
}

std::unique_ptr<QueueWriter> watched_writer(QueueWriter& queue, Watcher& watcher) {
  return std::make_unique<WatchedWriter>(queue, watcher);
}

std::unique_ptr<QueueReader> watched_reader(QueueReader& queue, Watcher& watcher) {
  return std::make_unique<WatchedReader>(queue, watcher);
}

std::unique_ptr<TargetQueues> watched_queues(TargetQueues& queues, Watcher& watcher) {
  return std::make_unique<WatchedQueues>(queues, watcher);
}

std::unique_ptr<CaptureStore> watched_store(std::unique_ptr<CaptureStore> store, Watcher& watcher) {
  return std::make_unique<WatchedCaptureStore>(std::move(store), watcher);
}

std::unique_ptr<RouteStore> watched_store(std::unique_ptr<RouteStore> store, Watcher& watcher) {
  return std::make_unique<WatchedRouteStore>(std::move(store), watcher);
}

std::unique_ptr<ReplayStore> watched_store(std::unique_ptr<ReplayStore> store, Watcher& watcher) {
  return std::make_unique<WatchedReplayStore>(std::move(store), watcher);
}

}  // namespace hms_sync
