#include "base/warnings.h"

#include <algorithm>

namespace lade {

void Warnings::Add(const std::string& topic, std::string message) {
  constexpr size_t kMostPerTopic = 3;
  const std::scoped_lock lock(mutex_);
  const auto [entry, is_new] = index_.try_emplace(topic, topics_.size());
  if (is_new) topics_.emplace_back();
  Topic& known = topics_[entry->second];
  if (std::ranges::find(known.messages, message) != known.messages.end()) return;
  if (known.messages.size() < kMostPerTopic) {
    known.messages.push_back(std::move(message));
  } else {
    known.has_more = true;
  }
}

std::vector<std::string> Warnings::List() const {
  const std::scoped_lock lock(mutex_);
  std::vector<std::string> list;
  for (const Topic& topic : topics_) {
    list.insert(list.end(), topic.messages.begin(), topic.messages.end());
    if (topic.has_more) list.back() += " (and more like this)";
  }
  return list;
}

std::vector<std::pair<std::string, std::string>> Warnings::WithTopics() const {
  const std::scoped_lock lock(mutex_);
  std::map<size_t, std::string> names;
  for (const auto& [name, index] : index_) names[index] = name;
  std::vector<std::pair<std::string, std::string>> list;
  for (const auto& [index, name] : names) {
    for (const std::string& message : topics_[index].messages) list.emplace_back(name, message);
  }
  return list;
}

std::vector<std::string> Warnings::Take() {
  std::vector<std::string> messages = List();
  const std::scoped_lock lock(mutex_);
  index_.clear();
  topics_.clear();
  return messages;
}

}  // namespace lade
