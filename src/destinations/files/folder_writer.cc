#include "destinations/files/folder_writer.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/hash.h"
#include "destinations/files/family_parts.h"
#include "destinations/files/quarantine_file.h"
#include "io/packing.h"

namespace lade {
namespace {

// No glob for the folder's own files matches it.
std::string QuarantineKey(const FolderContext& context, const LoadPlan& plan) {
  return fmt::format("{}_quarantine/quarantine-{}-{}.{}", context.log.state_folder(), context.request.load_id,
                     Hex(HashOf(plan.tables[0].name.ToString())).substr(0, 8),
                     context.spec.writing.format == FileFormat::kJsonLines ? "ndjson" : "jsonl");
}

class FolderWriter : public TableWriter {
 public:
  FolderWriter(const FolderContext& context, const LoadPlan& plan, StoredFamily& written)
      : context_(context),
        plan_(plan),
        parts_(context, plan, {}),
        written_(written),
        quarantine_(context.log.BeginWriting(), QuarantineKey(context, plan)),
        adopted_(plan.tables.size()) {}

  std::unique_ptr<EncodedBlock> Encode(FittedBlock block) const override { return parts_.Encode(std::move(block)); }

  void Adopt(const std::vector<std::string>& parcels) override {
    for (const std::string& packed : parcels) {
      const auto parcel = Unpack<FolderParcel>(packed);
      for (size_t i = 0; i < adopted_.size(); ++i) std::ranges::copy(parcel.at(i), std::back_inserter(adopted_[i]));
    }
  }

  void Write(std::unique_ptr<EncodedBlock> block) override try {
    auto& encoded = static_cast<FamilyParts::Block&>(*block);
    parts_.Write(encoded);
    quarantine_.Append(encoded.quarantine);
  } catch (const Error&) {
    context_.log.RefuseIfAbandoned();
    throw;
  }

  std::vector<TableResult> Finish(std::vector<std::string>& warnings) override try {
    std::vector<TableResult> results;
    for (size_t i = 0; i < plan_.tables.size(); ++i) {
      const TablePlan& table = plan_.tables[i];
      std::vector<StoredFile>& files = written_.files[table.name.name] =
          parts_.Finish(i, adopted_[i].empty() && (plan_.job.Empties() || !table.existing));
      std::ranges::move(adopted_[i], std::back_inserter(files));
      if (i > 0 && files.empty() && !plan_.job.Empties()) continue;
      TableResult& result = results.emplace_back(TableResult{.name = table.name, .mode = plan_.job.mode});
      result.files = {.path = AddressOf(parts_.folders().FolderOf(i)), .count = std::ssize(files)};
      for (const StoredFile& file : files) {
        result.rows += file.rows;
        result.files->bytes += file.bytes;
      }
    }
    if (const std::optional<StoredFile> file = quarantine_.Publish()) {
      written_.quarantine = {*file};
      results[0].files->quarantine = AddressOf(file->key);
    }
    written_.shape = parts_.folders().shape();
    std::ranges::copy(parts_.folders().warnings(), std::back_inserter(warnings));
    return results;
  } catch (const Error&) {
    context_.log.RefuseIfAbandoned();
    throw;
  }

 private:
  std::string AddressOf(const std::string& key) const { return context_.store.Address(context_.spec.key + key); }

  FolderContext context_;
  const LoadPlan& plan_;
  FamilyParts parts_;
  StoredFamily& written_;
  QuarantineFile quarantine_;
  FolderParcel adopted_;
};

}  // namespace

std::unique_ptr<TableWriter> OpenFolderWriter(const FolderContext& context, const LoadPlan& plan,
                                              StoredFamily& written) {
  return std::make_unique<FolderWriter>(context, plan, written);
}

}  // namespace lade
