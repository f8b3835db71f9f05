#include "io/formats/trials.h"

#include <inttypes.h>
#include <string.h>
#include <strings.h>

#include "base/limits.h"
#include "io/formats/shape.h"

/* AXES for a word that names none. */
static int axis_named(const char *word, size_t length) {
    static const struct {
        const char *plural;
        int axis;
    } known[] = {{"trials", AXIS_TRIAL},
                 {"times", AXIS_TIME},
                 {"units", AXIS_UNIT},
                 {"neurons", AXIS_UNIT},
                 {"columns", AXIS_UNIT}};
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (length + 1 >= strlen(known[i].plural) &&
            strncasecmp(word, known[i].plural, length) == 0)
            return known[i].axis;
    return AXES;
}

status trials_parse_axes(const char *text, int places[AXES], failure *error) {
    bool seen[AXES] = {false};
    const char *at = text;
    for (int place = 0; place < AXES; place++, at++) {
        at += strspn(at, " ");
        const size_t length = strcspn(at, ", ");
        const int axis = axis_named(at, length);
        at += length + strspn(at + length, " ");
        if (axis == AXES || seen[axis] || *at != (place + 1 < AXES ? ',' : '\0'))
            return REFUSE(error,
                          "--axes takes the words trial, time and unit, once each, in any order "
                          "and between commas, not %s",
                          quote_text(text).text);
        seen[axis] = true;
        places[axis] = place;
    }
    return STATUS_OK;
}

static status find_axes(const table_request *request, trial_reading *reading, failure *error) {
    if (!request->axes)
        return trials_refuse_role(request->source, error);
    if (request->transpose) {
        failure_describe(error, "%s has three axes, so --transpose does not apply",
                         request->source);
        failure_hint(error, "give their order with --axes, as in --axes unit,time,trial");
        return STATUS_BAD_INPUT;
    }
    TRY(trials_parse_axes(request->axes, reading->axis_of, error));
    for (int axis = 0; reading->array.is_reversed && axis < AXES; axis++)
        reading->axis_of[axis] = AXES - 1 - reading->axis_of[axis];
    return STATUS_OK;
}

static uint64_t extent_of(const trial_reading *reading, int meaning) {
    return reading->array.extents[reading->axis_of[meaning]];
}

static status check_shape(const table_request *request, const trial_reading *reading,
                          failure *error) {
    const uint64_t trials = extent_of(reading, AXIS_TRIAL), bins = extent_of(reading, AXIS_TIME),
                   units = extent_of(reading, AXIS_UNIT);
    const phrase shape = shape_phrase(reading->array.extents, AXES, reading->array.is_reversed);
    if (trials == 0 || bins == 0 || units == 0)
        return REFUSE(error, "%s is empty: it is %s", request->source, shape.text);
    if (trials > LIMIT_ROWS / bins || units > LIMIT_COLUMNS) {
        failure_describe(error,
                         "%s is %s; the limits are %llu for trials x time bins and %llu units",
                         request->source, shape.text, LIMIT_ROWS, LIMIT_COLUMNS);
        failure_hint(error, "it was read as %s; --axes gives another order", request->axes);
        return STATUS_BAD_INPUT;
    }
    log_note(request->log,
             "%s is %s, read as %" PRIu64 " trial%s x %" PRIu64 " time bin%s x %" PRIu64
             " unit%s; --axes gives another order",
             request->source, shape.text, trials, text_plural(trials), bins, text_plural(bins),
             units, text_plural(units));
    return STATUS_OK;
}

/* Narrows a box to the least that holds the same entries of `rows`. False if it holds none. */
static bool narrow(const trial_reading *reading, shard rows, array_box *box) {
    const int trial = reading->axis_of[AXIS_TRIAL], time = reading->axis_of[AXIS_TIME];
    const uint64_t bins = extent_of(reading, AXIS_TIME), end = rows.first + rows.count;
    const uint64_t early = box->first[time], late = early + box->count[time];
    /* Trial t has the rows from t bins + early to t bins + late. */
    const uint64_t low = max_size(box->first[trial], (rows.first + bins - late) / bins);
    const uint64_t high =
        min_size(box->first[trial] + box->count[trial], (end + bins - 1 - early) / bins);
    if (rows.count == 0 || low >= high)
        return false;
    box->first[trial] = low;
    box->count[trial] = high - low;
    if (high - low == 1) {
        box->first[time] = max_size(low * bins + early, rows.first) - low * bins;
        box->count[time] = min_size(late, end - low * bins) - box->first[time];
    }
    return true;
}

