#include "capture/polling/scans.h"
#include "catalog/properties.h"
#include "catalog/statistics.h"
#include "catalog/table_kind.h"

namespace hms_sync::polling {
namespace {

using enum StatementType;

constexpr size_t kMissingPerRead = 1000;

Time last_change_of(const hive::Partition& partition) {
  return Time(std::chrono::seconds(
      std::max<std::int64_t>(partition.createTime, last_ddl_time(partition.parameters))));
}

/// A table's partitions are told before its definition, since a property may say "done up to here".
class TableScan final : public Scan {
 public:
  TableScan(const ScanContext& context, TableName name, std::vector<std::string> only)
      : context_(context),
        catalog_(context.catalog),
        told_(context.told),
        name_(std::move(name)),
        only_(std::move(only)) {}

  bool step() override {
    const ToldTable* known = told_.find(name_);
    // Its database may have been dropped since the last step.
    if (phase_ == Phase::kDefinition || known == nullptr || !known->definition) return !begin();
    if (phase_ == Phase::kPartitions) {
      read_page();
    } else if (!missing_.empty()) {
      confirm_missing();
    } else if (!may_have_missed_partitions()) {
      finish();
      return true;
    }
    return false;
  }

 private:
  enum class Phase { kDefinition, kPartitions, kMissing };

  ToldTable& known() { return *told_.find(name_); }

  /// False if there is no such table.
  bool begin() {
    phase_ = Phase::kDefinition;
    ++requests_;
    const std::optional<hive::Table> found = catalog_.table(name_);
    if (!found) {
      tell_absence();
      return false;
    }
    if (!told_.database(name_.database).definition && !read_database(context_, name_.database))
      return false;
    table_ = *found;
    take_definition();

    id_ = ++told_.scans;
    seen_ = 0;
    missing_.clear();
    page_.reset();
    if (!known().knows_partitions || known().print != print_of(table_)) only_.clear();
    if (!known().is_swept || !only_.empty()) {
      std::ranges::copy_if(only_, std::back_inserter(missing_), [&](const std::string& each) {
        return names_a_partition(each, table_.partitionKeys);
      });
      phase_ = Phase::kMissing;
    } else {
      pages_ = catalog_.partition_pages(table_);
      phase_ = Phase::kPartitions;
    }
    return true;
  }

  void tell_absence() {
    const ToldTable* known = told_.find(name_);
    if (known != nullptr && known->definition) {
      if (!read_database(context_, name_.database)) return;
      if (lists_some_table()) {
        told_.tell(kDropTable, name_, {.table = known->table()});
      } else {
        told_.doubt(Scope::kTable, name_, "the source lists no table in its database");
      }
    }
    told_.forget(name_);
  }

  bool lists_some_table() {
    const auto pages = catalog_.table_pages(name_.database, [](const TableName&) { return false; });
    while (const auto page = pages()) {
      if (!page->empty()) return true;
    }
    return false;
  }

  void take_definition() {
    const ToldTable* earlier = told_.find(name_);
    const std::optional<hive::Table> before =
        earlier != nullptr && earlier->definition ? std::optional(earlier->table()) : std::nullopt;
    if (before && !is_replaced(*before, table_)) return;
    if (!before && !told_.is_new(name_)) return void(told_.remember(table_));

    Change change{.table = table_};
    change.statistics = statistics_of({});
    if (has_details() && catalog_.holds_constraints())
      change.constraints = catalog_.constraints(name_);
    change.read_later = without_new_properties(table_, nullptr).parameters != table_.parameters &&
                        !table_.partitionKeys.empty();
    if (before) told_.tell(kDropTable, name_, {.table = before});
    told_.forget(name_);
    told_.remember(table_).knows_partitions = true;
    told_.tell(kCreateTable, name_, std::move(change));
  }

  bool has_details() const { return !is_view(table_) && why_not_copyable(table_).empty(); }

  Statistics statistics_of(std::span<const std::string> partitions) {
    if (!has_details() || table_.sd.cols.empty()) return {};
    return catalog_.statistics(name_, column_names(table_), partitions);
  }

  void read_page() {
    // A page that could not be told is tried again.
    if (!page_) page_ = pages_();
    if (page_) {
      ++requests_;
      compare(*page_);
      page_.reset();
      return;
    }
    for (const auto& [name, partition] : known().partitions) {
      if (partition.scan != id_) missing_.push_back(name);
    }
    phase_ = Phase::kMissing;
  }

  /// Partitions are read by their table's name, which another may have taken since the scan began.
  /// If so, the scan begins again.
  bool has_lost_table() {
    ++requests_;
    const std::optional<hive::Table> present = catalog_.table(name_);
    // Creation times are only in seconds.
    if (present && !is_replaced(table_, *present) && present->tableType == table_.tableType &&
        present->sd.location == table_.sd.location)
      return false;
    phase_ = Phase::kDefinition;
    return true;
  }

