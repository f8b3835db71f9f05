"""Delimited text, as people and their programs save it."""

import bz2
import gzip
import io
import lzma
import os
import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd

from support.tables import Case, Table, case_test

NAN = np.nan
Y = np.array([[1.5, -2.25, 30.5], [0.125, 5.5, -6.75], [7.5, 0.75, 9.25], [-1.25, 2.5, 0.5]])
COLUMNS, ROWS, KINDS = ["a", "b", "c"], ["cell 1", "cell 2", "cell 3", "cell 4"], ["x", "y, z", "x", "w"]
FRAME = pd.DataFrame(Y, columns=COLUMNS)
NAMED = FRAME.set_axis(ROWS)
BARE, HEADED, FULL = Table(Y), Table(Y, COLUMNS), Table(Y, COLUMNS, ROWS)
NUMBERED = Table(Y, COLUMNS, list("1234"))
TITLED = replace(HEADED, notes=["title skipped"])


def body(separator=",", before="", after="\n", mark="."):
    """`before` may hold {n}, the row's number."""
    return "".join(before.format(n=n) + separator.join(str(cell).replace(".", mark) for cell in row) + after
                   for n, row in enumerate(Y, start=1))


def savetxt(**options):
    return lambda path: np.savetxt(path, Y, **options)


def zipped():
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as file:
        file.writestr("[Content_Types].xml", "<Types/>")
    return archive.getvalue()


CSV = "a,b,c\n" + body()
LONG = "a,b\n" + "0.5,1.5\n" * 2000

SEPARATORS_AND_LINES = {
    "bare.csv": Case(body(), replace(BARE, notes=["Read bare.csv: 4 rows x 3 columns", "no missing entries"])),
    "tabs.tsv": Case(body("\t"), BARE),
    "semicolons.csv": Case(body(";"), BARE),
    "bars.txt": Case(body("|"), BARE),
    "spaces.txt": Case(body("   ", "  ", " \n"), BARE),
    "spaces_and_tabs.txt": Case("1 2\t3\n4\t5 6\n7 8\t9\n", Table([[1, 2, 3], [4, 5, 6], [7, 8, 9]])),
    "padded_tabs.txt": Case(body("\t   ", "   ", "\t\n"), BARE),
    "comma_space.csv": Case("a, b, c\n" + body(", "), HEADED),
    "comma_tab.csv": Case(body(",\t"), BARE),
    "crlf.csv": Case(CSV.replace("\n", "\r\n"), HEADED),
    "cr.csv": Case(CSV.replace("\n", "\r"), HEADED),
    "crlf_across_blocks.csv": Case("a,b\r\n1," + " " * 65527 + "2\r\n3,x\r\n4,5\r\n", "line 3"),
    "bom.csv": Case("\ufeff" + body(), BARE),
    "no_last_newline.csv": Case(CSV.rstrip(), HEADED),
    "empty_lines.csv": Case("\n\n" + CSV.replace("\n", "\n \n\n"), HEADED),
    "trailing.csv": Case("a,b,c,\n" + body(after=",\n"), HEADED),
    "trailing_in_rows.csv": Case("a,b,c\n" + body(after=",\n"), HEADED),
    "trailing_in_header.csv": Case("a,b,c,\n" + body(), HEADED),
    "separators_around.csv": Case(",,\n,,\na,b,c\n,,\n" + body() + ",,\n,,\n",
                                  replace(HEADED, notes=["3 lines of only separators"])),
    "separators_among.csv": Case("a,b\n1,2\n,\n,\n3,4\n", Table(
        [[1, 2], [NAN, NAN], [NAN, NAN], [3, 4]], ["a", "b"],
        notes=["2 all-missing rows kept in place; the first is row 2"])),
    "separators_second.tsv": Case("4\t2\n\t\n3\t4\n", Table([[4, 2], [NAN, NAN], [3, 4]])),
    "packed.csv.gz": Case(gzip.compress(CSV.encode()), HEADED),
    "packed_in_parts": Case(gzip.compress(CSV[:20].encode()) + gzip.compress(CSV[20:].encode()), HEADED),
    "text_named.npy": Case(CSV, HEADED),
    "12:30 плита.csv": Case(CSV, HEADED),
    "one_cell.csv": Case("2.5", Table([[2.5]])),
    "one_row.csv": Case("3,2,1\n", Table([[3, 2, 1]])),
    "one_named_row.csv": Case("a,b\n3,2\n", Table([[3, 2]], ["a", "b"])),
    "one_column.csv": Case("my value\n1.5\n2\n", Table([[1.5], [2]], ["my value"])),
    "one_column_gaps.csv": Case(pd.DataFrame({"y": [NAN, 1.5, NAN]}).to_csv(index=False),
                                Table([[NAN], [1.5], [NAN]], ["y"])),
}

