#include "base/json_text.h"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

namespace hms_sync {
namespace {

constexpr std::uint8_t kNeedsBackslash = 1;
constexpr std::uint8_t kUnprintable = 2;

constexpr auto kKindOfByte = [] {
  std::array<std::uint8_t, 256> kinds{};
  for (size_t byte = 0; byte < kinds.size(); ++byte)
    kinds[byte] = byte < ' ' || byte > '~' ? kUnprintable : 0;
  kinds['"'] = kinds['\\'] = kNeedsBackslash;
  return kinds;
}();

}  // namespace

void JsonWriter::string(std::string_view value) {
  unsigned kinds = 0;
  for (const char byte : value) kinds |= kKindOfByte[static_cast<unsigned char>(byte)];
  if (kinds == 0) {
    // Nearly all are so, and RapidJSON would copy them a byte at a time.
    literal("\"");
    *std::ranges::copy(value, buffer_.Push(value.size() + 1)).out = '"';
  } else if (kinds == kNeedsBackslash) {
    writer_.String(value.data(), static_cast<unsigned>(value.size()));
  } else {
    // RapidJSON cannot replace what is not UTF-8, and spells control characters otherwise.
    literal(nlohmann::json(value).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
  }
}

void JsonWriter::literal(std::string_view json) {
  writer_.RawValue(json.data(), json.size(), rapidjson::kStringType);
}

}  // namespace hms_sync
