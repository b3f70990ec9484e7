#pragma once

#include <map>
#include <mutex>
#include <string>
#include <vector>

namespace lade {

// Collects warnings from any thread. Each is kept once, and a topic that comes up for file after file is summed up.
class Warnings {
 public:
  void Add(const std::string& topic, std::string message);
  void Add(const std::string& message) { Add(message, message); }
  std::vector<std::string> List() const;
  // Each with its topic, for adding to another collection.
  std::vector<std::pair<std::string, std::string>> WithTopics() const;
  // Lists and forgets them.
  std::vector<std::string> Take();

 private:
  struct Topic {
    std::vector<std::string> messages;
    bool has_more = false;
  };
  mutable std::mutex mutex_;
  std::map<std::string, size_t> index_;
  std::vector<Topic> topics_;
};

}  // namespace lade
