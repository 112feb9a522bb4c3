#ifndef RINGMASTER_TYPE_NAME_H
#define RINGMASTER_TYPE_NAME_H

#include <stdio.h>

/* Prints what std::type_info::name gives as the source would, or else as it is. */
void rm_cxx_print_type_name(const char *mangled, FILE *to);

#endif
