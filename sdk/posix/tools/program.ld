/* As ../../enclave.ld, with what musl expects of a static program. */
ENTRY(rm_start)

PHDRS {
    text PT_LOAD FILEHDR PHDRS FLAGS(5);
    rodata PT_LOAD FLAGS(4);
    data PT_LOAD FLAGS(6);
    tls PT_TLS;
}

SECTIONS {
    . = 0x1000000000 + SIZEOF_HEADERS; /* RM_IMAGE_BASE */
    .text : { *(.text .text.*) } :text

    .rodata ALIGN(4096) : {
        *(.rodata .rodata.*)
        . = ALIGN(8);
        __init_array_start = .;
        KEEP(*(.preinit_array))
        KEEP(*(SORT_BY_INIT_PRIORITY(.init_array.*) .init_array))
        __init_array_end = .;
        __fini_array_start = .;
        KEEP(*(SORT_BY_INIT_PRIORITY(.fini_array.*) .fini_array))
        __fini_array_end = .;
        *(.data.rel.ro .data.rel.ro.*)
    } :rodata
    .got : { *(.got .got.plt) } :rodata

    . = ALIGN(4096);
    .data : { *(.data .data.*) } :data
    .tdata : { *(.tdata .tdata.*) } :data :tls
    .tbss : { *(.tbss .tbss.* .tcommon) } :data :tls
    .bss : { *(.bss .bss.* COMMON) } :data

    /DISCARD/ : { *(.eh_frame .comment .note .note.*) }
}
