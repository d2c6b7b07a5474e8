#include "base/packed_text.h"

#include <lz4.h>

namespace hms_sync {
namespace {

int length_of(const std::string& text) { return static_cast<int>(text.size()); }

}  // namespace

PackedText::PackedText(std::string text, std::shared_ptr<const std::string> like)
    : size_(text.size()), bytes_(std::move(text)), like_(std::move(like)) {
  if (!like_) return;
  LZ4_stream_t stream;
  LZ4_loadDict(LZ4_initStream(&stream, sizeof stream), like_->data(), length_of(*like_));
  std::string packed(LZ4_compressBound(length_of(bytes_)), '\0');
  packed.resize(LZ4_compress_fast_continue(&stream, bytes_.data(), packed.data(), length_of(bytes_),
                                           length_of(packed), 1));
  packed.shrink_to_fit();
  bytes_.swap(packed);
}

std::string PackedText::unpack() const {
  if (!like_) return bytes_;
  std::string text(size_, '\0');
  LZ4_decompress_safe_usingDict(bytes_.data(), text.data(), length_of(bytes_), length_of(text),
                                like_->data(), length_of(*like_));
  return text;
}

}  // namespace hms_sync
