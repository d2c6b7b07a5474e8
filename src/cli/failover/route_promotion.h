#pragma once

#include "cli/failover/remote_route.h"
#include "failover/promotion.h"
#include "ledger/resync_policy.h"

// The steps of a promotion, and its report.
namespace hms_sync::failover {

struct PromotionOptions {
  /// A rehearsal promotes only these tables, and leaves the route running.
  std::optional<TablePattern> rehearsed;
  Choice takes = everything;
  std::string timeout = "60s";
  /// What a refusal advises.
  std::string way_out = "mend that, or add --force to promote what has arrived";
  bool force = false;
  bool take_files = false;
  bool dry_run = false;
};

struct Promotion {
  RouteId route;
  PromotionResult result;
  /// Why the target may lack changes that the source had, or "".
  std::string not_drained;
  /// Why the two lists below may not be whole, or "".
  std::string not_compared;
  /// What the source has, and the target will not.
  std::vector<Standing> missing;
  /// What is promoted, though it is not as on the source.
  std::vector<Standing> stale;
  remote::Json last_arrived;
  bool needs_force = false;
  /// A write that replay had begun may yet turn a promoted table into a copy again.
  bool replay_is_busy = false;
  /// Each is true of some rule.
  bool compared_files = false;
  bool assumed_files = false;

  size_t refused() const;
  ExitCode exit_code() const;
};

/// Drains and stops the route first. Throws BadInput if it is not in sync, unless forced.
Promotion promote_route(const RemoteRoute& route, const TargetAccess& target,
                        const PromotionOptions& options);

/// Without the service. `route.source` may be "" where the copies have one source.
Promotion promote_by_marks(RouteId route, const TargetAccess& target,
                           const PromotionOptions& options);

/// Without `all`, the text fits a screen.
void print_promotion(const Promotion& promotion, const PromotionOptions& options, bool all,
                     Output output);

}  // namespace hms_sync::failover
