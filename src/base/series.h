#pragma once

#include <cstddef>
#include <functional>
#include <ranges>
#include <utility>

namespace lade {

// Items that are made each time they are asked for, from something that takes less memory.
template <typename Item>
class Series {
 public:
  Series() = default;
  Series(size_t size, std::function<Item(size_t)> make) : size_(size), make_(std::move(make)) {}
  explicit Series(Item only) : Series(1, [item = std::move(only)](size_t) { return item; }) {}

  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  Item operator[](size_t index) const { return make_(index); }
  // The series must outlive this view.
  auto Each() const { return std::views::iota(size_t{0}, size_) | std::views::transform(std::cref(make_)); }

 private:
  size_t size_ = 0;
  std::function<Item(size_t)> make_;
};

}  // namespace lade
