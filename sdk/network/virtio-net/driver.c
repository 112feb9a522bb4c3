/* A network device over MMIO, as in sections 2.7, 4.2 and 5.1 of VIRTIO 1.2, with no option. */
#include "ringmaster/nic.h"

enum {
    MAGIC = 0x00 / 4,
    VERSION = 0x04 / 4,
    DEVICE_ID = 0x08 / 4,
    OFFERED = 0x10 / 4,
    OFFERED_WORD = 0x14 / 4,
    FEATURES = 0x20 / 4,
    FEATURES_WORD = 0x24 / 4,
    QUEUE = 0x30 / 4,
    QUEUE_LARGEST = 0x34 / 4,
    QUEUE_SIZE = 0x38 / 4,
    QUEUE_READY = 0x44 / 4,
    NOTIFY = 0x50 / 4,
    STATUS = 0x70 / 4,
    QUEUE_PARTS = 0x80 / 4, /* three addresses, 16 bytes apart */
};

#define FOUND                  3U /* ACKNOWLEDGE and DRIVER */
#define DRIVER_OK              4U
#define FEATURES_OK            8U
#define VERSION_1_AND_PLATFORM 3U /* in the features' second word */
#define DEVICE_WRITES          2
#define NO_INTERRUPT           1
#define HEADER_BYTES           12
#define LARGEST_RING           1024

enum {
    RX,
    TX
};

static const uint32_t ring_lengths[] = {RX_RING, TX_RING};

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the device reads this layout. */
static volatile struct queue {
    struct {
        uint64_t address;
        uint32_t size;
        uint16_t flags, next;
    } descriptors[LARGEST_RING];
    struct {
        uint16_t flags, count, slots[LARGEST_RING];
    } offered;
    _Alignas(64) struct {
        uint16_t flags, count;
        struct {
            uint32_t slot, size;
        } entries[LARGEST_RING];
    } used;
} * queues;

_Static_assert(2 * sizeof *queues <= NIC_DESCRIPTOR_BYTES, "both queues must fit");

static volatile uint32_t *registers;
static uint64_t offered[2], published[2], taken;

static bool start_queue(const struct nic *nic, uint32_t index, uint32_t size)
{
    const size_t parts[] = {0, offsetof(struct queue, offered), offsetof(struct queue, used)};

    registers[QUEUE] = index;
    if (registers[QUEUE_LARGEST] < size)
        return false;
    registers[QUEUE_SIZE] = size;
    for (size_t i = 0; i < 3; i++) {
        uint64_t address = nic->descriptors_address + index * sizeof *queues + parts[i];

        registers[QUEUE_PARTS + 4 * i] = (uint32_t)address;
        registers[QUEUE_PARTS + 4 * i + 1] = (uint32_t)(address >> 32);
    }
    queues[index].offered.flags = NO_INTERRUPT;
    queues[index].offered.count = queues[index].used.count = 0;
    nic_barrier();
    registers[QUEUE_READY] = 1;
    return true;
}

/* With no control queue, it takes frames for every address. */
bool nic_start(const struct nic *nic)
{
    registers = nic->registers;
    queues = nic->descriptors;
    if (registers[MAGIC] != 0x74726976 || registers[VERSION] != 2 || registers[DEVICE_ID] != 1)
        return false;
    for (registers[STATUS] = 0; registers[STATUS];)
        rm_wait_period();
    registers[STATUS] = FOUND;
    registers[OFFERED_WORD] = registers[FEATURES_WORD] = 1;
    registers[FEATURES] = registers[OFFERED] & VERSION_1_AND_PLATFORM;
    registers[STATUS] = FOUND | FEATURES_OK;
    if (!(registers[STATUS] & FEATURES_OK) || !start_queue(nic, RX, RX_RING) ||
        !start_queue(nic, TX, TX_RING))
        return false;
    registers[STATUS] = FOUND | FEATURES_OK | DRIVER_OK;
    return true;
}

static void offer(uint32_t index, uint32_t slot, uint64_t address, uint32_t size)
{
    volatile struct queue *queue = &queues[index];

    queue->descriptors[slot].address = address - HEADER_BYTES;
    queue->descriptors[slot].size = size + HEADER_BYTES;
    queue->descriptors[slot].flags = index == RX ? DEVICE_WRITES : 0;
    queue->offered.slots[offered[index]++ % ring_lengths[index]] = (uint16_t)slot;
}

void nic_give(uint32_t slot, uint64_t address)
{
    offer(RX, slot, address, NIC_FRAME_BYTES);
    /* At once, since more frames may come before the job ends. */
    nic_barrier();
    queues[RX].offered.count = (uint16_t)offered[RX];
}

bool nic_take(uint32_t *slot, uint32_t *size)
{
    if (queues[RX].used.count == (uint16_t)taken)
        return false;
    nic_barrier();
    *slot = queues[RX].used.entries[taken % RX_RING].slot % RX_RING;
    *size = queues[RX].used.entries[taken++ % RX_RING].size - HEADER_BYTES;
    return true;
}

int nic_free_slot(void)
{
    if (offered[TX] < TX_RING)
        return (int)offered[TX];
    if (queues[TX].used.count == (uint16_t)(offered[TX] - TX_RING))
        return -1;
    nic_barrier();
    return (int)(queues[TX].used.entries[offered[TX] % TX_RING].slot % TX_RING);
}

void nic_send(uint32_t slot, uint64_t address, uint32_t size)
{
    offer(TX, slot, address, size);
}

bool nic_flush(void)
{
    for (uint32_t index = RX; index <= TX; index++) {
        if (published[index] == offered[index])
            continue;
        nic_barrier();
        queues[index].offered.count = (uint16_t)(published[index] = offered[index]);
        nic_barrier();
        registers[NOTIFY] = index;
    }
    return true;
}
