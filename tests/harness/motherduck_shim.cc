// Stands in for MotherDuck's extension. Preloaded, it comes between Lade and two of DuckDB's functions, and makes
// md:NAME the file $MOTHERDUCK_FOLDER/NAME.duckdb, which one process has at a time.
//
// Each statement is added to the folder's `log`. FAULT_KIND, FAULT_STEP and FAULT_MOMENT strike one of them, and the
// first MOTHERDUCK_CONFLICTS tries to take the turn fail as if another client had it.

#include <dlfcn.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <fstream>
#include <string>
#include <string_view>
#include <thread>

namespace {

using Function = int (*)(void* connection, const char* sql, void* out);

constexpr const char* kNothing = "SELECT 1";
constexpr const char* kLostConnection = "SELECT error('the connection was lost')";

Function query = nullptr;
Function prepare = nullptr;

std::string Variable(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): nothing sets these.
  return value == nullptr ? "" : value;
}

void Log(const std::string& entry) {
  std::ofstream(Variable("MOTHERDUCK_FOLDER") + "/log", std::ios::app) << entry << '\0';
}

std::string Attach(void* connection, const std::string& sql) {
  const std::string start = "SET motherduck_token = '" + Variable("MOTHERDUCK_VALID_TOKEN") + "'; ATTACH 'md:";
  if (!sql.starts_with(start)) return "SELECT error($$Your request is not authenticated: " + sql + "$$)";
  const std::string name = sql.substr(start.size(), sql.size() - start.size() - 1);
  const std::string path = Variable("MOTHERDUCK_FOLDER") + "/" + name + ".duckdb";
  if (access(path.c_str(), F_OK) != 0) return "SELECT error('no database of that name')";
  // DuckDB refuses a file that another process has open. If that lasts a minute, Lade gets the error.
  std::string attach = "ATTACH '" + path + "' AS \"" + name + "\"";
  for (int tries = 0; tries < 3000; ++tries) {
    if (query(connection, attach.c_str(), nullptr) == 0) return kNothing;
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  return attach;
}

std::string Translate(void* connection, const std::string& sql) {
  static std::atomic<long> conflicts = std::strtol(Variable("MOTHERDUCK_CONFLICTS").c_str(), nullptr, 10);
  if (sql == "INSTALL motherduck; LOAD motherduck") return kNothing;
  if (sql.starts_with("SET motherduck_token")) return Attach(connection, sql);
  // Within a transaction, this gives an error of the same type.
  const bool takes_turn = sql.starts_with("UPDATE") && sql.find("'_ingest_lock'") != std::string::npos;
  return takes_turn && conflicts-- > 0 ? "BEGIN" : sql;
}

int Run(Function function, void* connection, const char* given, void* out) {
  static std::atomic<int> steps = 0;
  const std::string sql = Translate(connection, given);
  Log(given);
  if (std::to_string(steps++) != Variable("FAULT_STEP")) return function(connection, sql.c_str(), out);
  Log("struck");
  const std::string kind = Variable("FAULT_KIND");
  if (kind == "interrupt") {
    kill(getpid(), SIGINT);
    return function(connection, sql.c_str(), out);
  }
  if (Variable("FAULT_MOMENT") == "after") query(connection, sql.c_str(), nullptr);
  if (kind == "kill") kill(getpid(), SIGKILL);
  query(connection, "ROLLBACK", nullptr);
  return function(connection, kLostConnection, out);
}

int Query(void* connection, const char* sql, void* out) { return Run(query, connection, sql, out); }
int Prepare(void* connection, const char* sql, void* out) { return Run(prepare, connection, sql, out); }

}  // namespace

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's names are reserved.
extern "C" void* dlsym(void* library, const char* name) noexcept {
  // Not static: ThreadSanitizer calls this before it is ready for a static's guard.
  const auto real = reinterpret_cast<decltype(&dlsym)>(dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.2.5"));
  void* found = real(library, name);
  const bool is_query = std::string_view(name) == "duckdb_query";
  if (!is_query && std::string_view(name) != "duckdb_prepare") return found;
  (is_query ? query : prepare) = reinterpret_cast<Function>(found);
  return reinterpret_cast<void*>(is_query ? Query : Prepare);
}
