#include "catalog/view_query.h"

#include <algorithm>
#include <array>
#include <boost/algorithm/string/trim.hpp>
#include <nlohmann/json.hpp>

#include "base/encoding.h"
#include "base/errors.h"
#include "base/text.h"
#include "catalog/names.h"

namespace hms_sync {
namespace {

bool is_name_character(char c) {
  const auto byte = static_cast<unsigned char>(c);
  return std::isalnum(byte) != 0 || c == '_' || c == '$' || byte >= 0x80;
}

/// Moves `at` past the closing quote. Nothing if there is none.
std::optional<std::string> read_quoted(const Query& query, size_t& at) {
  const std::string& sql = query.text;
  const char quote = sql[at++];
  std::string text;
  for (; at < sql.size(); text += sql[at++]) {
    if (sql[at] == '\\' && quote != '`' && !query.is_trinos && at + 1 < sql.size()) {
      ++at;
    } else if (sql[at] == quote) {
      ++at;
      if (at == sql.size() || sql[at] != quote) return text;
    }
  }
  return std::nullopt;
}

bool is_trinos(const hive::Table& view) { return view.viewOriginalText.starts_with("/* Presto "); }

/// Trino keeps JSON in Base64, in a comment.
nlohmann::ordered_json trinos_definition(const std::string& text) {
  const size_t begin = text.find(':') + 1;
  return nlohmann::ordered_json::parse(
      from_base64(boost::trim_copy(text.substr(begin, text.rfind("*/") - begin))));
}

std::optional<Query> trinos_query(const hive::Table& view) {
  try {
    const auto definition = trinos_definition(view.viewOriginalText);
    return Query{definition.at("originalSql"), lower(definition.value("schema", view.dbName)), true,
                 lower(definition.value("catalog", ""))};
  } catch (const BadInput&) {
    return std::nullopt;
  } catch (const nlohmann::json::exception&) {
    return std::nullopt;
  }
}

}  // namespace

std::optional<Query> query_of(const hive::Table& view) {
  if (is_trinos(view)) return trinos_query(view);
  Query query{view.viewExpandedText.empty() ? view.viewOriginalText : view.viewExpandedText,
              lower(view.dbName), false,
              lower(parameter(view.parameters, "view.catalogAndNamespace.part.0"))};
  for (const char* key : kDatabaseKeys) {
    if (view.parameters.contains(key)) query.database = lower(view.parameters.at(key));
  }
  return query;
}

void store_query(hive::Table& view, const Query& query) {
  std::string& original = view.viewOriginalText;
  if (query.is_trinos) {
    auto definition = trinos_definition(original);
    definition["originalSql"] = query.text;
    if (definition.contains("schema")) definition["schema"] = query.database;
    original = original.substr(0, original.find(':')) + ": " + to_base64(definition.dump()) + " */";
    return;
  }
  (view.viewExpandedText.empty() ? original : view.viewExpandedText) = query.text;
  for (const char* key : kDatabaseKeys) {
    if (view.parameters.contains(key)) view.parameters[key] = query.database;
  }
}

bool stores_database(const hive::Table& view) {
  if (is_trinos(view)) return trinos_definition(view.viewOriginalText).contains("schema");
  return std::ranges::any_of(kDatabaseKeys,
                             [&](const char* key) { return view.parameters.contains(key); });
}

std::optional<Tokens> tokens_of(const Query& query) {
  const std::string_view sql = query.text;
  Tokens tokens;
  for (size_t at = 0; at < sql.size();) {
    const size_t begin = at;
    const char first = sql[at];
    if (sql.substr(at, 2) == "--") {
      at = sql.find('\n', at);
      // Spark goes on with the comment after a backslash, and ends it at a carriage return.
      const std::string_view comment = sql.substr(begin, at - begin);
      tokens.is_doubtful =
          tokens.is_doubtful || comment.ends_with('\\') || comment.find('\r') < comment.size() - 1;
    } else if (sql.substr(at, 2) == "/*") {
      at = sql.find("*/", at + 2);
      if (at == std::string_view::npos) return std::nullopt;
      // Spark nests comments.
      tokens.is_doubtful = tokens.is_doubtful || sql.find("/*", begin + 2) < at;
      at += 2;
    } else if (first == '`' || first == '"' || first == '\'') {
      const std::optional<std::string> text = read_quoted(query, at);
      if (!text) return std::nullopt;
      // In Spark's raw strings a backslash escapes nothing.
      const Token& before = tokens.at(tokens.list.size() - 1);
      tokens.is_doubtful = tokens.is_doubtful || (before.is("r") && before.end == begin &&
                                                  sql.find(std::string{'\\', first}, begin) < at);
      tokens.list.push_back({lower(*text), first != '\'', true, begin, at});
    } else if (is_name_character(first)) {
      while (at < sql.size() && is_name_character(sql[at])) ++at;
      tokens.list.push_back({lower(sql.substr(begin, at - begin)), true, false, begin, at});
    } else {
      ++at;
      if (std::isspace(static_cast<unsigned char>(first)) == 0)
        tokens.list.push_back({{first}, false, false, begin, at});
    }
  }
  return tokens;
}

}  // namespace hms_sync
