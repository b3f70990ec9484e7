#include <cstdlib>

#include "base/error.h"
#include "base/interrupt.h"
#include "base/limits.h"
#include "base/text.h"
#include "xlsx_books.h"

namespace lade::books {
namespace {

std::string Cells(const std::string& cells, const std::string& strings = "") {
  return Rows(Book("<row>" + cells + "</row>", strings)).at(0).substr(3);
}

std::string Number(std::string_view stored) { return Cells(fmt::format("<c><v>{}</v></c>", stored)); }

// `format` is a built-in id after a hash sign, or a code.
std::string Formatted(std::string_view stored, std::string_view format, bool from_1904 = false,
                      std::string_view type = "n") {
  const int64_t id = ParseWhole(format.substr(format.starts_with('#') ? 1 : format.size())).value_or(164);
  Parts parts = Book(fmt::format(R"(<row><c s="1" t="{}"><v>{}</v></c></row>)", type, stored));
  parts["xl/styles.xml"] = fmt::format(R"(<styleSheet><numFmts><numFmt numFmtId="164" formatCode='{}'/></numFmts>
      <cellStyleXfs><xf numFmtId="14"/></cellStyleXfs><cellXfs><xf/><xf numFmtId="{}"/></cellXfs>
      <dxfs><dxf><numFmt numFmtId="164" formatCode="0.0"/></dxf></dxfs></styleSheet>)",
                                       format, id);
  if (from_1904) parts["xl/workbook.xml"].insert(10, R"(<workbookPr date1904="true"/>)");
  return Rows(parts).at(0).substr(3);
}

testing::AssertionResult Refused(std::string bytes, std::string_view words) {
  try {
    Rows(*Open(std::move(bytes)));
  } catch (const Error& error) {
    const bool named = error.place().starts_with("book.xlsx") && !error.fix().empty();
    if (named && std::string_view(error.what()).find(words) != std::string_view::npos)
      return testing::AssertionSuccess();
    return testing::AssertionFailure() << error.what();
  }
  return testing::AssertionFailure() << "it was read";
}

testing::AssertionResult Refused(const Parts& parts, std::string_view words) { return Refused(Zip(parts), words); }

// Overwrites the sheet's inflated size in the zip's directory, where it stands 22 bytes before the name.
std::string WithStatedSize(std::string zip, uint32_t size) {
  const size_t field = zip.rfind(kSheet) - 22;
  for (size_t i = 0; i < 4; ++i) zip[field + i] = static_cast<char>(size >> (8 * i));
  return zip;
}

TEST(Xlsx, PlacesCellsAndSkipsEmptyRows) {
  EXPECT_EQ(Rows(Book(R"(<row r="2"><c r="A2"><v>1</v></c><c><v>2</v></c><c r="D2"><v>3</v></c><c r="F2" s="9"/></row>
                         <row><c/><c><v>4</v></c></row><row/><row><c t="s"/><c><v/></c></row>
                         <row><c r="C9"><v>5</v></c></row><row r="1048576"><c><v>6</v></c></row>)")),
            (Lines{"2: 1 2 null 3", "3: null 4", "9: null null 5", "1048576: 6"}));
  EXPECT_EQ(Cells(R"(<c r="XFD1"><v>1</v></c>)"), Repeat("null ", 16'383) + "1");
  EXPECT_EQ(Rows(Book("")), Lines{});
}

TEST(Xlsx, FollowsRelationshipsWhateverThePrefixesAndPaths) {
  const auto workbook = Open(Zip({
      {"_rels/.rels", Links(R"(<Relationship Id="a" Target="/book/main.xml"
          Type="http://purl.oclc.org/ooxml/officeDocument/relationships/officeDocument"/>)")},
      {"book/_rels/main.xml.rels",
       Links(Link("a", "chartsheet", "chart.xml") + Link("b", "worksheet", "../my%20tab.xml") +
             Link("c", "worksheet", "/book/two.xml"))},
      {"book/main.xml", R"(<x:workbook xmlns:x="http://purl.oclc.org/ooxml/spreadsheetml/main"><x:sheets>
          <x:sheet name="Chart" q:id="a"/><x:sheet name="P&amp;L" state="veryHidden" q:id="c"/>
          <x:sheet name="One" q:id="b"/></x:sheets></x:workbook>)"},
      {"my tab.xml",
       R"(<x:worksheet><x:sheetData><x:row xmlns:r="r"><x:c><x:v>1</x:v></x:c></x:row></x:sheetData></x:worksheet>)"},
      {"Book\\Two.xml", "<worksheet><sheetData><row><c><v>2</v></c></row></sheetData></worksheet>"},
  }));
  ASSERT_EQ(workbook->sheets().size(), 2U);
  EXPECT_EQ(workbook->sheets()[0].name, "P&L");
  EXPECT_TRUE(workbook->sheets()[0].hidden);
  EXPECT_FALSE(workbook->sheets()[1].hidden);
  EXPECT_EQ(Rows(*workbook, 1), Lines{"1: 1"});
  EXPECT_EQ(Rows(*workbook, 0), Lines{"1: 2"});
  EXPECT_EQ(Rows(*workbook, 1), Lines{"1: 1"});
}

TEST(Xlsx, ReadsTheFallbackOfAlternateContent) {
  EXPECT_EQ(Rows(With(Book(R"(<row><c s="1"><v>61</v></c></row>)"), "xl/styles.xml",
                      R"(<styleSheet><cellXfs><mc:AlternateContent><mc:Choice><xf/></mc:Choice>
                         <mc:Fallback><xf/></mc:Fallback></mc:AlternateContent>
                         <xf numFmtId="14"/></cellXfs></styleSheet>)")),
            Lines{"1: '1900-03-01'"});
}

TEST(Xlsx, ReadsEveryKindOfString) {
  const std::string rich = "<r><rPr><b/></rPr><t> a</t></r>\n<r><t>b </t></r><rPh><t>sound</t></rPh>";
  EXPECT_EQ(Cells(R"(<c t="s"><v>2</v></c><c t="s"><v>1</v></c><c t="s"><v>0</v></c>)",
                  "<si><t>007</t></si><si/><si>" + rich + "</si>"),
            "' ab ' '' '007'");
  EXPECT_EQ(Cells(R"(<c t="inlineStr"><is>)" + rich + "</is></c>"), "' ab '");
  EXPECT_EQ(Cells(R"(<c t="str"><v>&lt;<![CDATA[&]]></v></c><c t="e"><v>#N/A</v></c>)"), "'<&' '#N/A'");
}

TEST(Xlsx, DecodesEscapes) {
  const auto decoded = [](const std::string& text) {
    return Cells(R"(<c t="s"><v>0</v></c>)", "<si><t>" + text + "</t></si>");
  };
  EXPECT_EQ(decoded("a_x000D__x00e9_"), "'a\ré'");
  EXPECT_EQ(decoded("_x005F_x000D_"), "'_x000D_'");
  EXPECT_EQ(decoded("_xD83D__xDE00_"), "'\U0001F600'");
  EXPECT_EQ(decoded("_xD83D_ _x12_ _xZZZZ_ _x0041"), "'_xD83D_ _x12_ _xZZZZ_ _x0041'");
}

TEST(Xlsx, ReadsBooleansAndFormulas) {
  EXPECT_EQ(Cells(R"(<c t="b"><v>1</v></c><c t="b"><v>0</v></c>)"), "boolean true boolean false");
  EXPECT_EQ(Cells(R"(<c><f>1+1</f><v>2</v></c><c t="str"><f>""</f><v/></c>)"), "2 ''");
  EXPECT_EQ(Cells(R"(<c><f>A2</f></c><c><f>B2</f><v/></c><c t="str"><f>C2</f></c><c><f t="shared" si="0"/></c>)"),
            "'=A2' '=B2' '=C2' '='");
}

TEST(Xlsx, SpellsNumbersShortlyAndExactly) {
  const Parts spellings = {{"2.2999999999999998", "2.3"},
                           {"0.30000000000000004", "0.30000000000000004"},
                           {"5.0", "5"},
                           {"1.5E3", "1500"},
                           {"-0.0", "0"},
                           {" +007 ", "7"},
                           {".5", "0.5"},
                           {"1E-7", "1e-07"},
                           {"-1.5E+20", "-150000000000000000000"},
                           {"1E+23", "1e+23"},
                           {"9007199254740993", "9007199254740993"},
                           {"-123456789012345678901234567890", "-123456789012345678901234567890"},
                           {"-INF", "-Infinity"},
                           {"NaN", "NaN"}};
  for (const auto& [stored, spelled] : spellings) EXPECT_EQ(Number(stored), spelled);
}

TEST(Xlsx, PadsCodesButNeverRounds) {
  EXPECT_EQ(Formatted("501", "00000"), "'00501'");
  EXPECT_EQ(Formatted("123456", "00000"), "'123456'");
  EXPECT_EQ(Formatted("-5", "000"), "'-005'");
  EXPECT_EQ(Formatted("1.5", "00000"), "1.5");
  EXPECT_EQ(Formatted("7", "0"), "7");
}

TEST(Xlsx, TellsDateFormatsFromOthers) {
  for (const char* format : {"#14", "#17", "#27", "#31", "#34", "#58", "#81", "yyyy\\-mm\\-dd", "[$-409]D-MMM;@",
                             "mmmm", R"(d" hours")", R"([$-411]ggge"年")"}) {
    EXPECT_EQ(Formatted("45000", format), "'2023-03-15'") << format;
  }
  for (const char* format : {"#0", "#11", "#37", "#49", "General", "[Red]0.00", "[Magenta]General", R"(0" days")",
                             "0\\d", "0.0E+00", "0_m", "[$USD] #,##0", "0.0 m", "@", R"("unclosed)"}) {
    EXPECT_EQ(Formatted("45000", format), "45000") << format;
  }
}

TEST(Xlsx, KeepsTheTimeOfADate) {
  EXPECT_EQ(Formatted("45000", "#22"), "'2023-03-15 00:00:00'");
  EXPECT_EQ(Formatted("45000.5", "#14"), "'2023-03-15 12:00:00'");
  EXPECT_EQ(Formatted("45000.500001423614", "yyyy-mm-dd hh:mm:ss.000"), "'2023-03-15 12:00:00.123'");
  EXPECT_EQ(Formatted("45000.999999999", "#14"), "'2023-03-16'");
  EXPECT_EQ(Formatted("45000.25", "h:mm"), "'2023-03-15 06:00:00'");
}

TEST(Xlsx, KnowsBothDateSystemsAndTheirEdges) {
  const Parts days = {{"1", "'1900-01-01'"}, {"59", "'1900-02-28'"},      {"60", "60"},
                      {"60.5", "60.5"},      {"61", "'1900-03-01'"},      {"0", "0"},
                      {"-1", "-1"},          {"2958465", "'9999-12-31'"}, {"2958466", "2958466"},
                      {"1E300", "1e+300"}};
  for (const auto& [stored, spelled] : days) EXPECT_EQ(Formatted(stored, "#14"), spelled);
  EXPECT_EQ(Formatted("0", "#14", true), "'1904-01-01'");
  EXPECT_EQ(Formatted("60", "#14", true), "'1904-03-01'");
  EXPECT_EQ(Formatted("43538", "#14", true), "'2023-03-15'");
}

TEST(Xlsx, ReadsTimesAndDurations) {
  EXPECT_EQ(Formatted("0", "#20"), "time 00:00:00");
  EXPECT_EQ(Formatted("0.75", "h:mm AM/PM"), "time 18:00:00");
  EXPECT_EQ(Formatted("0.5", "#55"), "time 12:00:00");
  EXPECT_EQ(Formatted("1.7361111111111111E-5", "mm:ss.0"), "time 00:00:01.500");
  EXPECT_EQ(Formatted("1.5625", "[h]:mm"), "'37:30:00'");
  EXPECT_EQ(Formatted("-0.0625", "#46"), "'-01:30:00'");
}

TEST(Xlsx, ReadsIsoDates) {
  EXPECT_EQ(Formatted("2023-03-15T00:00:00", "#14", false, "d"), "'2023-03-15'");
  EXPECT_EQ(Formatted("2023-03-15", "#22", false, "d"), "'2023-03-15 00:00:00'");
  EXPECT_EQ(Formatted("2023-03-15T10:59:59.9999999968", "#22", false, "d"), "'2023-03-15 11:00:00'");
  EXPECT_EQ(Formatted("12:30:00.25", "#21", false, "d"), "time 12:30:00.250");
  EXPECT_EQ(Formatted("2023-03-15T10:00:00Z", "#22", false, "d"), "'2023-03-15T10:00:00Z'");
}

TEST(Xlsx, ReadsSharedStringsBackFromDisk) {
  constexpr size_t kCount = 1'200'000;  // Enough that both the text and its index spill.
  const auto text = [](size_t i) { return fmt::format("{:x<{}}", i, 10 + (i % 41)); };
  std::string strings;
  for (size_t i = 0; i < kCount; ++i) strings += "<si><t>" + text(i) + "</t></si>";
  std::string rows;
  Lines expected;
  for (size_t n = 0; n < 50'000; ++n) {
    const size_t i = kCount - 1 - (n * 7919 % kCount);
    rows += fmt::format(R"(<row><c t="s"><v>{}</v></c></row>)", i);
    expected.push_back(fmt::format("{}: '{}'", n + 1, text(i)));
  }
  EXPECT_TRUE(Rows(*Open(Zip(Book(rows, strings), ZIP_CM_STORE))) == expected);
}

TEST(Xlsx, ReadsAFullSheetOfIdenticalRows) {
  EXPECT_EQ(Rows(Book(Repeat("<row><c><v>0</v></c></row>", 1'048'576))).back(), "1048576: 0");
}

TEST(Xlsx, NamesOtherKindsOfFile) {
  EXPECT_TRUE(Refused("\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1...", "save it as .xlsx without a password"));
  EXPECT_TRUE(Refused("id,name\n", "not a zip archive"));
  EXPECT_TRUE(Refused("", "empty"));
  EXPECT_TRUE(Refused(Parts{{"mimetype", "x"}, {"content.xml", "x"}}, ".ods"));
  EXPECT_TRUE(Refused(Parts{{"_rels/.rels", Links(Link("a", "officeDocument", "xl/workbook.bin"))}}, ".xlsb"));
  EXPECT_TRUE(Refused(With(Book(""), "xl/workbook.xml", "<w:document/>"), "not an .xlsx workbook"));
}

TEST(Xlsx, RefusesADamagedZip) {
  const Parts parts = Book("<row><c><v>12345</v></c></row>");
  const std::string zip = Zip(parts, ZIP_CM_STORE);
  for (size_t size = 2; size < zip.size(); size += 13) EXPECT_TRUE(Refused(zip.substr(0, size), "cut off")) << size;
  EXPECT_TRUE(Refused(ReplaceAll(zip, "12345", "12346"), "CRC"));
  for (const auto& [name, content] : parts) {
    Parts rest = parts;
    rest.erase(name);
    EXPECT_TRUE(Refused(rest, name + "\" is missing"));
  }
}

TEST(Xlsx, RefusesDamagedXml) {
  EXPECT_TRUE(Refused(With(Book(""), kSheet, "<worksheet><sheetData><row><c><v>1</v></c></row>"), "cut off"));
  EXPECT_TRUE(Refused(With(Book(""), kSheet, R"(<!DOCTYPE a [<!ENTITY b "c">]><worksheet/>)"), "DTD"));
  EXPECT_TRUE(Refused(Book("<row><c><v>&b;</v></c></row>"), "undefined entity"));
  EXPECT_TRUE(Refused(Book(Repeat("<a>", kMaxNesting)), "100 levels"));
}

TEST(Xlsx, RefusesMisplacedRowsAndCells) {
  EXPECT_TRUE(Refused(Book(R"(<row r="2"/><row r="2"/>)"), "rows are out of order"));
  EXPECT_TRUE(Refused(Book(R"(<row r="1048576"/><row/>)"), "1,048,576"));
  EXPECT_TRUE(Refused(Book(R"(<row r="x"/>)"), "not a row number"));
  EXPECT_TRUE(Refused(Book(R"(<row><c r="XFE1"/></row>)"), "XFD"));
  EXPECT_TRUE(Refused(Book(R"(<row><c r="ZZZZZZZZZZZZZZZZZZZZ1"/></row>)"), "XFD"));
  EXPECT_TRUE(Refused(Book(R"(<row><c r="B1"/><c r="B1"/></row>)"), "B1 is out of order"));
  EXPECT_TRUE(Refused(Book(R"(<row r="1"><c r="A2"/></row>)"), "A2 is out of order"));
  EXPECT_TRUE(Refused(Book("<c><v>1</v></c>"), "inside a row"));
}

TEST(Xlsx, NamesTheCellOfABadValue) {
  for (const char* cell : {R"(<c t="s"><v>1</v></c>)", R"(<c t="s"><v>-1</v></c>)", "<c><v>1,5</v></c>",
                           "<c><v>1e999</v></c>", R"(<c t="b"><v>2</v></c>)", R"(<c t="q"><v>1</v></c>)",
                           R"(<c s="1"><v>1</v></c>)", "<c><v>1</v><v>2</v></c>"}) {
    EXPECT_TRUE(Refused(Book(fmt::format(R"(<row r="3"><c/>{}</row>)", cell), "<si/>"), R"(sheet "Data", cell B3)"))
        << cell;
  }
}

TEST(Xlsx, RefusesARowPastTheLimit) {
  const std::string string = "<si><t>" + std::string(kMiB, 'x') + "</t></si>";
  const std::string cells = Repeat(R"(<c t="s"><v>0</v></c>)", (kMaxRecordBytes / kMiB) + 1);
  EXPECT_TRUE(Refused(Book("<row>" + cells + "</row>", string), "the row is larger than the limit of 256 MiB"));
}

TEST(Xlsx, RefusesXmlWithoutEnd) {
  EXPECT_TRUE(Refused(Book("<row/>" + std::string(17 * kMiB, ' ')), "between rows"));
  EXPECT_TRUE(Refused(Book("", std::string(17 * kMiB, ' ')), "between strings"));
  EXPECT_TRUE(Refused(Book("<row><c a='" + std::string(32 * kMiB, 'x') + "'/></row>"), "token too long"));
  std::string names;
  for (int i = 0; i < 1'000'000; ++i) names += fmt::format("<row a{}=''/>", i);
  EXPECT_TRUE(Refused(Zip(Book(names), ZIP_CM_STORE), "distinct names"));
}

TEST(Xlsx, RefusesAZipThatInflatesWithoutEnd) {
  const std::string zip = Zip(Book(Repeat("<row/>", 100'000)));
  EXPECT_TRUE(Refused(WithStatedSize(zip, 2'000'000'000), "zip bomb"));
  EXPECT_TRUE(Refused(WithStatedSize(zip, 1000), "damaged"));
}

// An interrupt cannot be taken back, so it is requested in a child process.
TEST(XlsxDeathTest, StopsWhenInterrupted) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto read_interrupted = [] {
    const auto workbook = Open(Zip(Book("<row><c><v>1</v></c></row>")));
    const auto reader = workbook->Read(0);
    RequestInterrupt();
    try {
      SheetRow row;
      reader->Next(row);
    } catch (const Error& error) {
      std::_Exit(error.kind() == ErrorKind::kInterrupted ? 0 : 1);
    }
  };
  EXPECT_EXIT(read_interrupted(), testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace lade::books
