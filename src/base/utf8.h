/* The C library's UTF-8, whatever locale the user or a host program has set. */
#pragma once

#include <locale.h>
#include <wchar.h>

/* Puts this thread in a UTF-8 locale; hand the result to uselocale afterwards. CentOS 7 has only
 * the second. */
static inline locale_t utf8_enter(void) {
    static _Thread_local locale_t utf8;
    if (!utf8)
        utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    if (!utf8)
        utf8 = newlocale(LC_CTYPE_MASK, "en_US.UTF-8", NULL);
    return uselocale(utf8);
}
