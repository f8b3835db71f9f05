/* Control characters become spaces: users' text cannot break a line or steer a terminal. */
#pragma once

static inline void text_blank_controls(char *text) {
    for (; *text; text++)
        if ((unsigned char)*text < ' ' || *text == 0x7F)
            *text = ' ';
}
