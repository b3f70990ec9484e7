// The engine, for python/lade, which alone calls it. python/lade/_engine.pyi describes it.

#include <arrow/c/bridge.h>
#include <arrow/record_batch.h>
#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "app/calls.h"
#include "app/python/call.h"
#include "app/python/records.h"
#include "app/result_json.h"
#include "app/wiring.h"
#include "base/arrow_status.h"
#include "base/hash.h"
#include "base/interrupt.h"
#include "base/secrets.h"
#include "engine/spread/task.h"
#include "sources/given_rows.h"

namespace lade::python {
namespace {

namespace nb = nanobind;
using config::Node;

std::string FailureOf(const Error& error) {
  Json failure = ToJson(error);
  failure["isUsage"] = error.kind() == ErrorKind::kUsage;
  return Dump(failure);
}

template <typename T>
T Taken(arrow::Result<T> result) {
  if (result.ok()) return std::move(result).MoveValueUnsafe();
  throw Error(GivenRows::kName, "its Arrow stream failed: " + result.status().message(), "nothing was loaded");
}

std::string BytesOf(nb::handle given) {
  const auto bytes = nb::cast<nb::bytes>(given);
  return {bytes.c_str(), bytes.size()};
}

nb::bytes ToBytes(const std::string& bytes) { return nb::bytes(bytes.data(), bytes.size()); }

ArrowArrayStream* StreamIn(const nb::capsule& capsule) {
  return static_cast<ArrowArrayStream*>(capsule.data("arrow_array_stream"));
}

// One load, run or plan. Its settings are checked before any of its rows is taken.
class Run {
 public:
  Run(nb::handle call, nb::callable simplify) : Run(ToNode(call), std::move(simplify)) {}

  void AddRecords(const nb::iterable& records) {
    for (const nb::handle record : records) {
      if (PyErr_CheckSignals() != 0) throw nb::python_error();
      rows_.AddRecord(speller_.Spell(record));
    }
  }

  void AddStream(const nb::capsule& capsule, bool is_resident) {
    ArrowArrayStream* stream = StreamIn(capsule);
    // The producer may run Python code on threads of its own.
    const nb::gil_scoped_release released;
    const auto reader = Taken(arrow::ImportRecordBatchReader(stream));
    const size_t before = rows_.batches();
    while (std::shared_ptr<arrow::RecordBatch> batch = Taken(reader->Next())) {
      rows_.AddBatch(std::move(batch), is_resident);
      const nb::gil_scoped_acquire held;
      if (PyErr_CheckSignals() != 0) throw nb::python_error();
    }
    if (rows_.batches() == before) rows_.AddBatch(Unwrap(arrow::RecordBatch::MakeEmpty(reader->schema())), true);
  }

  // `run` is as in Cluster, but gives None if it has failed.
  void SpreadOver(const nb::callable& run) {
    Cluster& cluster = cluster_.value();
    options_.cluster = &cluster;
    cluster.run = [run](const std::string& orders, const std::vector<std::string>& splits) {
      const nb::gil_scoped_acquire held;
      nb::list given;
      for (const std::string& split : splits) given.append(ToBytes(split));
      const nb::object answered = run(ToBytes(orders), given);
      ThrowIfInterrupted();
      if (answered.is_none()) throw Error("Spark", "a job failed", "nothing was loaded");
      std::vector<std::string> answers;
      for (const nb::handle answer : answered) answers.push_back(BytesOf(answer));
      return answers;
    };
  }

  // The result, and the failure if there was one.
  std::pair<std::string, std::optional<std::string>> Finish() const {
    Wiring wiring = Wire(connecting_);
    if (is_given_) wiring.source = [this](const Pipeline&) { return MakeGivenSource(rows_, speller_.Types()); };
    const RunResult result = RunPipeline(pipeline_, options_, wiring);
    return {Dump(ToJson(result, options_.dry_run)),
            result.error ? std::optional(FailureOf(*result.error)) : std::nullopt};
  }

