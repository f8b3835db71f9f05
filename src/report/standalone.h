/* A figure as an SVG document of its own. */
#pragma once

#include <stdio.h>

#include "base/pool.h"

/* The rules for the classes in plots, which a page has once and a document has inside it. */
extern const char PLOT_STYLE[];

/* A piece of that. With their openings, it tells the pages and figures of every release from the
 * user's own files, so none of the three may change. */
#define PLOT_MARK ".value,.faint,.x-tick,.y-tick"

/* Whether the file is such a document. */
bool standalone_is_own(const char *path);

/* `drawing` is one <svg> element or more, as svg_begin starts them; the document has them below
 * each other, without their tips. Null without memory. */
const char *standalone_svg(const char *drawing, const char *title, pool *memory);

/* The document as the value of an href in double quotes. */
void standalone_write_address(FILE *out, const char *document);