NUMBERS = {
    "decimal_commas.csv": Case("a;b;c\n" + body(";", mark=","), HEADED),
    "decimal_commas_bare.csv": Case(body(";", mark=","), BARE),
    "decimal_commas.tsv": Case(body("\t", mark=","), BARE),
    "decimal_commas.txt": Case(body(" ", mark=","), BARE),
    "decimal_commas_quoted.csv": Case(body('","', '"', '"\n', ","), BARE),
    "spellings.csv": Case("+1.,.5,1E3\n-0,1e-2,\u22122.5e\u22121\n007,1e-400,1e+02\n",
                          Table([[1, 0.5, 1000], [0, 0.01, -0.25], [7, 0, 100]])),
    "thousands.csv": Case('a,b\n"1,234.5",0.5\n"2,000",1\n', Table([[1234.5, 0.5], [2000, 1]], ["a", "b"],
                                                                   warnings=["1,234 was read as 1234"])),
    "thousands_de.csv": Case("a;b\n1.234,5;0,5\n2.000;1\n", Table([[1234.5, 0.5], [2000, 1]], ["a", "b"],
                                                                  warnings=["1.234 was read as 1234"])),
    "thousands_fr.csv": Case("a;b\n1\u202f234,5;0,5\n2\u00a0000;1\n", Table([[1234.5, 0.5], [2000, 1]], ["a", "b"])),
    "three_decimals.csv": Case("a,b\n1.234,2.345\n", Table([[1.234, 2.345]], ["a", "b"])),
    "three_decimals_de.csv": Case("a;b\n1,234;2,345\n", Table([[1.234, 2.345]], ["a", "b"],
                                                              warnings=["'1,234' was read as a decimal"])),
    "decimals_or_thousands.tsv": Case("a\tb\n5\t1,234\n", "line 2: the comma in '1,234' may mark"),
    "both_marks.csv": Case("a;b\n1,5;2,5\n3.5;4,5\n", "line 3, column 'a': '3.5' has a decimal point"),
    "one_column_de.csv": Case("Wert\n3,5\n7,25\n2,5\n", "decimal commas"),
    "missing.csv": Case("a,b,c\n1,,NA\nnan,N/A,2\n#n/a,3,-NaN\n4,5,\n", Table(
        [[1, NAN, NAN], [NAN, NAN, 2], [NAN, 3, NAN], [4, 5, NAN]], COLUMNS, notes=["7 missing entries"])),
    "question_marks.data": Case("1.5,?\n?,2\n3,4\n", Table([[1.5, NAN], [NAN, 2], [3, 4]])),
    "missing_first.csv": Case("NA,2.5\n3,4\n", Table([[NAN, 2.5], [3, 4]])),
    "empty_first.csv": Case(",2.5\n3.5,4\n", Table([[NAN, 2.5], [3.5, 4]], warnings=["missing first entry"])),
    "missing_column.csv": Case("a,b\n1,\n2,\n", Table([[1, NAN], [2, NAN]], ["a", "b"])),
    "missing_at_the_top.csv": Case("a,b\n" + "NA,NA\n" * 600 + "1,2\n",
                                   Table([[NAN, NAN]] * 600 + [[1, 2]], ["a", "b"])),
    "percent.csv": Case("a,b\n1,5%\n2,7.5%\n", Table([[1], [2]], ["a"], [], ["b"], ["5%", "7.5%"],
                                                     warnings=["column 'b' was read as text"])),
}

