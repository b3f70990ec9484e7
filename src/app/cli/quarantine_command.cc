#include <fmt/format.h>

#include "app/calls.h"
#include "app/cli/commands.h"
#include "app/cli/output.h"
#include "app/result_json.h"
#include "base/text.h"
#include "destinations/sql/overview.h"
#include "destinations/sql/quarantine_table.h"

namespace lade::cli {
namespace {

// The record is spliced in as it is, so that its numbers keep their digits.
std::string AsJson(const QuarantinedRecord& record) {
  std::string text = Dump({{"id", record.id},
                           {"file", record.file},
                           {"rowNumber", record.row_number},
                           {"reason", record.reason},
                           {"superseded", record.is_superseded},
                           {"quarantinedAt", ReplaceAll(record.quarantined_at, " ", "T") + "Z"}});
  text.pop_back();
  return text + ",\"raw\":" + record.raw + "}";
}

std::string AsText(const QuarantinedRecord& record) {
  const std::string_view start = CutAtCharacter(record.raw, 400);
  return fmt::format("{}:{}: {}{}\n  {}{}\n", Printable(record.file), record.row_number, Printable(record.reason),
                     record.is_superseded ? " (superseded)" : "", Printable(start),
                     start.size() < record.raw.size() ? "..." : "");
}

void ReadRecords(const Arguments& arguments, const std::function<void(const QuarantinedRecord&)>& take) {
  if (const auto folder = FolderAt(arguments.target, config::Connections({}, arguments.environment))) {
    return folder->ReadQuarantine(arguments.operand, take);
  }
  const std::unique_ptr<Connection> connection = Visit(arguments);
  if (const std::optional<Quarantined> found = FindQuarantined(*connection, TableName::Parse(arguments.operand))) {
    QuarantineTable(*connection, found->job.table).Read(take);
  }
}

}  // namespace

int QuarantineListCommand(const Arguments& arguments) {
  const size_t limit = arguments.limit.value_or(arguments.json ? SIZE_MAX : 100);
  constexpr std::string_view kOpening = "{\"records\":[";
  size_t count = 0;
  ReadRecords(arguments, [&](const QuarantinedRecord& record) {
    if (arguments.json && count == 0) Print(kOpening);
    if (count++ < limit) Print(arguments.json ? (count == 1 ? "\n" : ",\n") + AsJson(record) : AsText(record));
  });
  if (arguments.json && count == 0) Print(kOpening);
  if (arguments.json) {
    Print(fmt::format("],\"count\":{}}}\n", count));
  } else {
    Print(fmt::format("{} in quarantine{}\n", Counted(static_cast<int64_t>(count), "record"),
                      count > limit ? "; --limit shows more" : ""));
  }
  return 0;
}

}  // namespace lade::cli
