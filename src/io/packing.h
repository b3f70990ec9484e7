#pragma once

#include <chrono>
#include <cstring>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <type_traits>
#include <variant>
#include <vector>

#include "model/record_block.h"
#include "model/survey.h"

// Values as bytes, for another process of the same version of Lade. Nothing that is packed outlives its load.
// A struct goes field by field, so a new field cannot be forgotten. Functions stay behind, and arrive empty.
namespace lade::packing {

template <typename T, template <typename...> typename Template>
inline constexpr bool kIs = false;
template <template <typename...> typename Template, typename... Arguments>
inline constexpr bool kIs<Template<Arguments...>, Template> = true;

// Clang has this form from C++26 in every mode.
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wc++26-extensions"
template <typename Struct, typename Visit>
void VisitFields(Struct& value, Visit& visit) {
  auto& [... fields] = value;
  (visit(fields), ...);
}
#pragma clang diagnostic pop

// Their bytes are all there is to them. Padding would make equal values pack differently.
template <typename T>
concept Plain = std::is_arithmetic_v<T> || std::is_enum_v<T> || std::is_same_v<T, __int128> ||
                kIs<T, std::chrono::duration> || std::is_same_v<T, std::array<uint8_t, 16>>;

class Packer {
 public:
  template <typename T>
  void operator()(const T& value) {
    if constexpr (Plain<T>) {
      bytes_.append(reinterpret_cast<const char*>(&value), sizeof value);
    } else if constexpr (kIs<T, std::optional> || kIs<T, std::shared_ptr>) {
      (*this)(static_cast<bool>(value));
      if (value) (*this)(*value);
    } else if constexpr (kIs<T, std::vector> || kIs<T, std::set> || kIs<T, std::map>) {
      (*this)(value.size());
      for (const auto& item : value) (*this)(item);
    } else if constexpr (kIs<T, std::variant>) {
      (*this)(value.index());
      std::visit(*this, value);
    } else if constexpr (!kIs<T, std::function> && !std::is_empty_v<T>) {
      VisitFields(value, *this);
    }
  }
  void operator()(const std::string& text);
  void operator()(const std::filesystem::path& path) { (*this)(path.native()); }
  void operator()(const TableSurvey& table);
  void operator()(const std::shared_ptr<arrow::Array>& array);
  void operator()(const std::shared_ptr<arrow::DataType>& type);
  void operator()(const std::shared_ptr<const void>& /*opaque*/) {}

  std::string Take() { return std::move(bytes_); }

 private:
  std::string bytes_;
};

// Throws if the bytes end early.
class Unpacker {
 public:
  explicit Unpacker(std::string_view bytes) : bytes_(bytes) {}

  template <typename T>
  T Next() {
    T value{};
    (*this)(value);
    return value;
  }

  template <typename T>
  void operator()(T& value) {
    if constexpr (Plain<T>) {
      std::memcpy(static_cast<void*>(&value), Take(sizeof value).data(), sizeof value);
    } else if constexpr (kIs<T, std::optional>) {
      value = Next<bool>() ? T(Next<typename T::value_type>()) : T();
    } else if constexpr (kIs<T, std::shared_ptr>) {
      using Held = std::remove_const_t<typename T::element_type>;
      value = Next<bool>() ? std::make_shared<Held>(Next<Held>()) : nullptr;
    } else if constexpr (kIs<T, std::vector> || kIs<T, std::set> || kIs<T, std::map>) {
      ReadItems(value);
    } else if constexpr (kIs<T, std::variant>) {
      ReadAlternative(value, Next<size_t>());
    } else if constexpr (!kIs<T, std::function> && !std::is_empty_v<T>) {
      VisitFields(value, *this);
    }
  }
  void operator()(std::string& text) { text = Take(Next<size_t>()); }
  void operator()(std::filesystem::path& path) { path = Next<std::string>(); }
  void operator()(TableSurvey& table);
  void operator()(std::shared_ptr<arrow::Array>& array);
  void operator()(std::shared_ptr<arrow::DataType>& type);
  void operator()(std::shared_ptr<const void>& /*opaque*/) {}

 private:
  std::string_view Take(size_t bytes);

  template <typename Items>
  void ReadItems(Items& items) {
    items.clear();
    for (auto left = Next<size_t>(); left > 0; --left) {
      if constexpr (kIs<Items, std::map>) {
        items.insert(Next<std::pair<typename Items::key_type, typename Items::mapped_type>>());
      } else {
        items.insert(items.end(), Next<typename Items::value_type>());
      }
    }
  }

  template <typename... Alternatives>
  void ReadAlternative(std::variant<Alternatives...>& value, size_t wanted) {
    size_t index = 0;
    ((index++ == wanted ? void(value.template emplace<Alternatives>(Next<Alternatives>())) : void()), ...);
  }

  std::string_view bytes_;
};

}  // namespace lade::packing

namespace lade {

template <typename... Values>
std::string Pack(const Values&... values) {
  packing::Packer packer;
  (packer(values), ...);
  return packer.Take();
}

template <typename... Values>
void UnpackInto(std::string_view bytes, Values&... values) {
  packing::Unpacker unpacker(bytes);  // NOLINT(misc-const-correctness): the fold changes it.
  (unpacker(values), ...);
}

template <typename T>
T Unpack(std::string_view bytes) {
  return packing::Unpacker(bytes).Next<T>();
}

}  // namespace lade
