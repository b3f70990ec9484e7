#include "sources/database/table_extract.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "base/error.h"
#include "base/text.h"
#include "io/packing.h"
#include "shape/fitting/array_builders.h"
#include "sources/database/cursor_window.h"

namespace lade {
namespace {

struct Part {
  ReadTable table;
  std::unique_ptr<CursorWindow> window;
  std::vector<SourceColumn> columns;
  std::shared_ptr<QueryRows> rows;
  std::optional<std::vector<std::string>> range;  // In a split: its conditions.
};

struct TableSplit {
  ReadTable table;
  std::string window;  // Empty without a cursor.
  std::vector<std::string> range;
  std::string snapshot;
};

std::string CursorOf(const ReadTable& table, const std::string& name) {
  auto found = std::ranges::find(table.columns, name);
  if (found == table.columns.end()) found = std::ranges::find(table.columns, FoldName(name), FoldName);
  if (found != table.columns.end()) return *found;
  throw UsageError("table " + table.id, fmt::format("it has no column {} to be the cursor", name),
                   Suggest(name, table.columns));
}

// Conditions that divide a table by its integer key, if it has one and is large.
// There are enough for `readers`, unless they would be very small.
std::vector<std::string> KeyRanges(DatabaseReader& reader, const Part& part, int64_t split_rows, size_t readers = 1) {
  constexpr __int128 kRangesPerReader = 256;
  constexpr __int128 kFewestRows = 100'000;
  if (part.window && !part.window->conditions().empty()) return {};
  const std::vector<std::string> key =
      part.table.name.name.empty() ? std::vector<std::string>() : reader.KeyOf(part.table.name);
  const auto column = key.empty() ? part.columns.end() : std::ranges::find(part.columns, key[0], &SourceColumn::name);
  if (column == part.columns.end() || !column->type.IsInteger()) return {};
  const std::string quoted = reader.connection().dialect().Quote(key[0]);
  const SqlRow ends =
      reader.connection().Query(fmt::format("SELECT min({0}), max({0}) FROM {1}", quoted, part.table.from)).at(0);
  const __int128 span = __int128{NumberAt(ends, 1)} - NumberAt(ends, 0) + 1;
  const __int128 wanted =
      std::max((span + split_rows - 1) / split_rows, std::min<__int128>(readers, span / kFewestRows));
  const __int128 count = std::min(wanted, kRangesPerReader * readers);
  if (count < 2 || !reader.IsStoredInOrderOf(part.table.name, key[0])) return {};
  const auto bound = [&](__int128 i) { return NumberAt(ends, 0) + (span * i / count); };
  std::vector<std::string> ranges = {fmt::format("{0} < {1} OR {0} IS NULL", quoted, bound(1))};
  for (__int128 i = 1; i + 1 < count; ++i) {
    ranges.push_back(fmt::format("{0} >= {1} AND {0} < {2}", quoted, bound(i), bound(i + 1)));
  }
  ranges.push_back(fmt::format("{} >= {}", quoted, bound(count - 1)));
  return ranges;
}

void DropRows(const std::vector<bool>& dropped, std::vector<std::vector<Cell>>& cells) {
  for (std::vector<Cell>& column : cells) {
    size_t kept = 0;
    for (size_t row = 0; row < column.size(); ++row) {
      if (!dropped[row]) column[kept++] = column[row];
    }
    column.resize(kept);
  }
}

class TableExtract : public Extract {
 public:
  TableExtract(DatabaseContext& context, std::vector<ReadTable> tables, const ExtractRequest& request, AddColumns added)
      : context_(context), saved_(request.saved), starts_over_(request.starts_over), added_(std::move(added)) {
    context.snapshot.Begin();
    for (ReadTable& table : tables) {
      Part& part = parts_.emplace_back(Part{std::move(table)});
      if (request.cursor.empty()) continue;
      const std::string& from = part.table.from;
      const SourceColumn cursor = reader().Describe(from, {CursorOf(part.table, request.cursor)}).at(0);
      const std::string name = part.table.id + (request.is_single_load ? " in " + context.spec.address : "");
      part.window = std::make_unique<CursorWindow>(reader().connection(), from, cursor, name, request);
    }
  }
  TableExtract(DatabaseContext& context, const TableSplit& split) : context_(context), starts_over_(false) {
    context.snapshot.Begin();
    auto window = split.window.empty() ? nullptr : std::make_unique<CursorWindow>(split.window);
    parts_.push_back({.table = split.table, .window = std::move(window), .range = split.range});
  }
  // A read that is left unfinished must not hold the session.
  ~TableExtract() override {
    std::erase_if(context_.kept_rows, [](const auto& entry) { return !entry.second->has_ended(); });
  }
  TableExtract(const TableExtract&) = delete;
  TableExtract& operator=(const TableExtract&) = delete;

