#include "replay/apply/journal.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/log.h"
#include "base/secrets.h"
#include "base/text.h"
#include "ledger/entries.h"
#include "ledger/resync_policy.h"

namespace hms_sync {
namespace {

constexpr Duration kLongestDelay = std::chrono::minutes(15);
constexpr size_t kReasonBytes = 2000;
/// For one piece. A last finding then says that there are more.
constexpr size_t kMaxDrifts = 1000;

}  // namespace

std::string presentable(std::string_view text) {
  return shortened(mask_secrets_in(text), kReasonBytes);
}

void Journal::record(const Entry& entry, Status status, std::string detail) {
  detail = presentable(detail);
  const log::Level level = status == Status::kFailed ? log::Level::kWarn : log::Level::kDebug;
  if (log::enabled(level)) {
    log::write(level,
               fmt::format("{} on {}: {}", entry.subject.text(), target_,
                           detail.empty() ? "applied" : detail),
               entry.event_id);
  }
  commit_.outcomes.push_back({entry.sequence, target_, status, std::move(detail)});
}

const Doubt* Journal::doubt(const TableName& subject) const {
  const auto found = doubts_.find(subject);
  return found == doubts_.end() ? nullptr : &found->second;
}

bool Journal::is_held(const TableName& subject) const {
  const Doubt* found = doubt(subject);
  return found != nullptr && found->holds_events;
}

Doubt& Journal::raise(const TableName& subject, TableState state, const std::string& reason) {
  Doubt& doubt =
      doubts_.try_emplace(subject, Doubt{.subject = subject, .since = now_}).first->second;
  doubt.state = state;
  doubt.reason = presentable(reason);
  doubt.covered_by.clear();
  return doubt;
}

ResyncRequest& Journal::ask(const Doubt& doubt, DropPermission permission) {
  return commit_.requests.emplace_back(ResyncRequest{
      .target = target_,
      .scope = scope_of(doubt.subject),
      .subject = doubt.subject,
      .intent = {.permission = permission == DropPermission::kUsual ? passed_on_ : permission},
      .reason = doubt.reason});
}

Time Journal::next_attempt(Doubt& doubt) const {
  const Duration delay = std::chrono::seconds(1 << std::min(doubt.attempts++, 20));
  // Each event that fails counts too, and a burst of them says nothing of how long the cause lasts.
  const Duration has_lasted = std::max<Duration>(now_ - doubt.since, Duration::zero());
  return now_ + std::min({delay, has_lasted + std::chrono::seconds(1), kLongestDelay});
}

void Journal::resync(const TableName& subject, const std::string& reason,
                     DropPermission permission) {
  const Doubt* earlier = doubt(subject);
  const bool on_its_way =
      earlier != nullptr && earlier->state == TableState::kSyncing && earlier->covered_by.empty();
  Doubt& doubt = raise(subject, TableState::kSyncing, reason);
  doubt.trust = std::max(doubt.trust, permission);
  if (!on_its_way) ask(doubt, permission);
}

void Journal::hold_for_resync(const TableName& subject, const std::string& reason) {
  resync(subject, reason);
  block(subject);
}

void Journal::retry_later(const TableName& subject, const std::string& reason) {
  Doubt& doubt = raise(subject, TableState::kHeld, reason);
  ask_for_definition(doubt, next_attempt(doubt));
}

void Journal::ask_for_definition(const Doubt& doubt, Time not_before) {
  ResyncRequest& request = ask(doubt);
  request.intent.purpose = Purpose::kDefinition;
  request.not_before = not_before;
  request.cursor = doubt.culprit;
}

void Journal::postpone(const TableName& subject, const std::string& reason, bool holds_events) {
  Doubt& doubt = raise(subject, TableState::kSyncing, reason);
  doubt.holds_events = doubt.holds_events || holds_events;
  ask_for_definition(doubt, now_ + std::chrono::seconds(1));
}

void Journal::lacks_partition(const TableName& subject, const std::string& name,
                              const std::string& reason) {
  retry_once_later(subject, reason);
  set_partitions(subject, Partitions::kLacking);
  blame(subject, name);
}

void Journal::blame(const TableName& subject, const std::string& partition) {
  doubts_.at(subject).culprit = partition;
  for (ResyncRequest& request : commit_.requests) {
    if (request.subject == subject && request.intent.purpose == Purpose::kDefinition)
      request.cursor = partition;
  }
}

void Journal::go_on(const TableName& subject) { ask(doubts_.at(subject)); }

Partitions Journal::partitions(const TableName& subject) const {
  const Doubt* found = doubt(subject);
  return found == nullptr ? Partitions::kPresent : found->partitions;
}

void Journal::set_partitions(const TableName& subject, Partitions partitions) {
  if (const auto found = doubts_.find(subject); found != doubts_.end())
    found->second.partitions = partitions;
}

void Journal::retry_once_later(const TableName& subject, const std::string& reason) {
  const Doubt* earlier = doubt(subject);
  const bool is_to_come =
      earlier != nullptr && earlier->covered_by.empty() && earlier->state != TableState::kDropHeld;
  if (!is_to_come) retry_later(subject, reason);
}

void Journal::hold(const TableName& subject, TableState state, const std::string& reason) {
  retry_later(subject, reason);
  doubts_.at(subject).state = state;
  block(subject);
}

void Journal::retry_listing_later(const Snapshot& listing, const std::string& reason) {
  retry_later({listing.subject.database, ""}, reason);
  ResyncRequest& request = commit_.requests.back();
  request.scope = listing.scope;
  request.subject = listing.subject;
  request.intent = listing.intent;
  request.partitions = listing.asked;
}

void Journal::hold_drop(const TableName& subject, DropKind kind, std::vector<std::string> names,
                        const std::string& why, bool is_new) {
  const bool is_whole = kind == DropKind::kTable || kind == DropKind::kDatabase;
  const std::string reason = presentable(fmt::format("the drop of {}{} waits for approval: {}",
                                                     is_whole ? "the " : "", spelling(kind), why));
  // A rejection of the drop must not hide that the table is held for another reason too.
  const Doubt* earlier = doubt(subject);
  if (is_whole || earlier == nullptr || earlier->state != TableState::kHeld ||
      !earlier->covered_by.empty()) {
    raise(subject, TableState::kDropHeld, reason);
  }
  doubts_.at(subject).held_drop = kind;
  commit_.held_drops.push_back(
      {HeldDropEdit::Action::kHold, subject, kind, std::move(names), reason, is_new});
}

void Journal::release_drops(const TableName& subject, DropKind kind,
                            std::vector<std::string> names) {
  if (names.empty() || held_drop(subject) == DropKind::kNone) return;
  commit_.held_drops.push_back({HeldDropEdit::Action::kRelease, subject, kind, std::move(names)});
}

void Journal::move_held_drops(const TableName& from, const TableName& to) {
  if (held_drop(from) != DropKind::kPartitions) return;
  Doubt& doubt = raise(to, TableState::kDropHeld, "drops were held under its old name");
  if (doubt.held_drop == DropKind::kNone) doubt.held_drop = DropKind::kPartitions;
  commit_.held_drops.push_back(
      {.action = HeldDropEdit::Action::kMove, .subject = to, .from = from});
}

DropKind Journal::held_drop(const TableName& subject) const {
  const Doubt* found = doubt(subject);
  return found == nullptr ? DropKind::kNone : found->held_drop;
}

void Journal::forget_held_drop(const TableName& subject) {
  if (commit_.held_drops.empty()) doubts_.at(subject).held_drop = DropKind::kNone;
}

void Journal::block(const TableName& subject) {
  doubts_.at(subject).holds_events = true;
  set_partitions(subject, Partitions::kLacking);
}

void Journal::take_as_explained(const Entry& entry) {
  if (const auto found = doubts_.find(entry.subject); found != doubts_.end()) {
    found->second.trust = std::max(found->second.trust, trust_after(entry.type));
  }
}

void Journal::begin_run(const TableName& subject, const std::string& run, bool adopts) {
  if (!doubts_.contains(subject)) raise(subject, TableState::kSyncing, "it is being copied");
  Doubt& doubt = doubts_.at(subject);
  doubt.covered_by = run;
  doubt.holds_events = false;
  if (doubt.partitions == Partitions::kLacking) doubt.partitions = Partitions::kArriving;
  doubt.culprit.clear();
  doubt.may_adopt = doubt.may_adopt || adopts;
  reexamine(subject);
}

bool Journal::run_is_clean(const TableName& subject, const std::string& run) const {
  const Doubt* found = doubt(subject);
  return found != nullptr && found->covered_by == run;
}

void Journal::abandon_run(const TableName& subject) {
  if (const auto found = doubts_.find(subject); found != doubts_.end()) {
    found->second.covered_by.clear();
    found->second.partitions = Partitions::kLacking;
  }
}

void Journal::resolve(const TableName& subject, const Entry& entry) {
  if (held_drop(subject) != DropKind::kNone) {
    commit_.held_drops.push_back({HeldDropEdit::Action::kClear, subject});
  }
  doubts_.erase(subject);
  commit_.resolved[subject] = entry.sequence;
}

DropPermission Journal::permission(const TableName& subject, DropPermission given) const {
  const Doubt* found = doubt(subject);
  const bool is_explained = found != nullptr && found->trust > DropPermission::kUsual;
  return is_explained ? std::max(given, found->trust) : given;
}

void Journal::request(ResyncRequest request) {
  request.target = target_;
  commit_.requests.push_back(std::move(request));
}

void Journal::copied(const TableName& table, const std::string& location) {
  commit_.copies[table] = {TableState::kInSync, presentable(location)};
}

void Journal::not_copied(const TableName& table, TableState state, const std::string& reason) {
  commit_.copies[table] = {state, presentable(reason)};
  if (state == TableState::kLeftBehind || state == TableState::kStale) rebuilt(table);
}

void Journal::depends_on(const TableName& subject, const TableName& other) {
  if (other != subject) commit_.dependencies.emplace(subject, other);
}

void Journal::no_copy(const TableName& table, bool is_dropped) {
  commit_.copies[table] = is_dropped ? std::optional(Copy{.is_dropped = true}) : std::nullopt;
}

void Journal::drift(const TableName& subject, const std::string& object,
                    const Differences& differences) {
  for (const Difference& each : differences) {
    if (++drifts_ <= kMaxDrifts) {
      commit_.findings.push_back({subject, FindingKind::kDrift, object, each.field, each.wanted,
                                  each.found, job_, in_words(each, object)});
    } else if (drifts_ == kMaxDrifts + 1) {
      commit_.findings.push_back({subject, FindingKind::kDrift, "table", "further differences",
                                  "not listed", "", job_,
                                  "there are more differences than are listed"});
    }
  }
  if (!differences.empty()) unconfirmed();
}

void Journal::kept(const TableName& subject, const std::string& object, const std::string& reason) {
  commit_.findings.push_back({subject, FindingKind::kKept, object, "drop", kAbsent,
                              "kept: " + presentable(reason), job_, presentable(reason)});
}

void Journal::note(const TableName& subject, std::string topic, const std::string& on_source,
                   const std::string& on_target) {
  std::erase_if(commit_.findings, [&](const Finding& each) {
    return each.kind == FindingKind::kNote && each.subject == subject && each.field == topic;
  });
  commit_.findings.push_back({subject, FindingKind::kNote,
                              subject.table.empty() ? "database" : "table", std::move(topic),
                              presentable(on_source), presentable(on_target), job_});
}

void Journal::note_losses(const TableName& subject, const Losses& losses) {
  for (const std::string& loss : losses) {
    note(subject, loss, "present", "skipped: the target cannot hold it");
  }
}

ReplayCommit Journal::finish() && {
  for (auto& [subject, doubt] : doubts_) {
    commit_.resolved.erase(subject);
    const auto earlier = before_.find(subject);
    if (earlier == before_.end() || earlier->second != doubt)
      commit_.doubts.push_back(std::move(doubt));
  }
  for (const auto& [table, name] : other_names_) {
    if (commit_.rebuilt.contains(table)) rebuilt(name.as<TableName>());
  }
  commit_.progress.erase(kNoJob);
  return std::move(commit_);
}

}  // namespace hms_sync
