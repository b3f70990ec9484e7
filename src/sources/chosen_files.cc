#include "sources/chosen_files.h"

#include <arrow/io/interfaces.h>

#include <algorithm>

#include "base/arrow_status.h"
#include "base/text.h"
#include "formats/file_reader.h"

namespace lade {
namespace {

class FilesReader : public PieceReader {
 public:
  FilesReader(const std::vector<ChosenFile>& files, ReadContext context)
      : files_(files), context_(std::move(context)) {}

  std::optional<Piece> Next() override {
    for (; next_ < files_.size(); ++next_, current_.reset()) {
      for (; expected_ < std::min(next_ + kFilesAhead, files_.size()); ++expected_) {
        if (!files_[expected_].range) Expect(files_[expected_].file);
      }
      const ChosenFile& chosen = files_[next_];
      if (!current_) current_ = chosen.Open(context_);
      if (std::optional<Piece> piece = current_->Next()) {
        return [piece = std::move(*piece), &table = chosen.source.table, values = chosen.FolderValuesIn(context_),
                &selection = context_.selection] {
          RecordBlock block = piece();
          block.source_table = table;
          AddFolderColumns(values, selection, block);
          return block;
        };
      }
    }
    return std::nullopt;
  }

 private:
  const std::vector<ChosenFile>& files_;
  ReadContext context_;
  size_t next_ = 0;
  size_t expected_ = 0;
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

std::unique_ptr<PieceReader> ReadFiles(const std::vector<ChosenFile>& files, ReadContext context) {
  return std::make_unique<FilesReader>(files, std::move(context));
}

}  // namespace lade
