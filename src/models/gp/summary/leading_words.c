#include "models/gp/summary/leading_words.h"

#include <stdio.h>
#include <string.h>

#include "models/leading.h"

static void describe_one(const text_list *columns, const char *name, int width, size_t q,
                         bundle *out) {
    const leaders found = leading_columns(out, q);
    char line[MOST_LEADING * (sizeof(phrase) + 16)] = "";
    for (size_t i = 0; i < found.count; i++) {
        const size_t used = strlen(line);
        snprintf(line + used, sizeof line - used, "  %c%s%s",
                 "-~+"[1 + leading_direction(out, found.columns[i], q)],
                 columns -> width ? "" : "column ",
                 text_name_or_number(columns, found.columns[i]).text);
    }
    bundle_add_line(out, "summary/table", "%*s%s", width, name, line);
}

void leading_describe(const problem *job, const char *heading, const text_list *names,
                      const int64_t *active, bundle *out) {
    const table *data = problem_data(job);
    const char *unit = leading_unit(out);
    const int width = names->width ? -20 : (int)strlen(heading);
    if (data->columns < 2 || !bundle_find(out, "slopes/rms"))
        return;
    for (size_t q = 0, described = 0; q < bundle_extent(out, "slopes/rms", 1); q++) {
        if (!active[q])
            continue;
        if (described++ == 0) {
            bundle_add_line(out, "summary/table", "%s", "");
            bundle_add_line(out, "summary/table",
                            "%*s  leading columns%s%s: + rises along it, - falls, ~ does both",
                            width, heading, unit ? ", by " : "", unit ? unit : "");
        }
        describe_one(&data->column_names, text_name_or_number(names, q).text, width, q, out);
    }
}
