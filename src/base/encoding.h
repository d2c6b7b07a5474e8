#pragma once

#include <string>
#include <string_view>

namespace hms_sync {

/// For C libraries.
inline const unsigned char* unsigned_data(std::string_view text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}

std::string to_base64(std::string_view bytes);

/// For URLs: with `-` and `_`, and no padding.
std::string to_base64url(std::string_view bytes);

/// Throws BadInput.
std::string from_base64(std::string_view text);

/// A version 5 UUID: the same for the same name.
std::string name_based_uuid(std::string_view name);

/// 16 hexadecimal digits that stay the same in every release.
std::string fingerprint(std::string_view bytes);

}  // namespace hms_sync
