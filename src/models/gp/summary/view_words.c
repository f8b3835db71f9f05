#include "models/gp/summary/view_words.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/limits.h"
#include "base/numbers.h"
#include "models/gp/results/explained.h"

/* A view uses a dimension if its mean square slope there passes this share of its noise. In a wide
 * view a few columns may follow it closely, so there it is enough that all together halve a row's
 * variance, beyond what chance would give: one part in the row count for each column. */
#define LEAST_USE 0.01
#define LEAST_PRECISION 1.0

static double least_use(const view *table) {
    const double D = (double)table->Y.data->columns, rows = table->Y.entries / D;
    return fmin(LEAST_USE * D, LEAST_PRECISION + 2 * D / rows);
}

/* A dimension in use belongs to some view. */
static void find_users(const assembly *gp, size_t q, const view_findings *found) {
    const size_t Q = gp->dims;
    size_t keenest = 0, users = 0;
    for (size_t v = 0; v < gp->view_count; v++)
        if (found->use[v * Q + q] / least_use(&gp->views[v]) >
            found->use[keenest * Q + q] / least_use(&gp->views[keenest]))
            keenest = v;
    for (size_t v = 0; v < gp->view_count; v++) {
        found->active[v * Q + q] = v == keenest || found->use[v * Q + q] > least_use(&gp->views[v]);
        users += (size_t)found->active[v * Q + q];
    }
    found->alone[keenest * Q + q] = users == 1;
}

/* A view's ARD weights say how curved it is, and one view could rule their sum. So distances in the
 * embedding follow those between the fitted rows, with each view at a total variance of 1. A lone
 * view of counts is in units of its noise, which is the Fisher metric. */
static void put_weights(const assembly *gp, const double *share, bundle *out) {
    const size_t Q = gp->dims;
    double *weights = pool_doubles(&out->memory, Q, 1);
    for (size_t q = 0; share && weights && q < Q; q++) {
        for (size_t v = 0; v < gp->view_count; v++)
            weights[q] += share[v * Q + q];
        weights[q] = fmax(LEAST_ARD, weights[q] / square(guide_prior(&gp->guided, NULL, q).sd));
    }
    bundle_put_vector(out, "embedding_weights", weights, Q);
}

void views_put_shares(const assembly *gp, const view_findings *found, bundle *out) {
    const size_t Q = gp->dims, V = gp->view_count;
    if (V == 1 && !gp->views->term->kind->has_residuals)
        put_weights(gp, found->use, out);
    if (V == 1)
        return;
    double *share = pool_doubles(&out->memory, V, Q);
    for (size_t v = 0; share && v < V; v++) {
        const double all = vector_sum(found->use + v * Q, Q);
        for (size_t i = v * Q; i < (v + 1) * Q && all > 0; i++)
            share[i] = fmax(0, found->explained[v]) * found->use[i] / all;
    }
    bundle_put_matrix(out, "share_by_view", share, V, Q);
    bundle_put_copy(out, "explained_by_view", found->explained, V);
    put_weights(gp, share, out);
}

void views_put_use(const assembly *gp, const view_findings *found, bundle *out) {
    const size_t Q = gp->dims, V = gp->view_count;
    const int64_t *active = bundle_find(out, "active")->data;
    for (size_t q = 0; q < Q; q++)
        if (active[q])
            find_users(gp, q, found);
    if (V > 1)
        bundle_put(
            out, "active_by_view",
            (array){.type = ELEMENT_INTEGER, .dims = 2, .shape = {V, Q}, .data = found->active});
}

typedef struct {
    char text[MESSAGE_BYTES / 2];
} line;

PRINTF_LIKE(2) static void append(line *to, const char *format, ...) {
    const size_t used = strlen(to->text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(to->text + used, sizeof to->text - used, format, arguments);
    va_end(arguments);
}

static int column_width(const view *table) {
    return (int)max_size(strlen("100.0%"), strlen(view_title(table->name)));
}

static void put_table(const assembly *gp, const view_findings *found, bundle *out) {
    const size_t Q = gp->dims, V = gp->view_count;
    const double *share = bundle_doubles(out, "share_by_view");
    const int64_t *active = bundle_find(out, "active")->data;
    line heading = {"dimension"}, total = {"      all"};
    for (size_t v = 0; v < V; v++) {
        append(&heading, "  %*s", column_width(&gp->views[v]), view_title(gp->views[v].name));
        append(&total, "  %*.1f%%", column_width(&gp->views[v]) - 1,
               100 * fmax(0, found->explained[v]));
    }
    bundle_add_line(out, "summary/table", "%s", "");
    bundle_add_line(out, "summary/table", "%s  (of each view's variance%s)", heading.text,
                    problem_has_counts(gp->job) ? ", or for counts its deviance" : "");
    for (size_t q = 0; q < Q; q++) {
        line entries = {""};
        bool is_private = false;
        for (size_t v = 0, i = q; v < V; v++, i += Q) {
            if (found->active[i])
                append(&entries, "  %*.1f%%", column_width(&gp->views[v]) - 1, 100 * share[i]);
            else
                append(&entries, "  %*s", column_width(&gp->views[v]), "-");
            is_private |= found->alone[i] != 0;
        }
        if (active[q])
            bundle_add_line(out, "summary/table", "%9zu%s  %s", q + 1, entries.text,
                            is_private ? "private" : "shared");
    }
    bundle_add_line(out, "summary/table", "%s", total.text);
}

/* "1, 2, 4", or "none". */
static line list_dimensions(const int64_t *flags, size_t dims) {
    line list = {""};
    for (size_t q = 0; q < dims; q++)
        if (flags[q])
            append(&list, "%s%zu", *list.text ? ", " : "", q + 1);
    return *list.text ? list : (line){"none"};
}

void views_describe(const assembly *gp, const view_findings *found, bundle *out) {
    const size_t Q = gp->dims, V = gp->view_count;
    if (V == 1)
        return;
    put_table(gp, found, out);
    int64_t shared[LIMIT_LATENT_DIMS] = {0};
    for (size_t i = 0; i < V * Q; i++)
        shared[i % Q] |= found->active[i] && !found->alone[i];
    bundle_add_line(out, "summary/findings", "Dimensions that views share: %s.",
                    list_dimensions(shared, Q).text);
    for (size_t v = 0; v < V; v++)
        bundle_add_line(out, "summary/findings",
                        "View %s: the %s %.1f%% of its %s. Its private dimensions: %s.",
                        view_title(gp->views[v].name),
                        view_is_gaussian(&gp->views[v]) ? "latents explain" : "fit explains",
                        100 * fmax(0, found->explained[v]), explained_word(&gp->views[v]),
                        list_dimensions(found->alone + v * Q, Q).text);
}
