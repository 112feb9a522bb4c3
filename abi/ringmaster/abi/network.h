/*
 * The memory between a network's server and one client: a queue of frames in each direction. Each
 * side writes its own counters, which never wrap. All zeroes is a pair of empty queues.
 */
#ifndef RINGMASTER_ABI_NETWORK_H
#define RINGMASTER_ABI_NETWORK_H

#ifdef __KERNEL__
#include <linux/types.h>
#else
#include <stdint.h>
#endif

#define RM_TAG_NETWORK 2

#define RM_LONGEST_FRAME 1514
#define RM_SLOT_BYTES    1536
#define RM_LINK_BYTES    128

/* An enclave leaves the Ethernet header of what it sends to the server. */
struct rm_slot {
    uint32_t size;
    _Alignas(16) uint8_t frame[RM_LONGEST_FRAME];
};

struct rm_link {
    /* The server writes these, and the client the rest. */
    uint64_t delivered, taken;
    uint64_t dropped, refused;
    uint32_t is_up;

    _Alignas(64) uint64_t released;
    uint64_t sent;
    uint32_t wants_room; /* Linux asks for its interrupt once frames have been taken */
    uint32_t cuts_linux;

    /* The queue towards the client, and then the one from it. */
    _Alignas(64) struct rm_slot slots[];
};

_Static_assert(sizeof(struct rm_slot) == RM_SLOT_BYTES && sizeof(struct rm_link) == RM_LINK_BYTES,
               "the composer lays the queues out by these");

#endif
