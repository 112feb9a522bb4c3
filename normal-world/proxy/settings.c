#include "settings.h"

#include <ctype.h>
#include <err.h>
#include <getopt.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <ringmaster/abi/sealed.h>

#define DEFAULT_TMP_SIZE (16UL << 20)

static const char proxy_usage[] =
    "usage: ringmaster-proxy --operations NAME,... [--user USER]\n"
    "    [--stdin|--stdout|--stderr FILE]...\n"
    "    [--directory PATH] [--read|--write|--sealed PATH]... [--tmp BYTES]\n"
    "    [--connect|--listen {tcp|udp}/{PORT|any}|PATH]...\n"
    "    [--memory BYTES] [--libc-files] [--cores NUMBER,...] [--updates]\n"
    "    [--uuid UUID --call-size BYTES [--caller {UID|any}]...] INDEX NAME";

/* The streams are first, in the order of their descriptors. */
enum {
    USER = STREAMS,
    DIRECTORY,
    READ,
    WRITE,
    SEALED,
    TMP,
    CONNECT,
    LISTEN,
    OPERATIONS,
    MEMORY,
    LIBC_FILES,
    UPDATES,
    UUID,
    CALL_SIZE,
    CALLER,
    CORES,
};

static const struct option options[] = {
    {"stdin", required_argument, NULL, 0},
    {"stdout", required_argument, NULL, 1},
    {"stderr", required_argument, NULL, 2},
    {"user", required_argument, NULL, USER},
    {"directory", required_argument, NULL, DIRECTORY},
    {"read", required_argument, NULL, READ},
    {"write", required_argument, NULL, WRITE},
    {"sealed", required_argument, NULL, SEALED},
    {"tmp", required_argument, NULL, TMP},
    {"connect", required_argument, NULL, CONNECT},
    {"listen", required_argument, NULL, LISTEN},
    {"operations", required_argument, NULL, OPERATIONS},
    {"memory", required_argument, NULL, MEMORY},
    {"libc-files", no_argument, NULL, LIBC_FILES},
    {"updates", no_argument, NULL, UPDATES},
    {"uuid", required_argument, NULL, UUID},
    {"call-size", required_argument, NULL, CALL_SIZE},
    {"caller", required_argument, NULL, CALLER},
    {"cores", required_argument, NULL, CORES},
    {NULL, 0, NULL, 0},
};

/* These are in the order of their bits in enum operation. */
static const char *const operation_names[] = {
    "open", "inspect", "rearrange", "attributes", "pipes", "terminal", "sockets", NULL,
};

/* Moves `text` past the number, and past `separator` if more follows that. */
static bool take_number(const char **text, char separator, unsigned long maximum,
                        unsigned long *value)
{
    char *end;

    if (!isdigit((unsigned char)**text))
        return false;
    *value = strtoul(*text, &end, 10);
    *text = *end ? end + 1 : end;
    return *value <= maximum && (!*end || (*end == separator && **text));
}

static bool add_path(struct settings *settings, struct path path)
{
    if (path.name[0] != '/' || settings->path_count == MAX_PATHS)
        return false;
    struct path *place = &settings->paths[settings->path_count++];

    for (; place > settings->paths && strlen(place[-1].name) > strlen(path.name); place--)
        *place = place[-1];
    *place = path;
    return true;
}

static bool add_sealed_folder(struct settings *settings, const char *folder)
{
    char *name;

    return asprintf(&name, "%s" RM_SEALED_STORE, folder) > 0 &&
           add_path(settings, (struct path){name, .is_writable = true, .is_sealed = true});
}

static bool add_port(struct ports by_protocol[PROTOCOLS], const char *text)
{
    bool is_tcp = strncmp(text, "tcp/", strlen("tcp/")) == 0;
    struct ports *ports = &by_protocol[is_tcp ? TCP : UDP];
    unsigned long number;

    if (!is_tcp && strncmp(text, "udp/", strlen("udp/")) != 0)
        return false;
    text += strlen("tcp/");
    if (strcmp(text, "any") == 0) {
        ports->any = true;
        return true;
    }
    if (!take_number(&text, '\0', UINT16_MAX, &number) || !number || ports->count == MAX_PORTS)
        return false;
    ports->numbers[ports->count++] = number;
    return true;
}

static bool add_socket(struct unix_paths *paths, const char *name)
{
    if (strlen(name) > MAX_SOCKET_PATH || paths->count == MAX_PORTS)
        return false;
    paths->names[paths->count++] = name;
    return true;
}

static bool set_operations(struct settings *settings, const char *text)
{
    for (settings->operations = 0; *text; text += *text == ',') {
        size_t length = strcspn(text, ","), bit = 0;

        while (operation_names[bit] &&
               (strncmp(operation_names[bit], text, length) != 0 || operation_names[bit][length]))
            bit++;
        if (!operation_names[bit])
            return false;
        settings->operations |= 1U << bit;
        text += length;
    }
    return true;
}

static bool add_cores(struct settings *settings, const char *text)
{
    do {
        unsigned long core;

        if (!take_number(&text, ',', CPU_SETSIZE - 1, &core))
            return false;
        CPU_SET(core, &settings->cores);
    } while (*text);
    return true;
}

