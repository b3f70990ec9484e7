#include "formats/parquet/wide_file.h"

#include <arrow/api.h>
#include <arrow/array/concatenate.h>
#include <arrow/extension/json.h>
#include <arrow/extension/uuid.h>
#include <arrow/io/memory.h>
#include <arrow/json/from_string.h>
#include <fmt/format.h>
#include <gtest/gtest.h>
#include <parquet/arrow/writer.h>

#include <thread>

#include "base/error.h"

namespace lade {
namespace {

using Rows = std::shared_ptr<arrow::RecordBatch>;
using Properties = std::shared_ptr<parquet::WriterProperties>;

// More than a page holds, and more distinct values than a dictionary does.
constexpr int kRows = 24'000;
constexpr int64_t kEnoughMemory = int64_t{1} << 30U;

std::shared_ptr<arrow::Array> Column(const std::shared_ptr<arrow::DataType>& type, std::string_view item) {
  std::string items = "[null";
  for (int row = 1; row < kRows; ++row) items += "," + fmt::format(fmt::runtime(item), row, row % 7);
  return Unwrap(arrow::json::ArrayFromJSONString(type, items + "]"));
}

// Columns of several leaves lie at the start, in the middle and at the end of a band.
Rows EveryKind() {
  const auto place = arrow::struct_({{"lat", arrow::float64()}, {"tags", arrow::list(arrow::utf8())}});
  const arrow::ArrayVector kinds = {
      Column(place, R"({{"lat": {0}.5, "tags": ["a", null, "{1}"]}})"),
      Column(arrow::int64(), "{0}"),
      Column(arrow::int16(), "{1}"),
      Column(arrow::utf8(), R"("note {0}")"),
      Column(arrow::map(arrow::utf8(), arrow::int32()), R"([["k", {1}]])"),
      Column(arrow::boolean(), "true"),
      Column(arrow::float64(), "null"),
      Column(arrow::decimal128(9, 2), R"("{0}.25")"),
      Column(arrow::decimal128(30, 2), R"("{0}.25")"),
      Column(arrow::timestamp(arrow::TimeUnit::NANO, "UTC"), "{0}"),
      Column(arrow::duration(arrow::TimeUnit::MICRO), "{0}"),
      arrow::ExtensionType::WrapArray(arrow::extension::json(), Column(arrow::utf8(), R"("[{1}]")")),
      arrow::ExtensionType::WrapArray(arrow::extension::uuid(), Column(arrow::fixed_size_binary(16), R"("{0:016}")")),
  };
  arrow::FieldVector fields;
  arrow::ArrayVector columns;
  for (size_t i = 0; i < (3 * kinds.size()) + 1; ++i) {
    const auto id = arrow::key_value_metadata({"PARQUET:field_id"}, {std::to_string(i + 1)});
    columns.push_back(kinds[i % kinds.size()]);
    fields.push_back(arrow::field(fmt::format("c{}", i), columns.back()->type(), true, id));
  }
  return arrow::RecordBatch::Make(arrow::schema(fields), kRows, columns);
}

std::string ByArrow(const arrow::Schema& schema, const std::vector<Rows>& groups, const Properties& properties,
                    bool stores_schema) {
  const auto file = Unwrap(arrow::io::BufferOutputStream::Create());
  parquet::ArrowWriterProperties::Builder conversion;
  if (stores_schema) conversion.store_schema();
  const auto writer = Unwrap(
      parquet::arrow::FileWriter::Open(schema, arrow::default_memory_pool(), file, properties, conversion.build()));
  for (const Rows& group : groups) {
    Check(writer->NewRowGroup());
    for (const auto& column : group->columns()) Check(writer->WriteColumnChunk(*column));
  }
  Check(writer->Close());
  return Unwrap(file->Finish())->ToString();
}

std::string ByLade(const arrow::Schema& schema, const std::vector<Rows>& groups, const Properties& properties,
                   bool stores_schema, int64_t memory_bytes) {
  constexpr int64_t kBatchRows = 5'000;
  std::string bytes;
  const auto sink = std::make_shared<ParquetSink>([&, caller = std::this_thread::get_id()](std::string_view more) {
    EXPECT_EQ(std::this_thread::get_id(), caller);
    bytes += more;
  });
  const auto file = OpenWideFile(sink, schema, properties, stores_schema, memory_bytes);
  for (const Rows& group : groups) {
    if (&group != groups.data()) file->EndGroup();
    for (int64_t row = 0; row < group->num_rows(); row += kBatchRows) file->Add(*group->Slice(row, kBatchRows), 1);
  }
  file->Close();
  return bytes;
}

// Not EXPECT_EQ, which would print megabytes.
void ExpectArrowsBytes(const Rows& rows, const std::vector<Rows>& groups, const Properties& properties,
                       bool stores_schema, int64_t memory_bytes) {
  EXPECT_TRUE(ByLade(*rows->schema(), groups, properties, stores_schema, memory_bytes) ==
              ByArrow(*rows->schema(), groups, properties, stores_schema));
}

TEST(WideFile, HasTheBytesOfArrowsWriterWithEveryCodec) {
  const Rows rows = EveryKind();
  for (const Compression codec : {Compression::kNone, Compression::kSnappy, Compression::kGzip, Compression::kZstd}) {
    SCOPED_TRACE(static_cast<int>(codec));
    ExpectArrowsBytes(rows, {rows, rows->Slice(0, 3)}, ParquetProperties(codec), false, kEnoughMemory);
  }
}

TEST(WideFile, HasThemAfterItsRowsWaitedOnDisk) {
  const Rows rows = EveryKind();
  ExpectArrowsBytes(rows, {rows, rows}, ParquetProperties(Compression::kSnappy), true, 30'000);
}

TEST(WideFile, HasThemWithoutSomeStatistics) {
  const Rows rows = EveryKind();
  parquet::WriterProperties::Builder properties(*ParquetProperties(Compression::kSnappy));
  properties.disable_statistics("c1")->disable_write_page_index("c1")->disable_statistics("c3");
  ExpectArrowsBytes(rows, {rows}, properties.build(), false, kEnoughMemory);
}

TEST(WideFile, HasThemWithoutRows) {
  ExpectArrowsBytes(EveryKind(), {}, ParquetProperties(Compression::kSnappy), true, kEnoughMemory);
}

TEST(WideFile, PassesOnTheSinksOwnErrorFromAnywhereInTheFile) {
  struct DiskFull : std::exception {};
  const Rows rows = EveryKind()->Slice(0, 1000);
  const Properties properties = ParquetProperties(Compression::kSnappy);
  const size_t whole = ByLade(*rows->schema(), {rows}, properties, false, kEnoughMemory).size();
  for (const size_t room : {size_t{0}, size_t{10}, whole / 2, whole - 1}) {
    const auto sink = std::make_shared<ParquetSink>([left = room](std::string_view more) mutable {
      if (more.size() > left) throw DiskFull();
      left -= more.size();
    });
    const auto write = [&] {
      const auto file = OpenWideFile(sink, *rows->schema(), properties, false, kEnoughMemory);
      file->Add(*rows, 1);
      file->Close();
    };
    EXPECT_THROW(write(), DiskFull) << room;
  }
}

}  // namespace
}  // namespace lade
