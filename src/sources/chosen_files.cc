#include "sources/chosen_files.h"

#include <arrow/io/interfaces.h>

#include <deque>

#include "base/arrow_status.h"
#include "base/text.h"
#include "formats/file_reader.h"

namespace lade {
namespace {

class FilesReader : public PieceReader {
 public:
  FilesReader(Series<ChosenFile> files, ReadContext context) : files_(std::move(files)), context_(std::move(context)) {}

  std::optional<Piece> Next() override {
    for (LookAhead(); !coming_.empty(); LookAhead()) {
      const ChosenFile& chosen = coming_.front();
      if (!current_) current_ = chosen.Open(context_);
      if (std::optional<Piece> piece = current_->Next()) {
        return [piece = std::move(*piece), table = chosen.source.table, values = chosen.FolderValuesIn(context_),
                &selection = context_.selection] {
          RecordBlock block = piece();
          block.source_table = table;
          AddFolderColumns(values, selection, block);
          return block;
        };
      }
      current_.reset();
      coming_.pop_front();
    }
    return std::nullopt;
  }

 private:
  void LookAhead() {
    while (coming_.size() < kFilesAhead && next_ < files_.size()) {
      const ChosenFile& chosen = coming_.emplace_back(files_[next_++]);
      if (!chosen.range) Expect(chosen.file);
    }
  }

  Series<ChosenFile> files_;
  ReadContext context_;
  size_t next_ = 0;
  std::deque<ChosenFile> coming_;  // The first is being read.
  std::unique_ptr<PieceReader> current_;
};

}  // namespace

std::unique_ptr<FilePieces> ChosenFile::Open(ReadContext& context) const {
  return ReadFile({file.name, file.open(), file.size, text_already_loaded, range}, context);
}

FolderValues ChosenFile::FolderValuesIn(ReadContext& context) const {
  FolderValues values = folder_values;
  for (FolderValue& value : values) {
    value.column = context.header_spellings.try_emplace(FoldName(value.column), value.column).first->second;
  }
  return values;
}

void Expect(const ListedFile& file) {
  if (file.is_remote) Check(file.open()->WillNeed({{0, file.size}}));
}

std::unique_ptr<PieceReader> ReadFiles(Series<ChosenFile> files, ReadContext context) {
  return std::make_unique<FilesReader>(std::move(files), std::move(context));
}

}  // namespace lade
