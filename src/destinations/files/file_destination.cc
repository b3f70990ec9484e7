#include "destinations/files/file_destination.h"

#include "base/error.h"
#include "base/limits.h"
#include "base/text.h"
#include "destinations/files/file_load.h"
#include "destinations/files/hive.h"
#include "destinations/files/table_signs.h"
#include "io/store/stores.h"

namespace lade {
namespace {

// No version of the table would hold the files, and its vacuum would delete them.
void RefuseLakeTable(ObjectStore& store, const std::string& folder) {
  if (const std::string format(LakeFormatAt(store, folder)); !format.empty()) {
    throw UsageError(store.Address(folder), "it is a lake table, whose readers would not see plain files",
                     "give --format " + format + ", or another folder");
  }
}

class FileDestination : public Destination {
 public:
  explicit FileDestination(const TargetSpec& target)
      : spec_(*target.files), store_(OpenStore(target.connection)), capabilities_(FileCapabilities(spec_)) {}

  const Capabilities& capabilities() override { return capabilities_; }
  std::string DefaultSchema() override { return {}; }

  std::unique_ptr<Load> Begin(const LoadRequest& request) override {
    if (spec_.form == FileTargetSpec::Form::kFolder) RefuseLakeTable(*store_, spec_.key);
    return (spec_.form == FileTargetSpec::Form::kFolder ? BeginFolderLoad : BeginExport)(spec_, *store_, request);
  }

 private:
  FileTargetSpec spec_;
  std::shared_ptr<ObjectStore> store_;
  Capabilities capabilities_;
};

}  // namespace

Capabilities FileCapabilities(const FileTargetSpec& spec) {
  constexpr int kMostTextDigits = 1000;
  const bool is_parquet = spec.writing.format == FileFormat::kParquet;
  // Parquet has wider decimals, but common readers round those to doubles.
  Capabilities capabilities{.name = is_parquet ? "Parquet" : std::string(NameOf(spec.writing.format)),
                            .max_name_bytes = 1024,
                            .max_columns = kMaxColumns + 16,  // Lade's own are not the source's.
                            .max_decimal_digits = is_parquet ? kMaxPackedDigits : kMostTextDigits,
                            .timestamp_digits = kNanosecondDigits,
                            .clock_digits = kNanosecondDigits,
                            .holds_nested = is_parquet,
                            .first_year = -290'307,
                            .last_date_year = 5'877'641,
                            .last_timestamp_year = 294'246,
                            .unbounded_decimals = !is_parquet};
  for (const std::string& column : spec.partition_by) {
    capabilities.text_checks[FoldName(column)] = [column](std::string_view text) {
      return WhyNoPartition(column, text);
    };
  }
  return capabilities;
}

std::unique_ptr<Destination> MakeFileDestination(const TargetSpec& target) {
  return std::make_unique<FileDestination>(target);
}

}  // namespace lade
