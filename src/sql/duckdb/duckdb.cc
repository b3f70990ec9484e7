#include "sql/duckdb/duckdb.h"

#include <fmt/format.h>

#include "base/ordered_map.h"
#include "base/text.h"
#include "sql/duckdb/database_file.h"
#include "sql/duckdb/duckdb_connection.h"

namespace lade {
namespace duck {
namespace {

// Having the file is having every lock.
class FileConnection final : public DuckDbConnection {
 public:
  FileConnection(const std::shared_ptr<DatabaseFile>& file, const std::string& path)
      : DuckDbConnection({file, &file->database()}), file_(*file) {
    set_dialect(DuckDbDialect(NameAfter(path)));
  }

  void Commit() override { file_.Commit(session()); }

 protected:
  size_t InsertThreads() const override { return UsableCores(); }

 private:
  // The empty database that stands in for a missing file takes the name that the file would give.
  std::string NameAfter(const std::filesystem::path& file) {
    std::string name = QueryValue("SELECT current_database()").value_or("");
    std::string stem = Split(file.filename().string(), '.')[0];
    if (name != "memory" || stem.empty() || stem == name || stem == "main" || stem == "temp" || stem == "system") {
      return name;
    }
    session().Run(fmt::format("ATTACH ':memory:' AS {0}; USE {0}", Enclose(stem, '"')));
    return stem;
  }

  DatabaseFile& file_;
};

}  // namespace
}  // namespace duck

std::unique_ptr<Connection> ConnectToDuckDb(const ConnectionSpec& spec, const ConnectOptions& options) {
  return std::make_unique<duck::FileConnection>(duck::OpenFile(spec.url, options), spec.url);
}

}  // namespace lade