  void compare(const std::vector<hive::Partition>& partitions) {
    ToldTable& table = known();
    std::map<std::string, Print> prints;
    std::map<StatementType, std::vector<std::string>> changed;
    std::map<StatementType, Change> changes;
    for (const hive::Partition& partition : partitions) {
      if (partition.values.size() != table_.partitionKeys.size()) continue;
      const std::string name = partition_name(table_.partitionKeys, partition.values);
      const Print print = prints[name] = print_of(partition);
      const auto found = table.partitions.find(name);
      const Print earlier = found == table.partitions.end() ? kUnsureAndNew : found->second.print;
      if (!table.knows_partitions) {
        table.changed_at = std::max(table.changed_at, last_change_of(partition));
        table.has_untold_partitions = true;
      } else if (earlier != print) {
        const StatementType type = earlier == kUnsureAndNew ? kAddPartition : kAlterPartition;
        changed[type].push_back(name);
        changes[type].partitions.push_back(partition);
      }
    }
    for (auto& [type, change] : changes) {
      change.table = table_;
      change.statistics = statistics_of(changed.at(type));
    }
    if (!changes.empty() && has_lost_table()) return;
    for (auto& [type, change] : changes) told_.tell(type, name_, std::move(change));
    for (const auto& [name, print] : prints) table.partitions[name] = {print, id_};
    seen_ += prints.size();
  }

  void confirm_missing() {
    const auto names = std::span(missing_).last(std::min(missing_.size(), kMissingPerRead));
    ++requests_;
    compare(catalog_.partitions(name_, names));
    if (phase_ != Phase::kMissing) return;
    auto& partitions = known().partitions;
    std::vector<std::string> gone;
    std::ranges::copy_if(names, std::back_inserter(gone), [&](const std::string& name) {
      return partitions.contains(name) && partitions.at(name).scan != id_;
    });
    if (!gone.empty() && known().knows_partitions) {
      if (has_lost_table()) return;
      if (seen_ == 0) return doubt_missing();
      Change change{.table = table_};
      for (const std::string& name : gone)
        change.partition_values.push_back(partition_values(name));
      told_.tell(kDropPartition, name_, std::move(change));
    }
    for (const std::string& name : gone) partitions.erase(name);
    missing_.resize(missing_.size() - names.size());
  }

  /// Whether a table that shows no partition is believed is a resync's to decide.
  void doubt_missing() {
    if (!std::exchange(only_, {}).empty()) {
      phase_ = Phase::kDefinition;
      return;
    }
    told_.doubt(Scope::kTable, name_, "the source lists none of its partitions");
    known().partitions.clear();
    missing_.clear();
  }

  /// The pages of a table that is dropped just end, and its properties would then come too early.
  bool may_have_missed_partitions() {
    return known().is_swept && known().print != print_of(table_) && has_lost_table();
  }

  void finish() {
    ToldTable& table = known();
    const bool was_swept = table.is_swept;
    if (table.print != print_of(table_)) {
      Change change{.table = table_};
      change.statistics = statistics_of({});
      change.kind = Before{.table = table.table()};
      // That leaves the properties to a resync, and those of later alters with them.
      change.read_later = std::exchange(table.has_untold_partitions, false) ||
                          (!table_.partitionKeys.empty() && !was_swept);
      // Creation times are only in seconds, and an alter says nothing of constraints.
      if (change.as<Before>().table->sd.location != table_.sd.location && has_details())
        told_.doubt(Scope::kTable, name_, "it has moved, or another table has taken its name");
      told_.tell(kAlterTable, name_, std::move(change));
      told_.remember(table_);
    }
    if (!only_.empty()) return;
    table.knows_partitions = true;
    table.swept_at = told_.now();
    table.requests_per_sweep = requests_;
    if (table.is_swept && !was_swept) context_.scan_soon(name_);
  }

  const ScanContext& context_;
  CatalogReader& catalog_;
  Told& told_;
  const TableName name_;
  std::vector<std::string> only_;

  Phase phase_ = Phase::kDefinition;
  std::uint64_t id_ = 0;
  hive::Table table_;
  Pages<hive::Partition> pages_;
  std::optional<std::vector<hive::Partition>> page_;
  size_t seen_ = 0;
  /// To be read by name.
  std::vector<std::string> missing_;
};

}  // namespace

std::unique_ptr<Scan> scan_table(const ScanContext& context, TableName name,
                                 std::vector<std::string> only) {
  return std::make_unique<TableScan>(context, std::move(name), std::move(only));
}

}  // namespace hms_sync::polling
