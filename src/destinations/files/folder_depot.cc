#include "destinations/files/folder_depot.h"

#include <fmt/format.h>

#include "base/hash.h"
#include "destinations/files/family_parts.h"
#include "destinations/files/file_destination.h"
#include "io/packing.h"
#include "io/store/stores.h"

namespace lade {
namespace {

class FolderSplitWriter : public SplitWriter {
 public:
  FolderSplitWriter(const FileTargetSpec& spec, ObjectStore& store, const LoadRequest& request, const LoadPlan& plan,
                    const Attempt& attempt)
      : tables_(plan.tables.size()),
        log_(store, spec.key, request),
        parts_({spec, store, request, log_}, plan, fmt::format("{:06}-{:x}-", attempt.split, attempt.tag)) {}

  std::unique_ptr<EncodedBlock> Encode(FittedBlock block) const override { return parts_.Encode(std::move(block)); }
  void Write(std::unique_ptr<EncodedBlock> block) override { parts_.Write(static_cast<FamilyParts::Block&>(*block)); }

  std::string Finish() override {
    FolderParcel parcel;
    for (size_t i = 0; i < tables_; ++i) parcel.push_back(parts_.Finish(i, false));
    log_.HandOver();
    return Pack(parcel);
  }

 private:
  size_t tables_;
  ManifestLog log_;
  FamilyParts parts_;
};

class FolderDepot : public Depot {
 public:
  FolderDepot(const TargetSpec& target, LoadRequest request)
      : spec_(*target.files), store_(OpenStore(target.connection)), request_(std::move(request)) {
    request_.dry_run = true;  // Tidying up after other loads is left to the one that commits.
  }

  void Restore(Capabilities& capabilities) override { capabilities = FileCapabilities(spec_); }

  std::unique_ptr<SplitWriter> Stage(const LoadPlan& plan, const Attempt& attempt) override {
    return std::make_unique<FolderSplitWriter>(spec_, *store_, request_, plan, attempt);
  }

  // A commit may still be on its way, so it is barred before any file goes.
  void Clear() override {
    const LoadRequest barring{.pipeline = request_.pipeline, .load_id = NewId(), .warn = request_.warn};
    ManifestLog(*store_, spec_.key, barring).Abandon(request_.load_id);
  }

 private:
  FileTargetSpec spec_;
  std::shared_ptr<ObjectStore> store_;
  LoadRequest request_;
};

}  // namespace

std::unique_ptr<Depot> MakeFolderDepot(const TargetSpec& target, LoadRequest request) {
  return std::make_unique<FolderDepot>(target, std::move(request));
}

}  // namespace lade
