#include <arrow/memory_pool.h>
#include <malloc.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <thread>

#include "app/cli/commands.h"
#include "app/cli/output.h"
#include "app/cli/report.h"
#include "app/tasks/task.h"
#include "base/environment.h"
#include "base/error.h"
#include "base/interrupt.h"

namespace lade::cli {
namespace {

// The first signal asks for a rollback. A second ends the process at once, which is as safe as any crash.
void WatchSignals() {
  static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
  static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::thread([signals] {
    int received = 0;
    sigwait(&signals, &received);
    std::thread(RequestInterrupt).detach();
    sigwait(&signals, &received);
    _exit(1);
  }).detach();
}

// Each block takes and frees a few megabytes. Returning them to the kernel every time costs more than parsing them.
void KeepFreedMemory() {
  // NOLINTBEGIN(concurrency-mt-unsafe): no other thread has started.
  mallopt(M_MMAP_THRESHOLD, 16 << 20);
  mallopt(M_TRIM_THRESHOLD, 64 << 20);
  // NOLINTEND(concurrency-mt-unsafe)
}

// Arrow's own choice, mimalloc, creeps up over a long load. Only a variable chooses another, and Arrow reads it once.
void ChooseArrowAllocator() {
  constexpr const char* kVariable = "ARROW_DEFAULT_MEMORY_POOL";
  if (Environment(kVariable) || std::ranges::count(arrow::SupportedMemoryBackendNames(), "jemalloc") == 0) return;
  // NOLINTBEGIN(concurrency-mt-unsafe): no other thread has started.
  setenv(kVariable, "jemalloc", 1);
  arrow::default_memory_pool();
  unsetenv(kVariable);
  // NOLINTEND(concurrency-mt-unsafe)
}

int Dispatch(const Arguments& arguments) {
  switch (arguments.command) {
    case Command::kLoad: return LoadCommand(arguments);
    case Command::kRun:
    case Command::kPlan: return RunCommand(arguments);
    case Command::kApprove: return ApproveCommand(arguments);
    case Command::kVerify: return VerifyCommand(arguments);
    case Command::kRewind: return RewindCommand(arguments);
    case Command::kDropSlot: return DropSlotCommand(arguments);
    case Command::kSql: return SqlCommand(arguments);
    case Command::kStatus: return StatusCommand(arguments);
    case Command::kDeadLetterList: return DeadLetterListCommand(arguments);
    case Command::kDeadLetterReplay: return DeadLetterReplayCommand(arguments);
    case Command::kQuarantineList: return QuarantineListCommand(arguments);
    case Command::kQuarantineReplay: return ReplayCommand(arguments);
    case Command::kVacuum: return VacuumCommand(arguments);
    case Command::kCompact: return CompactCommand(arguments);
    case Command::kConnectionAdd: return ConnectionAddCommand(arguments);
    case Command::kConnectionList: return ConnectionListCommand(arguments);
    case Command::kConnectionTest: return ConnectionTestCommand(arguments);
    case Command::kConnectionRemove: return ConnectionRemoveCommand(arguments);
    case Command::kServe: server::Serve(arguments.server); return 0;
  }
  return 2;
}

int Main(std::span<char*> words) {
  RunResult failure{.status = Status::kFailed};
  try {
    if (words.size() == 2 && words[1] == tasks::kTaskCommand) return tasks::TaskMain();
    const std::optional<Arguments> arguments = ParseArguments(words);
    const int code = arguments ? Dispatch(*arguments) : 0;
    FlushOutput();
    return code;
  } catch (const Error& error) {
    failure.error = error;
  } catch (const std::exception& problem) {
    failure.error = Error({}, problem.what());
  }
  return Report(failure, {.json = std::ranges::count(words, std::string_view("--json")) > 0});
}

}  // namespace
}  // namespace lade::cli

int main(int argc, char** argv) try {
  lade::cli::KeepFreedMemory();
  lade::cli::ChooseArrowAllocator();
  lade::cli::WatchSignals();
  return lade::cli::Main({argv, static_cast<size_t>(argc)});
} catch (...) {
  return 1;  // Even the error could not be printed.
}
