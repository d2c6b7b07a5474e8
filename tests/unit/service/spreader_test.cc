#include "service/spreader.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

namespace hms_sync {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::Pair;

struct Spreading : testing::Test {
  void give(const std::string& process, const std::string& stage, int count) {
    while (count-- > 0)
      tenures[fmt::format("{}:{}", stage, tenures.size())] = {process, "", true, false};
  }

  std::vector<std::string> wanted_by(const std::string& process) {
    std::set<std::string> others;
    for (const auto& [unit, tenure] : tenures) {
      if (tenure.holder != process) others.insert(unit);
    }
    return units_to_ask_for(tenures, process, others);
  }

  /// Returns the number of moves.
  int settle(const std::vector<std::string>& processes) {
    int moves = 0;
    for (int before = -1; std::exchange(before, moves) != moves;) {
      for (const std::string& process : processes) {
        for (const std::string& unit : wanted_by(process)) {
          tenures[unit].holder = process;
          ++moves;
        }
      }
    }
    return moves;
  }

  std::map<std::string, int> shares(const std::string& stage) {
    std::map<std::string, int> counts;
    for (const auto& [unit, tenure] : tenures) counts[tenure.holder] += unit.starts_with(stage);
    return counts;
  }

  std::map<std::string, Tenure> tenures;
};

TEST_F(Spreading, EachStageIsSharedAndNoUnitMovesTwice) {
  for (const char* stage : {"capture", "route", "replay"}) give("a", stage, 48);
  EXPECT_EQ(settle({"a", "b", "c"}), 96);
  EXPECT_THAT(shares(""), ElementsAre(Pair("a", 48), Pair("b", 48), Pair("c", 48)));
  for (const auto& [process, count] : shares("replay")) EXPECT_NEAR(count, 16, 2) << process;
}

TEST_F(Spreading, ALeadOfOneIsLeftAlone) {
  give("a", "replay", 3);
  give("b", "route", 2);
  EXPECT_EQ(settle({"a", "b"}), 0);
}

TEST_F(Spreading, WhatIsAskedForCountsAsMoved) {
  give("a", "replay", 2);
  tenures["replay:0"].successor = "b";
  EXPECT_THAT(wanted_by("b"), IsEmpty());
}

TEST_F(Spreading, AStuckUnitMovesOnlyOnceItsHolderIsCutOff) {
  give("a", "replay", 3);
  for (auto& [unit, tenure] : tenures) tenure.is_working = false;
  EXPECT_THAT(wanted_by("b"), IsEmpty());
  give("b", "route", 5);
  tenures["replay:1"].should_leave = true;
  EXPECT_THAT(wanted_by("b"), ElementsAre("replay:1"));
}

}  // namespace
}  // namespace hms_sync
