#include "cli/commands.h"
#include "cli/failover/failback.h"
#include "cli/failover/screenful.h"
#include "cli/remote/records.h"
#include "failover/reverse_rules.h"
#include "ledger/resync_policy.h"

namespace hms_sync::failover {
namespace {

struct FailbackArguments {
  std::string old_source;
  std::string promoted;
  std::string keep;
  bool home = false;
  WayBack way;
};

/// Stops the route, and starts its opposite with the same rules.
void keep_promoted(const RemoteRoute& route, const FailbackQuestion& question,
                   const FailbackPlan& plan) {
  const RemoteRoute back = route.opposite();
  std::vector<Record> records = back.records();
  std::vector<Record> added =
      missing_reverses(route.records(), records, question.old_source.metastore);
  shut_out(plan.never_shared, records, added);
  records.insert(records.end(), added.begin(), added.end());
  expect_names_restored(question, remote::rules_in(records));
  // One that waits for files on storage that the settings lack is refused.
  for (const Record& record : added)
    route.client().post("/v1/configs", record_json(record), {{"dry_run", "true"}});
  route.announce("failback");
  route.stop();
  hand_over({question.old_source, question.promoted, remote::rules_in(records)}, plan);
  follow_renames(question.promoted, question.objects);
  for (const Record& record : added) route.client().post("/v1/configs", record_json(record));
  back.start();
  back.resync(kEveryTable);
}

void keep_old_source(const RemoteRoute& route, const FailbackQuestion& question,
                     const FailbackPlan& plan) {
  route.announce("failback");
  hand_over({question.promoted, question.old_source, question.rules}, plan);
  route.start();
  route.resync(kEveryTable);
}

std::string consequence_of(const FailbackPlan& plan, const std::string& winner,
                           const std::string& loser) {
  std::set<TableName> disputed;
  for (const Divergence& each : plan.differences) {
    const bool stays =
        each.only_on == loser && each.partitions.empty() && !plan.once_shared.contains(each.table);
    if (each.is_disputed_if_won_by(winner) && !stays && !each.table.table.empty())
      disputed.insert(each.table);
  }
  std::string text = fmt::format("This rewrites {}'s tables as copies of {}'s.", loser, winner);
  if (disputed.empty()) return text;
  return fmt::format(
      "{} {} may have changes of its own in {} of them: those are archived first, and their drops "
      "wait for approval.",
      text, loser, disputed.size());
}

std::string choices(const Sides& sides) {
  const Side home = sides.source();
  const std::string away = sides.target().id;
  const std::string_view why = home.metastore.capabilities().why_no_target;
  if (why.empty()) return fmt::format("Choose a side with --keep {} or --keep {}.", home.id, away);
  return fmt::format(
      "{0} {2}. So {1}'s changes cannot go back, and you should copy no files to {0}. "
      "--keep {0} gives those changes up.",
      home.id, away, why);
}

ExitCode run_failback(remote::RestClient& client, const FailbackArguments& arguments,
                      Output output) {
  const RemoteRoute route(client, {lower(arguments.old_source), lower(arguments.promoted)});
  const auto& [old_source, promoted] = route.id();
  const std::string keep = lower(arguments.keep);
  arguments.way.check();
  if (arguments.home && !keep.empty())
    throw BadInput("give --keep first, and --home in a later run");
  if (arguments.home) return go_home(route, arguments.way, output);
  if (!keep.empty() && keep != old_source && keep != promoted) {
    throw BadInput(fmt::format("--keep must be {} or {}", old_source, promoted));
  }
  const Sides sides(route.id(), arguments.way.settings);
  const FailbackQuestion question = question_about(route, sides.source(), sides.target());
  if (!question.objects.at && !route.is_promoted()) {
    throw BadInput(
        fmt::format("nothing on {} was promoted from {}, so there is nothing to fail back; if you "
                    "have promoted, name the old source first",
                    promoted, old_source));
  }
  if (keep == old_source) expect_originals(question);
  if (keep == promoted) expect_target<BadInput>(sides.source().metastore, old_source);

  const FailbackPlan plan = plan_failback(question);
  if (keep == promoted && plan.is_partial && !route.is_promoted()) {
    throw BadInput(fmt::format(
        "only some tables were promoted, as in a rehearsal, so nothing was written. End that with "
        "`hms-sync promote {0} {1} --undo`, or fail over with `hms-sync promote {0} {1}`",
        old_source, promoted));
  }
  // Whoever is asked must have seen it all.
  if (output == Output::kText) print_plan(plan, question, arguments.way.all || !keep.empty());
  const std::string& loser = keep == old_source ? promoted : old_source;
  if (!keep.empty()) {
    arguments.way.confirm(consequence_of(plan, keep, loser), loser);
    (keep == old_source ? keep_old_source : keep_promoted)(route, question, plan);
  }
  if (needs_text(output, plan_json(plan, keep))) {
    remote::print_line(
        keep.empty()
            ? "Nothing was written. " + choices(sides)
            : fmt::format("{} now follows {}. `hms-sync status` shows the resync, and `hms-sync "
                          "drops` what waits for approval.",
                          loser, keep));
  }
  return remote::fine_if(plan.differences.empty() || !keep.empty());
}

}  // namespace

void add_failback_command(Command& program) {
  Command command = program.subcommand(
      "failback", "After a promotion: list what each side has changed, and let one side win");
  auto& arguments = remote::bind_change(command, run_failback);
  command.required("OLD_SOURCE", arguments.old_source, "The metastore that has come back");
  command.required("PROMOTED", arguments.promoted, "The metastore that was promoted");
  command.option("--keep", arguments.keep,
                 "The side that wins; the other becomes its copy. Without it nothing is written");
  command.flag("--home", arguments.home,
               "After --keep PROMOTED: make the old source the source again");
  arguments.way.declare(command);
  command.examples(R"(Examples:
  hms-sync failback west east
  hms-sync failback west east --keep east
  hms-sync failback west east --home)");
}

}  // namespace hms_sync::failover
