#include "service/spreader.h"

#include "base/doorbell.h"
#include "base/errors.h"
#include "service/outage_log.h"

namespace hms_sync {
namespace {

constexpr Duration kLookAtLeasesEvery = std::chrono::milliseconds(500);
/// A process that dies soon after each start draws nothing.
constexpr Duration kAsksAfter = std::chrono::seconds(5);
constexpr size_t kMostAskedAtOnce = 8;

/// How many units each process has, in all and of each stage.
class Shares {
 public:
  void add(const std::string& process, const std::string& unit, int count) {
    all_[process] += count;
    of_stage_[{process, stage_of(unit)}] += count;
  }

  /// How many more `holder` has than `other`: in all, and of that unit's stage.
  std::pair<int, int> lead(const std::string& holder, const std::string& other,
                           const std::string& unit) {
    const std::string stage = stage_of(unit);
    return {all_[holder] - all_[other], of_stage_[{holder, stage}] - of_stage_[{other, stage}]};
  }

 private:
  static std::string stage_of(const std::string& unit) { return unit.substr(0, unit.find(':')); }

  std::map<std::string, int> all_;
  std::map<std::pair<std::string, std::string>, int> of_stage_;
};

}  // namespace

std::vector<std::string> units_to_ask_for(const std::map<std::string, Tenure>& tenures,
                                          const std::string& self,
                                          std::set<std::string> candidates) {
  Shares shares;
  for (const auto& [unit, tenure] : tenures)
    shares.add(tenure.successor.empty() ? tenure.holder : tenure.successor, unit, 1);
  std::erase_if(candidates, [&](const std::string& unit) {
    const Tenure& tenure = tenures.at(unit);
    return !tenure.successor.empty() || !(tenure.is_working || tenure.should_leave);
  });
  const auto urgency = [&](const std::string& unit) {
    const Tenure& tenure = tenures.at(unit);
    return std::pair(tenure.should_leave, shares.lead(tenure.holder, self, unit));
  };
  std::vector<std::string> chosen;
  while (!candidates.empty() && chosen.size() < kMostAskedAtOnce) {
    const auto best = std::ranges::max_element(candidates, {}, urgency);
    const auto [should_leave, lead] = urgency(*best);
    if (!should_leave && lead.first < 2) break;
    shares.add(tenures.at(*best).holder, *best, -1);
    shares.add(self, *best, 1);
    chosen.push_back(*best);
    candidates.erase(best);
  }
  return chosen;
}

Spreader::Spreader(Leases& leases, Units units, bool asks)
    : leases_(leases),
      units_(std::move(units)),
      asks_(asks),
      thread_([this](const std::stop_token& stop) { keep_looking(stop); }) {}

void Spreader::keep_looking(const std::stop_token& stop) {
  const auto asks_from = std::chrono::steady_clock::now() + kAsksAfter;
  OutageLog outages("the sharing of work");
  for (Doorbell pause; !stop.stop_requested(); pause.wait(kLookAtLeasesEvery, stop)) {
    try {
      look(asks_ && std::chrono::steady_clock::now() >= asks_from);
      outages.succeeded();
    } catch (const Unavailable&) {
      continue;  // The watch on Postgres reports it.
    } catch (const std::logic_error& error) {
      // As when Postgres has come back from an older backup, and is yet to be migrated.
      outages.failed("", error.what());
    }
  }
}

void Spreader::look(bool asks) {
  std::map<std::string, Unit*> standbys;
  for (Unit* unit : units_()) {
    if (unit->is_standby()) standbys[unit->name()] = unit;
  }
  if (standbys.empty()) return;
  const std::map<std::string, Tenure> tenures = leases_.tenures();
  std::set<std::string> candidates;
  for (const auto& [name, unit] : standbys) {
    const auto tenure = tenures.find(name);
    if (tenure == tenures.end() || tenure->second.holder == leases_.holder()) {
      unit->try_for_lease();
    } else if (asks && unit->may_ask()) {
      candidates.insert(name);
    }
  }
  for (const std::string& name : units_to_ask_for(tenures, leases_.holder(), std::move(candidates)))
    standbys.at(name)->ask_holder();
}

}  // namespace hms_sync
