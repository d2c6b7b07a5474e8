#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace hms_sync {

/// Folds ASCII letters, which are all that Hive allows in a name.
std::string lower(std::string_view text);

/// Control characters become `\xNN`, for a log line or a terminal.
std::string printable(std::string_view text);

/// At most `bytes` from the start, without cutting a UTF-8 character.
std::string_view utf8_prefix(std::string_view text, size_t bytes);

/// The text, cut to about `bytes` and ending in "..." if it was longer.
std::string shortened(std::string_view text, size_t bytes);

/// Such as "1 file" or "2 files".
std::string counted(std::int64_t count, std::string_view noun);

}  // namespace hms_sync
