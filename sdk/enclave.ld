/* Code, constants and data each start a page, so that none is both writable and executable. */
ENTRY(rm_start)
EXTERN(rm_start)

PHDRS {
    text PT_LOAD FILEHDR PHDRS FLAGS(5);
    rodata PT_LOAD FLAGS(4);
    data PT_LOAD FLAGS(6);
}

SECTIONS {
    . = 0x1000000000 + SIZEOF_HEADERS; /* RM_IMAGE_BASE */
    .text : { *(.text .text.*) } :text

    .rodata ALIGN(4096) : {
        *(.rodata .rodata.*)
        . = ALIGN(8);
        rm_constructors = .;
        KEEP(*(SORT_BY_INIT_PRIORITY(.init_array.*) .init_array))
        rm_constructors_end = .;
        rm_destructors = .;
        KEEP(*(SORT_BY_INIT_PRIORITY(.fini_array.*) .fini_array))
        rm_destructors_end = .;
        *(.data.rel.ro .data.rel.ro.* .got .got.plt)
    } :rodata

    . = ALIGN(4096);
    .data : { *(.data .data.*) } :data
    .bss : { *(.bss .bss.* COMMON) } :data

    .tdata : { *(.tdata .tdata.* .tbss .tbss.*) }
    ASSERT(SIZEOF(.tdata) == 0, "an enclave has one thread: remove _Thread_local")

    /DISCARD/ : { *(.eh_frame .comment .note .note.*) }
}
