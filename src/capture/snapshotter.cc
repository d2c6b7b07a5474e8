#include "capture/snapshotter.h"

#include <algorithm>

#include "capture/races.h"

namespace hms_sync {
namespace {

using namespace std::chrono_literals;

/// Tables read in turns for one target, so that it can write them side by side.
constexpr size_t kActiveTables = 8;
/// Those next in line, which take the places of tables that end within the step.
constexpr size_t kReserves = 24;
constexpr Duration kReadingTimePerStep = 40ms;
/// A table takes several calls, each as slow as reading a few partitions.
constexpr size_t kCostOfTable = 10;
/// The names of so many partitions take as long to read as one partition.
constexpr size_t kNamesPerPartition = 100;
/// Reads that go on in the background at once. Each takes a connection from the log.
constexpr std::ptrdiff_t kMostSlowReads = 4;

size_t cost_of(const Change& piece) {
  const Snapshot& snapshot = *piece.snapshot();
  return kCostOfTable * std::max<size_t>(snapshot.digests.size(), 1) + piece.partitions.size() +
         static_cast<size_t>(snapshot.partitions_digested) +
         snapshot.names.size() / kNamesPerPartition;
}

bool asks_the_same(const ResyncRequest& a, const ResyncRequest& b) {
  // Nobody follows these jobs, and a process that keeps dying would pile them up.
  const bool follow_restarts = a.reason == kWasNotPolled && b.reason == kWasNotPolled;
  return a.scope == b.scope && a.subject == b.subject &&
         (a.intent == b.intent || follow_restarts) && a.copied_at == b.copied_at &&
         a.cursor == b.cursor && a.partitions == b.partitions && a.run.empty() && b.run.empty();
}

/// A look must not wait for a whole check of its table.
std::pair<bool, bool> lane_of(const ResyncRequest& request) {
  return {only_compares(request.intent.purpose), is_look(request.intent.purpose)};
}

bool runs_beside_any(const ResyncRequest& request) {
  return reads_files(request.intent.purpose) || !request.partitions.empty();
}

/// Storage may hang, and surveys and digests may be long, so each has room of its own.
enum class Room { kCatalog, kWaits, kNewSurveys, kLongSurveys, kDigests };

Room room_of(const ResyncRequest& request) {
  if (request.scope == Scope::kDigests) return Room::kDigests;
  if (request.intent.purpose == Purpose::kFiles) return Room::kWaits;
  if (!is_survey(request.intent.purpose)) return Room::kCatalog;
  return request.run.empty() ? Room::kNewSurveys : Room::kLongSurveys;
}

/// Two runs that write one table would only undo each other's progress, and a check that overtook a
/// repair would blame the target for what a feed has doubted.
bool must_wait(const ResyncRequest& request, const TargetWork& target) {
  return request.run.empty() && !runs_beside_any(request) &&
         std::ranges::any_of(target.requests, [&](const auto& other) {
           if (runs_beside_any(other) || other.subject != request.subject ||
               other.scope != request.scope)
             return false;
           if (lane_of(other) == lane_of(request)) return !other.run.empty() || &other < &request;
           return request.intent.purpose == Purpose::kCheck &&
                  other.intent.purpose == Purpose::kRepair && other.run.empty();
         });
}

}  // namespace

std::vector<Snapshotter::Candidate> Snapshotter::candidates(const CaptureWork& work) {
  std::vector<Candidate> chosen;
  std::vector<Candidate> reserves;
  std::map<std::int64_t, TableRead> still_active;
  for (const TargetWork& target : work.targets) {
    std::map<Room, size_t> counts;
    for (const ResyncRequest& request : target.requests) {
      size_t& count = counts[room_of(request)];
      const bool is_in_line = count < kActiveTables + kReserves && !must_wait(request, target);
      const bool has_place = is_in_line && count < kActiveTables;
      count += is_in_line ? 1 : 0;
      if (has_place) {
        chosen.push_back({&target, &request});
        active_.try_emplace(request.id, reader_, feed_, request, options_.patience);
      } else if (is_in_line && room_of(request) == Room::kCatalog) {
        reserves.push_back({&target, &request, true});
      }
      if (has_place || !request.run.empty()) still_active.insert(active_.extract(request.id));
    }
  }
  std::erase_if(active_, [](const auto& each) { return !each.second.is_running(); });
  active_.merge(still_active);
  std::ranges::stable_sort(chosen, {}, [&](const Candidate& each) {
    return std::pair(each.request->intent.purpose, active_.at(each.request->id).last_turn);
  });
  chosen.insert(chosen.end(), reserves.begin(), reserves.end());
  return chosen;
}

bool Snapshotter::read(const CaptureWork& work, std::vector<Draft>& drafts) {
  const Time began = clock_.now();
  std::map<std::string, size_t> added;
  std::map<std::string, size_t> free_places;
  size_t cost = 0;
  for (const auto& [target, request, is_reserve] : candidates(work)) {
    if (cost >= options_.partitions_per_piece || clock_.now() >= began + kReadingTimePerStep) break;
    const Purpose purpose = request->intent.purpose;
    // Repairs and looks have room of their own, so that a large table never keeps another waiting.
    const size_t window = options_.pieces_in_flight * (purpose == Purpose::kLook        ? 3
                                                       : purpose < Purpose::kBulkRepair ? 2
                                                                                        : 1);
    if (target->snapshots_in_flight + added[target->target] >= window) continue;
    if (purpose == Purpose::kScheduledCheck && began < next_scheduled_piece_at_) continue;

    if (is_reserve && free_places[target->target] == 0) continue;
    free_places[target->target] -= is_reserve ? 1 : 0;

    TableRead& active =
        active_.try_emplace(request->id, reader_, feed_, *request, options_.patience).first->second;
    const auto is_slow_here = [&, room = room_of(active.request())](const auto& each) {
      return each.second.is_running() && room_of(each.second.request()) == room;
    };
    if (std::ranges::count_if(active_, is_slow_here) >= kMostSlowReads) continue;
    active.last_turn = ++turn_;
    std::optional<Change> read = active.next_piece(*request);
    if (!read) continue;
    Change& piece = *read;
    const size_t objects = cost_of(piece);
    cost += objects;
    if (purpose == Purpose::kScheduledCheck) {
      next_scheduled_piece_at_ =
          std::max(next_scheduled_piece_at_, began - 1s) +
          Duration(1000 * objects / std::max<size_t>(options_.checked_per_second, 1));
    }
    ++added[target->target];
    if (piece.snapshot()->last && room_of(*request) == Room::kCatalog)
      ++free_places[target->target];
    Draft& draft = drafts.emplace_back(Draft{*request, {}, std::move(piece)});
    draft.foreseen = feed_.foresee(draft.change);
    for (const ResyncRequest& other : target->requests) {
      if (other.id != request->id && asks_the_same(other, *request))
        draft.duplicates.push_back(other.id);
    }
  }
  return cost > 0;
}

void Snapshotter::observe(const Event& event) {
  for (auto& [id, read] : active_) read.observe(event);
}

void Snapshotter::advance(const Draft& draft, const Snapshot& snapshot, CaptureCommit& commit) {
  std::vector<std::int64_t>& finished = commit.finished_requests;
  finished.insert(finished.end(), draft.duplicates.begin(), draft.duplicates.end());
  if (snapshot.last) {
    finished.push_back(draft.request.id);
    active_.erase(draft.request.id);
    return;
  }
  ResyncRequest& request = commit.advanced_requests.emplace_back(draft.request);
  request.run = snapshot.run;
  request.cursor = snapshot.through;
}

}  // namespace hms_sync
