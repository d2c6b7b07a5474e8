#include "replay/watch/own_writes.h"

#include <gmock/gmock.h>

#include "support/manual_clock.h"

namespace hms_sync {
namespace {

TEST(OwnWritesTest, NothingIsKeptForATargetWithoutALog) {
  const ManualClock clock;
  OwnWrites writes(clock);
  const Touch touch{{"shop", "orders"}, "", StatementType::kAlterTable};
  writes.set_logged(false);
  writes.expect({touch});
  EXPECT_FALSE(writes.explains(touch));
  writes.withdraw({touch});
  EXPECT_THAT(writes.take_unexplained(), testing::IsEmpty());

  writes.set_logged(true);
  writes.expect({touch});
  EXPECT_TRUE(writes.explains(touch));
}

}  // namespace
}  // namespace hms_sync
