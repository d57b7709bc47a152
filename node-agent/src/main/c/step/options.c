#include "options.h"

#include <getopt.h>
#include <stdarg.h>

struct buffer options;
const char *program;

enum { FLAG = no_argument, NEEDS = required_argument, MAY = optional_argument };
/* Whether an option shapes the job that a command outside any job asks for, and whether it is warned of inside one. */
enum { STEP = 0, JOB = 1, UNBOUND = 2 };

static const struct known {
    const char *name;
    char letter;
    int argument, kind;
} KNOWN[] = {
    {"account", 'A', NEEDS, JOB}, {"begin", 'b', NEEDS, JOB}, {"chdir", 'D', NEEDS, JOB}, {"clusters", 'M', NEEDS, JOB},
    {"comment", 0, NEEDS, JOB}, {"constraint", 'C', NEEDS, JOB}, {"container", 0, NEEDS, JOB},
    {"cores-per-socket", 0, NEEDS, UNBOUND},
    {"cpu-bind", 0, NEEDS, UNBOUND}, {"cpu_bind", 0, NEEDS, UNBOUND}, {"cpus-per-gpu", 0, NEEDS, JOB},
    {"cpus-per-task", 'c', NEEDS, JOB}, {"dependency", 'd', NEEDS, JOB}, {"distribution", 'm', NEEDS, UNBOUND},
    {"error", 'e', NEEDS, STEP}, {"exact", 0, FLAG, STEP}, {"exclude", 'x', NEEDS, JOB}, {"exclusive", 0, MAY, JOB},
    {"export", 0, NEEDS, STEP}, {"gpu-bind", 0, NEEDS, UNBOUND}, {"gpus", 'G', NEEDS, JOB}, {"gpus-per-node", 0, NEEDS, JOB},
    {"gpus-per-task", 0, NEEDS, JOB}, {"gres", 0, NEEDS, JOB}, {"help", 'h', FLAG, STEP}, {"hint", 0, NEEDS, UNBOUND},
    {"hold", 'H', FLAG, JOB}, {"immediate", 'I', MAY, JOB}, {"input", 'i', NEEDS, STEP}, {"job-name", 'J', NEEDS, JOB},
    {"jobid", 0, NEEDS, STEP}, {"kill-on-bad-exit", 'K', MAY, STEP}, {"label", 'l', FLAG, STEP},
    {"licenses", 'L', NEEDS, JOB}, {"mail-type", 0, NEEDS, JOB}, {"mail-user", 0, NEEDS, JOB}, {"mem", 0, NEEDS, JOB},
    {"mem-bind", 0, NEEDS, UNBOUND}, {"mem-per-cpu", 0, NEEDS, JOB}, {"mem-per-gpu", 0, NEEDS, JOB}, {"mincpus", 0, NEEDS, JOB},
    {"mpi", 0, NEEDS, STEP}, {"nice", 0, MAY, JOB}, {"nodelist", 'w', NEEDS, JOB}, {"nodes", 'N', NEEDS, JOB},
    {"ntasks", 'n', NEEDS, JOB}, {"ntasks-per-core", 0, NEEDS, UNBOUND}, {"ntasks-per-gpu", 0, NEEDS, JOB},
    {"ntasks-per-node", 0, NEEDS, JOB}, {"ntasks-per-socket", 0, NEEDS, UNBOUND}, {"open-mode", 0, NEEDS, STEP},
    {"output", 'o', NEEDS, STEP}, {"overcommit", 'O', FLAG, STEP}, {"overlap", 0, FLAG, STEP}, {"oversubscribe", 's', FLAG, STEP},
    {"partition", 'p', NEEDS, JOB}, {"preserve-env", 'E', FLAG, STEP}, {"propagate", 0, MAY, STEP}, {"pty", 0, FLAG, STEP},
    {"qos", 'q', NEEDS, JOB}, {"quiet", 'Q', FLAG, JOB}, {"relative", 'r', NEEDS, STEP}, {"reservation", 0, NEEDS, JOB},
    {"signal", 0, NEEDS, JOB}, {"tasks-per-node", 0, NEEDS, JOB}, {"threads-per-core", 0, NEEDS, UNBOUND},
    {"time", 't', NEEDS, JOB}, {"tmp", 0, NEEDS, JOB}, {"unbuffered", 'u', FLAG, STEP}, {"verbose", 'v', FLAG, STEP},
    {"version", 'V', FLAG, STEP}, {"wait", 'W', NEEDS, STEP}, {"wckey", 0, NEEDS, JOB}, {"whole", 0, FLAG, STEP},
};
enum { KNOWN_COUNT = sizeof KNOWN / sizeof *KNOWN, FIRST_LONG = 256 };

void refuse(const char *format, ...) {
    char *words;
    va_list arguments;
    va_start(arguments, format);
    die("%s: error: %s", program, vasprintf(&words, format, arguments) < 0 ? format : words);
}

void set_option_to(const char *name, const char *value) {
    struct buffer all = {0};
    ADD_FIELD(&all, "%s=%s", name, value);
    append(&all, options.bytes, options.length);
    options = all;
}

