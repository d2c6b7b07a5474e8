#include "service/turns.h"

namespace hms_sync {
namespace {

/// Pauses this long get up to a tenth more. Loops that were rung together then drift apart, and
/// need fewer threads.
constexpr Duration kShortestLoosePause = std::chrono::seconds(1);
/// Loose pauses end on a beat, since waking an idle core costs more than an idle turn.
using Beats = std::chrono::duration<std::int64_t, std::deci>;

}  // namespace

Turns::Turns(ThreadPool& threads) : threads_(threads), thread_([this] { keep_time(); }) {}

Turns::~Turns() {
  const std::lock_guard lock(mutex_);
  is_closing_ = true;
  has_earlier_alarm_.notify_one();
}

void Turns::keep_time() {
  std::unique_lock lock(mutex_);
  while (!is_closing_) {
    if (alarms_.empty()) {
      has_earlier_alarm_.wait(lock);
    } else if (const auto [due, loop] = *alarms_.begin(); due > Steady::now()) {
      has_earlier_alarm_.wait_until(lock, due);
    } else {
      start(*loop);
    }
  }
}

void Turns::start(Loop& loop) {
  threads_.run([this, &loop] { run(loop); });
  if (loop.alarm_) alarms_.erase(*loop.alarm_);
  loop.alarm_.reset();
}

void Turns::set_alarm(Loop& loop, Duration pause) {
  Steady::time_point due = Steady::now() + pause;
  if (pause >= kShortestLoosePause) {
    due += Duration(std::uniform_int_distribution<Duration::rep>(0, pause.count() / 10)(random_));
    due = std::chrono::ceil<Beats>(due);
  }
  loop.alarm_ = alarms_.emplace(due, &loop);
  if (loop.alarm_ == alarms_.begin()) has_earlier_alarm_.notify_one();
}

void Turns::run(Loop& loop) {
  std::unique_lock lock(mutex_);
  std::optional<Duration> pause;
  do {
    loop.is_rung_ = false;
    lock.unlock();
    pause = loop.turn_();
    lock.lock();
  } while (pause && (loop.is_rung_ || *pause == Duration::zero()));
  if (pause) return set_alarm(loop, *pause);
  loop.has_ended_ = true;
  has_loop_ended_.notify_all();
}

Turns::Loop::Loop(Turns& turns, Turn turn) : turns_(turns), turn_(std::move(turn)) {
  const std::lock_guard lock(turns_.mutex_);
  turns_.start(*this);
}

Turns::Loop::~Loop() {
  std::unique_lock lock(turns_.mutex_);
  turns_.has_loop_ended_.wait(lock, [this] { return has_ended_; });
}

void Turns::Loop::ring() {
  const std::lock_guard lock(turns_.mutex_);
  is_rung_ = true;
  if (alarm_) turns_.start(*this);
}

}  // namespace hms_sync
