#pragma once

#include "aws/settings.h"

namespace hms_sync {

/// By the settings or the environment, or "".
std::string named_region(const AwsSettings& settings);

/// Throws Unavailable if nothing names one, unless there is an endpoint of one's own.
std::string region_of(const AwsSettings& settings);

/// The endpoint that replaces AWS's for a service such as "s3", or "". It has no slash at its end.
std::string own_endpoint(const std::string& service, const AwsSettings& settings);

/// Such as "s3.us-east-1.amazonaws.com".
std::string aws_host(const std::string& service, const std::string& region);

/// "Code: Message" from an error in XML, or else the status.
std::string aws_error(long status, const std::string& body);

}  // namespace hms_sync
