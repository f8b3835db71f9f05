#include "models/views.h"

#include <stdio.h>
#include <string.h>

size_t problem_view_count(const problem *job) {
    size_t count = 0;
    for (size_t i = 0; i < job->tables->count; i++)
        count += role_is_view(job->tables->of[i].role);
    return count;
}

/* The further views come last. */
const job_table *problem_view(const problem *job, size_t index) {
    const dataset *tables = job->tables;
    return &tables->of[index == 0 ? 0 : tables->count - problem_view_count(job) + index];
}

static bool tick_of_whole(void *whole, double fraction_done) {
    return problem_tick(whole, fraction_done);
}

const problem *view_job_open(const problem *whole, const job_table *view, view_job *room) {
    if (!*view->view)
        return whole;
    room->tables = (dataset){.of = {*view}, .count = 1};
    room->tables.of[0].role = TABLE_DATA;
    for (size_t i = 0; i < whole->tables->count; i++)
        if (!role_is_view(whole->tables->of[i].role))
            room->tables.of[room->tables.count++] = whole->tables->of[i];
    room->values = *whole->settings;
    settings_narrow_to_view(&room->values, view->view);
    room->job = *whole;
    room->job.settings = &room->values;
    room->job.asked = whole->asked ? whole->asked : whole->settings;
    room->job.tables = &room->tables;
    room->job.tick = tick_of_whole;
    room->job.tick_context = (void *)whole;
    return &room->job;
}

bool problem_has_counts(const problem *job) {
    view_job room;
    for (size_t v = 0; v < problem_view_count(job); v++)
        if (settings_fit_counts(view_job_open(job, problem_view(job, v), &room)->settings))
            return true;
    return false;
}

/* The length of what stays before views/NAME/. */
static int head_of(const char *name) {
    return starts_with(name, "params/") || starts_with(name, "grad/") ? (int)strcspn(name, "/") + 1
                                                                      : 0;
}

phrase view_path(const char *view, const char *name) {
    phrase path;
    const int head = head_of(name);
    snprintf(path.text, sizeof path.text, "%.*s%s%s%s%s", head, name, *view ? "views/" : "", view,
             *view ? "/" : "", name + head);
    return path;
}

bool view_shares(const model_description *about, const char *name) {
    const model_array *known = about ? description_array(about, name) : NULL;
    return known && known->readers & OF_ALL_VIEWS;
}

size_t bundle_view_count(const bundle *model) {
    const size_t listed = bundle_names(model, VIEW_NAMES).count;
    return listed > 0 ? listed : 1;
}

const char *bundle_view_name(const bundle *model, size_t index) {
    const text_list names = bundle_names(model, VIEW_NAMES);
    return index == 0 ? "" : text_at(&names, index);
}

void view_borrow(const model_description *about, const bundle *whole, const char *view,
                 bundle *own) {
    const phrase start = view_path(view, "");
    for (const array *item = whole->first; item; item = item->next) {
        const int head = head_of(item->name);
        const char *rest = item->name + head;
        phrase plain;
        if (view_shares(about, item->name)) {
            bundle_put(own, item->name, *item);
        } else if (*view ? starts_with(rest, start.text)
                         : !starts_with(rest, "views/") && !starts_with(rest, "summary/")) {
            snprintf(plain.text, sizeof plain.text, "%.*s%s", head, item->name,
                     rest + strlen(start.text));
            bundle_put(own, plain.text, *item);
        }
    }
}

status view_lend(const problem *job, const model_description *about, const bundle *whole,
                 const char *view, pool *memory, const bundle **lent, failure *error) {
    bundle *own = pool_take(memory, 1, sizeof *own);
    if (own) {
        view_borrow(about, whole, view, own);
        pool_absorb(memory, &own->memory);
    }
    *lent = own;
    return comm_check_pool(job->ranks, memory, error);
}

/* A table keeps its alignment, so there the title is a line of its own. */
static void add_lines(const bundle *own, const char *name, const char *title, bundle *whole) {
    const bool is_table = strcmp(name, "summary/table") == 0;
    phrase about = {""};
    if (title)
        snprintf(about.text, sizeof about.text, "View %s:%s", title, is_table ? "" : " ");
    for (const char *line = bundle_text(own, name); *line; line += strcspn(line, "\n") + 1) {
        bundle_add_line(whole, name, "%s%.*s", is_table ? "" : about.text, (int)strcspn(line, "\n"),
                        line);
        if (is_table && title && *line == '\n')
            bundle_add_line(whole, name, "%s", about.text);
    }
}

void view_file(const model_description *about, bundle *own, const char *view, const char *title,
               bundle *whole) {
    for (const array *item = own->first; item; item = item->next)
        if (starts_with(item->name, "summary/"))
            add_lines(own, item->name, title, whole);
        else
            bundle_put(whole,
                       view_path(view_shares(about, item->name) ? "" : view, item->name).text,
                       *item);

    pool_absorb(&whole->memory, &own->memory);
    own->first = NULL;
}
