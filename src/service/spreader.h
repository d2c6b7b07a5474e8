#pragma once

#include <set>

#include "service/unit.h"

namespace hms_sync {

/// Which of the `candidates` the process `self` should ask for next: those that should leave their
/// holder, and then from the process with the most, until none has two more than `self`.
std::vector<std::string> units_to_ask_for(const std::map<std::string, Tenure>& tenures,
                                          const std::string& self,
                                          std::set<std::string> candidates);

/// Watches the leases for all of a process's standbys in one statement, and tells each when to take
/// its unit or to ask for it.
class Spreader {
 public:
  using Units = std::function<std::vector<Unit*>()>;

  /// Without `asks`, the standbys take only what nobody holds.
  Spreader(Leases& leases, Units units, bool asks);

 private:
  void keep_looking(const std::stop_token& stop);
  void look(bool asks);

  Leases& leases_;
  const Units units_;
  const bool asks_;
  std::jthread thread_;  // Last, so that it ends first.
};

}  // namespace hms_sync