static bool set_uuid(struct rm_offer *offer, const char *text)
{
    for (size_t i = 0; i < sizeof offer->uuid; i++, text += 2) {
        text += *text == '-';
        if (!isxdigit((unsigned char)text[0]) || !isxdigit((unsigned char)text[1]))
            return false;
        offer->uuid[i] = (uint8_t)strtoul((char[]){text[0], text[1], '\0'}, NULL, 16);
    }
    return !*text;
}

static bool take_word(const char *text, uint32_t *word)
{
    unsigned long number = 0;
    bool is_valid = take_number(&text, '\0', UINT32_MAX, &number);

    *word = (uint32_t)number;
    return is_valid;
}

static bool add_caller(struct rm_offer *offer, const char *text)
{
    if (strcmp(text, "any") == 0) {
        offer->is_public = true;
        return true;
    }
    return offer->caller_count < RM_MOST_CALLERS &&
           take_word(text, &offer->callers[offer->caller_count++]);
}

static bool apply(struct settings *settings, int option, const char *text)
{
    switch (option) {
    case USER:
        settings->user = text;
        return true;
    case DIRECTORY:
        settings->directory = text;
        return add_path(settings, (struct path){text, .is_writable = true});
    case READ:
    case WRITE:
        return add_path(settings, (struct path){text, .is_writable = option == WRITE});
    case SEALED:
        return add_sealed_folder(settings, text);
    case TMP:
        return take_number(&text, '\0', LONG_MAX, &settings->tmp_size);
    case MEMORY:
        return take_number(&text, '\0', LONG_MAX, &settings->memory);
    case LIBC_FILES:
        settings->has_libc_files = true;
        return true;
    case UPDATES:
        settings->takes_updates = true;
        return true;
    case UUID:
        settings->offers_calls = true;
        return set_uuid(&settings->offer, text);
    case CALL_SIZE:
        return take_word(text, &settings->offer.size);
    case CALLER:
        return add_caller(&settings->offer, text);
    case CONNECT:
        return text[0] == '/' ? add_socket(&settings->unix_connect, text)
                              : add_port(settings->connect, text);
    case LISTEN:
        return text[0] == '/' ? add_socket(&settings->unix_listen, text)
                              : add_port(settings->listen, text);
    case OPERATIONS:
        return set_operations(settings, text);
    case CORES:
        return add_cores(settings, text);
    default:
        settings->streams[option] = text;
        return true;
    }
}

bool path_is_in(const char *path, const char *directory)
{
    size_t length = strcmp(directory, "/") == 0 ? 0 : strlen(directory);

    return strncmp(path, directory, length) == 0 && (!path[length] || path[length] == '/');
}

bool may_write_everywhere(const struct settings *settings)
{
    for (size_t i = 0; i < settings->path_count; i++)
        if (settings->paths[i].is_writable && strcmp(settings->paths[i].name, "/") == 0)
            return true;
    return false;
}

static bool has_socket_in_tmp(const struct unix_paths *paths)
{
    for (size_t i = 0; i < paths->count; i++)
        if (path_is_in(paths->names[i], "/tmp"))
            return true;
    return false;
}

/* The enclave gets the real /tmp if its paths name that, or something in it. */
static bool has_real_tmp(const struct settings *settings)
{
    for (size_t i = 0; i < settings->path_count; i++)
        if (path_is_in(settings->paths[i].name, "/tmp"))
            return true;
    return may_write_everywhere(settings) || has_socket_in_tmp(&settings->unix_connect) ||
           has_socket_in_tmp(&settings->unix_listen);
}

bool settings_parse_options(struct settings *settings, int argc, char **argv, const char *usage)
{
    bool has_operations = false;
    int option;

    *settings = (struct settings){.tmp_size = DEFAULT_TMP_SIZE};
    while ((option = getopt_long(argc, argv, "+", options, NULL)) >= 0) {
        if (option > CORES)
            errx(EXIT_USAGE, "%s", usage);
        if (!apply(settings, option, optarg))
            errx(EXIT_USAGE, "cannot take --%s %s\n%s", options[option].name, optarg, usage);
        has_operations |= option == OPERATIONS;
    }
    if (has_real_tmp(settings))
        settings->tmp_size = 0;
    return has_operations;
}

void settings_parse(struct settings *settings, int argc, char **argv)
{
    bool has_operations = settings_parse_options(settings, argc, argv, proxy_usage);
    const char *index = argv[optind];

    if (argc - optind != 2 || !take_number(&index, '\0', ULONG_MAX, &settings->enclave))
        errx(EXIT_USAGE, proxy_usage);
    /* The composer decides what a description allows, so there is no default here. */
    if (!has_operations)
        errx(EXIT_USAGE, "--operations is required\n%s", proxy_usage);
    settings->name = argv[optind + 1];
    /* Directories are named after the enclave. */
    if (!settings->name[0] || settings->name[0] == '.' || strchr(settings->name, '/'))
        errx(EXIT_USAGE, "an enclave cannot have the name \"%s\"", settings->name);
}
