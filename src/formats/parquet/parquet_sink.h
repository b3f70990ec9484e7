#pragma once

#include <arrow/io/interfaces.h>
#include <parquet/exception.h>
#include <parquet/properties.h>

#include <exception>
#include <memory>

#include "base/arrow_status.h"
#include "formats/file_writer.h"

namespace lade {

// How Lade writes every Parquet file.
std::shared_ptr<parquet::WriterProperties> ParquetProperties(Compression compression);

// Keeps the sink's exception aside, so that it reaches the user whole rather than as a status message.
// NOLINTNEXTLINE(misc-multiple-inheritance): the several bases are Arrow's own.
class ParquetSink : public arrow::io::OutputStream {
 public:
  explicit ParquetSink(ByteSink sink) : sink_(std::move(sink)) {}

  using OutputStream::Write;
  arrow::Status Write(const void* data, int64_t size) override try {
    if (closed()) return arrow::Status::IOError("the file was abandoned");
    sink_({static_cast<const char*>(data), static_cast<size_t>(size)});
    position_ += size;
    return arrow::Status::OK();
  } catch (...) {
    failure_ = std::current_exception();
    return arrow::Status::IOError("the file cannot be written");
  }

  arrow::Result<int64_t> Tell() const override { return position_; }
  bool closed() const override { return !sink_ || failure_; }
  arrow::Status Close() override {
    sink_ = nullptr;
    return arrow::Status::OK();
  }

  void Expect(const arrow::Status& status) const {
    if (failure_) std::rethrow_exception(failure_);
    Check(status);
  }

  // For those of Parquet's calls that throw.
  template <typename Work>
  auto Attempt(const Work& work) const try {
    return work();
  } catch (const parquet::ParquetException& error) {
    if (failure_) std::rethrow_exception(failure_);
    throw Error({}, error.what());
  }

 private:
  ByteSink sink_;
  int64_t position_ = 0;
  std::exception_ptr failure_;
};

}  // namespace lade
