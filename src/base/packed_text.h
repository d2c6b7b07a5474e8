#pragma once

#include <memory>
#include <string>

namespace hms_sync {

/// Text that waits in memory, compressed against another that is much like it.
class PackedText {
 public:
  /// With no `like`, it is kept as it is.
  PackedText(std::string text, std::shared_ptr<const std::string> like);

  size_t size() const { return size_; }
  size_t packed_size() const { return bytes_.size(); }
  std::string unpack() const;

 private:
  size_t size_;
  std::string bytes_;
  std::shared_ptr<const std::string> like_;
};

}  // namespace hms_sync
