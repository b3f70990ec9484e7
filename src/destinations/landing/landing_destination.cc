#include "destinations/landing/landing_destination.h"

#include <fmt/format.h>

#include <algorithm>
#include <ctime>
#include <map>
#include <set>

#include "base/hash.h"
#include "base/text.h"
#include "destinations/files/file_load.h"
#include "destinations/files/process_mark.h"
#include "destinations/landing/landing_writer.h"
#include "destinations/sql/control_tables.h"
#include "destinations/sql/table_setup.h"
#include "shape/fitting/converter.h"
#include "shape/planning/naming.h"

namespace lade {
namespace {

using Ingest = LandingSpec::Ingest;

void Apply(const StateChanges& changes, StateEntries& state) {
  for (const auto& [entry, value] : changes) value ? void(state[entry] = *value) : void(state.erase(entry));
}

// What the loads of one run share.
struct Landing {
  TargetSpec target;
  std::unique_ptr<LandingSite> site;
  // Time tokens keep this value, however long the run takes.
  std::chrono::system_clock::time_point started = std::chrono::system_clock::now();

  const FileTargetSpec& files() const { return *target.files; }
  const LandingSpec& spec() const { return *target.files->landing; }
  std::string Address() const { return site->store().Address(files().key); }
  LandingName Resolve(const TableName& table) const {
    return ResolveLanding(target.connection, spec(), table, started);
  }

  void RunIngest(const PendingIngest& pending) const try {
    for (const std::string& statement : IngestStatements(spec(), *site, pending.name, pending.files)) {
      site->connection(pending.name.catalog, spec().ingest == Ingest::kCustom).Execute(statement);
    }
  } catch (const Error& error) {
    throw Error("table " + pending.name.ToString(),
                fmt::format("its files have landed in {}, but the ingest failed: {}",
                            site->store().Address(pending.files.folder), error.cause()),
                "correct that and run again: the files are kept, the position has not moved, and the next run ingests "
                "them first; or delete them, to have the rows read again",
                error.kind() == ErrorKind::kInterrupted ? error.kind() : ErrorKind::kFailed);
  }

  // Takes the note out of the manifest. Only an ingest that is done moves the position.
  void Close(LoadRequest request, const std::string& table, const std::string& note, bool is_done) const {
    const PendingIngest pending = PendingIngest::FromJson(note, Address());
    request.load_id = NewId();
    ManifestLog(site->store(), files().key, request).Commit([&](Manifest& manifest) {
      StateEntries& state = manifest.families[table].state;
      const auto entry = state.find(PendingIngest::kEntry);
      const bool is_open = entry != state.end() && entry->second == note;
      if (is_open) state.erase(entry);
      if (is_open && is_done) Apply(pending.position, state);
      manifest.loads.push_back({request.load_id,
                                pending.run_id,
                                std::time(nullptr),
                                {{table, pending.rows}},
                                is_open && is_done && pending.finishes_run});
    });
  }

  bool HasAnyFile(const LandedFiles& landed) const {
    const std::vector<ObjectInfo> present = site->store().List(landed.folder);
    return std::ranges::any_of(present, [&](const ObjectInfo& object) {
      return std::ranges::count(landed.names, object.key.substr(landed.folder.size())) > 0;
    });
  }

  void FinishEarlier(const LoadRequest& request, const std::string& table, const std::string& note) const {
    const PendingIngest pending = PendingIngest::FromJson(note, Address());
    if (IsRunningNearby(pending.process))
      throw FolderConflict(Address(), "another run is ingesting the files of " + table);
    const bool has_files = HasAnyFile(pending.files);
    if (has_files) RunIngest(pending);
    Close(request, table, note, has_files);
    request.warn(fmt::format("table {}: run {} had landed {} without finishing; {}", pending.name.ToString(),
                             pending.run_id, Counted(pending.rows, "row"),
                             has_files ? "they are ingested now" : "its files are gone, so they are read again"));
  }
};

class LandingLoad : public FileLoad {
 public:
  LandingLoad(const Landing& landing, LoadRequest request)
      : landing_(landing),
        site_(*landing.site),
        request_(std::move(request)),
        log_(site_.store(), landing.files().key, request_) {}

