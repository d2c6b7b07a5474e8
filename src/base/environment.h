#pragma once

#include <cstdlib>
#include <string>

namespace hms_sync {

/// An environment variable, or "".
inline std::string variable(const char* name) {
  const char* value = secure_getenv(name);
  return value == nullptr ? "" : value;
}

}  // namespace hms_sync
