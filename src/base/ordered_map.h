#pragma once

#include <algorithm>
#include <condition_variable>
#include <cstddef>
#include <exception>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

namespace lade {

// The cores that this process may use.
size_t UsableCores();

// A sequence for OrderedMap: 0, 1, and so on, without `end`.
inline auto CountTo(size_t end) {
  return [end, next = size_t{0}]() mutable { return next < end ? std::optional(next++) : std::nullopt; };
}

// Maps a sequence on worker threads and hands the results back in order, holding only a few at a time.
// `produce` is called by one thread at a time until it returns nothing. An exception from either function
// comes out of Next() at its place in the sequence, so the first error in source order is the one reported.
template <typename In, typename Out>
class OrderedMap {
 public:
  OrderedMap(std::function<std::optional<In>()> produce, std::function<Out(In, size_t index)> map, size_t threads)
      : produce_(std::move(produce)), map_(std::move(map)), slots_((2 * threads) + 2) {
    for (size_t i = 0; i < threads; ++i) workers_.emplace_back([this] { Work(); });
  }

  ~OrderedMap() {
    const std::scoped_lock lock(mutex_);
    stopped_ = true;
    has_room_.notify_all();
  }

  OrderedMap(const OrderedMap&) = delete;
  OrderedMap& operator=(const OrderedMap&) = delete;

  // Not to be called again once it has returned nothing or thrown.
  std::optional<Out> Next() {
    std::unique_lock lock(mutex_);
    Slot& slot = slots_[taken_ % slots_.size()];
    has_result_.wait(lock, [&] { return slot.ready; });
    Slot result = std::exchange(slot, {});
    ++taken_;
    has_room_.notify_one();
    if (result.error) std::rethrow_exception(result.error);
    return std::move(result.value);
  }

 private:
  struct Slot {
    bool ready = false;
    std::optional<Out> value;
    std::exception_ptr error;
  };

  std::optional<size_t> Claim() {
    std::unique_lock lock(mutex_);
    has_room_.wait(lock, [&] { return stopped_ || claimed_ < taken_ + slots_.size(); });
    if (stopped_) return std::nullopt;
    return claimed_++;
  }

  void Work() {
    while (true) {
      std::unique_lock producing(produce_mutex_);
      const std::optional<size_t> index = exhausted_ ? std::nullopt : Claim();
      if (!index) return;
      Slot slot{.ready = true};
      try {
        exhausted_ = true;  // Stays so if produce_ throws.
        if (std::optional<In> input = produce_()) {
          exhausted_ = false;
          producing.unlock();
          slot.value.emplace(map_(std::move(*input), *index));
        }
      } catch (...) {
        slot.error = std::current_exception();
      }
      const std::scoped_lock lock(mutex_);
      slots_[*index % slots_.size()] = std::move(slot);
      has_result_.notify_one();
    }
  }

  std::function<std::optional<In>()> produce_;
  std::function<Out(In, size_t)> map_;
  std::mutex produce_mutex_;
  bool exhausted_ = false;

  std::mutex mutex_;
  std::condition_variable has_room_;
  std::condition_variable has_result_;
  std::vector<Slot> slots_;
  size_t claimed_ = 0;
  size_t taken_ = 0;
  bool stopped_ = false;

  std::vector<std::jthread> workers_;  // Last, so that they are joined before the rest goes.
};

}  // namespace lade
