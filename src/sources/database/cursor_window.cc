#include "sources/database/cursor_window.h"

#include <arrow/array.h>
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "io/packing.h"
#include "model/value_text.h"
#include "sources/database/cursor_value.h"

namespace lade {
namespace {

constexpr std::string_view kUnsetMark = "u";
constexpr std::string_view kTiedMark = "t";

// Nothing if one of them is missing.
std::vector<size_t> IndexesOf(const std::vector<std::string>& names, const std::vector<std::string>& columns) {
  std::vector<size_t> indexes;
  for (const std::string& name : names) {
    indexes.push_back(static_cast<size_t>(std::ranges::find(columns, name) - columns.begin()));
    if (indexes.back() == columns.size()) return {};
  }
  return indexes;
}

// From values rather than their bytes, so that it outlives a widening. One that was not decoded counts as it came.
Digest DigestOf(const RecordBlock& block, std::span<const std::vector<Cell>> cells, const std::vector<size_t>& columns,
                size_t row, std::string& text) {
  text.clear();
  for (const size_t column : columns) {
    const TypedArray& values = block.tables[0].columns[column].typed;
    const Cell& cell = cells[column][row];
    const size_t start = text.size();
    if (values.array->IsValid(static_cast<int64_t>(row))) {
      AppendText(values, static_cast<int64_t>(row), text);
    } else {
      text += cell.text();
    }
    if (values.type.kind == Kind::kDecimal && text.find('.', start) != std::string::npos) {
      text.erase(text.find_last_not_of('0') + 1);
      if (text.ends_with('.')) text.pop_back();
    }
    text += cell.HasValue() ? '\xFF' : '\xFE';
  }
  return HashOf(text);
}

}  // namespace

CursorWindow::CursorWindow(Connection& connection, const std::string& from, const SourceColumn& cursor,
                           std::string name, const ExtractRequest& request)
    : name_(std::move(name)),
      quoted_(connection.dialect().Quote(cursor.name)),
      appends_(request.mode != Mode::kMerge),
      is_backfill_(request.backfill.has_value()),
      keys_(request.keys),
      old_((request.starts_over ? std::nullopt : CursorState::From(request.saved, name_)).value_or(CursorState())),
      next_{.column = cursor.name, .type = cursor.type, .value = old_.value, .floor = old_.floor} {
  const std::string place = fmt::format("table {}, cursor {}", name_, cursor.name);
  if (!old_.column.empty() && old_.column != cursor.name) {
    throw Error(place, "the saved position is that of the column " + old_.column,
                "keep that cursor, or rebuild the table with --full-refresh");
  }
  const Kind kind = cursor.type.kind;
  if (kind == Kind::kJson || kind == Kind::kBoolean || kind == Kind::kUuid || kind == Kind::kInterval) {
    throw UsageError(place, fmt::format("a {} does not say which rows are newer", ToString(cursor.type)),
                     "use a timestamp, a date or a number that only grows");
  }
  if (!request.lookback.empty() && !CanLookBack(cursor.type, request.lookback)) {
    throw UsageError(place, fmt::format("this lookback cannot be taken from a {}", ToString(cursor.type)),
                     "give a duration for a date or timestamp, and a whole number for a number");
  }
  if (request.backfill) {
    FindBackfill(connection.dialect(), *request.backfill);
  } else {
    FindNew(connection, from, request.lookback);
  }
  mark_ = fmt::format("CASE WHEN {} IS NULL THEN '{}' WHEN {} THEN '{}' END", quoted_, kUnsetMark,
                      Compare(connection.dialect(), ">=", next_.floor), kTiedMark);
}

CursorWindow::CursorWindow(std::string_view packed) {
  UnpackInto(packed, name_, appends_, is_backfill_, keys_, old_, next_, conditions_, mark_);
}

std::string CursorWindow::ForSplits() const {
  return Pack(name_, appends_, is_backfill_, keys_, old_, next_, conditions_, mark_);
}

std::string CursorWindow::Findings() const { return Pack(next_); }

// Equal rows have one key, and so are in one split: no two splits take the same known row for theirs.
void CursorWindow::Gather(const std::string& findings) {
  const auto found = Unpack<CursorState>(findings);
  next_.identity = found.identity;
  next_.tied.insert(next_.tied.end(), found.tied.begin(), found.tied.end());
  next_.unset.insert(next_.unset.end(), found.unset.begin(), found.unset.end());
}

std::string CursorWindow::Compare(const Dialect& dialect, std::string_view how,
                                  const std::optional<std::string>& value) const {
  return value ? fmt::format("{} {} {}", quoted_, how, dialect.ValueLiteral(next_.type, *value)) : "1 = 1";
}

void CursorWindow::FindNew(Connection& connection, const std::string& from, const std::string& lookback) {
  const Type& type = next_.type;
  const std::string is_recent = Compare(connection.dialect(), ">=", old_.floor);
  if (old_.floor) conditions_.push_back(fmt::format("{} OR {} IS NULL", is_recent, quoted_));
  if (old_.is_rewound && appends_) removals_.push_back({.column = next_.column, .from = old_.floor});
  // `infinity` and 9999-12-31 mean "not yet", and must not carry the position past every row to come.
  const bool is_dated = type.IsMoment() || type.kind == Kind::kDate;
  const auto never = is_dated ? std::optional(NormalizeCursor("2200-01-01", type, {})) : std::nullopt;
  const std::optional<std::string> highest = connection.QueryValue(fmt::format(
      "SELECT max({}) FROM {} WHERE {} AND {}", quoted_, from, is_recent, Compare(connection.dialect(), "<", never)));
  if (!highest || (is_dated && highest->starts_with("0000-"))) return;
  const std::string value = NormalizeCursor(*highest, type, "table " + name_);
  // Some engines give a zero rather than NULL as the highest of no rows.
  if (old_.floor && std::is_lt(CompareCursors(value, *old_.floor, type))) return;
  next_.value = value;
  const std::optional<std::string> floor = lookback.empty() ? value : LookBack(value, type, lookback);
  // Rows below the old floor are not known by their digests, so a longer look-back starts from there.
  if (floor && (!old_.floor || !std::is_lt(CompareCursors(*floor, *old_.floor, type)))) next_.floor = floor;
}

void CursorWindow::FindBackfill(const Dialect& dialect, const Backfill& range) {
  next_.is_rewound = old_.is_rewound;
  Removal& removal = removals_.emplace_back(Removal{.column = next_.column});
  if (range.since) removal.from = NormalizeCursor(*range.since, next_.type, "--since");
  if (range.until) removal.until = NormalizeCursor(*range.until, next_.type, "--until");
  if (removal.from && removal.until && std::is_gteq(CompareCursors(*removal.from, *removal.until, next_.type))) {
    throw UsageError("--until", "it is not after --since, so the range is empty", "the end is not part of the range");
  }
  conditions_ = {Compare(dialect, ">=", removal.from), Compare(dialect, "<", removal.until)};
}

void CursorWindow::StartPass(const std::vector<std::string>& columns) {
  // An appended row is the same row for as long as its key and cursor are, whatever columns come and go.
  next_.identity = keys_;
  next_.identity.push_back(next_.column);
  if (!appends_ || keys_.empty() || IndexesOf(next_.identity, columns).empty()) next_.identity = columns;
  if (is_backfill_ && !old_.identity.empty()) next_.identity = old_.identity;
  old_identity_ = IndexesOf(old_.identity, columns);
  next_identity_ = IndexesOf(next_.identity, columns);
  if (appends_ && old_identity_.empty() && old_.tied.size() + old_.unset.size() > 0) {
    throw Error("table " + name_,
                "it has lost a column, so the rows at its saved cursor can no longer be told from new ones",
                "rebuild it with --full-refresh");
  }
  next_.tied.clear();
  next_.unset.clear();
  met_tied_.assign(old_.tied.size(), false);
  met_unset_.assign(old_.unset.size(), false);
}

bool CursorWindow::TakeKnown(const Digest& digest, bool is_unset) {
  const std::vector<Digest>& known = is_unset ? old_.unset : old_.tied;
  std::vector<bool>& met = is_unset ? met_unset_ : met_tied_;
  const auto [first, last] = std::ranges::equal_range(known, digest);
  const auto end = met.begin() + (last - known.begin());
  const auto free = std::partition_point(met.begin() + (first - known.begin()), end, [](bool is) { return is; });
  if (free != end) *free = true;
  return free != end;
}

std::vector<bool> CursorWindow::Sift(const RecordBlock& block, std::span<const std::vector<Cell>> cells) {
  if (is_backfill_ && !appends_) return {};
  const bool may_be_known = !is_backfill_ && !old_identity_.empty() && old_.tied.size() + old_.unset.size() > 0;
  std::vector<bool> known;
  std::string text;
  for (size_t row = 0; row < block.records(); ++row) {
    const Cell& mark = cells.back()[row];
    if (!mark.HasValue() && !may_be_known) continue;
    const bool is_unset = mark.text() == kUnsetMark;
    const Digest digest = DigestOf(block, cells, next_identity_, row, text);
    const bool is_as_before = !may_be_known || old_identity_ == next_identity_;
    const Digest old_digest = is_as_before ? digest : DigestOf(block, cells, old_identity_, row, text);
    const std::scoped_lock lock(mutex_);
    if (mark.HasValue()) (is_unset ? next_.unset : next_.tied).push_back(digest);
    if (!may_be_known || !TakeKnown(old_digest, is_unset)) continue;
    known.resize(block.records());
    known[row] = true;
  }
  return known;
}

void CursorWindow::Save(const StateEntries& saved, StateChanges& changes) const {
  if (is_backfill_ && !appends_) return;
  CursorState state = next_;
  std::ranges::sort(state.tied);
  std::ranges::sort(state.unset);
  if (is_backfill_) {
    // The position stays, so the next run must know the rows past it that this one has loaded.
    const std::vector<Digest> loaded = std::exchange(state.tied, {});
    if (!state.is_rewound) std::ranges::set_union(old_.tied, loaded, std::back_inserter(state.tied));
    state.unset = old_.unset;
  }
  state.Save(saved, name_, changes);
}

}  // namespace lade
