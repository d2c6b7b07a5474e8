// Which object on a target belongs to which on its source.
#include <fnmatch.h>

#include <algorithm>
#include <ranges>
#include <sstream>

#include "simulation/world/oracle.h"

namespace hms_sync::simulation {
namespace {

std::string filled_in(const std::string& form, const std::string& name) {
  return form.ends_with('*') ? form.substr(0, form.size() - 1) + name : form;
}

bool glob_covers(const TablePattern& glob, const TableName& table) {
  return fnmatch(glob.database.c_str(), table.database.c_str(), 0) == 0 &&
         fnmatch(glob.table.c_str(), table.table.c_str(), 0) == 0;
}

/// An exact name wins, then any exclusion, then the most literal characters.
auto strength(const Wish& wish) {
  const std::string text = wish.glob.database + wish.glob.table;
  const auto stars = std::ranges::count(text, '*');
  return std::tuple(stars == 0, wish.exclude, std::ssize(text) - stars);
}

}  // namespace

const Wish* carrying_wish(const std::vector<Wish>& wishes, const TableName& table) {
  const Wish* best = nullptr;
  for (const Wish& wish : wishes) {
    if (!glob_covers(wish.glob, table)) continue;
    if (best == nullptr || strength(wish) > strength(*best)) best = &wish;
  }
  return best == nullptr || best->exclude ? nullptr : best;
}

bool was_ever_wished(const World& world, const RouteId& route, const TableName& name,
                     const std::function<bool(const Wish&)>& test) {
  return std::ranges::any_of(world.facts.past_wishes.at(route), [&](const auto& wishes) {
    if (name.table.empty()) return std::ranges::any_of(wishes, test);
    const Wish* wish = carrying_wish(wishes, name);
    return wish != nullptr && test(*wish);
  });
}

std::string value_of(const Parameters& parameters, const std::string& key) {
  const auto found = parameters.find(key);
  return found == parameters.end() ? "" : found->second;
}

std::vector<std::string> marked_path(const Parameters& parameters, const TableName& name) {
  std::vector<std::string> path;
  if (value_of(parameters, "hms-sync.name") != name.text()) return path;
  std::istringstream ids(value_of(parameters, "hms-sync.path"));
  for (std::string id; std::getline(ids, id, ',');) path.push_back(id);
  return path;
}

TableName wished_name(const Wish& wish, const TableName& name) {
  return {filled_in(wish.database, name.database),
          name.table.empty() ? "" : filled_in(wish.table, name.table)};
}

std::set<TableName> names_ever_wished(const World& world, const RouteId& route,
                                      const TableName& name) {
  std::set<TableName> names;
  for (const std::vector<Wish>& wishes : world.facts.past_wishes.at(route)) {
    for (const Wish& wish : wishes) {
      const bool names_it =
          name.table.empty()
              ? !wish.exclude && fnmatch(wish.glob.database.c_str(), name.database.c_str(), 0) == 0
              : &wish == carrying_wish(wishes, name);
      if (names_it) names.insert(wished_name(wish, name));
    }
  }
  return names;
}

std::optional<TableName> copied_from(const RouteId& route, const Parameters& parameters,
                                     const TableName& name) {
  const std::vector<std::string> path = marked_path(parameters, name);
  if (path.empty() || path.back() != route.source) return std::nullopt;
  const std::string text = value_of(parameters, "hms-sync.source-name");
  if (text.empty()) return name;
  const size_t dot = text.find('.');
  return TableName{text.substr(0, dot), dot == std::string::npos ? "" : text.substr(dot + 1)};
}

std::multimap<TableName, const FakeTable*> copies_on(const World& world, const RouteId& route) {
  std::multimap<TableName, const FakeTable*> copies;
  for (const auto& [database_name, database] : world.metastores.at(route.target).catalog()) {
    for (const auto& [name, table] : database.tables) {
      if (auto from = copied_from(route, table.definition.parameters, {database_name, name}))
        copies.emplace(*from, &table);
    }
  }
  return copies;
}

const FakeTable* table_for(World& world, const RouteId& route, const TableName& name) {
  const Wish* wish = carrying_wish(world.facts.wishes[route], name);
  const TableName there = wish == nullptr ? name : wished_name(*wish, name);
  const FakeTable* found = world.metastores.at(route.target).find(there);
  const auto from = found ? copied_from(route, found->definition.parameters, there) : std::nullopt;
  if (from == name || !world.profile.has(Feature::kNameMapping)) return found;
  const auto copies = copies_on(world, route);
  const auto elsewhere = copies.find(name);
  return elsewhere != copies.end() ? elsewhere->second : from ? nullptr : found;
}

const FakeTable* being_moved_to(const FakeMetastore& metastore, const FakeTable& table) {
  const std::string mark = value_of(table.definition.parameters, "hms-sync.moving-from");
  const size_t dot = mark.find('.');
  const size_t at = mark.find('@');
  if (!metastore.is_glue() || at == std::string::npos) return nullptr;
  const FakeTable* former =
      metastore.find({mark.substr(0, dot), mark.substr(dot + 1, at - dot - 1)});
  return former != nullptr && std::to_string(former->definition.createTime) == mark.substr(at + 1)
             ? former
             : nullptr;
}

std::set<TableName> tables_of_source(const World& world, const RouteId& route) {
  std::set<TableName> names;
  for (const std::string& database : world.profile.databases) {
    for (const std::string& table : world.profile.tables) names.insert({database, table});
    names.insert({database, "swap"});
  }
  if (!world.profile.has(Feature::kNameMapping)) return names;
  for (const auto& [database_name, database] : world.metastores.at(route.source).catalog()) {
    for (const std::string& table : database.tables | std::views::keys)
      names.insert({database_name, table});
  }
  for (const auto& [name, copy] : copies_on(world, route)) names.insert(name);
  return names;
}

}  // namespace hms_sync::simulation
