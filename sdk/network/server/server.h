/*
 * A network's server, which is an enclave that owns the NIC. Every client is hostile to it: it uses
 * a client's counter only as it has read it once, and judges only its own copy of a frame.
 */
#ifndef SERVER_H
#define SERVER_H

#include <ringmaster/abi/frames.h>
#include <ringmaster/abi/network.h>

#include "nic.h"

/* The enclaves are clients 0 and up. */
#define LINUX   ENCLAVES
#define CLIENTS (ENCLAVES + 1)
#define NOBODY  (-1)

/* To ARP, in one job. */
#define MOST_ANSWERS 2

#define OWN_MAC ((struct mac){WIRE32(MAC >> 16), WIRE16(MAC & 0xffff)})

#define SHORTEST_FRAME (ETHERNET_BYTES + sizeof(struct ipv4))
#define ARP_FRAME      (ETHERNET_BYTES + sizeof(struct arp))

static inline bool is_own_mac(struct mac mac)
{
    return mac.high == OWN_MAC.high && mac.low == OWN_MAC.low;
}

/* routing.c. A frame has at least SHORTEST_FRAME bytes. */
int routing_receiver(const struct frame *frame, uint32_t size);
bool routing_allows(int sender, const struct frame *frame, uint32_t size);
bool routing_is_an_enclaves(uint32_t address);
bool routing_is_arp(const struct frame *frame, uint32_t size);

/* neighbours.c */
void neighbours_tick(void);
/* Learns from any ARP. Returns true if it asks for an enclave, and neighbours_answer is due. */
bool neighbours_hear(const struct arp *arp);
void neighbours_answer(const struct arp *request, struct frame *reply);
/* Gives an enclave's frame its destination, unless that is not known yet. */
bool neighbours_address(int client, struct frame *frame);
bool neighbours_are_stale(int client, uint32_t destination);
/* Writes a request for the next hop of a frame, even over it, and returns true, if one is due. */
bool neighbours_ask(int client, const struct frame *frame, struct frame *request);

#endif