  // True if it found any, and this load has thus started from a position that is out of date.
  bool FinishEarlierIngests() {
    bool has_found = false;
    for (const TableName& table : request_.tables) {
      const StateEntries& state = log_.start().Family(table.ToString()).state;
      const auto note = state.find(PendingIngest::kEntry);
      if (note == state.end()) continue;
      if (request_.dry_run) {
        request_.warn(
            fmt::format("table {}: a run would first ingest the files that an earlier one landed", table.ToString()));
      } else {
        landing_.FinishEarlier(request_, table.ToString(), note->second);
        has_found = true;
      }
    }
    return has_found;
  }

  bool AlreadyCommitted() override { return HasLanded(log_.start()); }

  // Rows are fitted to the table if they are copied into it, and else to the files that are there.
  TableFamily Inspect(const TableJob& job) override {
    if (job.Empties()) {
      throw UsageError("table " + job.table.ToString(),
                       "with `ingest` rows are only ever added, so it cannot be rebuilt",
                       "empty it and its folder yourself, and give the pipeline a new name");
    }
    const std::optional<FamilyShape>& shape = log_.start().Family(job.table.ToString()).shape;
    if (ingest() != Ingest::kCopyInto) return shape ? shape->Describe(job.table) : TableFamily{.name = job.table};
    TableFamily family{.name = job.table};
    if (std::optional<Table> table = Describe(landing_.Resolve(job.table))) {
      // Those are about transactions.
      table->refusal.clear();
      family.tables.emplace(job.table.name, *std::move(table));
    }
    return family;
  }

  StateEntries ReadState(const TableName& table) override {
    StateEntries state = log_.start().Family(table.ToString()).state;
    if (const auto note = state.extract(PendingIngest::kEntry))
      Apply(PendingIngest::FromJson(note.mapped(), landing_.Address()).position, state);
    return state;
  }

  void ChangeState(const TableName& table, const StateChanges& changes) override {
    for (const auto& [entry, value] : changes) changes_[table.ToString()].landed.position[entry] = value;
  }

  std::unique_ptr<TableWriter> Write(const LoadPlan& plan, const TableFamily& family) override {
    LandingOrders orders = OrdersFor(plan, request_.load_id);
    if (const std::string create = CreateStatement(orders); !create.empty()) {
      // The table is never altered afterwards, so all of the input decides its types.
      const auto is_guessed = [](const ColumnPlan& column) { return column.inferred && !column.survey.typed; };
      if (!plan.is_final && std::ranges::any_of(plan.tables[0].columns, is_guessed)) throw PlanOutdated();
      CreateSchema(orders.name).Execute(create);
    } else if (ingest() == Ingest::kView) {
      CreateSchema(orders.name);
    }
    Change& change = changes_[family.name.ToString()];
    if (ingest() != Ingest::kCopyInto) change.shape = ShapeOf(plan);
    return OpenLandingWriter(std::move(orders), log_, change.landed);
  }

  TablePreview Preview(const LoadPlan& plan) override {
    const LandingOrders orders = OrdersFor(plan, "LOAD");
    const std::string file = orders.FileName({}, 0);
    TablePreview preview{.plan = plan, .native_types = {{}}};
    preview.plan.tables[0].name = {.name = orders.name.ToString()};
    for (const Column& column : orders.Columns()) preview.native_types[0].push_back(site_.dialect().TypeOf(column));
    preview.steps = {"land " + site_.store().Address(orders.name.folder + (orders.TimeColumn() ? "dt=*/" : "") + file)};
    preview.statements =
        IngestStatements(landing_.spec(), site_, orders.name, {orders.name.folder, {file}, orders.Columns()});
    if (std::string create = CreateStatement(orders); !create.empty())
      preview.statements.insert(preview.statements.begin(), std::move(create));
    if (ingest() == Ingest::kNone)
      request_.warn(
          "with `ingest: none` the position moves once the files have landed, whether or not anything picks them up");
    return preview;
  }

