#include "cli/remote/rest_client.h"

#include <fmt/format.h>
#include <httplib.h>
#include <unistd.h>

#include <cstdlib>

#include "base/environment.h"
#include "base/errors.h"
#include "base/small_file.h"
#include "base/text.h"
#include "base/typed_text.h"
#include "base/uri.h"
#include "cli/remote/screen.h"

namespace hms_sync::remote {
namespace {

constexpr std::int64_t kLargestPage = 1000;
constexpr size_t kLongestReason = 1000;
constexpr size_t kLongestCommand = 900;

std::string given_or(const std::string& given, const std::string& fallback) {
  return std::string(without_padding(given.empty() ? fallback : given));
}

std::string api_url(const ApiOptions& options) {
  std::string url =
      given_or(given_or(options.url, variable("HMS_SYNC_API_URL")), "http://127.0.0.1:8080");
  if (url.find("://") == std::string::npos) url.insert(0, "http://");
  return without_trailing_slashes(url);
}

std::string api_token(const ApiOptions& options) {
  std::string token(without_padding(options.token_file.empty()
                                        ? variable("HMS_SYNC_API_TOKEN")
                                        : small_file_content(options.token_file)));
  if (printable(token) != token) throw BadInput("the token must be one line of text");
  return token;
}

std::string why_unanswered(httplib::Error error, const std::string& url, long verification) {
  if (error == httplib::Error::SSLServerHostnameVerification) {
    return fmt::format("the certificate of {} is for another host name", url);
  }
  if (error == httplib::Error::SSLServerVerification) {
    return fmt::format(
        "the certificate of {} is not trusted ({}); give its authority with --ca-file", url,
        X509_verify_cert_error_string(verification));
  }
  if (error == httplib::Error::SSLLoadingCerts) return "--ca-file is not a readable PEM file";
  if (error == httplib::Error::SSLConnection) {
    return fmt::format("{} does not speak TLS; try http://", url);
  }
  if (error == httplib::Error::Read) {
    return fmt::format("{} did not answer{}", url,
                       url.starts_with("https") ? "" : "; if it uses TLS, write https://");
  }
  return fmt::format(
      "cannot reach {}; start the service, or give its address with --api or "
      "HMS_SYNC_API_URL",
      url);
}

std::string json_body(const Json& body) {
  return body.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace

void add_api_options(Command& command, ApiOptions& options) {
  command.option("--api", options.url,
                 "The service (default: HMS_SYNC_API_URL, or http://127.0.0.1:8080)");
  command.option("--token-file", options.token_file,
                 "A file with the token (default: the token in HMS_SYNC_API_TOKEN)");
  command.option("--ca-file", options.ca_file,
                 "The authority of the API's certificate (default: HMS_SYNC_API_CA_FILE)");
}

void add_reason_option(Command& command, std::string& reason) {
  command.option("--reason", reason, "Why, for `hms-sync history`");
}

RestClient::RestClient(const ApiOptions& options) : url_(api_url(options)) {
  static const std::regex form(R"((https?://(?:\[[0-9a-f:]+\]|[\w.-]+)(?::\d{1,5})?)(/[\w./-]*)?)",
                               std::regex::icase);
  std::smatch parts;
  if (url_.size() > 1000 || !std::regex_match(url_, parts, form)) {
    throw BadInput("--api: " + in_quotes(url_) + " is not a URL such as http://127.0.0.1:8080");
  }
  base_path_ = parts.str(2);
  if (options.reason.size() > kLongestReason)
    throw BadInput(fmt::format("--reason is longer than {} bytes; shorten it", kLongestReason));
  for_history_ = {
      {"reason", options.reason},
      {"command", shortened(options.command, kLongestCommand)},
      {"command_id", fmt::format("{}-{}", getpid(),
                                 std::chrono::system_clock::now().time_since_epoch().count())}};
  client_ = std::make_unique<httplib::Client>(lower(parts.str(1)));
  client_->set_connection_timeout(std::chrono::seconds(10));
  client_->set_read_timeout(std::chrono::seconds(90));  // Longer than the longest wait.
  client_->set_url_encode(false);
  client_->set_default_headers({{"From", printable(variable("USER"))}});
  if (const std::string token = api_token(options); !token.empty()) {
    client_->set_bearer_token_auth(token);
  }
  const std::string ca_file = given_or(options.ca_file, variable("HMS_SYNC_API_CA_FILE"));
  if (!ca_file.empty()) client_->set_ca_cert_path(ca_file);
}

RestClient::~RestClient() = default;

Json RestClient::get(const std::string& path, const Query& query) {
  return send("GET", path, query, "");
}

Json RestClient::post(const std::string& path, const Json& body, const Query& query) {
  return send("POST", path, query, json_body(body));
}

Json RestClient::put(const std::string& path, const Json& body, const Query& query) {
  return send("PUT", path, query, json_body(body));
}

Json RestClient::remove(const std::string& path, const Query& query) {
  return send("DELETE", path, query, "");
}

Json RestClient::list(const std::string& path, const std::string& key, Query query,
                      std::int64_t limit) {
  if (limit < 1) throw BadInput("--limit must be at least 1");
  Json items = Json::array();
  do {
    query["limit"] = std::to_string(std::min(limit - std::ssize(items), kLargestPage));
    const Json page = get(path, query);
    items.insert(items.end(), page.at(key).begin(), page.at(key).end());
    query["cursor"] = text_of(page, "next");
  } while (!query["cursor"].empty() && std::ssize(items) < limit);
  return items;
}

Json RestClient::send(const std::string& method, const std::string& path, const Query& query,
                      const std::string& body) {
  httplib::Request request{.method = method, .path = base_path_ + path, .body = body};
  httplib::Params given(query.begin(), query.end());
  if (method != "GET") given.insert(for_history_.begin(), for_history_.end());
  std::erase_if(given, [](const auto& each) { return each.second.empty(); });
  if (!given.empty()) request.path = httplib::append_query_params(request.path, given);
  if (!body.empty()) request.set_header("Content-Type", "application/json");

  const httplib::Result result = client_->send(request);
  if (!result) {
    throw Unavailable("api",
                      why_unanswered(result.error(), url_, client_->get_openssl_verify_result()));
  }
  if (result->status == 204) return {};
  Json answer = Json::parse(result->body, nullptr, /*allow_exceptions=*/false);
  if (!answer.is_object()) {
    throw Unavailable("api", fmt::format("{} answered {} with no JSON; is it hms-sync's API?", url_,
                                         result->status));
  }
  if (result->status < 300) return answer;
  if (answer.contains("hop")) throw Unavailable(text_of(answer, "hop"), text_of(answer, "detail"));
  if (result->status == 401) {
    throw ApiRefusal(401, "the token is missing or wrong; set HMS_SYNC_API_TOKEN or --token-file");
  }
  throw ApiRefusal(result->status, text_of(answer, "detail"));
}

std::string path_segment(const std::string& text) {
  // The library's only public encoder is that for queries.
  return httplib::append_query_params("", {{"", text}}).substr(std::string_view("?=").size());
}

Json find_route(RestClient& client, const std::vector<std::string>& names) {
  if (names.size() > 2) throw BadInput("a route is named by its source and its target");
  const Json status = client.get("/v1/status");
  std::vector<Json> found;
  std::vector<std::string> known;
  for (const Json& route : status.at("routes")) {
    known.push_back(text_of(route, "source") + " " + text_of(route, "target"));
    const bool source_fits = names.size() < 2 || route.at("source") == plain_form(names.front());
    const bool target_fits = names.empty() || route.at("target") == plain_form(names.back());
    if (source_fits && target_fits) found.push_back(route);
  }
  if (found.size() == 1) return found.front();
  if (known.empty()) throw BadInput("there are no routes; add a rule with `hms-sync config apply`");
  throw BadInput(fmt::format("name one of the routes: {}", fmt::join(known, ", ")));
}

std::string route_path(const Json& route) {
  return fmt::format("/v1/routes/{}/{}", text_of(route, "source"), text_of(route, "target"));
}

}  // namespace hms_sync::remote
