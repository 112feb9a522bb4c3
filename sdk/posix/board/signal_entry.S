/*
 * Where the secure OS sends a signal, with its number in x0. Unlike lib/signal_entry.S, this saves
 * every register that a call may change, since other threads may run before it returns.
 */
    .arch   armv8-a+fp+simd

#define RM_SYS_SIGNAL_RETURN 0x100e /* signals.c checks this */

.macro all_vectors op
    add     x1, sp, #VECTORS
    .irp    range, v0.2d-v3.2d, v4.2d-v7.2d, v8.2d-v11.2d, v12.2d-v15.2d, v16.2d-v19.2d, v20.2d-v23.2d, v24.2d-v27.2d, v28.2d-v31.2d
    \op     {\range}, [x1], #64
    .endr
.endm

.macro general op
    \op     x1, x2, [sp, #32]
    \op     x3, x4, [sp, #48]
    \op     x5, x6, [sp, #64]
    \op     x7, x9, [sp, #80]
    \op     x10, x11, [sp, #96]
    \op     x12, x13, [sp, #112]
    \op     x14, x15, [sp, #128]
    \op     x16, x17, [sp, #144]
    \op     x18, x30, [sp, #160]
.endm

    .equ    VECTORS, 176
    .equ    FRAME, VECTORS + 32 * 16

    .section .text.rm_signal_entry, "ax"
    .global rm_signal_entry
    .type   rm_signal_entry, %function
rm_signal_entry:
    /* The secure OS keeps x8, so that can hold a stack pointer that isn't aligned. */
    mov     x8, sp
    and     sp, x8, #~15
    str     xzr, [sp, #-16]
    sub     sp, sp, #FRAME
    general stp
    all_vectors st1
    mrs     x1, nzcv
    mrs     x2, fpcr
    mrs     x3, fpsr
    stp     x8, x1, [sp]
    stp     x2, x3, [sp, #16]
    bl      rm_signal_dispatch
    ldp     x8, x1, [sp]
    ldp     x2, x3, [sp, #16]
    msr     nzcv, x1
    msr     fpcr, x2
    msr     fpsr, x3
    all_vectors ld1
    general ldp
    mov     sp, x8
    mov     x8, #RM_SYS_SIGNAL_RETURN
    svc     #0

    .section .text.call_on_stack, "ax"
    .global call_on_stack
    .type   call_on_stack, %function
call_on_stack:
    stp     x29, x30, [sp, #-16]!
    mov     x29, sp
    and     sp, x2, #~15
    mov     x2, x0
    mov     x0, x1
    blr     x2
    mov     sp, x29
    ldp     x29, x30, [sp], #16
    ret