  void Commit(const std::vector<TableResult>& /*results*/) override {
    std::map<std::string, std::string> notes;
    LoadReceipt finished{request_.load_id, request_.run_id, std::time(nullptr), {}, request_.finishes_run};
    for (auto& [table, change] : changes_) {
      PendingIngest& landed = change.landed;
      if (ingest() == Ingest::kNone || landed.files.names.empty()) {
        finished.rows[table] = landed.rows;
        continue;
      }
      landed.run_id = request_.run_id;
      landed.finishes_run = request_.finishes_run;
      landed.process = ProcessMark();
      notes[table] = landed.ToJson();
    }
    log_.Commit([&](Manifest& manifest) {
      if (HasLanded(manifest) && !HasLanded(log_.start()))
        throw FolderConflict(landing_.Address(), "another load finished this run");
      for (const auto& [table, change] : changes_)
        Record(table, change, notes.contains(table) ? notes.at(table) : "", manifest);
      manifest.loads.push_back(finished);
    });
    for (const auto& [table, note] : notes) {
      landing_.RunIngest(changes_.at(table).landed);
      landing_.Close(request_, table, note, true);
    }
  }

 private:
  struct Change {
    PendingIngest landed;
    std::optional<FamilyShape> shape;
  };

  Ingest ingest() const { return landing_.spec().ingest; }

  bool HasLanded(const Manifest& manifest) const {
    return std::ranges::all_of(request_.tables, [&](const TableName& table) {
      return manifest.HasFinished(request_.run_id, table.ToString());
    });
  }

  std::optional<Table> Describe(const LandingName& name) {
    return site_.connection(name.catalog).catalog().Describe(TableOf(name, site_.dialect()));
  }

  Connection& CreateSchema(const LandingName& name) {
    Connection& connection = site_.connection(name.catalog);
    CreateSchemaIfMissing(connection, TableOf(name, site_.dialect()).schema);
    return connection;
  }

  LandingOrders OrdersFor(const LoadPlan& plan, const std::string& load_id) {
    LandingOrders orders{
        landing_.files(), site_, plan, landing_.Resolve(plan.job.table), load_id, std::chrono::system_clock::now()};
    const std::string place = "table " + orders.name.ToString();
    if (plan.tables.size() > 1)
      throw UsageError(place, "with `ingest` it can have no child tables", "use `nested: keep`, or exclude its lists");
    if (!plan.job.removals.empty()) CheckRemovals(orders);
    if (ingest() == Ingest::kView) RefuseIfTable(orders.name);
    const std::optional<FamilyShape>& shape = log_.start().Family(plan.job.table.ToString()).shape;
    if (shape && shape->layout != ShapeOf(plan).layout) {
      request_.warn(
          fmt::format("{}: partitionFolders has changed, and a view cannot read two shapes of folder; remove the "
                      "earlier files from {}",
                      place, site_.store().Address(orders.name.table_folder)));
    }
    return orders;
  }

  // A rewind or a backfill expects to replace stored rows, and landed rows are only ever added.
  void CheckRemovals(const LandingOrders& orders) {
    const std::string place = "table " + orders.name.ToString();
    if (ingest() != Ingest::kCopyInto) {
      return request_.warn(place +
                           ": rows are landed again, and the earlier files that hold them stay until you remove them");
    }
    for (const Removal& removal : orders.plan.removals) {
      const std::string condition = ConditionOf(removal, orders.plan.tables[0], site_.dialect());
      if (!HasRows(site_.connection(orders.name.catalog), TableOf(orders.name, site_.dialect()), condition)) continue;
      throw Error(place, "it has rows that would be loaded again, and with `ingest` rows are only ever added",
                  "delete those where " + condition + ", and run again");
    }
  }

