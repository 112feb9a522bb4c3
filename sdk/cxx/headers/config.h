/* It is installed as <__config>, which each of libc++'s headers includes first. */
#ifndef RINGMASTER_LIBCXX_CONFIG_H
#define RINGMASTER_LIBCXX_CONFIG_H

#include <__upstream_config>

/*
 * Later releases of GCC have these as built-ins, which libc++ would then use, but can't put them in
 * a symbol's name. Under other names they aren't found, and libc++ uses its own templates.
 */
#define __add_lvalue_reference __rm_add_lvalue_reference
#define __add_pointer          __rm_add_pointer
#define __add_rvalue_reference __rm_add_rvalue_reference
#define __decay                __rm_decay
#define __remove_all_extents   __rm_remove_all_extents
#define __remove_extent        __rm_remove_extent
#define __remove_pointer       __rm_remove_pointer
#define __type_pack_element    __rm_type_pack_element

/*
 * Under GCC, libc++ inlines nearly every function by force, so that a program needs few of a shared
 * library's. One std::format then takes minutes to compile. Our archive has them all, but a `ring`
 * program has no archive, and no unwinder to find the user's line from inside a function.
 */
#ifdef __ringmaster__
#undef _LIBCPP_EXCLUDE_FROM_EXPLICIT_INSTANTIATION
#define _LIBCPP_EXCLUDE_FROM_EXPLICIT_INSTANTIATION
#endif

#endif
