// Sheets and shared strings are cut into stretches for the cores, and no cut may change what is read.

#include "base/error.h"
#include "base/text.h"
#include "formats/xlsx/parsed_stretches.h"
#include "formats/xlsx/xml_parser.h"
#include "xlsx_books.h"

namespace lade::books {
namespace {

// The rows, or else the error.
Lines Outcome(const std::string& zip, size_t stretch_bytes) {
  try {
    return Rows(*Workbook::Open(AsFile(zip), "book.xlsx", stretch_bytes));
  } catch (const Error& error) {
    return {error.place() + ": " + error.cause()};
  }
}

// What the workbook gives uncut, which it must also give however it is cut.
Lines HoweverCut(const Parts& parts) {
  const std::string zip = Zip(parts);
  const Lines uncut = Outcome(zip, kMiB);
  for (size_t bytes = 1; bytes < 200; ++bytes) EXPECT_EQ(Outcome(zip, bytes), uncut) << "cut every " << bytes;
  return uncut;
}

std::string RefusalOf(const std::string& rows) {
  return ReplaceAll(HoweverCut(Book(rows)).at(0), "the workbook is damaged: ", "");
}

std::string Plain(int value) { return fmt::format("<row><c><v>{}</v></c></row>", value); }
std::string Stated(int number) { return fmt::format(R"(<row r="{0}"><c><v>{0}</v></c></row>)", number); }
std::string StatedByCell(int number) { return fmt::format(R"(<row><c r="A{0}"><v>{0}</v></c></row>)", number); }

// So that the rows before it are not left to the stream, which always reads the end.
const std::string kPadding = Repeat(" ", 500);

TEST(XlsxStretches, NumberRowsThatDoNotSay) {
  EXPECT_EQ(HoweverCut(Book(Plain(1) + Plain(2) + "<row></row><row/>" + Plain(5) + Plain(6) + kPadding + Plain(7))),
            (Lines{"1: 1", "2: 2", "5: 5", "6: 6", "7: 7"}));
}

TEST(XlsxStretches, NumberRowsThatSaySometimes) {
  EXPECT_EQ(HoweverCut(Book(Stated(3) + Plain(4) + Plain(5) + StatedByCell(9) + Plain(10) + Stated(20) + Plain(21) +
                            kPadding)),
            (Lines{"3: 3", "4: 4", "5: 5", "9: 9", "10: 10", "20: 20", "21: 21"}));
  EXPECT_EQ(HoweverCut(Book("<row></row>" + kPadding + Plain(2) + Plain(3) + Stated(7) + kPadding)),
            (Lines{"2: 2", "3: 3", "7: 7"}));
}

TEST(XlsxStretches, AreNotEndedByTextThatLooksLikeAnEnd) {
  const std::string ends = "</row>" + Plain(9) + Plain(9) + "</sheetData></worksheet></si></sst>";
  for (const std::string& aside : {"<!--" + ends + "-->", "<?note " + ends + "?>", "<![CDATA[" + ends + "]]>",
                                   "<Choice><row></row>" + Plain(9) + Plain(9) + "</Choice>"}) {
    EXPECT_EQ(HoweverCut(Book(Plain(1).append(aside).append(Plain(2)).append(kPadding))), (Lines{"1: 1", "2: 2"}))
        << aside;
  }
  const std::string text = "<t><![CDATA[" + ends + "]]></t>";
  EXPECT_EQ(HoweverCut(Book(Plain(1) + R"(<row><c t="inlineStr"><is>)" + text +
                                R"(</is></c><c t="s"><v>1</v></c><c t="s"><v>2</v></c></row>)" + kPadding,
                            "<si><t>a</t></si><si>" + text + "</si><si><t>c</t></si>" + kPadding)),
            (Lines{"1: 1", fmt::format("2: '{0}' '{0}' 'c'", ends)}));
}

TEST(XlsxStretches, TakeNoRowsFromOutsideTheData) {
  const std::string others = "<other>" + Repeat(Plain(9), 9) + "</other>";
  for (const auto& [before, after] : Parts{{others, ""}, {"", others}}) {
    const std::string sheet = fmt::format("<worksheet>{}<sheetData>{}</sheetData>{}</worksheet>{}", before,
                                          Plain(1) + Plain(2), after, kPadding);
    EXPECT_EQ(HoweverCut(With(Book(""), kSheet, sheet)), (Lines{"1: 1", "2: 2"}));
  }
}

TEST(XlsxStretches, KeepTheEncoding) {
  const std::string row = "<row><c t='str'><v>\xC3\xA9</v></c></row>";
  const std::string sheet = Book(row + row + row + kPadding).at(kSheet);
  EXPECT_EQ(HoweverCut(With(Book(""), kSheet, "<?xml version='1.0' encoding='ISO-8859-1'?>" + sheet)),
            (Lines{"1: 'Ã©'", "2: 'Ã©'", "3: 'Ã©'"}));
  std::string utf16 = "\xFF\xFE";
  for (const char c : "<worksheet><sheetData>" + Plain(1) + Plain(2) + "</sheetData></worksheet>") utf16 += {c, '\0'};
  EXPECT_EQ(HoweverCut(With(Book(""), kSheet, utf16)), (Lines{"1: 1", "2: 2"}));
}

TEST(XlsxStretches, LeaveEachMistakeItsPlace) {
  const std::string two = Plain(1) + Plain(2);
  EXPECT_EQ(RefusalOf(Stated(5) + Stated(7) + Stated(7) + kPadding),
            R"(book.xlsx, sheet "Data": rows are out of order: row 7 follows row 7)");
  EXPECT_EQ(RefusalOf(Stated(1'048'575) + two + kPadding),
            R"(book.xlsx, sheet "Data": row 1,048,577 is past the last row, 1,048,576)");
  EXPECT_EQ(RefusalOf(two + R"(<row><c/><c r="B1"/></row>)" + kPadding),
            R"(book.xlsx, sheet "Data", row 3: the cell B1 is out of order)");
  EXPECT_EQ(RefusalOf(two + R"(<row><c/><c t="q"><v>1</v></c></row>)" + kPadding),
            R"(book.xlsx, sheet "Data", cell B3: a cell has the unknown type "q")");
}

TEST(XlsxStretches, GiveWayToRowsTooLargeForThem) {
  const std::string text(5 * kMiB, 'x');
  const std::string small = Repeat(Plain(0), 20'000);
  const std::string named = R"(<row><c t="s"><v>0</v></c></row>)";
  for (const std::string& large : {Repeat("<row><c t='str'><v>" + text + "</v></c></row>", 2), named + named}) {
    const Lines rows = Rows(Book(fmt::format("{0}{1}{0}", small, large), fmt::format("<si><t>{}</t></si>", text)));
    ASSERT_EQ(rows.size(), 40'002U);
    EXPECT_TRUE(rows[20'001] == "20002: '" + text + "'");
    EXPECT_EQ(rows.back(), "40002: 0");
  }
}

int CountRows(xlsx::XmlInput input) {
  struct Counter : xlsx::XmlHandler {
    int rows = 0;
    void OnStart(const xlsx::XmlElement& element) override { rows += element.name == "row" ? 1 : 0; }
  } counter;
  xlsx::XmlParser(std::move(input), "worksheet", counter, {kMiB, "it"}).Run();
  return counter.rows;
}

TEST(XlsxStretches, HoldAllButTheEndOfAnOrdinarySheet) {
  for (const char* declaration : {"", "\xEF\xBB\xBF<?xml version='1.0' encoding='UTF-8'?>\r\n"}) {
    for (const char* prefix : {"", "x:"}) {
      const std::string sheet = fmt::format(
          "{0}<{1}worksheet xmlns:r='a:b'><{1}cols/><{1}sheetData>{2}</{1}sheetData><{1}pageMargins/></{1}worksheet>",
          declaration, prefix, Repeat(fmt::format("<{0}row><{0}c/></{0}row>\n", prefix), 1000));
      xlsx::ZipArchive archive(AsFile(Zip({{kSheet, sheet}})));
      xlsx::ParsedStretches<int> stretches({archive.Open(kSheet), {{"worksheet", "sheetData"}, "row"}, 150}, CountRows);
      int taken = 0;
      while (stretches.Offer([&](int rows) { return (taken += rows) > 0; })) {
      }
      EXPECT_GT(taken, 990) << declaration << prefix;
      EXPECT_EQ(taken + CountRows(stretches.Rest()), 1000);
    }
  }
}

}  // namespace
}  // namespace lade::books
