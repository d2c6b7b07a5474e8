#include "api/input.h"

#include <fmt/format.h>

#include <boost/algorithm/string.hpp>
#include <charconv>

#include "base/errors.h"
#include "base/text.h"
#include "base/time_text.h"
#include "base/typed_text.h"
#include "rules/pattern.h"

namespace hms_sync::api {
namespace {

constexpr std::int64_t kDefaultPageSize = 100;
constexpr std::int64_t kMaxPageSize = 1000;
constexpr size_t kMaxNameBytes = 512;

/// "dry_run", "dryRun" and "DRY-RUN" are one name.
std::string argument_key(std::string_view name) {
  std::string key = lower(name);
  std::erase_if(key, [](char c) { return c == '_' || c == '-' || c == ' '; });
  return key;
}

}  // namespace

Json parse_object(const std::string& text) {
  if (text.empty()) return Json::object();
  Json json = parse_checked_json(text, "the body");
  if (!json.is_object()) throw BadInput("the body must be a JSON object");
  return json;
}

std::optional<std::int64_t> whole_number(std::string_view text) {
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || end != text.end() || text.front() == '-') return std::nullopt;
  return number;
}

Arguments::Arguments(const Request& request, Names known) {
  for (const auto& [name, value] : request.query) add(name, value, known);
}

Arguments::Arguments(const Json& object, Names known) {
  for (const auto& item : object.items()) add(item.key(), item.value(), known);
}

void Arguments::add(std::string_view name, const Json& value, Names known) {
  const auto* match = std::ranges::find(known, argument_key(name), argument_key);
  if (match == known.end()) {
    throw BadInput(fmt::format("{} is unknown here; {}{}", in_quotes(name),
                               known.size() == 0 ? "remove it" : "use ", fmt::join(known, ", ")));
  }
  const Json clean =
      value.is_string() ? Json(without_padding(value.get_ref<const std::string&>())) : value;
  if (clean.is_null() || clean == Json("")) return;
  if (!values_.emplace(*match, clean).second) {
    throw BadInput(fmt::format("{} is given twice; keep one", *match));
  }
}

std::string Arguments::text(const std::string& name) const {
  if (!has(name)) return "";
  if (!values_.at(name).is_string()) throw BadInput(name + " must be a string");
  return values_.at(name);
}

std::string Arguments::name(const std::string& name) const {
  std::string plain = plain_form(text(name));
  std::erase(plain, '`');
  if (plain.size() > kMaxNameBytes) {
    throw BadInput(fmt::format("{} is longer than {} characters", name, kMaxNameBytes));
  }
  return plain;
}

bool Arguments::flag(const std::string& name) const {
  if (!has(name)) return false;
  const Json& value = values_.at(name);
  if (value.is_boolean()) return value;
  const std::string word = value.is_string() ? lower(text(name)) : "";
  if (word != "true" && word != "false") throw BadInput(name + " must be true or false");
  return word == "true";
}

std::optional<std::int64_t> Arguments::number(const std::string& name, std::int64_t least,
                                              std::int64_t most) const {
  if (!has(name)) return std::nullopt;
  const auto number = whole_number(text(name));
  if (!number || *number < least || *number > most) {
    throw BadInput(fmt::format("{} must be a whole number from {} to {}", name, least, most));
  }
  return number;
}

std::optional<Time> Arguments::time(const std::string& name) const {
  if (!has(name)) return std::nullopt;
  return under_key(name, [&] { return parse_time(text(name)); });
}

std::optional<Duration> Arguments::duration(const std::string& name) const {
  if (!has(name)) return std::nullopt;
  const std::string typed = text(name);
  const std::string_view digits = typed;
  double seconds = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), seconds);
  if (error != std::errc() || end != digits.end()) {
    return under_key(name, [&] { return parse_duration(typed); });
  }
  const bool in_range = seconds >= 0 && seconds < 1e9;
  if (!in_range) throw BadInput(name + " must be a number of seconds, such as 30");
  return std::chrono::round<Duration>(std::chrono::duration<double>(seconds));
}

std::optional<TablePattern> Arguments::pattern(const std::string& name) const {
  if (!has(name)) return std::nullopt;
  return under_key(name, [&] { return parse_pattern(text(name) == "*" ? "*.*" : text(name)); });
}

Paging Arguments::paging() const {
  const auto cursor = whole_number(text("cursor"));
  if (has("cursor") && !cursor) throw BadInput("cursor must be the `next` of an earlier page");
  return {cursor, number("limit", 1, kMaxPageSize).value_or(kDefaultPageSize)};
}

std::set<TableState> Arguments::states(const std::string& name) const {
  std::vector<std::string> words;
  if (has(name)) boost::split(words, lower(text(name)), [](char c) { return c == ','; });
  std::set<TableState> states;
  for (std::string& word : words) {
    boost::trim(word);
    if (word.empty() && words.size() > 1) continue;
    std::ranges::replace_if(word, [](char c) { return c == ' ' || c == '-'; }, '_');
    try {
      states.insert(spelled<TableState>(shortened(word, 60)));
    } catch (const BadInput& error) {
      throw BadInput(name + ": " + error.what());
    }
  }
  return states;
}

}  // namespace hms_sync::api
