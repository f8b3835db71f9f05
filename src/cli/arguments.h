/* From the command line to a command and its settings. Local. */
#pragma once

#include "cli/commands.h"

typedef enum { WISH_RUN, WISH_HELP, WISH_VERSION, WISH_OPTIONS } wish;

/* `*chosen` stays null where help or the version is asked for without a command. */
status arguments_parse(int count, char **words, const command **chosen, wish *wanted,
                       invocation *call, failure *error);

/* To standard output. For a null command, the list of commands. */
void help_print(const command *chosen);

/* The whole table of options, between tabs, for programs that drive the command. */
void help_print_options(void);
