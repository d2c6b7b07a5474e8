#pragma once

#include <hive/model_types.h>

#include <array>
#include <optional>
#include <string>
#include <vector>

// The SQL of a view, as Hive, Spark and Trino each store it.
namespace hms_sync {

/// Spark expands no names, and keeps the database that was in use. The later key counts.
inline constexpr std::array kDatabaseKeys{"view.default.database",
                                          "view.catalogAndNamespace.part.1"};

struct Query {
  std::string text;
  /// Where a name without a database is looked up.
  std::string database;
  /// Double quotes hold a name, and a backslash escapes nothing.
  bool is_trinos = false;
  /// What the engine calls this metastore, if the view says.
  std::string catalog;
};

/// Nothing if it cannot be read.
std::optional<Query> query_of(const hive::Table& view);
/// For a view that has a `query_of`.
void store_query(hive::Table& view, const Query& query);
/// Whether the view stores `Query::database`. Otherwise that is the view's own database.
bool stores_database(const hive::Table& view);

struct Token {
  /// In lower case, and without its quotes.
  std::string text;
  bool is_name = false;
  bool is_quoted = false;
  /// Its place in the query's text, with its quotes.
  size_t begin = 0;
  size_t end = 0;

  bool is(std::string_view word) const { return !is_quoted && text == word; }
};

struct Tokens {
  std::vector<Token> list;
  /// Engines disagree on where one of its strings or comments ends.
  bool is_doubtful = false;

  /// An empty one past either end.
  const Token& at(size_t place) const {
    static const Token kNone;
    return place < list.size() ? list[place] : kNone;
  }
};

/// Without comments. Nothing if a quote or a comment has no end.
std::optional<Tokens> tokens_of(const Query& query);

}  // namespace hms_sync
