#include "destinations/lake/follower.h"

#include <arrow/record_batch.h>

#include <algorithm>
#include <random>
#include <thread>

#include "destinations/lake/layout.h"

namespace lade::lake {

void BackOff(int tries) {
  constexpr int kLongestMillis = 1000;
  std::random_device random("/dev/urandom");
  std::this_thread::sleep_for(
      std::chrono::milliseconds(std::uniform_int_distribution(0, std::min(10 * tries, kLongestMillis))(random)));
}

void Follow(LakeTable& table, const Intent& intent, const std::function<Change(Litter&)>& revise) {
  constexpr int kMostRaces = 200;
  constexpr int kMostFailures = 4;
  int failures = 0;
  for (int tries = 1; tries <= kMostRaces && failures < kMostFailures; BackOff(tries++)) {
    try {
      Note note = table.Refresh().note();
      int64_t& reached = note.followed[intent.commit.incarnation];
      if (reached >= intent.commit.sequence) return;
      reached = intent.commit.sequence;
      ++note.steps;
      Litter litter;
      Change change = revise(litter);
      change.note = note.ToJson();
      change.labels = intent.Labels();
      const Outcome outcome = table.Commit(change);
      if (outcome != Outcome::kLostRace) litter.Keep();
      if (outcome == Outcome::kCommitted) return;
      if (outcome == Outcome::kUnknown) ++failures;
    } catch (const Error& error) {
      // Another process may have finished the work, and deleted the files that it was done from.
      if (error.kind() == ErrorKind::kInterrupted || ++failures == kMostFailures) throw;
    }
  }
  throw Error(table.place(), failures == kMostFailures ? "its commits get no reply" : "others keep committing first",
              "run it again");
}

Shape PrepareShape(LakeTable& table, const Reshaping& reshaping) {
  Shape shape = Reshape(table.snapshot(), reshaping, table.format());
  return table.exists() ? shape : table.table().Prepare(std::move(shape));
}

void MarkMatches(Revision& revision, const BatchStream& keys, int64_t count, int64_t tag) {
  if (count == 0) return;
  KeyJoin join(count);
  Revision::Filter filter;
  std::vector<std::string> columns;
  std::vector<Field> fields;
  while (const Batch given = keys()) {
    arrow::ArrayVector values;
    for (size_t i = 0; i < given->columns().size(); ++i) {
      if (i == columns.size()) {
        filter.emplace_back(columns.emplace_back(given->schema()->fields()[i]->name()));
        fields.push_back(revision.shape().fields[PlaceOf(revision.shape(), columns[i])]);
      }
      // Another engine may have changed the column's type since the keys were written.
      filter[i].Add(*values.emplace_back(Conform(ColumnAt(*given, i), fields[i], Match::kNameInFiles)));
    }
    const Batch rows = arrow::RecordBatch::Make(LayoutOf(fields), given->num_rows(), std::move(values));
    const ArrayPtr digests = DigestsOf(*rows, fields);
    for (int64_t row = 0; row < rows->num_rows(); ++row) {
      if (digests->IsValid(row)) join.Add(DigestAt(*digests, row), {});
    }
  }
  revision.Scan(columns, {&filter, 1}, [&](const Batch& rows, RowPlace first) {
    const ArrayPtr digests = DigestsOf(*rows, fields);
    for (int64_t row = 0; row < rows->num_rows(); ++row) {
      if (digests->IsNull(row) || join.Lacks(DigestAt(*digests, row))) continue;
      join.AddMatch(DigestAt(*digests, row), Packed(RowPlace{first.file, first.row + row}));
    }
  });
  join.Run([&](KeyJoin::Records /*added*/, KeyJoin::Records matches) {
    for (const std::string_view match : matches) revision.MarkRow(Unpacked<RowPlace>(match).first, tag);
  });
}

}  // namespace lade::lake
