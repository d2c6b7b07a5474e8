#include "aws/credentials.h"

#include <fmt/format.h>

#include <boost/property_tree/ini_parser.hpp>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <pugixml.hpp>
#include <regex>

#include "aws/endpoints.h"
#include "base/environment.h"
#include "base/errors.h"
#include "base/small_file.h"
#include "base/text.h"
#include "base/time_text.h"
#include "base/typed_text.h"
#include "base/uri.h"

namespace hms_sync {
namespace {

using namespace std::chrono_literals;
using MaybeKeys = std::optional<AwsKeys>;

constexpr Duration kRenewedAhead = 15min;
/// Files of keys are rewritten by whatever rotates them.
constexpr Duration kKeysTrustedFor = 5min;
constexpr Duration kBetweenRenewals = 30s;

[[noreturn]] void fail(const std::string& cause) { throw Unavailable("aws", cause); }

std::string token_in(const std::string& path) {
  try {
    return std::string(without_padding(small_file_content(path)));
  } catch (const BadInput& error) {
    fail(fmt::format("the token in {} cannot be read: {}", path, error.what()));
  }
}

AwsKeys from_sts(const AwsSettings& settings, std::map<std::string, std::string> form,
                 const MaybeKeys& caller) {
  const std::string region = region_of(settings);
  const std::string endpoint = own_endpoint("sts", settings);
  const std::string session = variable("AWS_ROLE_SESSION_NAME");
  form.insert(
      {{"Version", "2011-06-15"}, {"RoleSessionName", session.empty() ? "hms-sync" : session}});
  HttpRequest request{
      .method = "POST",
      .url = (endpoint.empty() ? "https://" + aws_host("sts", region) : endpoint) + "/",
      .headers = {"Content-Type: application/x-www-form-urlencoded"},
      .body = url_query(form),
      .timeout = settings.timeout,
      .ca_file = endpoint.empty() ? "" : settings.ca_file};
  if (caller) caller->sign(request, region, "sts");
  HttpReply reply;
  try {
    reply = send_http(request, "aws");
  } catch (const Unavailable& error) {
    fail(fmt::format("the role {} cannot be assumed, since STS at {} does not answer ({})",
                     form.at("RoleArn"), request.url, error.what()));
  }
  pugi::xml_document document;
  document.load_string(reply.body.c_str());
  const pugi::xml_node keys = document.select_node("//Credentials").node();
  if (reply.status != 200 || !keys) {
    fail(fmt::format("the role {} cannot be assumed ({}); check its trust policy",
                     form.at("RoleArn"), aws_error(reply.status, reply.body)));
  }
  return {keys.child_value("AccessKeyId"), keys.child_value("SecretAccessKey"),
          keys.child_value("SessionToken"), parse_time(keys.child_value("Expiration"))};
}

MaybeKeys from_environment(const AwsSettings& /*settings*/) {
  AwsKeys keys{variable("AWS_ACCESS_KEY_ID"), variable("AWS_SECRET_ACCESS_KEY"),
               variable("AWS_SESSION_TOKEN")};
  if (keys.id.empty()) return std::nullopt;
  if (keys.secret.empty()) fail("AWS_ACCESS_KEY_ID is set; set AWS_SECRET_ACCESS_KEY too");
  return keys;
}

MaybeKeys from_web_identity(const AwsSettings& settings) {
  const std::string file = variable("AWS_WEB_IDENTITY_TOKEN_FILE");
  if (file.empty()) return std::nullopt;
  if (variable("AWS_ROLE_ARN").empty())
    fail("AWS_WEB_IDENTITY_TOKEN_FILE is set; set AWS_ROLE_ARN too");
  return from_sts(settings,
                  {{"Action", "AssumeRoleWithWebIdentity"},
                   {"RoleArn", variable("AWS_ROLE_ARN")},
                   {"WebIdentityToken", token_in(file)}},
                  std::nullopt);
}

void add_section(std::map<std::string, std::string>& values, const char* file_variable,
                 const char* usual_file, const std::string& section) {
  const std::string given = variable(file_variable);
  const std::string path = given.empty() ? variable("HOME") + "/.aws/" + usual_file : given;
  if (std::error_code ignored; !std::filesystem::exists(path, ignored)) return;
  boost::property_tree::ptree file;
  try {
    read_ini(path, file);
  } catch (const boost::property_tree::ini_parser_error& error) {
    fail(fmt::format("AWS's file cannot be read: {}", error.what()));
  }
  const auto found = file.find(section);
  if (found == file.not_found()) return;
  for (const auto& [key, value] : found->second) values.emplace(lower(key), value.data());
}

MaybeKeys from_profile(const AwsSettings& settings) {
  const std::string chosen = settings.profile.empty() ? variable("AWS_PROFILE") : settings.profile;
  const std::string name = chosen.empty() ? "default" : chosen;
  std::map<std::string, std::string> values;
  add_section(values, "AWS_SHARED_CREDENTIALS_FILE", "credentials", name);
  add_section(values, "AWS_CONFIG_FILE", "config", name == "default" ? name : "profile " + name);
  for (const char* key : {"sso_session", "sso_start_url", "credential_process", "role_arn"}) {
    if (!values.contains(key)) continue;
    fail(
        fmt::format("the AWS profile {} uses {}, and only keys are read from a profile; use one "
                    "that has keys, and set role_arn in the settings for a role",
                    name, key));
  }
  if (values.contains("aws_access_key_id"))
    return AwsKeys{values["aws_access_key_id"], values["aws_secret_access_key"],
                   values["aws_session_token"]};
  if (!chosen.empty()) fail(fmt::format("the AWS profile {} has no keys; check its name", name));
  return std::nullopt;
}

std::string from_metadata(const std::string& method, const std::string& url,
                          std::vector<std::string> headers) {
  const HttpReply reply = send_http({.method = method,
                                     .url = url,
                                     .headers = std::move(headers),
                                     .timeout = 2s,
                                     .avoids_proxy = true},
                                    "aws");
  if (reply.status != 200) fail(fmt::format("{} answers with status {}", url, reply.status));
  return reply.body;
}

AwsKeys keys_in_json(const std::string& text) {
  try {
    const auto json = nlohmann::json::parse(text);
    return {json.at("AccessKeyId"), json.at("SecretAccessKey"), json.at("Token"),
            parse_time(json.at("Expiration").get<std::string>())};
  } catch (const nlohmann::json::exception&) {
    fail("the service that gives AWS's keys has answered with none");
  }
}

MaybeKeys from_container(const AwsSettings& /*settings*/) {
  const std::string relative = variable("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI");
  const std::string url = relative.empty() ? variable("AWS_CONTAINER_CREDENTIALS_FULL_URI")
                                           : "http://169.254.170.2" + relative;
  if (url.empty()) return std::nullopt;
  static const std::regex safe(
      R"(https://.*|http://(localhost|127(\.\d+){3}|\[::1\]|169\.254\.170\.23?|\[fd00:ec2::23\])(:\d+)?(/.*)?)");
  if (!std::regex_match(url, safe))
    fail("AWS_CONTAINER_CREDENTIALS_FULL_URI must use https, or name this machine or AWS's agent");
  const std::string file = variable("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE");
  const std::string token =
      file.empty() ? variable("AWS_CONTAINER_AUTHORIZATION_TOKEN") : token_in(file);
  return keys_in_json(from_metadata("GET", url, {"Authorization: " + printable(token)}));
}

MaybeKeys from_instance(const AwsSettings& /*settings*/) {
  if (lower(variable("AWS_EC2_METADATA_DISABLED")) == "true") return std::nullopt;
  const std::string given = variable("AWS_EC2_METADATA_SERVICE_ENDPOINT");
  const std::string root =
      given.empty() ? "http://169.254.169.254" : without_trailing_slashes(given);
  try {
    const std::string token = from_metadata("PUT", root + "/latest/api/token",
                                            {"X-aws-ec2-metadata-token-ttl-seconds: 60"});
    const std::vector headers{"X-aws-ec2-metadata-token: " + printable(token)};
    const std::string roles = root + "/latest/meta-data/iam/security-credentials/";
    const std::string role = from_metadata("GET", roles, headers);
    return keys_in_json(from_metadata("GET", roles + std::string(without_padding(role)), headers));
  } catch (const Unavailable&) {
    return std::nullopt;
  }
}

AwsKeys first_keys(const AwsSettings& settings) {
  if (!settings.profile.empty()) return from_profile(settings).value();
  for (const auto source :
       {from_environment, from_web_identity, from_profile, from_container, from_instance}) {
    if (MaybeKeys keys = source(settings)) return *std::move(keys);
  }
  fail(
      "no AWS credentials were found; give this machine or pod a role, set profile in the "
      "settings, or set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY");
}

AwsKeys fetch_keys(const AwsSettings& settings) {
  const AwsKeys keys = first_keys(settings);
  return settings.role_arn.empty() ? keys
                                   : from_sts(settings,
                                              {{"Action", "AssumeRole"},
                                               {"RoleArn", settings.role_arn},
                                               {"ExternalId", settings.external_id}},
                                              keys);
}

}  // namespace

void AwsKeys::sign(HttpRequest& request, const std::string& region,
                   const std::string& service) const {
  request.signing = {region, service, id, secret};
  if (!token.empty()) request.headers.push_back("X-Amz-Security-Token: " + printable(token));
}

void AwsCredentials::forget() {
  const std::lock_guard lock(mutex_);
  keys_.reset();
}

AwsKeys AwsCredentials::keys() {
  const std::lock_guard lock(mutex_);
  const Time now = clock_.now();
  const bool has_valid_keys = keys_ && now < keys_->expires;
  if (has_valid_keys && now < renew_at_) return *keys_;
  renew_at_ = now + kBetweenRenewals;
  try {
    keys_ = fetch_keys(settings_);
    renew_at_ = keys_->expires == Time::max() ? now + kKeysTrustedFor
                                              : std::max(renew_at_, keys_->expires - kRenewedAhead);
  } catch (const std::runtime_error& error) {
    if (!has_valid_keys) fail(error.what());
  }
  return *keys_;
}

}  // namespace hms_sync
