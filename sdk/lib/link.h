/* An enclave's end of its queues to a network's server. One thread at a time may use these. */
#ifndef RM_LINK_H
#define RM_LINK_H

#include <ringmaster/network.h>

#include <ringmaster/abi/frames.h>
#include <ringmaster/abi/network.h>

#define RM_MOST_PORT_RULES 16

/* The composer gives these numbers in RINGMASTER_NETWORK, in this order. */
struct rm_link_settings {
    uint32_t address, netmask, gateway; /* in the processor's byte order */
    uint32_t depth, may_send, may_cut_linux;
    uint32_t has_other_ports; /* those of its address that no rule names */
    struct rm_port_rule {
        uint32_t protocol, first, last, is_own;
    } rules[RM_MOST_PORT_RULES + 1]; /* until one with no protocol */
};

/* Returns NULL in an enclave that is no client. The rest may be called once it has not. */
const struct rm_link_settings *rm_link_open(void);

bool rm_link_has_port(uint32_t protocol, uint32_t port);
bool rm_link_reaches(uint32_t address);
/* Returns 0 if rm_udp_send may send it, and else that call's error. */
int rm_link_check_datagram(const struct rm_udp_ends *ends, size_t size);

/* Returns the oldest packet that has come, and its size, or NULL. */
const struct ipv4 *rm_link_peek(uint32_t *size);
void rm_link_release(void);

uint32_t rm_link_room(void);
/* Returns room for a packet, or NULL while the queue is full. */
struct ipv4 *rm_link_reserve(void);
void rm_link_commit(uint32_t size);

/* Adds bytes to the Internet checksum's sum, and returns that folded to 16 bits. */
uint16_t rm_link_sum(uint64_t sum, const void *bytes, size_t size);

#endif
