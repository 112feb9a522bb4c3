/* An enclave's address space. The kernel's own mappings lie below RM_IMAGE_BASE. */
#ifndef RINGMASTER_ABI_MEMORY_H
#define RINGMASTER_ABI_MEMORY_H

#define RM_PAGE_SIZE 4096UL

#define RM_IMAGE_BASE  0x1000000000UL
#define RM_STACK_FLOOR 0x1020000000UL /* only the stack lies between this and its top */
#define RM_STACK_TOP   0x1040000000UL
#define RM_SHARED_BASE 0x1080000000UL
/* The description's regions, and mapped devices. */
#define RM_WINDOW_BASE  0x6000000000UL
#define RM_WINDOW_LIMIT 0x7000000000UL

/* The least that is reserved for the stack, arguments included. */
#define RM_MINIMUM_STACK 8192UL

/* The most blocks that Linux can share with one enclave, its rings included. */
#define RM_MAX_REGIONS 32
#define RM_RING_PAGES  2

#define RM_WHOLE_PAGES(size) (((size) + RM_PAGE_SIZE - 1) & ~(RM_PAGE_SIZE - 1))

enum rm_access {
    RM_ACCESS_NONE,
    RM_ACCESS_READ,
    RM_ACCESS_WRITE, /* and read */
};

#endif