  bool is_idle() const override { return false; }
  int64_t total_bytes() const override { return 0; }

  StateChanges position() const override {
    StateChanges changes = starts_over_ ? ForgetCursors(saved_) : StateChanges();
    for (const Part& part : parts_) {
      if (part.window) part.window->Save(saved_, changes);
    }
    return changes;
  }

  std::vector<Removal> removals() const override {
    std::vector<Removal> removals;
    for (const Part& part : parts_) {
      if (part.window) std::ranges::copy(part.window->removals(), std::back_inserter(removals));
    }
    return removals;
  }

  std::unique_ptr<PieceReader> Read(const Selection& selection) const override {
    return Guarded([&] {
      for (Part& part : parts_) StartPass(part, selection);
      return std::make_unique<Pass>(*this);
    });
  }

  std::vector<std::string> Divide(const SplitRequest& request) override {
    const std::string snapshot = reader().ShareSnapshot();
    std::vector<std::string> splits;
    for (Part& part : parts_) {
      Select(part, request.selection);
      const std::vector<std::string> ranges = KeyRanges(reader(), part, context_.spec.split_rows, request.slots);
      TableSplit split{part.table, part.window ? part.window->ForSplits() : "", {}, snapshot};
      for (size_t i = 0; i < std::max<size_t>(ranges.size(), 1); ++i) {
        if (!ranges.empty()) split.range = {ranges[i]};
        splits.push_back(Pack(split));
        split_windows_.push_back(part.window.get());
      }
    }
    if (snapshot.empty()) {
      request.warnings.Add(context_.spec.address +
                           ": executors cannot share a snapshot of it, so each reads its rows as they are by then");
    }
    return splits;
  }

  std::string findings() const override { return parts_[0].window ? parts_[0].window->Findings() : ""; }

  void Gather(const std::vector<std::string>& findings) override {
    for (size_t i = 0; i < split_windows_.size(); ++i) {
      if (split_windows_[i] != nullptr) split_windows_[i]->Gather(findings.at(i));
    }
  }

 private:
  class Pass : public PieceReader {
   public:
    explicit Pass(const TableExtract& extract) : extract_(extract) {}

    std::optional<Piece> Next() override {
      for (; current_ < extract_.parts_.size(); ++current_, rows_ = 0) {
        const Part& part = extract_.parts_[current_];
        std::shared_ptr<const RawRows> raw = extract_.Guarded([&] { return part.rows->Next(); });
        if (!raw && rows_ > 0) continue;
        const int64_t first = rows_ + 1;
        if (raw) {
          rows_ += static_cast<int64_t>(raw->rows);
        } else {
          // A table without rows still gives one block, which names its columns.
          raw = std::make_shared<RawRows>();
          ++current_;
        }
        return [&extract = extract_, &part, raw, first] { return extract.Decode(part, *raw, first); };
      }
      return std::nullopt;
    }

   private:
    const TableExtract& extract_;
    size_t current_ = 0;
    int64_t rows_ = 0;
  };

  DatabaseReader& reader() const { return context_.snapshot.reader(); }

  // After a failure the session answers only that it has failed, so the first error stands for any later attempt.
  template <typename Work>
  auto Guarded(const Work& work) const -> decltype(work()) {
    if (failure_) std::rethrow_exception(failure_);
    try {
      return work();
    } catch (const Error&) {
      failure_ = std::current_exception();
      throw;
    }
  }

  // Finds the columns to read, and gives their names.
  std::vector<std::string> Select(Part& part, const Selection& selection) const {
    std::vector<std::string> names;
    std::set<std::string> hidden;
    for (const std::string& name : part.table.columns) {
      const Use use = selection.Of({name}, Shape::kScalar);
      if (use != Use::kSkip) names.push_back(name);
      if (use == Use::kHidden) hidden.insert(name);
      if (part.window && name == part.window->column() && (use == Use::kSkip || use == Use::kHidden)) {
        throw UsageError(fmt::format("table {}, cursor {}", part.table.id, name),
                         "it is excluded, but its values are saved in the target", "include it");
      }
    }
    if (names.empty()) throw UsageError("table " + part.table.id, "no column is left", "check include and exclude");
    if (!part.rows) {
      part.columns = reader().Describe(part.table.from, names);
      for (SourceColumn& column : part.columns) column.hidden = hidden.contains(column.name);
    }
    return names;
  }