NAMES = {
    "pandas.csv": Case(FRAME.to_csv(), Table(Y, COLUMNS, list("0123"))),
    "pandas_named.csv": Case(NAMED.to_csv(), replace(FULL, notes=[
        "4 rows x 3 columns; columns 'a', 'b', 'c'; rows 'cell 1', 'cell 2', 'cell 3', ..."])),
    "pandas_named.tsv": Case(NAMED.to_csv(sep="\t", index_label="id"), FULL),
    "pandas_named.txt": Case(NAMED.to_csv(sep=" "), FULL),
    "pandas_no_header.tsv": Case(NAMED.to_csv(sep="\t", header=False), Table(Y, [], ROWS)),
    "pandas_twice.csv": Case(FRAME.to_csv(index_label="Unnamed: 0"), Table(Y, COLUMNS, list("0123"))),
    "pandas_defaults.csv": Case(pd.DataFrame(Y).to_csv(), Table(Y, list("012"), list("0123"))),
    "pandas_default_header.csv": Case(pd.DataFrame(Y).to_csv(index=False),
                                      Table(Y, list("012"), warnings=["read as a header, though"])),
    "counting.csv": Case("0,1,2\n3,4,5\n", Table([[0, 1, 2], [3, 4, 5]], warnings=["line 1 was read as data"])),
    "years.csv": Case("id,2019,2020,2021\n" + body(before="cell {n},"),
                      Table(Y, ["2019", "2020", "2021"], ROWS, warnings=["read as a header, though"])),
    "quoted_numbers.csv": Case('"30","20","10"\n' + body(), Table(Y, ["30", "20", "10"])),
    "r.csv": Case('"","a","b","c"\n' + body(before='"{n}",'), NUMBERED),
    "r_csv2.csv": Case('"";"a";"b";"c"\n' + body(";", '"{n}";', mark=","), NUMBERED),
    "r_table.txt": Case('"a" "b" "c"\n' + body(" ", '"{n}" '), NUMBERED),
    "r_table.tsv": Case("a\tb\tc\n" + body("\t", "{n}\t"), NUMBERED),
    "r_table_trailing.tsv": Case("a\tb\tc\t\n" + body("\t", "cell {n}\t", "\t\n"), FULL),
    "r_subset.txt": Case('"x"\n"7" 5\n"3" 8\n', Table([[5], [8]], ["x"], ["7", "3"])),
    "empty_quotes.txt": Case('"" "a" "b"\n"r" "" 1\n"s" 2 3\n', Table([[NAN, 1], [2, 3]], ["a", "b"], ["r", "s"])),
    "r_vector.txt": Case('"x"\n"1" 0.5\n"2" 7\n', Table([[0.5], [7]], ["x"], ["1", "2"])),
    "numeric_labels.csv": Case(",a\n1,0.5\n1,2\n32 TE,3\n", Table([[0.5], [2], [3]], ["a"], ["1", "1", "32 TE"])),
    "some_numeric_names.csv": Case("id,a\nx,0.5\n17,2\nNA,3\ny,4\n",
                                   Table([[0.5], [2], [3], [4]], ["a"], ["x", "17", "NA", "y"])),
    "all_quoted.csv": Case(NAMED.to_csv(quoting=1), FULL),
    "scripts.csv": Case('"Größe, cm","説明 ""b""","two\nlines"\n' + body(),
                        Table(Y, ["Größe, cm", '説明 "b"', "two\nlines"])),
    "windows_1252.csv": Case(("é,b,c\n" + body()).encode("cp1252"), Table(Y, ["\udce9", "b", "c"])),
    "sodium.csv": Case("Na,K,Inf\n" + body(), Table(Y, ["Na", "K", "Inf"])),
    "unnamed.csv": Case("a,,c\n" + body(), Table(Y, ["a", "", "c"], warnings=["column 2 has no name"])),
    "labels.csv": Case(NAMED.assign(kind=KINDS, ok=True)[["a", "kind", "b", "c", "ok"]].to_csv(), replace(
        FULL, label_names=["kind", "ok"], labels=[text for kind in KINDS for text in (kind, "True")],
        notes=["2 text columns left out of the fit and kept as labels: 'kind', 'ok'"])),
    "labels_no_header.csv": Case(body(after=",setosa\n"), Table(Y, [], [], ["column 4"], ["setosa"] * 4)),
    "labels_with_gaps.csv": Case("p,x,1.5\nq,y,2\nr,NA,3\n",
                                 Table([[1.5], [2], [3]], [], list("pqr"), ["column 2"], ["x", "y", "NA"])),
    "half_numbers.csv": Case("age,2020\n1.5,2.5\n", Table([[1.5, 2.5]], ["age", "2020"], warnings=["as a header"])),
    "counter.csv": Case("id,a\n" + "".join(f"{n},0.5\n" for n in range(5)),
                        Table([[n, 0.5] for n in range(5)], ["id", "a"], notes=["column 'id' counts the rows"])),
    "total.csv": Case("id,a\nx,1\nTotal,1\n", Table([[1], [1]], ["a"], ["x", "Total"], warnings=["line 3 is named"])),
}

