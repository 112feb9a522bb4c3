/* On a `stage2` board, the secure OS's image starts with this, for the dispatcher to read. */
#ifndef RINGMASTER_ABI_STAGE2_H
#define RINGMASTER_ABI_STAGE2_H

#include <ringmaster/abi/limits.h>

#define RM_STAGE2_MAGIC 0x326567617473

#ifndef __ASSEMBLER__
#include <stdint.h>

struct rm_linux_ram {
    uint64_t base, size;
    /* For a machine whose last range this is. 40-bit addresses from level 1: 1024 entries. */
    uint64_t tables;
};

struct rm_stage2 {
    uint64_t magic;
    uint64_t secure_base, secure_size; /* the image is linked at that base */
    uint64_t image_end, entry;
    uint64_t vectors;
    uint64_t tree_size; /* the room that Linux's device tree has */
    uint64_t checksum;  /* the image's CRC-32, as in a gzip file */
    uint64_t ram_count;
    struct rm_linux_ram ram[RM_MAX_RAM_RANGES];
};
#endif

#endif
