#include "api/handles.h"

#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "base/version.h"

const char *ardent_version(void) {
    return ARDENT_RELEASE;
}

ardent_context *ardent_create(MPI_Comm communicator) {
    int started, ended;
    MPI_Initialized(&started);
    MPI_Finalized(&ended);
    if (!started || ended || communicator == MPI_COMM_NULL)
        return NULL;
    comm ranks = comm_duplicate(MPI_Comm_c2f(communicator));
    ardent_context *context = calloc(1, sizeof *context);
    const locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!comm_least(&ranks, context && plain) || !context) {
        if (plain)
            freelocale(plain);
        free(context);
        comm_free(&ranks);
        return NULL;
    }
    context->ranks = ranks;
    context->plain = plain;
    const locale_t callers = uselocale(plain);
    settings_defaults(&context->values);
    uselocale(callers);
    return context;
}

void ardent_destroy(ardent_context *context) {
    if (!context)
        return;
    comm_free(&context->ranks);
    freelocale(context->plain);
    free(context);
}

const char *ardent_message(const ardent_context *context) {
    return context->error.message;
}

static status set_option(settings *values, const char *name, const char *value, failure *error) {
    static const char *const of_sources[] = {"data",      "inputs", "covariates", "prior-mean",
                                             "transpose", "drop",   "where"};
    const option *entry;
    if (!name || !value)
        return REFUSE(error, "ardent_set needs both an option and a value");
    for (size_t i = 0; i < COUNT_OF(of_sources); i++)
        if (strcmp(name, of_sources[i]) == 0)
            return REFUSE(
                error,
                "--%s is about files; ardent_fit and ardent_set_table take the rows themselves",
                name);
    TRY(option_lookup(name, COMMAND_FIT, &entry, error));
    settings changed = *values;
    const model_kind *kind;
    TRY(settings_set(&changed, entry, value, error));
    TRY(settings_require_single_sizes(&changed, error));
    TRY(model_find(changed.model, &kind, error));
    *values = changed;
    return STATUS_OK;
}

ardent_status ardent_set(ardent_context *context, const char *option, const char *value) {
    const locale_t callers = uselocale(context->plain);
    const status result = set_option(&context->values, option, value, &context->error);
    uselocale(callers);
    return (ardent_status)result;
}

ardent_status ardent_set_table(ardent_context *context, const char *option,
                               const ardent_table *table) {
    for (table_role role = 0; option && role < TABLE_ROLES; role++)
        if (strcmp(option, ROLES[role].option) == 0 &&
            option_find(option)->role == ROLE_ADDS_TABLE) {
            context->tables[role].is_set = table;
            context->tables[role].rows = table ? *table : (ardent_table){0};
            return (ardent_status)settings_set(&context->values, option_find(option),
                                               table ? "(in memory)" : "", &context->error);
        }
    return (ardent_status)REFUSE(&context->error,
                                 "ardent_set_table takes covariates or prior-mean");
}

void ardent_on_progress(ardent_context *context, ardent_progress callback, void *user) {
    context->callback = callback;
    context->user = user;
}
