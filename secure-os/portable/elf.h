/*
 * Checks an enclave's ELF file, and reduces it to what the loader needs.
 *
 * Invariant (proofs/cbmc/elf.c): nothing outside the file is read. Each segment is as its struct
 * says, lies within the enclave's memory, and has its contents within the file. The entry point is
 * in code, and the file, the writable segments and the stack fill the memory exactly.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define ELF_MAX_SEGMENTS 4

/* Page-aligned, in rising order, sharing no page, and never both writable and executable. */
struct segment {
    uint64_t address, size;
    uint64_t offset, file_size;
    bool writable, executable;
};

struct program {
    uint64_t entry;
    size_t segment_count;
    struct segment segments[ELF_MAX_SEGMENTS];
    uint64_t stack_size;
};

/*
 * Fits the file into `memory` bytes: the file itself, whose read-only segments are mapped in place,
 * a copy of each writable segment, and the rest as stack. Returns NULL, or why it is refused.
 */
const char *elf_read(const uint8_t *file, uint64_t file_size, uint64_t memory,
                     struct program *program);