/* The least box around `rows`; it is empty if they are. */
static array_box box_around(const trial_reading *reading, shard rows) {
    array_box box = {0};
    memcpy(box.count, reading->array.extents, sizeof box.count);
    return narrow(reading, rows, &box) ? box : (array_box){0};
}

/* Widens a box to one run of the file, which stays within its tile. One read that takes in other
 * ranks' entries is quicker than many short ones. */
static void widen(const trial_array *array, array_box *box) {
    for (int axis = 1, is_spread = false; array->read_run && axis < AXES; axis++) {
        is_spread |= box->count[axis - 1] > 1;
        if (is_spread) {
            box->first[axis] = 0;
            box->count[axis] = array->extents[axis];
        }
    }
}

status trials_allocate(const table_request *request, trial_array array, table *out,
                       trial_reading *reading, failure *error) {
    *reading = (trial_reading){.array = array};
    TRY(find_axes(request, reading, error));
    TRY(check_shape(request, reading, error));
    out->bins = extent_of(reading, AXIS_TIME);
    stored_shape shape = {.rows = extent_of(reading, AXIS_TRIAL) * out->bins,
                          .columns = extent_of(reading, AXIS_UNIT)};
    tile_choose(AXES, array.extents, array.chunk, array.most_chunks, reading->tile);
    array_box mine = box_around(reading, comm_shard(request->ranks, shape.rows));
    widen(&array, &mine);
    size_t entries = 1;
    for (int axis = 0; axis < AXES; axis++)
        entries *= min_size(reading->tile[axis], mine.count[axis]);
    shape.scratch_bytes = (double)entries * sizeof(double);
    window unused;
    TRY(table_allocate(request, shape, out, &unused, error));
    reading->values = pool_doubles(&out->memory, entries, 1);
    return comm_check_pool(request->ranks, &out->memory, error);
}

/* Keeps this rank's entries of `wanted`, out of those of `held`. */
static void store(const trial_reading *reading, const array_box *wanted, const array_box *held,
                  table *out) {
    const int trial = reading->axis_of[AXIS_TRIAL], time = reading->axis_of[AXIS_TIME],
              unit = reading->axis_of[AXIS_UNIT];
    const size_t step[AXES] = {held->count[1] * held->count[2], held->count[2], 1};
    const double *corner = reading->values;
    for (int axis = 0; axis < AXES; axis++)
        corner += (wanted->first[axis] - held->first[axis]) * step[axis];
    for (size_t i = 0; i < wanted->count[trial]; i++) {
        for (size_t j = 0; j < wanted->count[time]; j++) {
            const global_row row = (wanted->first[trial] + i) * out->bins + wanted->first[time] + j;
            if (!shard_holds(out->rows, row))
                continue;
            const double *from = corner + i * step[trial] + j * step[time];
            double *to = out->values + (row - out->rows.first) * out->columns + wanted->first[unit];
            for (size_t k = 0; k < wanted->count[unit]; k++)
                to[k] = from[k * step[unit]];
        }
    }
}

static bool read_tile(const trial_reading *reading, array_box wanted, table *out) {
    if (!narrow(reading, out->rows, &wanted))
        return true;
    const trial_array *array = &reading->array;
    array_box held = wanted;
    widen(array, &held);
    const uint64_t first =
        (held.first[0] * array->extents[1] + held.first[1]) * array->extents[2] + held.first[2];
    const size_t count = held.count[0] * held.count[1] * held.count[2];
    const bool read = array->read_run
                          ? array->read_run(array->context, first, count, reading->values)
                          : array->read_box(array->context, &held, reading->values);
    if (read)
        store(reading, &wanted, &held, out);
    return read;
}

/* Moves a tile along one axis of `mine`. False at the end, where it is left ready to start again.
 */
static bool advance(const trial_reading *reading, const array_box *mine, int axis,
                    array_box *tile) {
    tile->first[axis] += tile->count[axis];
    tile->count[axis] =
        tile_reach(reading->tile[axis], tile->first[axis], mine->first[axis] + mine->count[axis]);
    if (tile->count[axis] == 0)
        tile->first[axis] = mine->first[axis];
    return tile->count[axis] > 0;
}

bool trials_fill(const trial_reading *reading, table *out) {
    const array_box mine = box_around(reading, out->rows);
    array_box tile = {.first = {mine.first[0], mine.first[1], mine.first[2]}};
    while (advance(reading, &mine, 0, &tile))
        while (advance(reading, &mine, 1, &tile))
            while (advance(reading, &mine, 2, &tile))
                if (!read_tile(reading, tile, out))
                    return false;
    pool_give_back(&out->memory, reading->values);
    return true;
}