REALS, COUNTS = np.random.default_rng(1).normal(size=(9, 4)).round(3), np.arange(36).reshape(9, 4) * 7 % 5
GENES, NINE = ["7157", "1956", "672", "4609"], [f"c{n}" for n in range(9)]
AS_HEADER, AS_DATA = ["line 1 was read as a header"], ["line 1 was read as data"]


def below(header, values, names=None):
    return header + "\n" + pd.DataFrame(values, names).to_csv(header=False, index=bool(names))


def by_gene(corner, values, names=GENES):
    return Case(below(",".join([corner, *NINE]), values.T, names), None, transpose=True)


NUMBERS_AS_NAMES = {
    "genes.csv": Case(below("cell,7157,1956,672,4609", REALS, NINE), Table(REALS, GENES, NINE, warnings=AS_HEADER)),
    "genes_only.csv": Case(below("7157,1956,672,4609", REALS), Table(REALS, GENES, warnings=AS_HEADER)),
    "genes_short.csv": Case(below("7157,1956,672,4609", REALS, NINE), Table(REALS, GENES, NINE, warnings=AS_HEADER)),
    "genes_cornered.csv": Case(below(",7157,1956,672,4609", REALS, list("975318642")),
                               Table(REALS, GENES, list("975318642"), warnings=AS_HEADER)),
    "replicates.csv": Case(below("day,1,1,2,2", REALS, NINE), Table(REALS, list("1122"), NINE, warnings=AS_HEADER)),
    "joined_frames.csv": Case(below("0,1,2,0", REALS), Table(REALS, list("0120"), warnings=AS_HEADER)),
    "first_state.csv": Case(below("1,0,0,0", REALS), Table([[1, 0, 0, 0], *REALS], warnings=AS_DATA)),
    "series.csv": Case(below("0", REALS[:, 0]), Table(np.r_[0, REALS[:, 0]][:, None], warnings=AS_DATA)),
    "genes_above_counts.csv": Case(below("7157,1956,672,4609", COUNTS), Table([GENES, *COUNTS], warnings=AS_DATA)),
    "named_counts.csv": Case(below("id,3,1,4,2", COUNTS, NINE),
                             Table([[3, 1, 4, 2], *COUNTS], [], ["id", *NINE], warnings=AS_DATA)),
    "headed_genes_above_counts.csv": Case(below("cell,7157,1956,672,4609", COUNTS, NINE),
                                          Table(COUNTS, GENES, NINE, warnings=AS_HEADER)),
    "genes_below_title.csv": Case(below("Plate 3,,,,\n,,,,\ncell,7157,1956,672,4609", REALS, NINE),
                                  Table(REALS, GENES, NINE, notes=["title skipped"], warnings=["as a header"])),
    "frames_above_counts.csv": Case(below("0,1,2,0", COUNTS), Table([[0, 1, 2, 0], *COUNTS], warnings=AS_DATA)),
    "masses.csv": Case(below("90.5,80.5,70.5,60.5", REALS),
                       Table([[90.5, 80.5, 70.5, 60.5], *REALS], warnings=AS_DATA)),
    "plain_counts.csv": Case(below("3,1,4,2", COUNTS), Table([[3, 1, 4, 2], *COUNTS])),
    "subjects.csv": Case("PatientID,a\n17,0.5\n12,2\n",
                         Table([[17, 0.5], [12, 2]], ["PatientID", "a"], warnings=["column 1 was read as data"])),
    "ages.csv": Case("lipid,a\n17,0.5\n12,2\n", Table([[17, 0.5], [12, 2]], ["lipid", "a"])),
    "gene_rows.csv": replace(by_gene("gene_id", COUNTS), wanted=Table(COUNTS, GENES, NINE)),
    "gene_rows_of_reals.csv": replace(by_gene("x", REALS),
                                      wanted=Table(REALS, GENES, NINE, warnings=["read as names"])),
    "gene_rows_of_counts.csv": replace(by_gene("x", COUNTS), wanted=Table(
        [GENES, *COUNTS], [], ["x", *NINE], warnings=["column 1 was read as data"])),
    "no_gene_rows.csv": replace(by_gene("x", COUNTS, list("3142")),
                                wanted=Table([[3, 1, 4, 2], *COUNTS], [], ["x", *NINE])),
}

