/* read_table [--transpose] [--brief] SOURCE...
 *
 * Prints what is read, one JSON object a source. Names are byte strings: every byte is
 * written as the code point of its value. --transpose holds for the next source only; --brief
 * prints each rank's sum and peak memory in place of its rows. Exits with the last failure. */
#include <inttypes.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "comm/launch.h"
#include "io/read.h"
#include "io/sparse.h"

static void print_text(FILE *stream, const char *text) {
    fputc('"', stream);
    for (const unsigned char *at = (const unsigned char *)text; *at; at++)
        fprintf(stream, *at < ' ' || *at > '~' || *at == '"' || *at == '\\' ? "\\u%04x" : "%c",
                *at);
    fputc('"', stream);
}

static void print_texts(FILE *stream, const char *key, const text_list *list) {
    fprintf(stream, ", \"%s\": [", key);
    for (size_t i = 0; list->width && i < list->count; i++) {
        fputs(i ? ", " : "", stream);
        print_text(stream, text_at(list, i));
    }
    fputc(']', stream);
}

static void print_log_line(void *context, log_level level, const char *line) {
    fprintf(context, "[%s, ", level == LOG_WARNING ? "\"warning\"" : "\"note\"");
    print_text(context, line);
    fputs("], ", context);
}

static void print_shard(FILE *stream, const table *rows, bool brief) {
    fprintf(stream, "{\"first\": %" PRIu64 ", \"count\": %zu, \"widths\": [%zu, %zu, %zu, %zu]",
            rows->rows.first, rows->rows.count, rows->column_names.width, rows->row_names.width,
            rows->label_names.width, rows->labels.width);
    if (brief) {
        double sum = 0;
        for (size_t n = 0; n < rows->rows.count; n++) {
            const held_entries row = table_held_entries(rows, n);
            for (size_t i = 0; i < row.count; i++)
                sum += isnan(row.values[i]) ? 0 : row.values[i];
        }
        struct rusage usage;
        getrusage(RUSAGE_SELF, &usage);
        fprintf(stream, ", \"sum\": %.17g, \"peak_kib\": %ld}", sum, usage.ru_maxrss);
        return;
    }
    print_texts(stream, "column_names", &rows->column_names);
    print_texts(stream, "row_names", &rows->row_names);
    print_texts(stream, "label_names", &rows->label_names);
    print_texts(stream, "labels", &rows->labels);
    fputs(", \"values\": [", stream);
    for (size_t i = 0; i < rows->rows.count * rows->columns; i++) {
        fputs(i ? ", " : "", stream);
        if (isnan(rows->values[i]))
            fputs("NaN", stream);
        else
            fprintf(stream, "%.17g", rows->values[i]);
    }
    fputs("]}", stream);
}

static void print_shards(const comm *ranks, const table *rows, bool brief) {
    for (int rank = 0; rank < ranks->size; rank++) {
        char *text = NULL;
        size_t bytes = 0;
        if (rank == ranks->rank) {
            FILE *stream = open_memstream(&text, &bytes);
            print_shard(stream, rows, brief);
            fclose(stream);
        }
        comm_broadcast_from(ranks, rank, &bytes, sizeof bytes);
        if (!text)
            text = calloc(bytes + 1, 1);
        comm_broadcast_from(ranks, rank, text, bytes);
        if (comm_is_root(ranks))
            printf("%s%s", rank ? ", " : "", text);
        free(text);
    }
}

static status read_source(const comm *ranks, const char *source, bool transpose, table *out,
                          failure *error) {
    const logger log = {print_log_line, stdout};
    pool memory = {0};
    table_request request;
    table_reader *reader = NULL;
    status result = table_request_make(ranks, source, transpose, &log, &memory, &request, error);
    if (result == STATUS_OK)
        result = format_choose(&request, &reader, error);
    if (result == STATUS_OK)
        result = table_read_with(reader, &request, out, error);
    pool_free(&memory);
    return result;
}

static status read_and_print(const comm *ranks, const char *source, bool transpose, bool brief) {
    const bool root = comm_is_root(ranks);
    if (root)
        printf("{\"log\": [");
    table rows = {0};
    failure error;
    (void)setlocale(LC_ALL, ""); /* as a host program might */
    status result = read_source(ranks, source, transpose, &rows, &error);
    (void)setlocale(LC_ALL, "C");
    if (result == STATUS_OK && !brief)
        result = sparse_make_dense(ranks, &rows, &error);
    if (root)
        printf("null], \"status\": %d, ", result);
    if (result == STATUS_OK) {
        if (root)
            printf("\"shape\": [%" PRIu64 ", %zu], \"missing\": %" PRIu64 ", \"shards\": [",
                   rows.rows.total, rows.columns, rows.missing);
        print_shards(ranks, &rows, brief);
        if (root)
            puts("]}");
    } else if (root) {
        printf("\"error\": ");
        print_text(stdout, error.message);
        printf(", \"hint\": ");
        print_text(stdout, error.hint);
        puts("}");
    }
    table_free(&rows);
    return result;
}

int main(int count, char **words) {
    comm world;
    failure error;
    const status launched = launch_begin(&world, &error);
    status last = launched;
    bool transpose = false, brief = false;
    for (int i = 1; launched == STATUS_OK && i < count; i++) {
        if (strcmp(words[i], "--transpose") == 0) {
            transpose = true;
        } else if (strcmp(words[i], "--brief") == 0) {
            brief = true;
        } else {
            const status result = read_and_print(&world, words[i], transpose, brief);
            last = result == STATUS_OK ? last : result;
            transpose = false;
        }
    }
    fflush(stdout);
    launch_end(&world);
    return (int)last;
}
