/*
 * A private mapping of a file is a copy, made by the call. Linux can then neither change the pages
 * nor stall a load from them.
 */
#ifndef POSIX_MAPPING_H
#define POSIX_MAPPING_H

#include "../core/file.h"

struct file_mappings {
    /* Fills new pages from the file, and notes that they are a file's. */
    int (*fill)(void *pages, size_t size, int fd, off_t offset);
    /* Call this when pages are unmapped. */
    void (*forget)(const void *pages, size_t size);
    bool (*overlap)(const void *pages, size_t size);
};

/* This is NULL until the program opens a file, or malloc alone would link all the code of reads. */
extern const struct file_mappings *file_mappings;

void mappings_enable(void);

#endif
