#include "destinations/relay_depot.h"

#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>
#include <arrow/util/compression.h>
#include <fmt/format.h>

#include "base/arrow_status.h"
#include "base/error.h"
#include "base/hash.h"
#include "base/interrupt.h"
#include "base/ordered_map.h"
#include "destinations/files/new_objects.h"
#include "io/packing.h"

namespace lade {
namespace {

// The number is the version of what lies beneath: objects named LOAD-TAG. The folder goes once it is empty.
constexpr std::string_view kFolder = "_lade_relay_1/";

struct Frame {
  int64_t stored_bytes = 0;
  int64_t bytes = 0;
};

struct Parcel {
  std::string key;
  std::vector<Frame> frames;  // One for each block.
};

struct PackedBlock : EncodedBlock {
  std::string stored;
  int64_t bytes = 0;
};

arrow::util::Codec& Codec() {
  static const auto lz4 = Unwrap(arrow::util::Codec::Create(arrow::Compression::LZ4_FRAME));
  return *lz4;
}

class RelayWriter : public SplitWriter {
 public:
  RelayWriter(ObjectStore& store, std::string key)
      : parcel_{std::move(key)}, upload_(store.Create(parcel_.key, IfExists::kReplace)) {}

  std::unique_ptr<EncodedBlock> Encode(FittedBlock block) const override {
    const std::string bytes = Pack(block.tables);
    const auto* data = reinterpret_cast<const uint8_t*>(bytes.data());
    auto packed = std::make_unique<PackedBlock>();
    packed->bytes = std::ssize(bytes);
    std::string& out = packed->stored;
    out.resize(static_cast<size_t>(Codec().MaxCompressedLen(packed->bytes, data)));
    out.resize(static_cast<size_t>(
        Unwrap(Codec().Compress(packed->bytes, data, std::ssize(out), reinterpret_cast<uint8_t*>(out.data())))));
    return packed;
  }

  void Write(std::unique_ptr<EncodedBlock> block) override {
    const auto& packed = static_cast<const PackedBlock&>(*block);
    upload_->Write(packed.stored);
    parcel_.frames.push_back({std::ssize(packed.stored), packed.bytes});
  }

  std::string Finish() override {
    upload_->Finish();
    return Pack(parcel_);
  }

 private:
  Parcel parcel_;
  std::unique_ptr<Upload> upload_;
};

class RelayDepot : public Depot {
 public:
  RelayDepot(const StorePath& folder, std::string load_id)
      : store_(OpenStore(folder.connection)),
        folder_(folder.key + std::string(kFolder)),
        load_id_(std::move(load_id)) {}

  std::unique_ptr<SplitWriter> Stage(const LoadPlan& /*plan*/, const Attempt& attempt) override {
    return std::make_unique<RelayWriter>(*store_, fmt::format("{}{}-{}", folder_, load_id_, attempt.tag));
  }

  void Deliver(const std::vector<std::string>& parcels, TableWriter& writer) override {
    for (const std::string& parcel : parcels) Forward(Unpack<Parcel>(parcel), writer);
  }

  void Clear() override {
    const auto is_over = [&](const std::string& key) {
      const std::string load = key.substr(key.rfind('/') + 1, load_id_.size());
      return load == load_id_ || IsIdOlderThan(load, kLongestSpreadLoad);
    };
    store_->DropUnfinished(folder_, Depth::kOneLevel, is_over);
    std::vector<std::string> keys;
    store_->Visit(folder_, Depth::kOneLevel, [&](const ObjectInfo& object) {
      if (is_over(object.key)) keys.push_back(object.key);
    });
    DeleteAll(*store_, {}, keys);
  }

 private:
  void Forward(const Parcel& parcel, TableWriter& writer) const {
    using Stored = std::shared_ptr<arrow::Buffer>;
    const std::optional<ObjectInfo> object = store_->Stat(parcel.key);
    if (!object) {
      throw Error(store_->Address(parcel.key), "an executor has staged rows there, and the driver does not find them",
                  "give `staging` a store, or a folder that every machine has under the same path");
    }
    const auto file = store_->Open(*object);
    size_t next = 0;
    int64_t position = 0;
    const auto read = [&]() -> std::optional<Stored> {
      if (next == parcel.frames.size()) return std::nullopt;
      const int64_t bytes = parcel.frames[next++].stored_bytes;
      return Unwrap(file->ReadAt(std::exchange(position, position + bytes), bytes));
    };
    const auto encode = [&](const Stored& stored, size_t index) {
      std::string bytes(static_cast<size_t>(parcel.frames[index].bytes), '\0');
      Unwrap(Codec().Decompress(stored->size(), stored->data(), std::ssize(bytes),
                                reinterpret_cast<uint8_t*>(bytes.data())));
      return writer.Encode({Unpack<std::vector<FittedTable>>(bytes)});
    };
    OrderedMap<Stored, std::unique_ptr<EncodedBlock>> blocks(read, encode, UsableCores());
    while (std::optional<std::unique_ptr<EncodedBlock>> block = blocks.Next()) {
      ThrowIfInterrupted();
      writer.Write(std::move(*block));
    }
  }

  std::shared_ptr<ObjectStore> store_;
  std::string folder_;
  std::string load_id_;
};

}  // namespace

std::unique_ptr<Depot> MakeRelayDepot(const StorePath& folder, const std::string& load_id) {
  return std::make_unique<RelayDepot>(folder, load_id);
}

}  // namespace lade
