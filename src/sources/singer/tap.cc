#include "sources/singer/tap.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <fstream>
#include <span>
#include <utility>

#include "base/error.h"
#include "base/limits.h"
#include "base/secrets.h"
#include "base/text.h"
#include "formats/json/json_view.h"
#include "io/child_process.h"
#include "io/temporary.h"

namespace lade::singer {
namespace {

namespace fs = std::filesystem;

// A command, and the files that it is passed. Those are in a folder that only this user can enter, while it lives.
class Invocation {
 public:
  explicit Invocation(std::vector<std::string> command) : command_(std::move(command)) {}

  void Pass(const std::string& name, const std::string& json) {
    if (json.empty()) return;
    const fs::path path = folder_.path() / (name + ".json");
    if (!(std::ofstream(path) << json << std::flush)) throw SystemError(path, "cannot write it");
    command_.insert(command_.end(), {"--" + name, path});
  }

  std::vector<std::string>& command() { return command_; }

 private:
  std::vector<std::string> command_;
  PrivateFolder folder_{TemporaryFolder(), "tap"};
};

std::string Explain(const ProcessOutcome& outcome) {
  constexpr size_t kMostLines = 5;
  constexpr size_t kMostLineBytes = 400;
  const std::vector<std::string> lines = Split(Trim(Redact(outcome.last_words)), '\n');
  std::string text = "it " + outcome.failure;
  for (const std::string& line : std::span(lines).last(std::min(lines.size(), kMostLines))) {
    if (!line.empty()) text.append("\n  ").append(CutAtCharacter(line, kMostLineBytes));
  }
  return text;
}

}  // namespace

Tap::Tap(const SingerSourceSpec& spec, fs::path folder)
    : spec_(spec), folder_(std::move(folder)), place_("tap " + spec.command[0]) {}

std::optional<Catalog> Tap::Discover() {
  Invocation invocation(spec_.command);
  invocation.Pass("config", spec_.config);
  invocation.command().emplace_back("--discover");
  std::string output;
  bool has_first_line = false;
  const ProcessOutcome outcome = RunProcess(invocation.command(), folder_, [&](std::string_view bytes) {
    output += bytes;
    if (bytes.find('\n') == std::string_view::npos || std::exchange(has_first_line, true)) {
      return output.size() < kMaxRecordBytes;
    }
    // A tap that ignores the flag has begun to sync.
    return json::At(json::Compact(output.substr(0, output.find('\n'))).value_or(""), "type").empty();
  });
  if (!outcome.failure.empty()) discovery_failure_ = Explain(outcome);
  return outcome.failure.empty() ? Catalog::Parse(output) : std::nullopt;
}

void Tap::Sync(const std::string& state, const std::string& catalog,
               const std::function<void(std::string_view)>& take) const {
  Invocation invocation(spec_.command);
  invocation.Pass("config", spec_.config);
  invocation.Pass("state", state);
  invocation.Pass("catalog", catalog);
  std::string line;
  int64_t number = 0;
  const auto end_line = [&] {
    ++number;
    const std::optional<std::string> message = json::Compact(line);
    try {
      if (message && message->starts_with('{')) {
        take(*message);
      } else if (!Trim(line).empty()) {
        throw Error({}, "it is no Singer message: " + Excerpt(Redact(line)), "make the tap log to standard error");
      }
    } catch (const Error& error) {
      throw error.At(fmt::format("{}, line {} of its output", place_, number));
    }
    line.clear();
  };
  const ProcessOutcome outcome = RunProcess(invocation.command(), folder_, [&](std::string_view bytes) {
    for (size_t end = bytes.find('\n'); end != std::string_view::npos; end = bytes.find('\n')) {
      line += bytes.substr(0, end);
      bytes.remove_prefix(end + 1);
      end_line();
    }
    line += bytes;
    if (line.size() > kMaxRecordBytes) throw Error(place_, "a message is over the limit of 256 MiB");
    return true;
  });
  if (!outcome.failure.empty()) throw Error(place_, Explain(outcome), "nothing was loaded; check its config");
  end_line();
}

}  // namespace lade::singer
