/*
 * What U-Boot takes for Linux. By the time that it starts this, it has finished with the device
 * tree, stopped its devices and emptied the caches. The dispatcher then starts the real kernel.
 */
#include <ringmaster/abi/monitor.h>

#define FITS_ANYWHERE_WITH_4K_PAGES 0xa

    /* The header of an arm64 Image. */
start:
    b       with_linux
    /* The boot script comes here if it can't start Linux. */
    b       without_linux
    .quad   0, end - start, FITS_ANYWHERE_WITH_4K_PAGES, 0, 0, 0
    .ascii  "ARM\x64"
    .long   0

without_linux:
    mov     x0, #0
with_linux:
    mov     x1, x0
    ldr     x2, =KERNEL_BASE
    ldr     x0, =RM_MONITOR_HAND_OVER
    smc     #0
    .ltorg
end:
