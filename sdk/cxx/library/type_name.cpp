/*
 * The whole demangler would add about 100KiB to every program. This reads the names that are
 * usually thrown: classes that are no templates, numbers and strings.
 */
#include "type_name.h"

#include <stdlib.h>
#include <string.h>

namespace
{

const char *const BUILT_IN[][2] = {
    {"b", "bool"},          {"c", "char"},  {"i", "int"},    {"j", "unsigned"},       {"l", "long"},
    {"m", "unsigned long"}, {"f", "float"}, {"d", "double"}, {"PKc", "const char *"},
};

/* Returns whether it is only names, each after its length. `to` may be null. */
bool print_qualified(const char *text, FILE *to)
{
    const bool is_nested = *text == 'N';
    const char *separator = "";

    if (is_nested)
        text++;
    if (strncmp(text, "St", 2) == 0) {
        text += 2;
        separator = "std::";
    }
    while (*text > '0' && *text <= '9') {
        char *name;
        const size_t length = strtoul(text, &name, 10);

        if (length > strlen(name))
            return false;
        text = name + length;
        /* libc++'s inline namespace, and the one without a name. */
        if (strncmp(name, "__", 2) == 0 || strncmp(name, "_GLOBAL__N", 10) == 0)
            continue;
        if (to)
            (void)fprintf(to, "%s%.*s", separator, static_cast<int>(length), name);
        separator = "::";
    }
    return strcmp(text, is_nested ? "E" : "") == 0;
}

} // namespace

void rm_cxx_print_type_name(const char *mangled, FILE *to)
{
    /* GCC marks a type that is private to one file. */
    if (*mangled == '*')
        mangled++;
    for (const auto &each : BUILT_IN)
        if (strcmp(mangled, each[0]) == 0) {
            (void)fputs(each[1], to);
            return;
        }
    if (print_qualified(mangled, nullptr))
        print_qualified(mangled, to);
    else
        (void)fputs(mangled, to);
}
