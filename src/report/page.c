#include "report/page.h"

#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "base/version.h"
#include "fit/file_names.h"
#include "io/own_files.h"
#include "report/standalone.h"

static const char OPENING[] =
    "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width,initial-scale=1\">\n"
    "<meta http-equiv=\"Content-Security-Policy\" "
    "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n<title>";

static const char STYLE[] =
    "body{margin:0 auto;padding:28px 24px;max-width:960px;color:#1c2128;background:#fff;"
    "font:15px/1.5 'Helvetica Neue',Helvetica,Arial,sans-serif;counter-reset:figure;"
    "overflow-wrap:anywhere;display:flex;flex-wrap:wrap;column-gap:32px}\n"
    "body>*{width:100%}\n"
    "h1{font-size:25px;line-height:1.2;margin:0}\n"
    "h2{font-size:18px;margin:14px 0 10px;padding-top:14px;border-top:1px solid #d5d9de}\n"
    "header p,footer,summary,.advice{color:#505862}\n"
    "header p{margin:4px 0 14px}h2+p{margin:0 0 6px}\n"
    "footer{font-size:13px;margin-top:28px}\n"
    ".findings p{margin:4px 0}\n"
    ".findings{margin-bottom:20px}\n"
    ".finding:first-child{font-size:17px;font-weight:bold}\n"
    ".judged .finding:first-child{font:inherit}\n"
    ".findings .verdict{font-size:17px;border-left:4px solid "
    "#0072b2;background:#eef5fa;padding:8px 12px;margin-bottom:12px}\n"
    ".warning{border-left:4px solid #e69f00;background:#fdf6e7;padding:3px 10px}\n"
    "figure{margin:0 0 24px;max-width:100%;break-inside:avoid}.half{width:464px}\n"
    "figcaption{font-size:13px;line-height:1.45;color:#3d444d;margin-top:6px}\n"
    "figcaption b::before{counter-increment:figure;content:'Figure ' counter(figure) '. '}\n"
    "details{font-size:13px;margin:6px 0}summary{cursor:pointer}\n"
    "pre{font-size:13px;overflow-x:auto;margin:6px 0}\n"
    "table{border-collapse:collapse;margin:6px 0}\n"
    "th,td{text-align:left;vertical-align:top;padding:1px 18px 1px 0;border-bottom:1px solid "
    "#eceef1}\n"
    "th{min-width:9em}\n"
    "svg{display:block;max-width:100%}\n"
    "code{white-space:nowrap}\n"
    ".save{float:right;margin-left:16px;color:#0072b2;white-space:nowrap}\n"
    "@media print{body{padding:0;width:962px;max-width:none;zoom:.72}.save{display:none}}\n";

bool page_is_own(const char *path) {
    return file_has_marks(path, OPENING, PLOT_MARK);
}

status page_open(page *sheet, const char *label, failure *error) {
    *sheet = (page){.label = label};
    sheet->out = open_memstream(&sheet->text, &sheet->bytes);
    return sheet->out ? STATUS_OK : FAIL(error, "out of memory for the report");
}

void page_close(page *sheet) {
    if (sheet->out)
        fclose(sheet->out);
    free(sheet->text);
    pool_free(&sheet->memory);
}

/* Brings `text` up to date. False if memory has run out, now or before. */
static bool flush(page *sheet) {
    sheet->memory.failed |= fflush(sheet->out) != 0 || ferror(sheet->out);
    return !sheet->memory.failed;
}

void page_begin(page *sheet, const char *title, const char *subtitle) {
    FILE *out = sheet->out;
    fputs(OPENING, out);
    markup_text(out, title);
    fputs(": ", out);
    markup_text(out, subtitle);
    fprintf(out, "</title>\n<style>\n%s%s</style>\n</head>\n<body>\n<header><h1>", STYLE,
            PLOT_STYLE);
    markup_text(out, title);
    fputs("</h1><p>", out);
    markup_text(out, subtitle);
    fputs("</p></header>\n", out);
}

status page_end(page *sheet, failure *error) {
    fputs("<footer>Made by ardent " ARDENT_RELEASE ". <code>ardent export</code> gives the numbers "
          "as CSV.</footer>\n</body>\n</html>\n",
          sheet->out);
    flush(sheet);
    return pool_check(&sheet->memory, error);
}

void page_heading(page *sheet, const char *heading) {
    fputs("<h2>", sheet->out);
    markup_text(sheet->out, heading);
    fputs("</h2>\n", sheet->out);
}

/* The answer, which ends at the first colon, is bold. */
static void write_verdict(page *sheet, const results *found) {
    const char *given = results_text(found, "summary/verdict");
    const char *text = *given ? given
                              : "These results have no verdict yet: run ardent resume on their "
                                "folder to get it, and go by that.";
    const size_t length = strcspn(text, ":\n");
    char *answer = pool_take(&sheet->memory, length + 1, 1);
    if (!answer)
        return;
    fputs("<p class=\"verdict\"><b>", sheet->out);
    markup_text(sheet->out, memcpy(answer, text, length));
    fputs("</b>", sheet->out);
    markup_line(sheet->out, text + length);
    fputs("</p>\n", sheet->out);
}

