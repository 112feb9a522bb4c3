/* Where the kernel sends a signal, with its number in x0. AArch64 keeps nothing below the stack. */
    .arch   armv8-a+fp+simd

.macro all_vectors op
    mov     x1, sp
    .irp    range, v0.2d-v3.2d, v4.2d-v7.2d, v8.2d-v11.2d, v12.2d-v15.2d, v16.2d-v19.2d, v20.2d-v23.2d, v24.2d-v27.2d, v28.2d-v31.2d
    \op     {\range}, [x1], #64
    .endr
.endm

    .section .text.rm_signal_entry, "ax"
    .global rm_signal_entry
rm_signal_entry:
    mov     x1, sp
    and     x1, x1, #~15
    sub     sp, x1, #32 * 16
    all_vectors st1
    mrs     x19, fpcr
    mrs     x20, fpsr
    bl      rm_signal_dispatch
    msr     fpcr, x19
    msr     fpsr, x20
    all_vectors ld1
    b       rm_signal_return
