#pragma once

#include <list>

#include "simulation/world/asker.h"
#include "simulation/world/process.h"

namespace hms_sync::simulation {

/// The service's processes, and all that goes wrong with them and their calls.
class Service {
 public:
  /// `meanwhile` lets the rest of the world take one turn.
  Service(World& world, Asker& asker, std::function<void()> meanwhile);
  ~Service();

  /// Gives one process a step or a task.
  void act();
  /// Gives each its turn, and returns whether any had work.
  bool sweep();
  void crash_one();
  void crash_all();
  /// While it is calm no call fails, and nothing happens during one.
  void set_calm(bool calm) { calm_ = calm; }

  bool is_writing_to(const std::string& metastore) const;
  /// Whether no process is in a call, and no call is still on its way.
  bool is_between_calls() const { return world_.depth == 0 && late_writes_.empty(); }
  /// Carries out the timed-out writes that would arrive within this time.
  void deliver_late_writes(Duration within);
  /// To metastores, so far.
  size_t writes() const { return writes_; }

 private:
  void restart_ended();
  void pass(Process& process, const Call& call, const std::function<void()>& make);
  void let_others_act(Process& process, const Call& call);
  bool strikes(Feature fault, const Process& process);
  void send_late(const Process& process, const Call& call, const std::function<void()>& make);
  void carry_out(Process& process, const Call& call, const std::function<void()>& make);

  World& world_;
  Asker& asker_;
  std::function<void()> meanwhile_;
  std::vector<Unit> units_;
  bool calm_ = false;
  size_t writes_ = 0;
  bool published_or_committed_ = false;
  std::multimap<Time, std::function<void()>> late_writes_;
  std::list<Process> processes_;
};

}  // namespace hms_sync::simulation