 private:
  Run(const Node& call, nb::callable simplify)
      : pipeline_(PipelineOf(call)),
        options_(RunOptionsOf(call)),
        connecting_(ConnectOptionsOf(call)),
        cluster_(ClusterOf(call)),
        is_given_(IsSet(call, "is_given")),
        speller_(std::move(simplify)) {}

  Pipeline pipeline_;
  RunOptions options_;
  ConnectOptions connecting_;
  std::optional<Cluster> cluster_;
  bool is_given_;
  RecordSpeller speller_;
  GivenRows rows_;
};

// Keeps the rows of the last statement that gives any.
struct LastResult : ResultSink {
  void Start(const std::vector<ResultColumn>& given) override {
    columns.clear();
    rows.clear();
    for (const ResultColumn& column : given) columns.emplace_back(column.name, ToString(Type::Of(column.kind)));
  }

  void Add(const SqlRow& row) override {
    ThrowIfInterrupted();
    rows.push_back(row);
  }

  std::vector<std::pair<std::string, std::string>> columns;
  std::vector<SqlRow> rows;
};

auto Query(nb::handle given) {
  const Node call = ToNode(given);
  const nb::gil_scoped_release released;
  const TargetSpec target = TargetAt({TextOf(call, "on"), "on"}, config::Connections({}, TextOf(call, "env")));
  const auto warn = [](const std::string& warning) { Log("warning", warning); };
  LastResult result;
  const int64_t changed = Visit(target, ConnectOptionsOf(call), true, warn)->Stream(TextOf(call, "query"), result);
  return std::tuple(std::move(result.columns), std::move(result.rows), changed);
}

nb::bytes Work(const nb::bytes& orders, const nb::bytes& split, size_t index, size_t threads,
               const std::optional<nb::capsule>& rows, const std::string& run_id) {
  Task task{BytesOf(orders), BytesOf(split), index, threads, nullptr, run_id};
  ArrowArrayStream* stream = rows ? StreamIn(*rows) : nullptr;
  std::string answer;
  {
    const nb::gil_scoped_release released;
    const auto reader = stream == nullptr ? nullptr : Taken(arrow::ImportRecordBatchReader(stream));
    const auto given = ExtractPassingBatches([&] { return Taken(reader->Next()); }, fmt::format("partition {}", index));
    if (reader) task.rows = given.get();
    answer = DoTask(task, Wire({}));
  }
  return ToBytes(answer);
}

void Define(nb::module_& module) {
  module.attr("VERSION") = LADE_VERSION;
  module.attr("Failure") = nb::steal(PyErr_NewException("lade._engine.Failure", nullptr, nullptr));
  nb::register_exception_translator(
      [](const std::exception_ptr& thrown, void* type) {
        try {
          std::rethrow_exception(thrown);
        } catch (const Error& error) {
          PyErr_SetString(static_cast<PyObject*>(type), FailureOf(error).c_str());
        }
      },
      nb::object(module.attr("Failure")).release().ptr());

  nb::class_<Run>(module, "Run")
      .def(nb::init<nb::handle, nb::callable>())
      .def("add_records", &Run::AddRecords)
      .def("add_stream", &Run::AddStream)
      .def("spread_over", &Run::SpreadOver)
      .def("finish", &Run::Finish, nb::call_guard<nb::gil_scoped_release>());
  module.def("query", &Query);
  module.def("work", &Work, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg());
  module.def("new_id", &NewId);
  module.def("variable_for", &config::VariableFor);
  module.def("holds_credentials", [](const std::string& text) { return HoldsCredentials(text); });
  module.def("interrupt", &RequestInterrupt, nb::call_guard<nb::gil_scoped_release>());
  module.def("forget_interrupt", &ForgetInterrupt);
  // A traceback that is kept until the program ends may hold a Run.
  nb::set_leak_warnings(false);
}

}  // namespace
}  // namespace lade::python

NB_MODULE(_engine, module) { lade::python::Define(module); }  // NOLINT: the macro's own names and casts.
