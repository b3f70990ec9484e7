#include "formats/zstd_frame.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <chrono>
#include <random>
#include <thread>

namespace lade {
namespace {

constexpr int64_t kMiB = int64_t{1} << 20U;

// The pause lets the threads finish, which is when their output could pile up. The bound holds at any pace.
TEST(ZstdFrame, HoldsNoMoreThanItMayWhenTextComesSlowly) {
  constexpr int64_t kMostHeld = 5 * kMiB;
  std::mt19937 random(std::random_device{}());
  std::string noise(kMiB, '\0');
  int64_t sent = 0;
  const ByteSink sink = [&](std::string_view bytes) { sent += std::ssize(bytes); };
  ZstdFrame frame(sink, kMostHeld);
  for (int64_t appended = kMiB; appended <= 12 * kMiB; appended += kMiB) {
    std::ranges::generate(noise, [&] { return static_cast<char>(random()); });
    frame.Append(noise);
    ASSERT_LE(appended - sent, kMostHeld);
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
}

}  // namespace
}  // namespace lade
