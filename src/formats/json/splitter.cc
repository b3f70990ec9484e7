#include "formats/json/splitter.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/text.h"
#include "formats/byte_scan.h"

namespace lade {

std::optional<size_t> ValueLength(std::string_view text) {
  if (text.empty()) return std::nullopt;
  if (text[0] != '{' && text[0] != '[' && text[0] != '"') {
    const size_t end = text.find_first_of(" \t\r\n,]}", 1);
    return end == std::string_view::npos ? std::nullopt : std::optional(end);
  }
  int64_t depth = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '"') {
      for (++i; i < text.size() && text[i] != '"';) i += text[i] == '\\' ? 2 : 1;
      if (i >= text.size()) break;
    } else if (c == '{' || c == '[') {
      ++depth;
    } else if (c == '}' || c == ']') {
      --depth;
    }
    if (depth == 0) return i + 1;
  }
  return std::nullopt;
}

JsonSplitter::JsonSplitter(TextWindow& window, bool is_lines, const std::string& records_path)
    : window_(window), is_lines_(is_lines && records_path.empty()), line_(window.line()) {
  if (!records_path.empty()) wrappers_ = Split(records_path.substr(records_path.starts_with("$.") ? 2 : 0), '.');
  counts_positions_ = !is_lines_ && (!wrappers_.empty() || Peek() == '[');
}

std::optional<RecordSpan> JsonSplitter::Next() { return is_lines_ ? NextLine() : NextItem(); }

std::optional<RecordSpan> JsonSplitter::NextLine() {
  while (position_ < window_.text().size() || window_.Grow(position_)) {
    const size_t found = window_.text().find(window_.line_break(), position_);
    if (found == std::string_view::npos && window_.Grow(position_)) continue;
    const size_t end = std::min(found, window_.text().size());
    std::string_view line = Trim(window_.text().substr(position_, end - position_));
    // Left behind by joining files, and by pasting from a list.
    if (line.starts_with("\xEF\xBB\xBF")) line.remove_prefix(3);
    // The parser looks at the byte after a record that is still open, and would go on past a comma there.
    if (line.ends_with("},") && ValueLength(line) == line.size() - 1) line.remove_suffix(1);
    if (found == std::string_view::npos && line.starts_with('{') && !ValueLength(line)) {
      counted_to_ = position_;
      Fail("the file is cut off inside its last record", "get a complete copy, or remove that line");
    }
    position_ = std::min(end + 1, window_.text().size());
    const auto begin = static_cast<size_t>(line.data() - window_.text().data());
    const int64_t number = line_++;
    if (!line.empty()) return RecordSpan{begin, begin + line.size(), number};
  }
  return std::nullopt;
}

std::optional<RecordSpan> JsonSplitter::NextItem() {
  while (true) {
    if (in_list_) {
      if (needs_comma_ && Need() != ']') Expect(',');
      needs_comma_ = Need() != ']';
      if (needs_comma_) return TakeValue(++items_);
      ++position_;
      in_list_ = false;
    }
    if (std::exchange(in_wrappers_, false)) LeaveWrappers();
    if (!Peek()) return std::nullopt;
    EnterWrappers();
    if (Need() == '{') return TakeValue(counts_positions_ ? ++items_ : Line());
    if (in_wrappers_ && Need() == 'n') {
      TakeValue(0);
    } else {
      Expect('[');
      in_list_ = true;
    }
  }
}

void JsonSplitter::EnterWrappers() {
  for (const std::string& key : wrappers_) FindMember(key);
  in_wrappers_ = !wrappers_.empty();
  if (in_wrappers_ && Need() != '[' && Need() != '{' && Need() != 'n') {
    Fail(fmt::format("{} is not a list", Excerpt(wrappers_.back())), "give --records the path of the list of records");
  }
}

void JsonSplitter::FindMember(const std::string& key) {
  constexpr size_t kMostRemembered = 100;
  if (Need() != '{') Fail(fmt::format("there is no object here to hold {}", Excerpt(key)), "check --records");
  ++position_;
  std::vector<std::string> others;
  while (Need() != '}') {
    if (!others.empty()) Expect(',');
    std::string found = TakeKey();
    if (found == key) return;
    if (others.size() < kMostRemembered) others.push_back(std::move(found));
    TakeValue(0);
  }
  Fail(fmt::format("--records names {}, which the document lacks", Excerpt(key)), Suggest(key, others));
}

void JsonSplitter::LeaveWrappers() {
  for (size_t level = 0; level < wrappers_.size(); ++level, ++position_) {
    while (Need() != '}') {
      Expect(',');
      TakeKey();
      TakeValue(0);
    }
  }
}

std::string JsonSplitter::TakeKey() {
  const RecordSpan span = TakeValue(0);
  const auto key = nlohmann::json::parse(window_.text().substr(span.begin, span.end - span.begin), nullptr, false);
  if (!key.is_string()) Fail("this is not valid JSON: a key in double quotes was expected");
  Expect(':');
  return key;
}

RecordSpan JsonSplitter::TakeValue(int64_t row_number) {
  Need();
  while (true) {
    if (const std::optional<size_t> length = ValueLength(window_.text().substr(position_))) {
      position_ += *length;
      return {position_ - *length, position_, row_number};
    }
    if (!window_.Grow(position_)) Fail("the file is cut off inside the value that starts here");
  }
}

std::optional<char> JsonSplitter::Peek() {
  for (const size_t start = position_; position_ < window_.text().size() || window_.Grow(start); ++position_) {
    if (!IsSpace(window_.text()[position_])) return window_.text()[position_];
  }
  return std::nullopt;
}

char JsonSplitter::Need() {
  const std::optional<char> next = Peek();
  if (!next) Fail("the file is cut off before its last bracket");
  return *next;
}

void JsonSplitter::Expect(char wanted) {
  if (Need() != wanted) {
    Fail(fmt::format("this is not valid JSON: {} where {} was expected", Excerpt(window_.text().substr(position_, 1)),
                     Excerpt({&wanted, 1})));
  }
  ++position_;
}

int64_t JsonSplitter::Line() {
  if (counted_to_ == 0 && !is_lines_) line_ = window_.line();
  const std::string_view uncounted = window_.text().substr(counted_to_, position_ - counted_to_);
  counted_to_ = position_;
  return line_ += static_cast<int64_t>(CountBytes(uncounted, window_.line_break()));
}

void JsonSplitter::Fail(const std::string& cause, const std::string& fix) {
  throw Error(fmt::format("{}, line {}", window_.name(), Line()), cause, fix);
}

}  // namespace lade
