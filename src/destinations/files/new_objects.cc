#include "destinations/files/new_objects.h"

#include <algorithm>

#include "base/error.h"
#include "base/ordered_map.h"

namespace lade {

void DeleteAll(ObjectStore& store, const std::string& folder, const std::vector<std::string>& keys) {
  constexpr size_t kMostRequests = 8;
  if (keys.empty()) return;
  OrderedMap<size_t, bool> deletions(
      CountTo(keys.size()),
      [&](size_t i, size_t) {
        store.Delete(folder + keys[i]);
        return true;
      },
      std::min(1 + (keys.size() / kMostRequests), kMostRequests));
  while (deletions.Next()) {
  }
}

std::unique_ptr<Upload> NewObjects::Create(const std::string& key) {
  return store_.Create(folder_ + key, IfExists::kReplace);
}

void NewObjects::Publish(const std::string& key, Upload& upload) try {
  {
    // First, since a failure does not prove that the object is not there.
    const std::scoped_lock lock(mutex_);
    keys_.push_back(key);
  }
  upload.Finish();
} catch (const Error& error) {
  const std::scoped_lock lock(mutex_);
  is_in_doubt_ = is_in_doubt_ || error.kind() != ErrorKind::kFailed;
  throw;
}

bool NewObjects::Discard() {
  const std::scoped_lock lock(mutex_);
  DeleteAll(store_, folder_, keys_);
  keys_.clear();
  return !is_in_doubt_;
}

NewFile::NewFile(NewObjects& objects, std::string key, const Encoder& encoder)
    : objects_(objects),
      file_{std::move(key)},
      upload_(objects.Create(file_.key)),
      writer_(encoder.Open([this](std::string_view bytes) {
        upload_->Write(bytes);
        file_.bytes += std::ssize(bytes);
      })) {}

void NewFile::Append(const EncodedRows& encoded, int64_t rows) {
  writer_->Append(encoded);
  file_.rows += rows;
}

}  // namespace lade
