#include "base/json_text.h"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

namespace hms_sync {
namespace {

constexpr size_t kUsualTextBytes = 3500;

constexpr auto kNeedsCare = [] {
  std::array<unsigned char, 256> table{};
  for (size_t byte = 0; byte < table.size(); ++byte) {
    table.at(byte) = byte < ' ' || byte > '~' || byte == '"' || byte == '\\' ? 1 : 0;
  }
  return table;
}();

bool is_plain_ascii(std::string_view text) {
  unsigned char found = 0;
  for (const unsigned char byte : text) found |= kNeedsCare[byte];
  return found == 0;
}

}  // namespace

void JsonWriter::string(std::string_view value) {
  if (is_plain_ascii(value)) {
    char* quoted = begin_value(value.size() + 2);
    quoted[0] = quoted[value.size() + 1] = '"';
    value.copy(quoted + 1, value.size());
  } else {
    literal(nlohmann::json(value).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
  }
}

void JsonWriter::grow(size_t bytes) {
  text_.resize(std::max({used_ + bytes, text_.size() * 3 / 2, kUsualTextBytes}));
}

}  // namespace hms_sync