void page_findings(page *sheet, const results *found, bool leads) {
    static const struct {
        const char *name, *class, *lead;
    } parts[] = {{"summary/findings", "finding", ""},
                 {"summary/stop", "stop", ""},
                 {"summary/warnings", "warning", "<b>Warning.</b> "},
                 {"summary/advice", "advice", "<b>Next.</b> "}};
    const bool is_judged = found->kind->gives_verdict;
    fprintf(sheet->out, "<section class=\"findings%s\">", is_judged ? " judged" : "");
    if (is_judged && leads)
        write_verdict(sheet, found);
    for (size_t i = 0; i < COUNT_OF(parts) - !leads; i++)
        for (const char *line = results_text(found, parts[i].name); *line;) {
            fprintf(sheet->out, "<p class=\"%s\">%s", parts[i].class, parts[i].lead);
            line = markup_line(sheet->out, line);
            fputs("</p>\n", sheet->out);
        }
    fputs("</section>\n", sheet->out);
}

void page_summary_table(page *sheet, const results *found, const char *heading) {
    enum { MOST_UNFOLDED = 16 };
    const char *table = results_text(found, "summary/table");
    size_t lines = 0;
    for (const char *at = table; *at; at++)
        lines += *at == '\n';
    if (!*table)
        return;
    fprintf(sheet->out, "<details%s><summary>%s</summary><pre>",
            lines <= MOST_UNFOLDED ? " open=\"\"" : "", heading);
    while (*table) {
        table = markup_line(sheet->out, table);
        fputc('\n', sheet->out);
    }
    fputs("</pre></details>\n", sheet->out);
}

/* The single values directly or deeper in a group. */
static void write_group(page *sheet, const results *found, const char *group, const char *heading,
                        const char *lead) {
    FILE *out = sheet->out;
    fprintf(out, "<details><summary>%s</summary><table>\n", heading);
    for (const array *item = found->arrays.first; item; item = item->next) {
        if (strncmp(item->name, group, strlen(group)) != 0 || array_length(item) != 1)
            continue;
        fprintf(out, "<tr><th>%s", lead);
        markup_text(out, item->name + strlen(group));
        fputs("</th><td>", out);
        const double value = bundle_number(&found->arrays, item->name);
        markup_text(out, item->type == ELEMENT_TEXT
                             ? item->data
                             : markup_number(value, value == floor(value) ? 15 : 3).text);
        fputs("</td></tr>\n", out);
    }
    fputs("</table></details>\n", out);
}

void page_record(page *sheet, const results *found) {
    write_group(sheet, found, "settings/", "Settings", "--");
    write_group(sheet, found, "run/", "The run, and where its time went", "");
}

void page_miss_rows(page *sheet) {
    sheet->missed_rows = true;
    fputs(" The observed values are in the run&#39;s <code>" ROWS_FILE
          "</code>, which is not with this model. Put it "
          "beside the model, or resume the run with its data, which writes it again.",
          sheet->out);
}

void figure_begin(page *sheet, const char *name, double width) {
    phrase scoped;
    snprintf(scoped.text, sizeof scoped.text, "%s%s%s", sheet->view ? sheet->view : "",
             sheet->view ? "." : "", name);
    const char *id = pool_copy_text(&sheet->memory, scoped.text);
    fprintf(sheet->out, "<figure id=\"%s\" class=\"%s\">\n", scoped.text,
            width > HALF_WIDTH ? "full" : "half");
    saved_figure *latest = pool_take(&sheet->memory, 1, sizeof *latest);
    if (!flush(sheet) || !latest || !id)
        return;
    *latest = (saved_figure){.id = id, .next = sheet->figures};
    sheet->figures = latest;
    sheet->figure_start = sheet->bytes;
}

void figure_caption(page *sheet, const char *lead) {
    const char *document =
        flush(sheet) ? standalone_svg(sheet->text + sheet->figure_start, lead, &sheet->memory)
                     : NULL;
    fputs("<figcaption>", sheet->out);
    if (document) {
        sheet->figures->document = document;
        fprintf(sheet->out, "<a class=\"save\" download=\"%s.svg\" href=\"", sheet->figures->id);
        standalone_write_address(sheet->out, document);
        fputs("\">Save as SVG</a>", sheet->out);
    }
    fprintf(sheet->out, "<b>%s.</b> ", lead);
}

void figure_end(page *sheet) {
    fputs("</figcaption></figure>\n", sheet->out);
}

static int by_falling_value(const void *left, const void *right, void *context) {
    const double *values = context;
    const size_t a = *(const size_t *)left, b = *(const size_t *)right;
    if (values[a] != values[b])
        return values[a] < values[b] ? 1 : -1;
    return (a > b) - (a < b);
}

size_t *page_ranking(page *sheet, const double *values, size_t count) {
    size_t *order = pool_take(&sheet->memory, count, sizeof *order);
    if (!order)
        return NULL;
    for (size_t i = 0; i < count; i++)
        order[i] = i;
    qsort_r(order, count, sizeof *order, by_falling_value, (void *)values);
    return order;
}

const char **page_names(page *sheet, const results *found, char axis) {
    const size_t count = results_length(found, axis);
    const char **names = pool_take(&sheet->memory, count, sizeof *names);
    phrase *spare = pool_take(&sheet->memory, count, sizeof *spare);
    if (!names || !spare)
        return NULL;
    for (size_t i = 0; i < count; i++)
        names[i] = results_name(found, axis, i, ' ', &spare[i]);
    return names;
}
