#pragma once

#include <stdexcept>
#include <string>
#include <utility>

// Errors are classified by what happens next. Adapters translate their library's into these.
namespace hms_sync {

/// A dependency cannot be reached or used. The same work is tried again, for ever.
class Unavailable : public std::runtime_error {
 public:
  /// `hop` is "kafka", "postgres" or a metastore's id. `timed_out` says that a request was sent
  /// and may yet be carried out.
  Unavailable(std::string hop, const std::string& cause, bool timed_out = false)
      : std::runtime_error(cause), hop_(std::move(hop)), timed_out_(timed_out) {}

  const std::string& hop() const { return hop_; }
  bool timed_out() const { return timed_out_; }

 private:
  std::string hop_;
  bool timed_out_;
};

/// A working metastore refused a call for one object. Other objects go on.
class Refused : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Settings, a rule, a request or a message is wrong. The text names the cause and the fix.
class BadInput : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Puts the key in front of whatever is wrong beneath it.
template <class Read>
auto under_key(std::string_view key, Read read) {
  try {
    return read();
  } catch (const BadInput& error) {
    throw BadInput(std::string(key) + ": " + error.what());
  }
}

/// The present state does not allow the action.
class Conflict : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Another process has taken over this unit of work. Nothing was committed.
class LeaseLost : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Whether no input, outage or shortage explains it, so that trying again is unlikely to help.
inline bool is_bug(const std::exception& error) {
  return dynamic_cast<const std::runtime_error*>(&error) == nullptr &&
         dynamic_cast<const std::bad_alloc*>(&error) == nullptr;
}

}  // namespace hms_sync
