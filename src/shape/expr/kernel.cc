#include "shape/expr/kernel.h"

#include <fmt/format.h>

#include "base/text.h"
#include "io/duckdb/scalar_function.h"
#include "io/duckdb/vectors.h"

namespace lade::expr {

using duck::C;

Call::Call(const Site& site, duck::Chunk input, duck::Vector output, Reasons& reasons)
    : site_(site),
      reasons_(reasons),
      size_(C().data_chunk_get_size(input)),
      rows_(Type::Of(Kind::kInt64), C().data_chunk_get_vector(input, 0)),
      result_(site.result, output) {
  arguments_.reserve(site.parameters.size());
  for (const Type& type : site.parameters) {
    arguments_.emplace_back(type, C().data_chunk_get_vector(input, arguments_.size() + 1));
  }
}

bool Call::Fail(size_t i, std::string_view problem) {
  result_.SetNull(i);
  const auto row = static_cast<size_t>(rows_.Get<int64_t>(i));
  if (reasons_.size() <= row) reasons_.resize(row + 1);
  std::string& reason = reasons_[row];
  if (!reason.empty()) return false;
  reason = fmt::format("{}: {}", site_.blame, problem);
  std::string scratch;
  for (size_t n = 0; n < arguments_.size() && !site_.secret; ++n) {
    const Lane& argument = arguments_[n];
    const std::string_view text = argument.Spell(i, scratch);
    reason += n == 0 ? ", given " : " and ";
    reason += CarrierOf(argument.type()).kind == Kind::kText ? Excerpt(text) : text;
  }
  return false;
}

void Register(const Site& site, Reasons& reasons, duck::Session& session) {
  std::vector<Type> parameters = {Type::Of(Kind::kInt64)};
  for (const Type& type : site.parameters) parameters.push_back(CarrierOf(type));
  const duck::OwnedType result = duck::LogicalTypeOf(CarrierOf(site.result));
  const auto body = [&site, &reasons](duck::Chunk input, duck::Vector output) {
    Call call(site, input, output, reasons);
    site.kernel(call);
  };
  duck::AddScalarFunction(session, {.name = site.name,
                                    .parameters = std::move(parameters),
                                    .result = result.get(),
                                    .takes_nulls = true,
                                    .body = body});
}

}  // namespace lade::expr
