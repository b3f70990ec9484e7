#include "destinations/lake/iceberg/iceberg.h"

#include "base/error.h"
#include "destinations/lake/iceberg/folder_home.h"
#include "destinations/lake/iceberg/iceberg_table.h"
#include "destinations/lake/iceberg/rest_catalog.h"

namespace lade::lake::iceberg {
namespace {

class IcebergFormat : public TableFormat {
 public:
  IcebergFormat(ConnectionSpec connection, std::shared_ptr<ObjectStore> store,
                const std::optional<CatalogTable>& catalog)
      : connection_(std::move(connection)), store_(std::move(store)) {
    if (connection_.kind == "sftp") {
      throw UsageError(store_->Address(""), "an Iceberg table cannot be on SFTP, where no engine would find its files",
                       "use a local folder, S3, Azure or GCS");
    }
    if (catalog) catalog_.emplace(connection_, store_, catalog->levels);
    traits_.lower_case_tables = catalog_ && catalog_->IsAmazons();
    traits_.chooses_places = catalog_ && catalog_->chooses_location();
  }

  const FormatTraits& traits() const override { return traits_; }
  std::string TypeName(const Field& field) const override { return SpellType(field); }

  Type StoredAs(const Type& type) const override {
    // Athena's Iceberg tables have no UUIDs.
    const bool lacks_it = type.kind == Kind::kUuid && catalog_ && catalog_->IsAmazons();
    return lacks_it ? Type::Of(Kind::kText) : StoredType(type);
  }

  bool WidensInPlace(const Type& from, const Type& to) const override {
    if (from.kind == Kind::kDecimal && to.kind == Kind::kDecimal) {
      return from.scale == to.scale && from.precision <= to.precision;
    }
    return from == to || (from.kind == Kind::kInt32 && to.kind == Kind::kInt64) ||
           (from.kind == Kind::kFloat && to.kind == Kind::kDouble);
  }

  std::unique_ptr<Table> Open(const std::string& name, const std::string& folder) override {
    return MakeTable(catalog_ ? catalog_->HomeOf(name, folder) : MakeFolderHome(connection_, store_, folder));
  }

  std::optional<std::vector<std::string>> CatalogTables() override {
    return catalog_ ? std::optional(catalog_->Tables()) : std::nullopt;
  }

 private:
  ConnectionSpec connection_;
  std::shared_ptr<ObjectStore> store_;
  std::optional<RestCatalog> catalog_;
  FormatTraits traits_ = IcebergTraits();
};

}  // namespace

const FormatTraits& IcebergTraits() {
  static const FormatTraits traits{
      .name = "Iceberg",
      .data_folder = "data/",
      .files_hold_partitions = true,
      .finds_columns_by_id = true,
      .holds_empty_partition = true,
      .partition_kinds = {Kind::kText, Kind::kInt16, Kind::kInt32, Kind::kInt64, Kind::kDate, Kind::kBoolean}};
  return traits;
}

std::unique_ptr<TableFormat> MakeFormat(const ConnectionSpec& connection, std::shared_ptr<ObjectStore> store,
                                        const std::optional<CatalogTable>& catalog) {
  return std::make_unique<IcebergFormat>(connection, std::move(store), catalog);
}

}  // namespace lade::lake::iceberg
