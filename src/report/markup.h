/* Users' text, and numbers, as they are written into HTML and SVG. */
#pragma once

#include <stdio.h>

#include "base/text.h"

/* Escaped for an element or a quoted attribute. What is not valid UTF-8, and characters that would
 * reorder the text around them, become U+FFFD. */
void markup_text(FILE *out, const char *text);

/* The same for the text up to the next line break; returns the start of the next line. */
const char *markup_line(FILE *out, const char *text);

/* In pixels at the plots' font size. The font is the reader's, so this allows for a wide one. */
double markup_width(const char *text);

/* markup_text, with the middle left out if the text is wider than `room`. */
void markup_fitted(FILE *out, const char *text, double room);

/* With a true minus sign, and thousands grouped. */
phrase markup_number(double value, int digits);
phrase markup_count(size_t count);
phrase markup_power_of_ten(int exponent);