int count_of(const char *name, const char *value, int lowest) {
    enum { HIGHEST = 1000000 };
    char *end;
    long count = strtol(value, &end, 10);
    if (end == value || *end || count < lowest || count > HIGHEST) {
        refuse("%s cannot be '%s'. Give a whole number from %d to %d.", name, value, lowest, HIGHEST);
    }
    return count;
}

static _Noreturn void show_help(void) {
    printf("Usage: %s [OPTION]... %s\n\nIt takes these of Slurm's options. docs/slurm.md says what they do.\n\n", program,
           strcmp(program, "srun") ? "[COMMAND]" : "COMMAND");
    for (const struct known *option = KNOWN; option < KNOWN + KNOWN_COUNT; option++) {
        printf("  %s--%s%s\n", option->letter ? text("-%c, ", option->letter) : "    ", option->name,
               option->argument == NEEDS ? "=VALUE" : option->argument == MAY ? "[=VALUE]" : "");
    }
    exit(0);
}

static void take(const struct known *option, const char *value, struct buffer *for_allocation) {
    set_option_to(strcmp(option->name, "tasks-per-node") ? option->name : "ntasks-per-node", value ?: "");
    char *word = text("--%s%s%s", option->name, value ? "=" : "", value ?: "");
    if (option->kind == JOB) append(for_allocation, &word, sizeof word);
    bool binds_cpus = !strncmp(option->name, "cpu", 3) && value && (!strcmp(value, "cores") || !strcmp(value, "threads"));
    if (option->kind == UNBOUND && !binds_cpus && strcmp(value, "none") && strcmp(value, "block")) {
        fprintf(stderr, "%s: warning: --%s is ignored: tasks get equal parts of the job's CPUs, and are numbered host by host.\n",
                program, option->name);
    }
}

/* Slurm's variables that stand for options. The command line beats them. */
static void take_variables(struct buffer *for_allocation) {
    static const char *const VARIABLES[][2] = {
        {"account", "ACCOUNT"},       {"partition", "PARTITION"},     {"time", "TIMELIMIT"}, {"overlap", "OVERLAP"},
        {"label", "LABELIO"},         {"unbuffered", "UNBUFFEREDIO"}, {"wait", "WAIT"},      {"export", "EXPORT_ENV"},
        {"overcommit", "OVERCOMMIT"}, {"kill-on-bad-exit", "KILL_BAD_EXIT"},
    };
    for (size_t i = 0; i < sizeof VARIABLES / sizeof *VARIABLES; i++) {
        const struct known *option = KNOWN;
        while (strcmp(option->name, VARIABLES[i][0])) option++;
        const char *value = getenv(text("%s_%s", strcmp(program, "srun") ? "SALLOC" : "SLURM", VARIABLES[i][1]));
        if (!value || !*value || (option->argument == FLAG && !strcmp(value, "0"))) continue;
        take(option, option->argument == FLAG ? NULL : value, for_allocation);
    }
}

/* Gives the command. The options that shape a job are also added, as pointers to words that sbatch would take. */
char **read_slurm_options(int count, char **words, struct buffer *for_allocation) {
    struct option longs[KNOWN_COUNT + 1] = {0};
    struct buffer letters = {0};
    take_variables(for_allocation);
    append_text(&letters, "+:");
    for (int i = 0; i < KNOWN_COUNT; i++) {
        longs[i] = (struct option){KNOWN[i].name, KNOWN[i].argument, NULL, KNOWN[i].letter ?: FIRST_LONG + i};
        if (KNOWN[i].letter) append_text(&letters, "%c%.*s", KNOWN[i].letter, KNOWN[i].argument, "::");
    }
    for (int found, at = optind; (found = getopt_long(count, words, letters.bytes, longs, NULL)) >= 0; at = optind) {
        if (found == ':') refuse("%s needs a value. Give one after it.", words[at]);
        if (found == '?') refuse("Drover's %s has no option %s. See %s --help.", program, words[at], program);
        const struct known *option = KNOWN;
        while (longs[option - KNOWN].val != found) option++;
        take(option, optarg, for_allocation);
    }
    if (OPTION("help")) show_help();
    if (OPTION("version")) exit(puts("slurm 22.05.8 (Drover)") < 0);
    return words + optind;
}

/* As the srun options that do the same. */
char **read_pbsdsh_options(int count, char **words) {
    set_option_to("each-slot", "");
    set_option_to("overcommit", "");
    set_option_to("mpi", "none");
    set_option_to("input", "none");
    for (int found; (found = getopt(count, words, "+:c:n:h:uov")) >= 0;) {
        if (found == ':' || found == '?') refuse("Usage: pbsdsh [-c COPIES | -n SLOT | -h HOST | -u] [--] COMMAND...");
        if (found == 'c') set_option_to("ntasks", optarg);
        if (found == 'n') set_option_to("slot", text("%d", count_of("-n", optarg, 0)));
        if (found == 'h') set_option_to("nodelist", optarg);
        if (found == 'n' || found == 'h') set_option_to("ntasks", "1");
        if (found == 'u') set_option_to("ntasks-per-node", "1");
    }
    return words + optind;
}
