/* AArch64 keeps nothing below the stack pointer, so registers are saved there. */
    .arch   armv8-a+fp+simd

.macro function name
    .section .text.\name, "ax"
    .global \name
    .type   \name, %function
\name:
.endm

.macro callee_saved op
    \op     x19, x20, [sp, #16]
    \op     x21, x22, [sp, #32]
    \op     x23, x24, [sp, #48]
    \op     x25, x26, [sp, #64]
    \op     x27, x28, [sp, #80]
    \op     x29, x30, [sp, #96]
    \op     d8, d9, [sp, #112]
    \op     d10, d11, [sp, #128]
    \op     d12, d13, [sp, #144]
    \op     d14, d15, [sp, #160]
.endm

/* Its frame is context.h's struct context. */
function context_switch
    mrs     x2, tpidr_el0
    mrs     x3, fpcr
    mrs     x4, fpsr
    stp     w3, w4, [sp, #-176]!
    str     x2, [sp, #8]
    callee_saved stp
    mov     x2, sp
    str     x2, [x0]
    mov     sp, x1
    callee_saved ldp
    ldr     x2, [sp, #8]
    ldp     w3, w4, [sp], #176
    msr     tpidr_el0, x2
    msr     fpcr, x3
    msr     fpsr, x4
    ret

function context_start
    .cfi_startproc
    .cfi_undefined x30
    mov     x0, x20
    blr     x19
    brk     #0
    .cfi_endproc
