#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "destinations/lake/iceberg/home.h"
#include "destinations/lake/iceberg/rest_client.h"

namespace lade::lake::iceberg {

// One namespace of a REST catalog. It must outlive the homes that it gives.
class RestCatalog {
 public:
  RestCatalog(ConnectionSpec connection, std::shared_ptr<ObjectStore> store, std::vector<std::string> levels);

  // `folder` is the key in the connected store to ask for, if the table has to be created.
  std::unique_ptr<Home> HomeOf(const std::string& name, const std::string& folder);
  std::vector<std::string> Tables();
  // Glue or S3 Tables, which have only names in lower case, and no drafts.
  bool chooses_location() const { return chooses_location_; }
  bool IsAmazons() const { return client_.signing_name() == "glue" || client_.signing_name() == "s3tables"; }

 private:
  class TableHome;

  std::string NamespacePath();
  void RequireNamespace();
  std::vector<std::string> ListedTables();
  std::string NameInCatalog(const std::string& name);
  bool RenamesControlTables();

  ConnectionSpec connection_;
  std::shared_ptr<ObjectStore> store_;
  std::vector<std::string> levels_;
  RestClient client_;
  bool chooses_location_;
  bool follows_tables_;  // To any bucket.
  bool leases_commits_;
  bool vends_;
  std::atomic<bool> has_drafts_;
  std::atomic<bool> has_namespace_ = false;
  std::once_flag has_chosen_names_;
  bool renames_ = false;
};

}  // namespace lade::lake::iceberg
