#include "base/encoding.h"

#include <fmt/format.h>
#include <openssl/evp.h>
#include <openssl/sha.h>
#include <uuid/uuid.h>

#include <algorithm>
#include <array>
#include <span>

#include "base/errors.h"

namespace hms_sync {

std::string to_base64(std::string_view bytes) {
  std::string text((bytes.size() + 2) / 3 * 4, '\0');
  EVP_EncodeBlock(reinterpret_cast<unsigned char*>(text.data()), unsigned_data(bytes),
                  static_cast<int>(bytes.size()));
  return text;
}

std::string to_base64url(std::string_view bytes) {
  std::string text = to_base64(bytes);
  std::ranges::replace(text, '+', '-');
  std::ranges::replace(text, '/', '_');
  std::erase(text, '=');
  return text;
}

std::string from_base64(std::string_view text) {
  std::string bytes((text.size() + 3) / 4 * 3, '\0');
  const int size = EVP_DecodeBlock(reinterpret_cast<unsigned char*>(bytes.data()),
                                   unsigned_data(text), static_cast<int>(text.size()));
  if (size < 0) throw BadInput("the text is not Base64");
  const int padding = text.ends_with("==") ? 2 : static_cast<int>(text.ends_with('='));
  bytes.resize(static_cast<size_t>(std::max(size - padding, 0)));
  return bytes;
}

std::string name_based_uuid(std::string_view name) {
  uuid_t id;
  uuid_generate_sha1(id, *uuid_get_template("url"), name.data(), name.size());
  std::array<char, UUID_STR_LEN> text{};
  uuid_unparse_lower(id, text.data());
  return text.data();
}

std::string fingerprint(std::string_view bytes) {
  std::array<unsigned char, SHA_DIGEST_LENGTH> digest{};
  SHA1(unsigned_data(bytes), bytes.size(), digest.data());
  return fmt::format("{:02x}", fmt::join(std::span(digest).first(8), ""));
}

}  // namespace hms_sync
