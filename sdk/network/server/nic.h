/*
 * What a network's server asks of the driver of its NIC. Only nic_start may wait, and the NIC's
 * interrupts stay off. A buffer's address is physical, and a multiple of 64.
 */
#ifndef NIC_H
#define NIC_H

#include <ringmaster.h>

#include "settings.h" /* RX_RING and TX_RING, which are powers of two from 32 to 1024 */

/* The room in each buffer. The 64 bytes before it are the driver's, and start as zeroes. */
#define NIC_FRAME_BYTES      1536
#define NIC_HEADROOM         64
#define NIC_DESCRIPTOR_BYTES 65536

/* Orders accesses to the NIC's memory and to its registers. */
#define nic_barrier() __asm__ volatile("dmb osh" ::: "memory")

struct nic {
    volatile uint32_t *registers;
    volatile void *descriptors; /* not cached, and as an earlier life has left them */
    uint64_t descriptors_address;
    uint8_t mac[6];
};

/* Resets it, and makes it take frames for that MAC address and for every multicast one. */
bool nic_start(const struct nic *nic);

/* Puts an empty buffer in a slot of the RX ring: each in turn at first, and then the one taken. */
void nic_give(uint32_t slot, uint64_t address);
/* Returns false if no frame has come. The size is 0 for one that is damaged. */
bool nic_take(uint32_t *slot, uint32_t *size);

/* Returns the slot of the TX ring that the next frame is to use, or -1 while all are in use. */
int nic_free_slot(void);
void nic_send(uint32_t slot, uint64_t address, uint32_t size);

/* At the end of each job: tells the NIC of all the above. Returns whether the link is up. */
bool nic_flush(void);

#endif
