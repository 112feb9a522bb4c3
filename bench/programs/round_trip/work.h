/* What the enclave and the TA have in common. Each adds 1 to a value, or to a buffer's ends. */
#ifndef WORK_H
#define WORK_H

#include <stddef.h>
#include <stdint.h>

/* clang-format off */
#define SERVER_UUID {0x6b1f0c3e, 0x52d4, 0x4a97, {0xb3, 0x08, 0x7e, 0x91, 0xc5, 0x2a, 0x6d, 0x40}}
/* clang-format on */
#define BUFFER_SIZE 4096

static inline void count_at_both_ends(uint8_t *buffer)
{
    buffer[0]++;
    buffer[BUFFER_SIZE - 1]++;
}

#endif
