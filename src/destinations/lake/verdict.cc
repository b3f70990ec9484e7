#include "destinations/lake/verdict.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <fmt/format.h>

#include <algorithm>

#include "base/interrupt.h"
#include "base/text.h"
#include "destinations/lake/layout.h"
#include "model/names.h"

namespace lade::lake {
namespace {

// The records of the join. Each of these is followed by its version and, if it is staged, its cursor.
struct Incoming {
  int64_t row = 0;
  int64_t order = 0;
  uint32_t version_bytes = 0;
  bool is_deletion = false;
  bool yields = false;
};

struct Rival {
  RowPlace place;
  size_t quarantined = 0;  // From 1, among the waiting records; zero for a stored row.
};

struct Waiting {
  Value id;
  std::pair<int64_t, int64_t> arrival;  // When its load began, and its order in that.
  bool is_of_this_load = false;
};

struct Range {
  size_t column = 0;  // Among those that are read.
  Value from;
  Value until;
  Value equals;

  bool Holds(const Value& value) const {
    return IsKnown(value) && value >= from && (!IsKnown(until) || value < until) &&
           (!IsKnown(equals) || value == equals);
  }
};

bool IsSet(const Batch& rows, std::optional<size_t> column, int64_t row) {
  return column && static_cast<const arrow::BooleanArray&>(ValuesAt(*rows, *column)).Value(row);
}

std::string RankAt(const Batch& rows, std::optional<size_t> column, int64_t row) {
  return column ? OrderedBytes(ValueAt(ValuesAt(*rows, *column), row)) : std::string();
}

Digest DigestOfId(const Value& id, const Field& field) {
  const Value bytes =
      field.type.kind == Kind::kUuid ? id : ParseValue(std::get<std::string>(id), Type::Of(Kind::kUuid));
  return IsKnown(bytes) ? Unpacked<Digest>(std::get<std::string>(bytes)).first : Digest();
}

class Referee {
 public:
  explicit Referee(const Contest& contest)
      : contest_(contest),
        plan_(contest.plan),
        root_(contest.root),
        shape_(root_.shape()),
        merges_(plan_.job.mode == Mode::kMerge),
        join_(contest.staged.rows()) {
    const auto rows = static_cast<size_t>(contest.staged.rows());
    verdict_.wins.assign(rows, !merges_);
    verdict_.updates.resize(rows);
    if (const ColumnPlan* version = merges_ ? root_.planned().Find(names::kVersion) : nullptr) {
      version_ = root_.PlaceOf(*version);
    }
    for (const size_t key : merges_ ? std::span(plan_.keys) : std::span<const size_t>()) {
      keys_.push_back(shape_.fields[root_.PlaceOf(root_.planned().columns[key])]);
      filters_[0].emplace_back(keys_.back().name);
    }
  }

  Verdict Run() && {
    for (size_t block = 0; block < contest_.staged.blocks(); ++block) AddStaged(block);
    if (contest_.quarantine != nullptr) AddWaiting();
    AddStored();
    if (merges_) join_.Run([this](KeyJoin::Records staged, KeyJoin::Records rivals) { Decide(staged, rivals); });
    if (!merges_) verdict_.replayed = origins_;
    return std::move(verdict_);
  }

 private:
  void AddStaged(size_t block) {
    ThrowIfInterrupted();
    const Batch rows = contest_.staged.Read(block, 0);
    if (const auto origin = root_.PlaceOf(Role::kReplayId); origin && contest_.quarantine != nullptr) {
      const Shape& shape = contest_.quarantine->shape();
      const ArrayPtr ids = Conform(ColumnAt(*rows, *origin), shape.fields[PlaceOf(shape, names::kId)], Match::kName);
      for (int64_t row = 0; row < ids->length(); ++row) origins_.push_back(ValueAt(*ids, row));
    }
    if (!merges_) return;
    for (KeyRanges& ranges : root_.table().exists() ? std::span(filters_[0]) : std::span<KeyRanges>()) {
      ranges.Add(ValuesAt(*rows, PlaceOf(shape_, ranges.column())));
    }
    const arrow::Array& digests = ValuesAt(*rows, *root_.PlaceOf(Role::kKeyHash));
    const auto& order = static_cast<const arrow::Int64Array&>(ValuesAt(*rows, *root_.PlaceOf(Role::kOrder)));
    const std::optional<size_t> deletion = root_.PlaceOf(Role::kIsDeletion);
    const std::optional<size_t> yields = root_.PlaceOf(Role::kReplayYields);
    const std::optional<size_t> cursor =
        plan_.cursor ? std::optional(root_.PlaceOf(root_.planned().columns[*plan_.cursor])) : std::nullopt;
    const int64_t first = contest_.staged.FirstRowOf(block);
    std::string record;
    for (int64_t row = 0; row < rows->num_rows(); ++row) {
      const std::string version = RankAt(rows, version_, row);
      const Incoming head{first + row, order.Value(row), static_cast<uint32_t>(version.size()),
                          IsSet(rows, deletion, row), IsSet(rows, yields, row)};
      record.assign(reinterpret_cast<const char*>(&head), sizeof head)
          .append(version)
          .append(RankAt(rows, cursor, row));
      join_.Add(DigestAt(digests, row), record);
    }
  }

  void AddWaiting() {
    if (!merges_ && !plan_.job.Empties()) return;
    const Shape& shape = contest_.quarantine->shape();
    const Field& key_field = shape.fields[PlaceOf(shape, names::kKeyHash)];
    std::vector<std::string> columns;
    for (const std::string_view name :
         {names::kId, names::kSupersededBy, names::kLoadId, names::kKeyHash, names::kIngestedAt, names::kOrder}) {
      columns.emplace_back(name);
    }
    Revision::Filter all;
    contest_.quarantine->Scan(columns, {&all, 1}, [&](const Batch& rows, RowPlace /*first*/) {
      for (int64_t row = 0; row < rows->num_rows(); ++row) {
        const auto at = [&](size_t column) { return ValueAt(ValuesAt(*rows, column), row); };
        if (IsKnown(at(1)) || !IsKnown(at(4)) || !IsKnown(at(5))) continue;
        AddWaiting({at(0), {std::get<int64_t>(at(4)), std::get<int64_t>(at(5))}, at(2) == Value(contest_.load_id)},
                   IsKnown(at(3)) ? std::optional(DigestOfId(at(3), key_field)) : std::nullopt);
      }
    });
  }

  void AddWaiting(Waiting record, const std::optional<Digest>& key) {
    if (plan_.job.is_replay) arrivals_[record.id] = record.arrival;
    if (plan_.job.Empties() && !record.is_of_this_load) {
      verdict_.superseded.push_back(std::move(record.id));
    } else if (key && !join_.Lacks(*key)) {
      waiting_.push_back(std::move(record));
      join_.AddMatch(*key, Packed(Rival{.quarantined = waiting_.size()}));
    }
  }

  Range RangeOf(const Removal& removal, size_t column) {
    const Type& type = shape_.fields[PlaceOf(shape_, removal.column)].type;
    const auto bound = [&](const std::optional<std::string>& text) {
      const Value value = text ? ParseValue(*text, type) : Value();
      if (!text || IsKnown(value)) return value;
      throw Error(fmt::format("{}, column {}", root_.table().place(), removal.column),
                  fmt::format("{} is not a value of its type, {}", Excerpt(*text), ToString(type)), "give one that is");
    };
    const Range range{column, bound(removal.from), bound(removal.until), bound(removal.equals)};
    KeyRanges& ranges = filters_.emplace_back().emplace_back(removal.column);
    ranges.Add(removal.equals ? range.equals : range.from, removal.equals ? range.equals : range.until);
    return range;
  }

