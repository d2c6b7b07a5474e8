#include "aws/endpoints.h"

#include <fmt/format.h>

#include <boost/algorithm/string/case_conv.hpp>
#include <cstdlib>
#include <pugixml.hpp>

#include "base/environment.h"
#include "base/errors.h"
#include "base/text.h"
#include "base/uri.h"

namespace hms_sync {

std::string named_region(const AwsSettings& settings) {
  for (const std::string& region :
       {settings.region, variable("AWS_REGION"), variable("AWS_DEFAULT_REGION")}) {
    if (!region.empty()) return region;
  }
  return {};
}

std::string region_of(const AwsSettings& settings) {
  if (std::string region = named_region(settings); !region.empty()) return region;
  if (!own_endpoint("s3", settings).empty()) return "us-east-1";
  throw Unavailable("aws", "no region is known; set region in the settings, or AWS_REGION");
}

std::string own_endpoint(const std::string& service, const AwsSettings& settings) {
  for (const std::string& url :
       {service == "sts" ? settings.sts_endpoint : settings.endpoint,
        variable(("AWS_ENDPOINT_URL_" + boost::to_upper_copy(service)).c_str()),
        variable("AWS_ENDPOINT_URL")}) {
    if (!url.empty()) return without_trailing_slashes(url);
  }
  return {};
}

std::string aws_host(const std::string& service, const std::string& region) {
  return fmt::format("{}.{}.amazonaws.com{}", service, region,
                     region.starts_with("cn-") ? ".cn" : "");
}

std::string aws_error(long status, const std::string& body) {
  pugi::xml_document reply;
  reply.load_string(body.c_str());
  const pugi::xml_node error = reply.select_node("//Error").node();
  if (!error) return fmt::format("HTTP status {}", status);
  return fmt::format("{}: {}", error.child_value("Code"),
                     shortened(error.child_value("Message"), 300));
}

}  // namespace hms_sync
