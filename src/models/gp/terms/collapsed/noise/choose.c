#include "models/gp/terms/collapsed/noise/noise.h"

noise *chosen_noise(const workshop *shop, const targets *Y, const centring *columns,
                    const usual_ranges *usual) {
    const bool is_by_column = shop->stored ? bundle_find(shop->stored, "params/column_noise") ||
                                                 bundle_find(shop->stored, "params/column_signal")
                                           : shop->job->settings->noise_model.value == NOISE_COLUMN;
    return (is_by_column ? column_noise : shared_noise)(shop, Y, columns, usual);
}
