#pragma once

#include <simdjson.h>

#include <string>
#include <string_view>
#include <utility>

#include "base/errors.h"

// JSON for the path that every event takes, where building a document would cost most of the time.
namespace hms_sync {

/// Writes one text from left to right, and puts in the commas.
class JsonWriter {
 public:
  template <class Members>
  void object(Members write_members) {
    literal("{");
    write_members();
    *extend(1) = '}';
  }

  template <class Items>
  void array(Items write_items) {
    literal("[");
    write_items();
    *extend(1) = ']';
  }

  JsonWriter& key(std::string_view name) {
    string(name);
    *extend(1) = ':';
    return *this;
  }

  /// Bytes that are not UTF-8 become U+FFFD.
  void string(std::string_view value);
  /// What is JSON already, such as `true` or a number.
  void literal(std::string_view json) { json.copy(begin_value(json.size()), json.size()); }

  std::string text() && {
    text_.resize(used_);
    return std::move(text_);
  }

 private:
  /// Both return where that many bytes are to be written.
  char* begin_value(size_t bytes) {
    const char last = used_ == 0 ? ':' : text_[used_ - 1];
    if (last != ':' && last != '{' && last != '[') *extend(1) = ',';
    return extend(bytes);
  }
  char* extend(size_t bytes) {
    if (used_ + bytes > text_.size()) grow(bytes);
    return text_.data() + std::exchange(used_, used_ + bytes);
  }
  void grow(size_t bytes);

  std::string text_;
  size_t used_ = 0;
};

using JsonValue = simdjson::dom::element;

/// Returns what `read` makes of the text. Throws BadInput, which names `what` was expected and
/// quotes nothing, since the text may hold secrets. `read` must not call this again.
template <class Read>
auto read_json_text(std::string_view text, std::string_view what, Read read) {
  // A parser keeps buffers of many times its longest text.
  constexpr size_t kLongestForKeptParser = size_t{32} << 10;
  thread_local simdjson::dom::parser kept;
  simdjson::dom::parser own;
  simdjson::dom::parser& parser = text.size() <= kLongestForKeptParser ? kept : own;
  JsonValue root;
  if (const auto error = parser.parse(text.data(), text.size()).get(root)) {
    throw BadInput(std::string("the message is not JSON: ") + simdjson::error_message(error));
  }
  try {
    return read(root);
  } catch (const simdjson::simdjson_error& error) {
    throw BadInput("the message is not " + std::string(what) + ": " + error.what());
  }
}

}  // namespace hms_sync
