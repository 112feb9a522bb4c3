/* The running kernel's description of its own types. Each function exits if it finds nothing. */
#ifndef SERVICE_BTF_H
#define SERVICE_BTF_H

#include <stdint.h>

/* Call this first. */
void btf_read(void);

uint32_t btf_function(const char *name);

/* In bytes. */
int32_t btf_offset(const char *structure, const char *member);

#endif
