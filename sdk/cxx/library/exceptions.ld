/* What a C++ program has beyond program.ld, which it must precede. */
SECTIONS {
    /* The standard library's code lies together, so that terminate.cpp can tell it from the user's. */
    .text.library : {
        *(.text*._Z*Ul*E*_*) /* but a template that was made for a lambda may have that inside it */
        rm_cxx_library = .;
        *libc++.a:*(.text .text.*)
        *(.text*._ZSt* .text*._ZNSt* .text*._ZNKSt* .text*._ZN5Eigen* .text*._ZNK5Eigen*)
        rm_cxx_library_end = .;
    } :text
} INSERT AFTER .text;

SECTIONS {
    .gcc_except_table : { *(.gcc_except_table .gcc_except_table.*) } :rodata
    .eh_frame_hdr : {
        __eh_frame_hdr_start = .;
        KEEP(*(.eh_frame_hdr))
        __eh_frame_hdr_end = .;
    } :rodata
    .eh_frame : ALIGN(8) {
        __eh_frame_start = .;
        KEEP(*(.eh_frame))
        __eh_frame_end = .;
    } :rodata
} INSERT AFTER .got;

/* It tells the destructors of one shared object from another's, and there is only one. */
PROVIDE_HIDDEN(__dso_handle = __eh_frame_start);
