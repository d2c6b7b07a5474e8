#include <fmt/format.h>

#include "base/secrets.h"
#include "cli/failover/route_promotion.h"
#include "cli/failover/screenful.h"

namespace hms_sync::failover {
namespace {

using remote::Json;
using remote::print_line;
using remote::text_of;

constexpr size_t kTroublesShown = 3;
constexpr size_t kOthersShown = 1;

std::vector<NamedTable> with_states(const std::vector<Standing>& standings) {
  std::vector<NamedTable> tables;
  tables.reserve(standings.size());
  for (const Standing& each : standings)
    tables.push_back({each.subject, spelling(each.state) + ", " + each.reason});
  return tables;
}

Json standings_json(const std::vector<Standing>& standings) {
  Json list = Json::array();
  for (const Standing& each : standings) {
    list.emplace_back(name_json(each.subject))
        .update({{"state", spelling(each.state)}, {"reason", each.reason}});
  }
  return list;
}

Json promotion_json(const Promotion& promotion, bool dry_run) {
  Json objects = Json::array();
  for (const PromotedObject& object : promotion.result.objects) {
    Json& item = objects.emplace_back(name_json(object.name));
    item["changes"] = object.changes;
    if (!object.why_external.empty())
      item["changes"].push_back("stays external: " + object.why_external);
    item["error"] = text_or_null(mask_secrets_in(object.error));
    item["not_checked"] = text_or_null(mask_secrets_in(object.why_unchecked));
  }
  return {{"source", promotion.route.source},
          {"target", promotion.route.target},
          {"dry_run", dry_run},
          {"drained", promotion.not_drained.empty()},
          {"reason", text_or_null(promotion.not_drained)},
          {"compared", promotion.not_compared.empty()},
          {"files_assumed", promotion.assumed_files},
          {"replay_is_busy", promotion.replay_is_busy},
          {"last_arrived", promotion.last_arrived},
          {"objects", objects},
          {"missing", standings_json(promotion.missing)},
          {"stale", standings_json(promotion.stale)},
          {"left", list_json(promotion.result.left)}};
}

void print_objects(const std::vector<PromotedObject>& objects, bool all) {
  std::vector<NamedTable> refused;
  std::vector<NamedTable> deleting;
  std::vector<NamedTable> external;
  std::vector<NamedTable> others;
  std::vector<NamedTable> unchecked;
  for (const PromotedObject& object : objects) {
    if (!object.why_unchecked.empty())
      unchecked.push_back({object.name, "its Iceberg metadata may be gone: " +
                                            mask_secrets_in(object.why_unchecked)});
    const std::string changes = object.changes.empty()
                                    ? "no longer a copy"
                                    : fmt::to_string(fmt::join(object.changes, "; "));
    if (!object.error.empty()) {
      refused.push_back({object.name, mask_secrets_in(object.error)});
    } else if (!object.why_external.empty()) {
      external.push_back({object.name, object.why_external});
    } else if (object.deletes_files) {
      deleting.push_back({object.name, all ? changes : "a drop deletes its files again"});
    } else if (all) {
      others.push_back({object.name, changes});
    }
  }
  print_some("promoted", lines_of(others), 0, all);
  print_some("owns its files", lines_of(deleting), kOthersShown, all);
  print_some("stays external", lines_of(external), kOthersShown, all);
  print_some("not checked", lines_of(unchecked), kOthersShown, all);
  print_some("REFUSED", lines_of(refused), kTroublesShown, all);
}

void print_certainty(const Promotion& promotion) {
  if (promotion.not_drained.empty()) {
    print_line(fmt::format("Both metastores were compared{}, and every change has arrived.",
                           promotion.compared_files ? " with their files" : ""));
  } else {
    print_line("Not drained: " + shortened(promotion.not_drained, 200));
  }
  if (promotion.assumed_files)
    print_line("Files were not compared where a rule has files: assume.");
  if (!promotion.not_compared.empty())
    print_line("The two sides could not be compared, so more may be missing or stale.");
  if (promotion.replay_is_busy)
    print_line("Replay may still be writing. Run this again once it has stopped.");
  if (const Json& last = promotion.last_arrived; !last.is_null()) {
    print_line(fmt::format("The last change known to have arrived: {} {}, made at {} (event {})",
                           text_of(last, "statement_type"), remote::table_of(last),
                           text_of(last, "listener_generation_time"), text_of(last, "event_id")));
  }
}

}  // namespace

void print_promotion(const Promotion& promotion, const PromotionOptions& options, bool all,
                     Output output) {
  if (!needs_text(output, promotion_json(promotion, options.dry_run))) return;
  print_objects(promotion.result.objects, all);
  print_some("missing", lines_of(with_states(promotion.missing)), kTroublesShown, all);
  print_some("stale", lines_of(with_states(promotion.stale)), kTroublesShown, all);
  print_some("left behind", lines_of(promotion.result.left), kTroublesShown, all);
  print_certainty(promotion);
  const size_t refused = promotion.refused();
  print_line(fmt::format("{} {} objects on {} that were copied from {}.{}",
                         options.dry_run ? "Would promote" : "Promoted",
                         promotion.result.objects.size() - refused, promotion.route.target,
                         promotion.route.source,
                         refused > 0 ? " Mend what was refused, and run this again." : ""));
  if (options.dry_run && !options.force && promotion.needs_force)
    print_line("Unless the route is in sync by then, the real run needs --force.");
  if (options.rehearsed && !options.dry_run)
    print_line(fmt::format(
        "Other tables are still synced. End the rehearsal with `hms-sync promote {} {} --undo`.",
        promotion.route.source, promotion.route.target));
}

}  // namespace hms_sync::failover
