/*
 * Stands in for the parts of an i.MX 8M Plus that QEMU leaves out, so that the firmware runs there
 * as it is shipped. Every core starts here. BL31 is the address of TF-A, and SD_SLOT the card's.
 *
 * The missing registers read as 0 and forget what is written. The model of the PCIe host can show a
 * card's configuration space at any address, so its windows supply the three that must do more.
 */

#define PCIE_WINDOW  0x33800900
#define WINDOW_TYPE  0x04
#define WINDOW_ON    0x08
#define WINDOW_FIRST 0x0c
#define WINDOW_LAST  0x14
#define WINDOW_CARD  0x18
#define CONFIGURATION_SPACE 4
/* One that isn't there reads as all ones. The root port has memory in its unused space. */
#define NO_CARD   0xff000000
#define ROOT_PORT 0

#define POWER_HANDSHAKES 0x303a0190
#define RESET_CONTROLLER 0x30390000
#define CORES_RUNNING    0x08
#define CORE_ENTRIES     0x74
#define ROM_QUERY        0x990
#define SD_CLOCK         (0x30b4002c + SD_SLOT * 0x10000)
#define SD_CLOCK_ON      5

#define ROM_SAYS_OK 0xf0
#define FROM_SD     (1 << 16)

    .macro store offset, value
    ldr     w2, =\value
    str     w2, [x1, #\offset]
    .endm

    /* `address` shows that offset in the card's space. */
    .macro window number, card, offset, address, size
    store   0, \number
    store   WINDOW_TYPE, CONFIGURATION_SPACE
    store   WINDOW_CARD, \card
    store   WINDOW_FIRST, (\address - \offset)
    store   WINDOW_LAST, (\address + \size - 1)
    store   WINDOW_ON, 0x80000000
    .endm

    mrs     x0, mpidr_el1
    ands    x0, x0, #0xff
    b.ne    await_start

    ldr     x1, =PCIE_WINDOW
    window  1, NO_CARD, 0, POWER_HANDSHAKES, 4
    window  2, ROOT_PORT, 0x200, RESET_CONTROLLER, 0x100
    window  3, ROOT_PORT, 0x300, ROM_QUERY, 8
    ldr     x1, =ROM_QUERY
    adr     x2, query_boot_device
    str     w2, [x1]
    ldr     x1, =BL31
    br      x1

/* As the reset controller does: TF-A gives it the entry in two halves, and then ends the reset. */
await_start:
    ldr     x1, =RESET_CONTROLLER
    ldr     x4, =SD_CLOCK
    mov     w5, #SD_CLOCK_ON
1:  wfe
    /* The model wants bits that the chip does without, and U-Boot's reset clears them. */
    ldrb    w2, [x4]
    orr     w2, w2, w5
    strb    w2, [x4]
    ldr     w2, [x1, #CORES_RUNNING]
    lsr     w2, w2, w0
    tbz     w2, #0, 1b
    add     x1, x1, x0, lsl #3
    ldr     w2, [x1, #CORE_ENTRIES]
    ldr     w3, [x1, #CORE_ENTRIES + 4]
    orr     x2, x3, x2, lsl #22
    lsl     x2, x2, #2
    br      x2

/* U-Boot asks the boot ROM this. */
query_boot_device:
    ldr     w0, =FROM_SD | SD_SLOT << 8
    str     w0, [x1]
    mov     w0, #ROM_SAYS_OK
    ret
