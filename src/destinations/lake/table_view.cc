#include "destinations/lake/table_view.h"

#include <arrow/record_batch.h>

#include <algorithm>

#include "destinations/lake/file_scan.h"
#include "io/duckdb/vectors.h"
#include "model/arrow_import.h"

namespace lade::lake {

using duck::C;

struct TableView::Scan {
  std::vector<Field> fields;
  BatchStream batches;
  std::vector<TypedArray> columns;
  int64_t rows = 0;
  int64_t offset = 0;

  bool Advance() {
    const Batch batch = batches();
    if (!batch) return false;
    columns.clear();
    for (const Field& field : fields) {
      const ArrayPtr column = ColumnAt(*batch, columns.size());
      columns.push_back(field.nesting == Nesting::kNone ? TypedArray{field.type, column} : ImportArray(column));
    }
    rows = batch->num_rows();
    offset = 0;
    return true;
  }
};

TableView::TableView(duck::Session& session, const std::string& function, LakeTable& table)
    : table_(table), fields_(table.snapshot().shape.fields), files_(table.table().Files()) {
  const duck::Owned<duck::TableFunction, &duck::Api::destroy_table_function> made(C().create_table_function());
  C().table_function_set_name(made.get(), function.c_str());
  C().table_function_set_extra_info(made.get(), this, nullptr);
  C().table_function_supports_projection_pushdown(made.get(), true);
  C().table_function_set_bind(made.get(), Bind);
  C().table_function_set_init(made.get(), Begin);
  C().table_function_set_function(made.get(), Fill);
  if (C().register_table_function(session.handle(), made.get()) != 0) throw Error("DuckDB", "cannot add a function");
}

void TableView::Bind(duck::CallInfo info) {
  const auto& view = *static_cast<const TableView*>(C().bind_get_extra_info(info));
  for (const Field& field : view.fields_) {
    C().bind_add_result_column(info, field.name.c_str(), duck::LogicalTypeOf(field.type).get());
  }
  int64_t rows = 0;
  for (const DataFile& file : view.files_) rows += std::max<int64_t>(file.rows, 1);
  C().bind_set_cardinality(info, static_cast<duck::Index>(rows), false);
}

void TableView::Begin(duck::CallInfo info) {
  const auto& view = *static_cast<const TableView*>(C().init_get_extra_info(info));
  auto scan = std::make_unique<Scan>();
  for (duck::Index i = 0; i < C().init_get_column_count(info); ++i) {
    // DuckDB asks for a row id, which is last, when it only counts.
    const duck::Index column = C().init_get_column_index(info, i);
    if (column < view.fields_.size()) scan->fields.push_back(view.fields_[column]);
  }
  scan->batches = ScanFiles(view.table_, view.files_, scan->fields);
  C().init_set_init_data(info, scan.release(), [](void* data) { delete static_cast<Scan*>(data); });
}

void TableView::Fill(duck::CallInfo info, duck::Chunk chunk) try {
  Scan& scan = *static_cast<Scan*>(C().function_get_init_data(info));
  while (scan.offset == scan.rows && scan.Advance()) {
  }
  const int64_t rows = std::min(scan.rows - scan.offset, duck::kVectorSize);
  C().data_chunk_set_size(chunk, static_cast<duck::Index>(rows));
  for (size_t i = 0; rows > 0 && i < scan.columns.size(); ++i) {
    duck::FillVector(scan.columns[i], scan.offset, rows, duck::Strings::kCopy, C().data_chunk_get_vector(chunk, i));
  }
  scan.offset += rows;
} catch (const std::exception& problem) {
  C().function_set_error(info, problem.what());
}

}  // namespace lade::lake
