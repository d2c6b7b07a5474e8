#include "aws/login_tokens.h"

#include <fmt/chrono.h>
#include <fmt/format.h>
#include <openssl/hmac.h>
#include <openssl/sha.h>

#include <array>

#include "aws/endpoints.h"
#include "base/encoding.h"

namespace hms_sync {
namespace {

constexpr std::chrono::seconds kTokenLife{900};

using Digest = std::array<unsigned char, SHA256_DIGEST_LENGTH>;

std::string in_hex(const Digest& digest) { return fmt::format("{:02x}", fmt::join(digest, "")); }

std::string sha256(std::string_view text) {
  Digest digest{};
  SHA256(unsigned_data(text), text.size(), digest.data());
  return in_hex(digest);
}

Digest hmac(const auto& key, std::string_view text) {
  Digest digest{};
  HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()), unsigned_data(text), text.size(),
       digest.data(), nullptr);
  return digest;
}

}  // namespace

// Signature Version 4 in the query, which libcurl puts only in headers.
LoginToken AwsLoginTokens::presigned(const std::string& service, const std::string& host,
                                     std::map<std::string, std::string> query) {
  const std::string region = region_of(settings_);
  const AwsKeys keys = credentials_.keys();
  const Time now = clock_.now();
  const std::string moment =
      fmt::format("{:%Y%m%dT%H%M%SZ}", fmt::gmtime(std::chrono::system_clock::to_time_t(now)));
  const std::string day = moment.substr(0, moment.find('T'));
  const std::string scope = fmt::format("{}/{}/{}/aws4_request", day, region, service);
  query.insert({{"X-Amz-Algorithm", "AWS4-HMAC-SHA256"},
                {"X-Amz-Credential", keys.id + "/" + scope},
                {"X-Amz-Date", moment},
                {"X-Amz-Expires", std::to_string(kTokenLife.count())},
                {"X-Amz-Security-Token", keys.token},
                {"X-Amz-SignedHeaders", "host"}});
  const std::string signed_query = url_query(query);
  const std::string request =
      fmt::format("GET\n/\n{}\nhost:{}\n\nhost\n{}", signed_query, host, sha256(""));
  const Digest key =
      hmac(hmac(hmac(hmac("AWS4" + keys.secret, day), region), service), "aws4_request");
  const Digest signature =
      hmac(key, fmt::format("AWS4-HMAC-SHA256\n{}\n{}\n{}", moment, scope, sha256(request)));
  return {fmt::format("{}/?{}&X-Amz-Signature={}", host, signed_query, in_hex(signature)),
          std::min<Time>(now + kTokenLife, keys.expires)};
}

LoginToken AwsLoginTokens::for_msk() {
  // AWS's own signers name this host in every partition.
  const std::string host = fmt::format("kafka.{}.amazonaws.com", region_of(settings_));
  LoginToken token = presigned("kafka-cluster", host, {{"Action", "kafka-cluster:Connect"}});
  token.text = to_base64url(fmt::format("https://{}&User-Agent=hms-sync", token.text));
  return token;
}

LoginToken AwsLoginTokens::for_rds(const std::string& host_and_port, const std::string& user) {
  return presigned("rds-db", host_and_port, {{"Action", "connect"}, {"DBUser", user}});
}

}  // namespace hms_sync