  void AddStored() {
    if (!merges_) filters_.clear();
    std::vector<std::string> columns;
    std::ranges::transform(keys_, std::back_inserter(columns), &Field::name);
    const auto read = [&](const std::string& name) {
      if (std::ranges::count(columns, name) == 0) columns.push_back(name);
      return static_cast<size_t>(std::ranges::find(columns, name) - columns.begin());
    };
    const std::optional<size_t> version = version_ ? std::optional(read(shape_.fields[*version_].name)) : std::nullopt;
    std::vector<Range> ranges;
    ranges.reserve(plan_.removals.size());
    for (const Removal& removal : plan_.removals) ranges.push_back(RangeOf(removal, read(removal.column)));
    if (filters_.empty()) return;
    contest_.stored.Scan(columns, filters_, [&](const Batch& rows, RowPlace first) {
      const ArrayPtr digests = merges_ ? DigestsOf(*rows, keys_) : nullptr;
      for (int64_t row = 0; row < rows->num_rows(); ++row) {
        const RowPlace place{first.file, first.row + row};
        const auto takes_it = [&](const Range& range) {
          return range.Holds(ValueAt(ValuesAt(*rows, range.column), row));
        };
        if (std::ranges::any_of(ranges, takes_it)) {
          contest_.stored.MarkRow(place);
          ++verdict_.counts.deleted;
        } else if (merges_ && digests->IsValid(row) && !join_.Lacks(DigestAt(*digests, row))) {
          join_.AddMatch(DigestAt(*digests, row), Packed(Rival{place}, RankAt(rows, version, row)));
        }
      }
    });
  }

  static auto RankOf(std::string_view record) {
    const auto [head, ranks] = Unpacked<Incoming>(record);
    return std::tuple(ranks.substr(0, head.version_bytes), ranks.substr(head.version_bytes), head.row);
  }

  void Decide(KeyJoin::Records staged, KeyJoin::Records rivals) {
    const std::string_view best = std::ranges::max(staged, {}, RankOf);
    const Incoming winner = Unpacked<Incoming>(best).first;
    const bool is_stale = std::ranges::any_of(rivals, [&](std::string_view record) {
      const auto [rival, version] = Unpacked<Rival>(record);
      return rival.quarantined == 0 && (winner.yields || version > std::get<0>(RankOf(best)));
    });
    verdict_.counts.collapsed += std::ssize(staged) - 1;
    verdict_.counts.stale += is_stale ? 1 : 0;
    for (const std::string_view record : origins_.empty() ? KeyJoin::Records() : staged) {
      const int64_t row = Unpacked<Incoming>(record).first.row;
      (row == winner.row && !is_stale ? verdict_.replayed : verdict_.superseded)
          .push_back(origins_[static_cast<size_t>(row)]);
    }
    if (is_stale) return;
    verdict_.wins[static_cast<size_t>(winner.row)] = !winner.is_deletion;
    for (const std::string_view record : rivals) Defeat(Unpacked<Rival>(record).first, winner);
  }

  void Defeat(const Rival& rival, const Incoming& winner) {
    if (rival.quarantined > 0) {
      const Waiting& record = waiting_[rival.quarantined - 1];
      if (IsLater(winner, record)) verdict_.superseded.push_back(record.id);
      return;
    }
    const bool updates = plan_.updates_in_place && !winner.is_deletion;
    contest_.stored.MarkRow(rival.place, updates ? winner.row : Revision::kDrop);
    verdict_.updates[static_cast<size_t>(winner.row)] = updates;
    verdict_.counts.deleted += winner.is_deletion ? 1 : 0;
  }

  bool IsLater(const Incoming& winner, const Waiting& record) {
    if (plan_.job.is_replay) return record.arrival < arrivals_[origins_[static_cast<size_t>(winner.row)]];
    // Within one load, versions rather than order say which record is later, and a replay compares those itself.
    return !record.is_of_this_load || (record.arrival.second < winner.order && (!version_ || winner.is_deletion));
  }

  const Contest& contest_;
  const LoadPlan& plan_;
  const PlannedTable& root_;
  const Shape& shape_;
  bool merges_;
  KeyJoin join_;
  std::optional<size_t> version_;
  std::vector<Field> keys_;
  std::vector<Revision::Filter> filters_ = std::vector<Revision::Filter>(1);  // The keys', then the removals'.
  std::vector<Waiting> waiting_;
  // In a replay: the quarantined record that each staged row is, and when each record came.
  std::vector<Value> origins_;
  std::map<Value, std::pair<int64_t, int64_t>> arrivals_;
  Verdict verdict_;
};

}  // namespace

Verdict Judge(const Contest& contest) { return Referee(contest).Run(); }

}  // namespace lade::lake
