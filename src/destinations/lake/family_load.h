#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "destinations/destination.h"
#include "destinations/lake/data_writer.h"
#include "destinations/lake/intent.h"
#include "destinations/lake/updated_rows.h"
#include "destinations/lake/verdict.h"

namespace lade::lake {

// Everything that one load does to a table, its children and its quarantine, ready to be committed.
struct Prepared {
  int64_t version = 0;  // Of the root, from which this was made.
  Change change;        // To the root.
  std::vector<Step> steps;
  std::vector<TableResult> results;  // For each of the plan's tables.
  bool has_quarantine = false;
};

// Writes the files of one table's load. Nothing here changes what readers see, and all that can fail because of the
// rows fails here.
class FamilyLoad {
 public:
  // The tables must have been refreshed.
  FamilyLoad(Lakehouse& lake, LoadPlan plan, std::string load_id);

  const LoadPlan& plan() const { return plan_; }
  const Prepared& prepared() const { return prepared_; }

  // As in TableWriter.
  std::unique_ptr<EncodedBlock> Encode(FittedBlock block) const;
  void Write(const EncodedBlock& block);
  void FinishWriting();
  // For a plan that is not staged: leaves the written files to the load of another process, which adopts them.
  std::string HandOver();
  void Adopt(const std::string& parcel);

  // Applies the mode to the root as of its last Refresh. It is called again after someone else's commit.
  void Prepare();
  // From now on a version may hold the files.
  void KeepFiles();

 private:
  // The way into one table, for rows that need no judging.
  struct Lane {
    std::unique_ptr<DataWriter> writer;
    std::vector<DataFile> files;
  };

  std::unique_ptr<DataWriter> OpenWriter(const PlannedTable& table, Litter& litter) const;
  void WriteQuarantined(const FittedTable& rows);
  Verdict JudgeAgainst(Revision& stored);
  KeyFiles RewriteStored(Revision& stored, UpdatedRows& updated);
  std::vector<std::vector<DataFile>> WriteWinners(const Verdict& verdict, UpdatedRows& updated);
  Step QuarantineStep(const Verdict& verdict);
  std::unique_ptr<DataWriter> OpenKeyFiles(const Field& field);

  Lakehouse& lake_;
  LoadPlan plan_;
  std::string load_id_;
  Litter written_;
  Litter derived_;  // By the last Prepare.
  std::deque<PlannedTable> tables_;
  std::vector<Lane> lanes_;
  StagedRows staged_;
  LoadPlan quarantine_plan_;
  std::optional<PlannedTable> quarantine_;
  Lane quarantine_lane_;
  Prepared prepared_;
};

}  // namespace lade::lake