  void StartPass(Part& part, const Selection& selection) const {
    const std::vector<std::string> names = Select(part, selection);
    if (!part.rows) part.rows = RowsOf(part);
    part.rows->StartPass();
    if (part.window) part.window->StartPass(names);
  }

  std::shared_ptr<QueryRows> RowsOf(const Part& part) const {
    std::vector<SourceColumn> selected = part.columns;
    std::vector<std::string> queries;
    if (part.window) selected.push_back({.expression = part.window->mark()});
    std::vector<std::string> conditions = part.window ? part.window->conditions() : std::vector<std::string>();
    if (part.range) {
      conditions.insert(conditions.end(), part.range->begin(), part.range->end());
    } else {
      for (const std::string& range : KeyRanges(reader(), part, context_.spec.split_rows)) {
        queries.push_back(SelectFrom(selected, part.table.from, {range}));
      }
    }
    if (queries.empty()) queries.push_back(SelectFrom(selected, part.table.from, conditions));
    if (!context_.shared_tables.contains(part.table.id)) {
      return std::make_shared<QueryRows>(context_.snapshot, std::move(queries), false);
    }
    std::shared_ptr<QueryRows>& kept = context_.kept_rows[fmt::to_string(fmt::join(queries, ";"))];
    if (!kept) kept = std::make_shared<QueryRows>(context_.snapshot, std::move(queries), true);
    return kept;
  }

  RecordBlock Decode(const Part& part, const RawRows& raw, int64_t first) const {
    std::vector<std::vector<Cell>> cells = raw.Split(part.columns.size() + (part.window ? 1 : 0));
    const auto decode = [&] {
      RecordBlock block{.source_table = part.table.id,
                        .file = "table " + part.table.id,
                        .row_numbers = std::vector<int64_t>(cells[0].size()),
                        .numbering = "row",
                        .source_bytes = std::ssize(raw.bytes)};
      std::iota(block.row_numbers.begin(), block.row_numbers.end(), first);
      block.metadata = [&address = context_.spec.address](const RecordBlock& of, std::string_view name) {
        return name == "_meta.source_name" ? RepeatString(address, of.records()) : TypedArray();
      };
      DecodeRows(part.columns, cells, added_ ? added_(cells[0].size()) : std::vector<BlockColumn>(), block);
      return block;
    };
    RecordBlock block = decode();
    const std::vector<bool> known = part.window ? part.window->Sift(block, cells) : std::vector<bool>();
    if (known.empty()) return block;
    DropRows(known, cells);
    return decode();
  }

  DatabaseContext& context_;
  StateEntries saved_;
  bool starts_over_;
  AddColumns added_;
  mutable std::vector<Part> parts_;
  mutable std::exception_ptr failure_;
  std::vector<CursorWindow*> split_windows_;  // For each split; null without a cursor.
};

class TableSplitReader : public SplitReader {
 public:
  TableSplitReader(DatabaseSourceSpec spec, JoinSnapshot join) : spec_(std::move(spec)), join_(std::move(join)) {}

  std::unique_ptr<Extract> Open(const std::string& packed, Warnings& /*warnings*/) override {
    const auto split = Unpack<TableSplit>(packed);
    context_.emplace(spec_, Snapshot([this, name = split.snapshot] { return join_(name); }));
    return std::make_unique<TableExtract>(*context_, split);
  }

 private:
  DatabaseSourceSpec spec_;
  JoinSnapshot join_;
  std::optional<DatabaseContext> context_;
};

}  // namespace

std::unique_ptr<Extract> ExtractTables(DatabaseContext& context, std::vector<ReadTable> tables,
                                       const ExtractRequest& request, AddColumns added) {
  return std::make_unique<TableExtract>(context, std::move(tables), request, std::move(added));
}

std::unique_ptr<SplitReader> MakeTableSplitReader(DatabaseSourceSpec spec, JoinSnapshot join) {
  return std::make_unique<TableSplitReader>(std::move(spec), std::move(join));
}

}  // namespace lade
