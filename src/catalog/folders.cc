#include "catalog/folders.h"

#include "base/uri.h"
#include "catalog/places.h"
#include "catalog/table_kind.h"

namespace hms_sync {
namespace {

/// Spark finds the partitions of such a table in storage, and not in the metastore.
bool is_discovered_by_spark(const hive::Table& table) {
  const std::string provider = spark_provider(table);
  return !provider.empty() && provider != "hive" &&
         parameter(table.parameters, kPartitionProvider) != "catalog";
}

bool is_seen_name(std::string_view name, Layout layout) {
  if (name.ends_with("_$folder$")) return false;
  if (layout == Layout::kHudi && name.starts_with('.')) {
    return !name.ends_with(".crc") &&
           (name.starts_with(".hoodie") || name.find(".log.") != std::string_view::npos);
  }
  if (layout == Layout::kDelta && name == "_delta_log") return true;
  // A partition's key may begin with an underscore.
  return !name.starts_with('.') &&
         (!name.starts_with('_') || name.find('=') != std::string_view::npos);
}

std::string folder_uri(const hive::StorageDescriptor& storage) {
  std::string home = home_of(storage);
  const std::optional<Uri> location = Uri::parse(storage.location);
  if (!home.starts_with('/') || !location || location->scheme.empty()) return home;
  return location->scheme + "://" + location->authority + home;
}

}  // namespace

Layout layout_of(const hive::Table& table) {
  if (is_hudi(table)) return Layout::kHudi;
  const bool is_delta = spark_provider(table) == "delta" ||
                        lower(parameter(table.parameters, "table_type")) == "delta" ||
                        parameter(table.parameters, "storage_handler").starts_with("io.delta.");
  return is_delta ? Layout::kDelta : Layout::kPlain;
}

bool is_seen(std::string_view path, Layout layout) {
  for (size_t begin = 0; begin < path.size();) {
    const size_t end = std::min(path.find('/', begin), path.size());
    if (!is_seen_name(path.substr(begin, end - begin), layout)) return false;
    begin = end + 1;
  }
  return true;
}

std::map<std::string, FolderPlace> folders_of(const hive::Table& table,
                                              std::span<const hive::Partition> partitions) {
  const Layout layout = layout_of(table);
  if (is_view(table) || has_pointer(table) ||
      (has_storage_handler(table) && layout == Layout::kPlain))
    return {};
  std::map<std::string, FolderPlace> folders;
  const auto add = [&](std::string name, const hive::StorageDescriptor& storage) {
    if (std::string uri = folder_uri(storage); !uri.empty())
      folders[std::move(name)] = {std::move(uri), layout};
  };
  if (table.partitionKeys.empty() || layout != Layout::kPlain || is_discovered_by_spark(table))
    add("", table.sd);
  for (const hive::Partition& each : partitions)
    add(partition_name(table.partitionKeys, each.values), each.sd);
  return folders;
}

}  // namespace hms_sync
