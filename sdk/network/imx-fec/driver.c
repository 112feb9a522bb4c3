/* The i.MX 8M's ENET controller, or FEC, over RGMII. The boot loader sets its clocks and pins. */
#include "ringmaster/nic.h"

enum {
    EVENTS = 0x004 / 4,
    RX_ACTIVE = 0x010 / 4,
    TX_ACTIVE = 0x014 / 4,
    CONTROL = 0x024 / 4,
    MDIO = 0x040 / 4,
    MDIO_SPEED = 0x044 / 4,
    RX_CONTROL = 0x084 / 4,
    TX_CONTROL = 0x0c4 / 4,
    MAC_FIRST = 0x0e4 / 4,
    MAC_LAST = 0x0e8 / 4,
    GROUP_HASH = 0x120 / 4, /* two words */
    TX_FIFO_LEVEL = 0x144 / 4,
    RX_RING_START = 0x180 / 4,
    TX_RING_START = 0x184 / 4,
    RX_BUFFER_SIZE = 0x188 / 4,
    RX_TRUNCATION = 0x1b0 / 4,
};

#define RESET             1U
#define ENABLED           (1U << 1 | 1U << 8) /* with little-endian descriptors */
#define GIGABIT           (1U << 5)
#define RGMII             (1518U << 16 | 1U << 6 | 1U << 2) /* and the longest frame */
#define TEN_MEGABITS      (1U << 9)
#define FULL_DUPLEX       4U
#define STORE_AND_FORWARD (1U << 8)
#define MDIO_DONE         (1U << 23)
#define MDIO_READ         0x60020000U
#define MDIO_CLOCK        (2U << 8 | 53U << 1) /* under 2.5 MHz, from 266 MHz */

#define NICS_TURN 0x8000U /* empty, or ready to send */
#define WRAP      0x2000U
#define LAST      0x0800U
#define ADDS_CRC  0x0400U
#define DAMAGED   0x0037U
#define CRC_BYTES 4

static volatile struct descriptor {
    uint16_t size, flags;
    uint32_t address;
} * rx_ring, *tx_ring;

static volatile uint32_t *registers;
static uint32_t taken, sent;
static bool is_enabled, is_too_slow;

/* The PHY's registers of IEEE 802.3: its status, and its partner's abilities at each speed. */
static const uint8_t phy_registers[] = {1, 5, 10};
static uint32_t phy, step, answers[sizeof phy_registers];

static void ask_phy(void)
{
    registers[EVENTS] = MDIO_DONE;
    registers[MDIO] = MDIO_READ | phy << 23 | (uint32_t)phy_registers[step] << 18;
}

/* Reads one register in each job. It looks for the PHY at each address in turn. */
static bool follow_link(void)
{
    if (registers[EVENTS] & MDIO_DONE) {
        answers[step] = registers[MDIO] & UINT16_MAX;
        if (answers[0] == UINT16_MAX || !answers[0])
            phy = (phy + 1) % 32;
        else
            step = (step + 1) % sizeof phy_registers;
        if (step == 0) {
            bool is_gigabit = answers[2] & 3U << 10, is_fast = is_gigabit || answers[1] & 3U << 7;

            /* The bounds rest on BIT_RATE, so a slower link is not followed, and stays down. */
            is_too_slow = (is_gigabit ? 1000L : is_fast ? 100L : 10L) * 1000000 < BIT_RATE;
            registers[CONTROL] = ENABLED | (is_gigabit || is_too_slow ? GIGABIT : 0);
            registers[RX_CONTROL] = RGMII | (is_fast || is_too_slow ? 0 : TEN_MEGABITS);
        }
        ask_phy();
    }
    return !is_too_slow && answers[0] != UINT16_MAX && answers[0] & 1U << 2;
}

bool nic_start(const struct nic *nic)
{
    const uint8_t *mac = nic->mac;

    registers = nic->registers;
    rx_ring = nic->descriptors;
    tx_ring = rx_ring + RX_RING;
    if (nic->descriptors_address >> 32)
        return false;
    for (registers[CONTROL] = RESET; registers[CONTROL] & RESET;)
        rm_wait_period();
    for (uint32_t slot = 0; slot < TX_RING; slot++)
        tx_ring[slot].flags = 0;
    registers[MAC_FIRST] = (uint32_t)mac[0] << 24 | mac[1] << 16 | mac[2] << 8 | mac[3];
    registers[MAC_LAST] = (uint32_t)mac[4] << 24 | mac[5] << 16;
    registers[GROUP_HASH] = registers[GROUP_HASH + 1] = UINT32_MAX;
    registers[RX_CONTROL] = RGMII;
    registers[TX_CONTROL] = FULL_DUPLEX;
    registers[TX_FIFO_LEVEL] = STORE_AND_FORWARD;
    registers[RX_BUFFER_SIZE] = registers[RX_TRUNCATION] = NIC_FRAME_BYTES;
    registers[RX_RING_START] = (uint32_t)nic->descriptors_address;
    registers[TX_RING_START] = (uint32_t)(nic->descriptors_address + RX_RING * sizeof *rx_ring);
    registers[MDIO_SPEED] = MDIO_CLOCK;
    ask_phy();
    return true;
}

static void hand_over(volatile struct descriptor *descriptor, uint64_t address, uint32_t flags)
{
    descriptor->address = (uint32_t)address;
    nic_barrier();
    descriptor->flags = (uint16_t)(NICS_TURN | flags);
}

void nic_give(uint32_t slot, uint64_t address)
{
    hand_over(&rx_ring[slot], address, slot == RX_RING - 1 ? WRAP : 0);
}

bool nic_take(uint32_t *slot, uint32_t *size)
{
    uint32_t flags = rx_ring[taken % RX_RING].flags;

    if (flags & NICS_TURN)
        return false;
    nic_barrier();
    *slot = taken++ % RX_RING;
    *size = (flags & (LAST | DAMAGED)) == LAST ? rx_ring[*slot].size - CRC_BYTES : 0;
    return true;
}

int nic_free_slot(void)
{
    return tx_ring[sent % TX_RING].flags & NICS_TURN ? -1 : (int)(sent % TX_RING);
}

void nic_send(uint32_t slot, uint64_t address, uint32_t size)
{
    tx_ring[slot].size = (uint16_t)size;
    hand_over(&tx_ring[slot], address, LAST | ADDS_CRC | (slot == TX_RING - 1 ? WRAP : 0));
    sent++;
}

/* The first time, the RX ring has just been filled. */
bool nic_flush(void)
{
    nic_barrier();
    if (!is_enabled)
        registers[CONTROL] = ENABLED | GIGABIT;
    is_enabled = true;
    registers[RX_ACTIVE] = registers[TX_ACTIVE] = 0;
    return follow_link();
}
