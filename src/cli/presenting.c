/* The commands that show results: report and export. The root does the work. */
#include "cli/commands.h"

#include <string.h>
#include <strings.h>

#include "base/numbers.h"
#include "io/files.h"
#include "report/export.h"
#include "report/report.h"

/* The extension of `out`, if it asks for a known kind of file; else null. Any other name, such as
 * "run.v2", is the user's own. What exists already is judged by what it is, when it is written to.
 */
static const char *format_asked_for(const char *out) {
    static const char *const formats[] = {
        "html",  "htm",     "pdf",     "png",  "jpg",  "jpeg", "gif", "svg",  "tif",  "tiff",
        "eps",   "ps",      "webp",    "doc",  "docx", "odt",  "rtf", "ppt",  "pptx", "md",
        "tex",   "txt",     "ipynb",   "json", "csv",  "tsv",  "xls", "xlsx", "ods",  "h5",
        "hdf5",  "h5ad",    "loom",    "nc",   "mat",  "mtx",  "npy", "npz",  "pkl",  "rds",
        "rdata", "parquet", "feather", "zarr", "zip",  "tar",  "gz"};
    const char *dot = strrchr(basename(out), '.');
    for (size_t i = 0; dot && i < COUNT_OF(formats); i++)
        if (strcasecmp(dot + 1, formats[i]) == 0)
            return path_exists(out) ? NULL : dot;
    return NULL;
}

static status report_at_root(const invocation *call, failure *error) {
    const settings *values = &call->values;
    const char *format = format_asked_for(values->out);
    if (format && strncasecmp(format, ".htm", 4) != 0) {
        failure_describe(error, "--out %s: report writes an HTML page, not a %s file", values->out,
                         format);
        failure_hint(error, "end the name with .html; a browser can print the page as PDF");
        return STATUS_BAD_INPUT;
    }
    if ((format = format_asked_for(values->figures))) {
        failure_describe(error, "--figures %s: that takes a folder for SVG files, not a %s file",
                         values->figures, format);
        failure_hint(error, "name a folder; end the name with / if you do mean this one");
        return STATUS_BAD_INPUT;
    }
    return report_write(call->operand, values, call->log, error);
}

static status export_at_root(const invocation *call, failure *error) {
    const char *out = call->values.out, *format = format_asked_for(out);
    if (format) {
        failure_describe(error, "--out %s: export writes a folder of CSV files, not a %s file", out,
                         format);
        failure_hint(error, "name a folder; end the name with / if you do mean this one");
        return STATUS_BAD_INPUT;
    }
    return export_write(call->operand, out, call->log, error);
}

status command_report(invocation *call, failure *error) {
    return comm_agree(call->ranks,
                      comm_is_root(call->ranks) ? report_at_root(call, error) : STATUS_OK, error);
}

status command_export(invocation *call, failure *error) {
    return comm_agree(call->ranks,
                      comm_is_root(call->ranks) ? export_at_root(call, error) : STATUS_OK, error);
}