TITLES = {
    "title.csv": Case("Plate 3 export\n\n" + CSV, replace(HEADED, notes=["the table starts on line 3"])),
    "title_close.csv": Case('Plate "3" export\n' + CSV, TITLED),
    "title_padded.csv": Case("Plate 3,,\nDate,2024,\n,,\n" + CSV, TITLED),
    "title_wide.csv": Case("One, two, three, four, five\n" + CSV, TITLED),
    "title_spaces.txt": Case("Plate 3 export\na b c\n" + body(" "), TITLED),
    "title_no_header.csv": Case("Plate 3\n" + body(), replace(BARE, notes=["title skipped"])),
    "title_two_columns.csv": Case("Plate 3\n0.5,1\n2,3\n", Table([[0.5, 1], [2, 3]], notes=["title skipped"])),
    "title_row_names.csv": Case("Plate 3,,,\n" + NAMED.to_csv(), FULL),
    "title_as_row.csv": Case("Plate 3,,,\n" + NAMED.to_csv(header=False),
                             Table([[NAN] * 3, *Y], [], ["Plate 3", *ROWS], warnings=["delete it if it is a title"])),
    "units_as_header.csv": Case("id,a,b,c,kind\n,mm,kg,s,\n" + body(before="cell {n},", after=",x\n"), Table(
        Y, ["mm", "kg", "s"], ROWS, ["column 5"], ["x"] * 4, warnings=["and the line above as a title"])),
    "excel_separator_line.csv": Case("sep=;\na;b;c\n" + body(";"), TITLED),
    "savetxt.txt": Case(savetxt(), BARE),
    "savetxt_header.txt": Case(savetxt(header="made today\na b c", footer="1 2 3"),
                               replace(HEADED, notes=["1 comment line skipped"])),
    "savetxt_header.csv": Case(savetxt(header="a,b,c", delimiter=","), HEADED),
    "comment_like_a_row.csv": Case("# ;N\n9;x;", Table([[9]], [], [], ["column 2"], ["x"], notes=["title skipped"])),
    "comments.csv": Case('# one, two, three\n# 5" disks\n' + CSV, TITLED),
}

TRANSPOSED = {
    "transposed.csv": Case(body(), Table(Y.T, notes=["transposed: 3 rows x 4 columns"]), transpose=True),
    "transposed_named.csv": Case(NAMED.T.to_csv(), FULL, transpose=True),
    "transposed_labels.csv": Case(NAMED.assign(kind=KINDS)[["a", "kind", "b", "c"]].T.to_csv(),
                                  replace(FULL, label_names=["kind"], labels=KINDS), transpose=True),
    "transposed_labels_first.csv": Case(NAMED.assign(kind=KINDS)[["kind", *COLUMNS]].T.to_csv(),
                                        replace(FULL, label_names=["kind"], labels=KINDS), transpose=True),
    "transposed_text_column.csv": Case(NAMED.T.assign(about="gene").to_csv(),
                                       replace(FULL, notes=["1 text column of the file left out"]), transpose=True),
}

