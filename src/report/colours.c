#include "report/colours.h"

#include "base/numbers.h"

/* Smith and van der Walt's viridis, ending on a darker yellow that white does not swallow. */
colour ramp_colour(double level) {
    static const double stops[][3] = {{68, 1, 84},    {71, 45, 123},  {59, 82, 139},
                                      {44, 114, 142}, {33, 145, 140}, {40, 174, 128},
                                      {94, 201, 98},  {173, 220, 48}, {240, 212, 20}};
    return colour_between(stops, COUNT_OF(stops), level);
}

void ramp_draw_bar(FILE *out, box area, const ticks *marks, double label_room) {
    enum { SHADES = 64 };
    const double step = area.height / SHADES, right = area.left + area.width;
    fputs("<g class=\"colour-bar\">\n", out);
    for (int i = 0; i < SHADES; i++) /* they overlap, or the seams would show */
        fprintf(out, "<rect x=\"%.1f\" y=\"%.2f\" width=\"%.1f\" height=\"%.2f\" fill=\"%s\"/>\n",
                area.left, area.top + i * step, area.width, i + 1 < SHADES ? 2 * step : step,
                ramp_colour(1 - (i + 0.5) / SHADES).text);
    for (size_t i = 0; i < marks->count; i++) {
        const double y = area.top + area.height * (1 - marks->values[i]);
        svg_line(out, right, y, right + 4, y, "axis");
        svg_text(out, right + 7, y, "faint level", marks->labels[i].text, label_room);
    }
    fputs("</g>\n", out);
}
