#include "cli/arguments.h"

#include <stdio.h>

static void print_commands(void) {
    puts("ardent fits latent-variable models, and finds their size, on any number of MPI ranks.\n\n"
         "usage: [mpirun -n RANKS] ardent COMMAND [OPTIONS]\n");
    for (const command *known = COMMANDS; known < COMMANDS + COMMAND_TOTAL; known++)
        printf("  %-10s%s\n", known->name, known->purpose);
    puts("\nardent COMMAND --help lists a command's options; ardent --version gives the release.\n"
         "Exit status: 0 finished, 75 stopped early (resume it), 2 bad usage or input, 1 other.");
}

static void print_option(const option *entry) {
    printf("  --%s%s%s\n      %s", entry->name, *entry->argument ? " " : "", entry->argument,
           entry->help);
    if (*entry->fallback && entry->type != OPTION_FLAG)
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
