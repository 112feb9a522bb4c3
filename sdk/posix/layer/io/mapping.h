/*
 * A private mapping of a file is a copy, made by the call. Linux can then neither change the pages
 * nor stall a load from them.
 */
#ifndef POSIX_MAPPING_H
#define POSIX_MAPPING_H

#include <sys/mman.h>

#include "../core/file.h"

struct file_mappings {
    /* These act as mmap of a file, and as munmap of any pages. */
    long (*map)(size_t size, int protection, int flags, int fd, off_t offset);
    int (*unmap)(void *pages, size_t size);
    /* Returns whether any of the pages are a file's. */
    bool (*overlap)(const void *pages, size_t size);
};

/* These serve the mappings of shared memory objects. */
struct shared_objects {
    long (*share)(struct file *file, size_t size, uint64_t offset);
    void (*copy)(struct file *file, void *pages, size_t size, uint64_t offset);
    bool (*overlap)(const void *pages, size_t size);
    int (*unshare)(void *pages, size_t size);
};

/* This is NULL until the program opens one. */
extern const struct shared_objects *shared_objects;

/* This is NULL until the program opens a file, or malloc alone would link all the code of reads. */
extern const struct file_mappings *file_mappings;

void mappings_enable(void);

static inline enum rm_access access_for(int protection)
{
    if (protection & PROT_WRITE)
        return RM_ACCESS_WRITE;
    return protection & PROT_READ ? RM_ACCESS_READ : RM_ACCESS_NONE;
}

#endif