REFUSED = {
    "short_row.csv": Case(CSV + "1,2\n" + body(), "short_row.csv, line 6: 2 entries, where the other rows have 3"),
    "long_row.csv": Case(CSV + "1,2,3,4\n", "line 6: 4 entries, where the other rows have 3"),
    "short_first_row.csv": Case("1,2\n" + body(), "line 1: 2 entries"),
    "long_first_row.csv": Case("1,2,3,4\n" + body(), "line 1: 4 entries"),
    "short_late_row.csv": Case(LONG + "1\n", "line 2002: 1 entry,"),
    "short_header.csv": Case("a,b\n" + body(), "line 1: the header is one name short"),
    "long_header.csv": Case("a,b,c,d\n" + body(), "line 1: 4 entries"),
    "word.csv": Case(CSV + "1,oops,3\n", "word.csv, line 6, column 'b': 'oops' is not a number"),
    "word_first_row.csv": Case("1.5,oops,3\n" + body(), "line 1, column 2: 'oops' is not a number"),
    "word_first_cell.csv": Case("oops,2.5,3\n" + body(), "line 1, column 1: 'oops'"),
    "word_first_column.csv": Case(CSV + "oops,2,3\n", "line 6, column 'a': 'oops'"),
    "word_late.csv": Case(LONG + "1,#DIV/0!\n", "line 2002, column 'b': '#DIV/0!'"),
    "word_after_quoted_lines.csv": Case('"a\n\n",b\n1,2\n3,x\n', "line 5"),
    "words_mostly.csv": Case("a,b\n1,low\n2,low\n3,7\n", "line 4, column 'b': '7' is a number among words"),
    "brackets.csv": Case("a,b\n(1.5),1\n(2.5),2\n3.5,3\n", "line 2, column 'a': '(1.5)' is not a number"),
    "units_row.csv": Case("a,b,c\nmm,kg,s\n" + body(), "line 2, column 'a': 'mm'"),
    "hexadecimal.csv": Case(CSV + "1,0x10,3\n", "'0x10' is not a number"),
    "infinity.csv": Case(CSV + "1,-Inf,3\n", "line 6, column 'b': '-Inf' is not a finite number"),
    "infinite_column.csv": Case("1,inf\n2,inf\n", "line 1, column 2: 'inf'"),
    "huge.csv": Case(CSV + "1,1e101,3\n", "line 6, column 'b': '1e101' is too large"),
    "overflow.csv": Case(CSV + "1,1e999,3\n", "'1e999' is too large"),
    "open_quote.csv": Case(CSV + '1,"2,3\n' + body(), "line 6: a quote is never closed"),
    "long_name.csv": Case("a" * 1001 + ",b\n1,2\n", "name 1 is longer than the limit of 1000 bytes"),
    "long_row_name.csv": Case("id,b\n" + "r" * 1001 + ",2\n", "up to 1000 bytes"),
    "empty.csv": Case("", "empty.csv is empty"),
    "blank.csv": Case("\n \n", "no rows of numbers"),
    "header_only.csv": Case("a,b,c\n", "no rows of numbers"),
    "prose.txt": Case("one,two\nthree,four\nfive,six\n", "no column of numbers"),
    "named.csv": Case(CSV, "leave out ':Y'", name="Y"),
    "absent.csv": Case(None, "cannot read absent.csv: No such file"),
    "folder": Case(os.mkdir, "folder is a folder"),
    "pipe": Case(os.mkfifo, "pipe is a pipe"),
    "cut.csv.gz": Case(gzip.compress(LONG.encode())[:-12], "truncated or damaged gzip"),
    "checksum.csv.gz": Case(gzip.compress(CSV.encode())[:-8] + bytes(8), "truncated or damaged gzip"),
    "utf16.txt": Case(CSV.encode("utf-16"), "is UTF-16 text, which cannot be read: save it as UTF-8"),
    "utf16_unmarked.txt": Case(CSV.encode("utf-16-le"), "UTF-16"),
    "book.xlsx": Case(zipped(), "Excel workbook (.xlsx)"),
    "book.xls": Case(b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(99), "Excel workbook (.xls)"),
    "frame.rds": Case(gzip.compress(b"X\n\0\0\0\3" + bytes(40)), "(.rds), which cannot be read: export it from R"),
    "table.csv.bz2": Case(bz2.compress(CSV.encode()), "bzip2"),
    "table.csv.xz": Case(lzma.compress(CSV.encode()), "compressed with xz"),
}

readings, test_text = case_test({**SEPARATORS_AND_LINES, **NUMBERS, **NAMES, **NUMBERS_AS_NAMES, **TITLES, **TRANSPOSED,
                                 **REFUSED})
