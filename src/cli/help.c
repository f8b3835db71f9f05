#include "cli/arguments.h"

#include <stdio.h>
#include <string.h>

static void print_commands(void) {
    puts("ardent fits latent-variable models, and finds their size, on any number of MPI ranks.\n\n"
         "usage: [mpirun -n RANKS] ardent COMMAND [OPTIONS]\n");
    for (const command *known = COMMANDS; known < COMMANDS + COMMAND_TOTAL; known++)
        printf("  %-10s%s\n", known->name, known->purpose);
    puts("\nardent COMMAND --help lists a command's options; ardent --version gives the release.\n"
         "ardent --options prints all options as a table, for other programs.\n"
         "Exit status: 0 finished, 75 stopped early (resume it), 2 bad usage or input, 1 other.");
}

static void print_option(const option *entry) {
    printf("  --%s%s%s\n      %s", entry->name, *entry->argument ? " " : "", entry->argument,
           entry->help);
    if (*entry->fallback && (entry->type != OPTION_FLAG || strcmp(entry->fallback, "off") != 0))
        printf(" (default %s)", entry->fallback);
    if (entry->models)
        printf(" [%s]", entry->models);
    putchar('\n');
}

void help_print(const command *chosen) {
    if (!chosen) {
        print_commands();
        return;
    }
    printf("usage: ardent %s %s %s\n\n%s\n\n", chosen->name, chosen->operand, chosen->usage,
           chosen->purpose);
    for (const option *entry = OPTIONS; entry < OPTIONS + OPTION_TOTAL; entry++)
        if (entry->commands & chosen->id)
            print_option(entry);
    if (chosen->operand_is_config)
        puts(
            "\nA config file takes the same names without the dashes. Flags override it, and paths "
            "in it are\nrelative to the file.");
    if (chosen->id == COMMAND_SWEEP)
        puts("Sizes are lists or ranges: 1,2,5 or 1-4 or 20-100:20.");
}

void help_print_options(void) {
    static const char *const kinds[] = {
        [OPTION_WORD] = "word",       [OPTION_CHOICE] = "word",     [OPTION_TEXT] = "text",
        [OPTION_LIST] = "list",       [OPTION_PATH] = "path",       [OPTION_VIEWS] = "views",
        [OPTION_FLAG] = "flag",       [OPTION_SWITCH] = "switch",   [OPTION_COUNT] = "count",
        [OPTION_SIZES] = "sizes",     [OPTION_CHOICES] = "choices", [OPTION_NUMBER] = "number",
        [OPTION_SECONDS] = "seconds", [OPTION_SHARE] = "share"};
    puts("name\tkind\targument\tdefault\tcommands\tmodels\thelp");
    for (const option *entry = OPTIONS; entry < OPTIONS + OPTION_TOTAL; entry++) {
        printf("%s\t%s\t%s\t%s\t", entry->name, kinds[entry->type], entry->argument,
               entry->fallback);
        size_t listed = 0;
        for (const command *known = COMMANDS; known < COMMANDS + COMMAND_TOTAL; known++)
            if (entry->commands & known->id)
                printf("%s%s", listed++ ? ", " : "", known->name);
        printf("\t%s\t%s\n", entry->models ? entry->models : "", entry->help);
    }
}