  void RefuseIfTable(const LandingName& name) {
    try {
      if (!Describe(name)) return;
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::kFailed) return;  // It is a view.
      throw;
    }
    throw Error("table " + name.ToString(), "a table has the name that the view would get",
                "use `ingest: copyInto`, or choose another name");
  }

  // Empty if there is no table to create.
  std::string CreateStatement(const LandingOrders& orders) {
    std::vector<Column> columns = orders.Columns();
    const bool has_table = ingest() == Ingest::kCopyInto || ingest() == Ingest::kCustom;
    if (!has_table || !landing_.spec().creates_table || columns.empty() || orders.name.table.name.empty()) return {};
    if (ingest() == Ingest::kCopyInto ? orders.plan.tables[0].existing : Describe(orders.name)) return {};
    for (Column& column : columns) column.name = PlainName(column.name, site_.dialect().capabilities());
    return site_.CreateTable(orders.name.catalog, TableOf(orders.name, site_.dialect()), columns);
  }

  FamilyShape ShapeOf(const LoadPlan& plan) const {
    FamilyShape shape{plan.record, {.format = "parquet"}};
    if (!landing_.spec().period.empty()) shape.layout.partition_by = {landing_.spec().period};
    const TablePlan& table = plan.tables[0];
    std::vector<StoredColumn>& columns = shape.tables[table.name.name].columns;
    for (const ColumnPlan& column : table.columns)
      columns.push_back({column.column.name, column.column.type, site_.dialect().TypeName(column.column.type)});
    for (const Column& column : table.existing ? std::span(table.existing->columns) : std::span<const Column>()) {
      if (table.Find(column.name) == nullptr) columns.push_back({column.name, column.type, column.native_type});
    }
    return shape;
  }

  void Record(const std::string& table, const Change& change, const std::string& note, Manifest& manifest) const {
    StoredFamily& family = manifest.families[table];
    if (family.state != log_.start().Family(table).state)
      throw FolderConflict(landing_.Address(), "another run moved the position of " + table);
    if (change.shape) {
      family.shape = change.shape;
      // The files are the user's once they have landed, so the manifest lists none.
      for (const auto& [name, columns] : family.shape->tables) family.files.try_emplace(name);
    }
    Apply(note.empty() ? change.landed.position : StateChanges{{PendingIngest::kEntry, note}}, family.state);
  }

  const Landing& landing_;
  LandingSite& site_;
  LoadRequest request_;
  ManifestLog log_;
  std::map<std::string, Change> changes_;
};

class LandingDestination : public Destination {
 public:
  explicit LandingDestination(Landing landing)
      : landing_(std::move(landing)), capabilities_(landing_.site->dialect().capabilities()) {
    // Files that the user reads keep the source's names.
    if (landing_.spec().ingest != Ingest::kCopyInto) capabilities_.respell = nullptr;
  }

  const Capabilities& capabilities() override { return capabilities_; }
  std::string DefaultSchema() override { return {}; }

  std::unique_ptr<Load> Begin(const LoadRequest& request) override {
    std::set<std::string> folders;
    for (const TableName& table : request.tables) {
      const LandingName name = landing_.Resolve(table);
      if (!name.warning.empty()) request.warn(name.warning);
      if (folders.insert(name.folder).second) continue;
      throw UsageError(landing_.target.place, "two tables would land in " + landing_.site->store().Address(name.folder),
                       "give each a name of its own, and no tableOverride; or fold them with `combine: true`");
    }
    for (;;) {
      auto load = std::make_unique<LandingLoad>(landing_, request);
      if (!load->FinishEarlierIngests()) return load;
    }
  }

 private:
  Landing landing_;
  Capabilities capabilities_;
};

}  // namespace

std::unique_ptr<Destination> MakeLandingDestination(const TargetSpec& target, std::unique_ptr<LandingSite> site) {
  return std::make_unique<LandingDestination>(Landing{target, std::move(site)});
}

}  // namespace lade
