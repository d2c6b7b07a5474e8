#include "replay/schedule/scheduler.h"

#include <algorithm>

namespace hms_sync {
namespace {

constexpr size_t kMaxBatchBytes = size_t{3} << 20;
constexpr size_t kBulkFromEvents = 5;
constexpr size_t kMaxCatchUpEvents = 200;
constexpr size_t kBulkFromBytes = 50'000;
constexpr size_t kPackFromEvents = 8;
constexpr size_t kMaxSampleBytes = 64'000;

bool stands_alone(const Entry& entry) {
  return entry.subject.table.empty() || entry.previous || entry.type == StatementType::kSnapshot ||
         entry.type == StatementType::kCreateTable || entry.type == StatementType::kDropTable ||
         entry.type == StatementType::kOther;
}

bool is_gathered(const Entry& entry) {
  using enum StatementType;
  return entry.type == kAddPartition || entry.type == kAlterPartition ||
         entry.type == kDropPartition;
}

}  // namespace

std::vector<TableName> lanes_of(const Entry& entry) {
  if (entry.type == StatementType::kSnapshot && is_listing(entry.scope)) {
    return {{entry.subject.database, ""}};  // For a listing of databases, a glob.
  }
  if (entry.previous && entry.previous != entry.subject) return {entry.subject, *entry.previous};
  return {entry.subject};
}

void Scheduler::add(PendingEvent received) {
  const Entry& entry = received.entry;
  const Sequence sequence = last_added_ = entry.sequence;
  for (const TableName& name : lanes_of(entry)) {
    // A new lane joins at the back, or a first copy's many would starve a busy table.
    lanes_.try_emplace(name, Lane{.last_turn = turn_}).first->second.waiting.push_back(sequence);
    databases_[name.database].unfinished.insert(sequence);
  }
  if (entry.type == StatementType::kCreateDatabase || entry.type == StatementType::kDropDatabase) {
    databases_[entry.subject.database].barriers.insert(sequence);
  }
  if (gathering_ != nullptr && is_gathered(entry)) gathering_->arrived(entry.subject);
  unfinished_.emplace(sequence, entry.offsets.front());
  end_offset_ = entry.offsets.back() + 1;

  Lane& lane = lanes_.at(lanes_of(entry).front());
  if (!lane.sample && lane.waiting.size() >= kPackFromEvents &&
      received.payload.size() <= kMaxSampleBytes) {
    lane.sample = std::make_shared<const std::string>(received.payload);
  }
  PackedText payload(std::move(received.payload), lane.sample);
  bytes_ += payload.packed_size() + kBookkeepingBytes;
  waiting_.emplace(sequence, PackedEvent{std::move(received.entry), std::move(payload)});
}

std::vector<Assignment> Scheduler::take(size_t count, size_t bulk_count) {
  std::vector<Assignment> taken;
  if (count == 0) return taken;
  std::vector<std::pair<std::uint64_t, Sequence>> fronts;
  for (const auto& [name, lane] : lanes_) {
    if (!lane.busy) fronts.emplace_back(lane.last_turn, lane.waiting.front());
  }
  const Entry* behind = nullptr;
  size_t least_behind = kMaxCatchUpEvents;
  std::ranges::make_heap(fronts, std::greater());
  for (; !fronts.empty() && taken.size() < count; fronts.pop_back()) {
    std::ranges::pop_heap(fronts, std::greater());
    const auto front = waiting_.find(fronts.back().second);
    if (front == waiting_.end() || !may_start(front->second.entry)) continue;

    const Entry& entry = front->second.entry;
    const auto [length, bulk] = batch_from(entry);
    if (length == 0) continue;
    if (!bulk || bulk_count > 0) {
      bulk_count -= bulk ? 1 : 0;
      taken.push_back(assign(entry, length, bulk));
    } else if (!stands_alone(entry)) {
      const Lane& lane = lanes_.at(entry.subject);
      if (lane.had_backlog || lane.waiting.size() >= least_behind) continue;
      behind = &entry;
      least_behind = lane.waiting.size();
    }
  }
  // A quiet table that has fallen a little behind must not come to wait among the busy ones.
  if (behind != nullptr && taken.size() < count) {
    taken.push_back(assign(*behind, batch_from(*behind).first, false));
  }
  return taken;
}

Assignment Scheduler::assign(const Entry& first, size_t length, bool bulk) {
  Assignment assignment{{}, lanes_of(first), bulk};
  if (gathering_ != nullptr && is_gathered(first)) gathering_->taken(first.subject, length);
  const std::deque<Sequence>& batch = lanes_.at(assignment.lanes.front()).waiting;
  for (size_t index = 0; index < length; ++index) {
    assignment.events.push_back(std::move(waiting_.extract(batch[index]).mapped()));
  }
  for (const TableName& name : assignment.lanes) {
    Lane& lane = lanes_.at(name);
    lane.had_backlog = lane.waiting.size() >= kMaxCatchUpEvents;
    lane.waiting.erase(lane.waiting.begin(), lane.waiting.begin() + static_cast<long>(length));
    lane.busy = true;
    lane.last_turn = ++turn_;
  }
  return assignment;
}

std::optional<Assignment> Scheduler::reserve(const TableName& table) {
  Lane& lane = lanes_[table];
  if (std::exchange(lane.busy, true)) return std::nullopt;
  return Assignment{.lanes = {table}};
}

void Scheduler::finish(const Assignment& assignment) {
  for (const PackedEvent& received : assignment.events) {
    const Sequence sequence = received.entry.sequence;
    bytes_ -= received.payload.packed_size() + kBookkeepingBytes;
    unfinished_.erase(sequence);
    for (const TableName& name : assignment.lanes) {
      const auto database = databases_.find(name.database);
      if (database == databases_.end()) continue;
      database->second.barriers.erase(sequence);
      database->second.unfinished.erase(sequence);
      if (database->second.unfinished.empty()) databases_.erase(database);
    }
  }
  for (const TableName& name : assignment.lanes) {
    Lane& lane = lanes_.at(name);
    lane.busy = false;
    if (lane.waiting.empty()) lanes_.erase(name);
  }
}

Offset Scheduler::finished_offset() const {
  return unfinished_.empty() ? end_offset_ : unfinished_.begin()->second;
}

bool Scheduler::may_start(const Entry& entry) const {
  return std::ranges::all_of(lanes_of(entry), [&](const TableName& name) {
    const Lane& lane = lanes_.at(name);
    if (lane.busy || lane.waiting.front() != entry.sequence) return false;
    // It writes nothing, so it need not wait for tables that its wait is not about.
    if (is_look(entry.intent.purpose) && name.table.empty()) return true;
    if (entry.scope == Scope::kDatabases) return unfinished_.begin()->first == entry.sequence;
    if (name.table.empty())
      return *databases_.at(name.database).unfinished.begin() == entry.sequence;
    return !behind_barrier(name.database, entry.sequence);
  });
}

bool Scheduler::behind_barrier(const std::string& database, Sequence sequence) const {
  const std::set<Sequence>& barriers = databases_.at(database).barriers;
  return !barriers.empty() && *barriers.begin() < sequence;
}

std::pair<size_t, bool> Scheduler::batch_from(const Entry& first) const {
  if (stands_alone(first))
    return {1, first.type == StatementType::kSnapshot && first.intent.purpose != Purpose::kLook};
  const TableName& name = first.subject;
  const Lane& lane = lanes_.at(name);
  size_t length = 0;
  size_t bytes = 0;
  bool may_wait = gathering_ != nullptr;
  for (; length < std::min(lane.waiting.size(), max_events_) && bytes < kMaxBatchBytes; ++length) {
    const PackedEvent& next = waiting_.at(lane.waiting[length]);
    if (stands_alone(next.entry) || behind_barrier(name.database, next.entry.sequence)) break;
    bytes += next.payload.size();
    may_wait = may_wait && is_gathered(next.entry);
  }
  const bool may_grow = length == lane.waiting.size();
  const bool is_held = held_after_ && first.sequence > *held_after_;
  if (is_held && may_grow && length >= kBulkFromEvents && length < max_events_) return {0, true};
  if (may_wait && may_grow) length = gathering_->ripe(name, length);
  return {length, lane.had_backlog || length >= kBulkFromEvents || bytes >= kBulkFromBytes};
}

}  // namespace hms_sync
