#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/hash.h"
#include "destinations/depot.h"
#include "engine/row_mover.h"
#include "engine/shaped_input.h"
#include "io/store/stores.h"

// What passes between the process that commits a spread load and those that work for it.
namespace lade {

struct StagingOrders {
  TargetSpec target;
  LoadRequest request;
  LoadPlan plan;
  Capabilities capabilities;
  std::optional<StorePath> relay;  // Unless the target's own depot takes the rows.
  std::string machine;             // If set, the only one that has the relay's folder.
};

// They hold secrets.
struct Orders {
  enum class Work : std::uint8_t { kScout, kSurveyStart, kSurveyAll, kStage };

  Work work = Work::kScout;
  SourceSpec source;
  Shaping shaping;
  StagingOrders staging;
};

struct Answer {
  std::vector<std::pair<std::string, std::string>> warnings;  // Each with its topic.
  bool is_outdated = false;  // The split has shown something that the orders did not foresee.

  std::string report;  // A scout's.
  Surveyed surveyed;

  Digest fit{};  // As FitOf gives it for the plan that the rows were staged under.
  Tally tally;
  std::string parcel;
  std::vector<FittedTable> quarantined;
  std::string findings;
};

// With local paths made absolute, since other processes start elsewhere.
std::string PackOrders(Orders orders);
// Throws if they come from another version of Lade.
Orders UnpackOrders(const std::string& packed);
std::string PackAnswer(const Answer& answer);
Answer UnpackAnswer(const std::string& packed);

// Rows that were fitted to one plan serve another if these are equal.
Digest FitOf(const LoadPlan& plan);
Digest DigestOf(const Shaping& shaping);

}  // namespace lade
