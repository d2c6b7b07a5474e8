#include "ledger/resync_policy.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/errors.h"

namespace hms_sync {

namespace {

void expect_writable(const RouteId& route, const RouteSwitches& switches, bool ends_halt) {
  if (switches.promoted) {
    throw Conflict(route.text() + " is promoted, so nothing is written to it; demote it first");
  }
  if (switches.halt_reason.empty() || ends_halt) return;
  throw Conflict(fmt::format("{} is halted ({}); resync the whole route to end that", route.text(),
                             switches.halt_reason));
}

}  // namespace

ResyncRequest admit_resync(const RouteId& route, RouteSwitches& switches,
                           const TablePattern& pattern, Intent intent, std::string reason) {
  if (!only_compares(intent.purpose)) {
    expect_writable(route, switches, pattern == kEveryTable);
    switches.halt_reason.clear();
  }
  intent.job = kNewJob;
  const bool is_many = has_wildcard(pattern.text());
  if (is_many && intent.purpose == Purpose::kRepair) intent.purpose = Purpose::kBulkRepair;
  const Scope of_one = intent.purpose == Purpose::kCheck ? Scope::kDigests : Scope::kTable;
  return {.target = route.target,
          .scope = is_many ? Scope::kDatabases : of_one,
          .subject = pattern.as<TableName>(),
          .intent = intent,
          .reason = std::move(reason)};
}

ResyncRequest admit_approval(const RouteId& route, const RouteSwitches& switches,
                             const TableName& subject, std::string reason) {
  expect_writable(route, switches, false);
  return {.target = route.target,
          .scope = scope_of(subject),
          .subject = subject,
          .intent = {.permission = DropPermission::kApproved},
          .reason = std::move(reason)};
}

ResyncRequest request_for_look(const RouteId& route, const TablePattern& pattern, Purpose purpose,
                               const std::string& partition) {
  RouteSwitches unchanged;
  ResyncRequest request =
      admit_resync(route, unchanged, pattern, {.purpose = purpose},
                   "a wait asked for " + (partition.empty() ? "it" : partition));
  if (!partition.empty()) request.partitions = {partition};
  return request;
}

ResyncRequest review_of_rejection(const RouteId& route, const TableName& subject) {
  return {.target = route.target,
          .scope = scope_of(subject),
          .subject = subject,
          .intent = {.purpose = Purpose::kLook},
          .reason = "its drop was rejected"};
}

std::vector<ResyncRequest> requests_replacing(const Entry& entry, const std::string& target,
                                              const std::string& reason) {
  ResyncRequest request{.target = target, .subject = entry.subject, .reason = reason};
  if (entry.type == StatementType::kSnapshot) {
    request.scope = entry.scope;
    request.intent = entry.intent;
    // Only a listing tells a first copy which tables it may adopt, or which had the lost digests.
    if (entry.scope == Scope::kDigests ||
        (entry.scope == Scope::kTable && entry.intent.purpose == Purpose::kFirstCopy)) {
      request.scope = Scope::kDatabase;
    }
    return {request};
  }
  if (entry.subject.database.empty()) return {};
  if (entry.subject.table.empty()) request.scope = Scope::kDatabase;
  request.intent.permission = trust_after(entry.type);
  std::vector<ResyncRequest> requests{request};
  if (entry.previous) {
    request.subject = *entry.previous;
    request.intent.permission = DropPermission::kTrustEmpty;
    requests.push_back(request);
  }
  return requests;
}

DropPermission trust_after(StatementType type) {
  using enum StatementType;
  if (type == kDropTable) return DropPermission::kTrustEmpty;
  const bool may_be_bare = type == kCreateTable || type == kRenameTable || type == kDropPartition;
  return may_be_bare ? DropPermission::kTrustNoPartitions : DropPermission::kUsual;
}

std::vector<ResyncRequest> without_repeats(std::vector<ResyncRequest> requests) {
  std::set<std::tuple<std::string, TableName, DropPermission>> later;
  std::ranges::reverse(requests);
  std::erase_if(requests, [&](const ResyncRequest& each) {
    return each.intent.purpose == Purpose::kDefinition &&
           !later.emplace(each.target, each.subject, each.intent.permission).second;
  });
  std::ranges::reverse(requests);
  return requests;
}

}  // namespace hms_sync
