#include "report/cloud.h"

#include <stdlib.h>

#include "base/numbers.h"

/* Among few values, the ends of the bulk are uncertain: the fence then stands twice as far off. */
enum { FEWEST_TO_JUDGE = 20, FEW = 100 };

scale cloud_fence(double *values, size_t count) {
    const scale open = {.low = -INFINITY, .high = INFINITY};
    if (count < FEWEST_TO_JUDGE)
        return open;
    qsort(values, count, sizeof *values, compare_doubles);
    const size_t cut = (count + 99) / 100;
    const double low = values[cut], high = values[count - 1 - cut],
                 reach = (high / 2 - low / 2) * (count < FEW ? 2 : 1);
    return reach > 0 ? (scale){.low = low - reach, .high = high + reach} : open;
}

bool cloud_draw_point(const plot *panel, double x, double y, double radius, marker look,
                      const char *tip) {
    const bool is_outside = !scale_holds(&panel->x, x) || !scale_holds(&panel->y, y);
    svg_mark(panel->out, plot_x(panel, x), plot_y(panel, y), radius, look, tip);
    if (is_outside)
        fprintf(panel->out, "<circle class=\"outside\" cx=\"%.1f\" cy=\"%.1f\" r=\"%.1f\"/>\n",
                plot_x(panel, x), plot_y(panel, y), radius + 2.6);
    return is_outside;
}

void cloud_note_outside(const plot *panel, size_t count) {
    if (count == 0)
        return;
    phrase words;
    snprintf(words.text, sizeof words.text, "%.20s off the axes", markup_count(count).text);
    const double right = panel->area.left + panel->area.width, y = panel->area.top - 11;
    svg_text(panel->out, right - 12, y, "end value", words.text, INFINITY);
    fprintf(panel->out, "<circle class=\"outside\" cx=\"%.1f\" cy=\"%.1f\" r=\"4\"/>\n", right - 4,
            y);
}

double cloud_radius(size_t count) {
    return count > 2000 ? 2 : count > 200 ? 2.8 : 3.8;
}
