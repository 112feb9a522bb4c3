/*
 * UDP over IPv4, for an enclave that is a client of one of the description's `networks`. No call
 * waits, makes a system call after the first, or needs Linux. Each fails with RM_ENODEV in an
 * enclave that is no client.
 */
#ifndef RINGMASTER_NETWORK_H
#define RINGMASTER_NETWORK_H

#include <ringmaster.h>

#ifdef __cplusplus
extern "C" {
#endif

#define RM_IPV4(a, b, c, d) ((uint32_t)(a) << 24 | (uint32_t)(b) << 16 | (uint32_t)(c) << 8 | (d))

#define RM_LARGEST_DATAGRAM 1472

/* All in the processor's byte order. To reply to a datagram, send with the ends that it came with.
 */
struct rm_udp_ends {
    uint32_t peer;
    uint16_t peer_port, own_port;
};

/*
 * Queues a datagram, and returns 0. Or it fails: RM_EAGAIN while the queue is full; RM_EMSGSIZE
 * past RM_LARGEST_DATAGRAM; RM_EACCES unless it may send from that port; RM_ENETUNREACH for a peer
 * outside the subnet, where the network has no `gateway`.
 */
int rm_udp_send(const struct rm_udp_ends *ends, const void *data, size_t size);

/*
 * Takes the oldest datagram to any of its ports, and returns its whole size, of which it has copied
 * at most `size` bytes. It fails with RM_EAGAIN if there is none. On the way it answers pings, and
 * drops all else. A program that uses sockets must not call this, which would take their frames.
 */
int rm_udp_receive(struct rm_udp_ends *ends, void *buffer, size_t size);

struct rm_network_stats {
    uint32_t address;
    bool is_up;
    /* Frames, since the machine's boot. */
    uint64_t received, sent;
    uint64_t dropped; /* for want of room in its queue, or of their next hop's MAC address */
    uint64_t refused; /* of those sent, since they were not its own to send */
};

int rm_network_get_stats(struct rm_network_stats *stats);

/*
 * From the server's next job on, Linux sends and receives nothing, until this enclave lifts the
 * cut. That outlasts a restart of either. It fails with RM_EPERM unless the client's `may` has
 * `cut-linux`.
 */
int rm_network_cut_linux(bool is_cut);

#ifdef __cplusplus
}
#endif

#endif
