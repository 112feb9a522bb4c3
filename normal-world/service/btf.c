#include "btf.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/btf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "require.h"

static const char step[] = "read the kernel's types, for which Linux needs CONFIG_DEBUG_INFO_BTF";

static const char *names;
/* By their IDs, which start at 1. */
static const struct btf_type **types;
static uint32_t type_count = 1;

static void *allocate(size_t size)
{
    void *memory = calloc(size, 1);

    if (!memory)
        fatal(ENOMEM, "cannot %s", step);
    return memory;
}

/* Of the data that follows a type's record. */
static size_t extra_size(const struct btf_type *type)
{
    size_t count = BTF_INFO_VLEN(type->info);

    switch (BTF_INFO_KIND(type->info)) {
    case BTF_KIND_INT:
    case BTF_KIND_VAR:
    case BTF_KIND_DECL_TAG:
        return sizeof(uint32_t);
    case BTF_KIND_ARRAY:
        return sizeof(struct btf_array);
    case BTF_KIND_STRUCT:
    case BTF_KIND_UNION:
        return count * sizeof(struct btf_member);
    case BTF_KIND_ENUM:
        return count * sizeof(struct btf_enum);
    case BTF_KIND_ENUM64:
        return count * sizeof(struct btf_enum64);
    case BTF_KIND_FUNC_PROTO:
        return count * sizeof(struct btf_param);
    case BTF_KIND_DATASEC:
        return count * sizeof(struct btf_var_secinfo);
    default:
        if (BTF_INFO_KIND(type->info) > BTF_KIND_ENUM64)
            fatal(0, "cannot read the kernel's types, which are of a newer kind");
        return 0;
    }
}

void btf_read(void)
{
    static char *data;
    int file = require(open("/sys/kernel/btf/vmlinux", O_RDONLY), step);
    struct stat status;

    require(fstat(file, &status), step);
    data = allocate(status.st_size);
    for (off_t done = 0, count; done < status.st_size; done += count)
        if (!(count = require(read(file, data + done, status.st_size - done), step)))
            fatal(EIO, "cannot %s", step);
    close(file);

    const struct btf_header *header = (const void *)data;
    const char *next = data + header->hdr_len + header->type_off, *end = next + header->type_len;

    names = data + header->hdr_len + header->str_off;
    types = (const struct btf_type **)allocate((header->type_len / sizeof **types + 1) *
                                               sizeof(void *));
    for (; next < end; type_count++) {
        types[type_count] = (const void *)next;
        next += sizeof **types + extra_size(types[type_count]);
    }
}

static uint32_t find(unsigned kind, const char *name)
{
    for (uint32_t id = 1; id < type_count; id++)
        if (BTF_INFO_KIND(types[id]->info) == kind && !strcmp(names + types[id]->name_off, name))
            return id;
    fatal(0, "cannot find %s in the kernel, which needs CONFIG_BPF_LSM", name);
}

uint32_t btf_function(const char *name)
{
    return find(BTF_KIND_FUNC, name);
}

/* Returns -1 if there is none. A member may lie in a structure or a union that has no name. */
/* NOLINTNEXTLINE(misc-no-recursion): it goes as deep as the kernel's source nests them */
static int32_t offset_in(const struct btf_type *type, const char *name)
{
    const struct btf_member *members = (const void *)(type + 1);
    unsigned kind = BTF_INFO_KIND(type->info);

    if (kind != BTF_KIND_STRUCT && kind != BTF_KIND_UNION)
        return -1;
    for (unsigned i = 0; i < BTF_INFO_VLEN(type->info); i++) {
        int32_t inner = strcmp(names + members[i].name_off, name) == 0 ? 0 : -1;

        if (!members[i].name_off)
            inner = offset_in(types[members[i].type], name);
        if (inner >= 0)
            return (int32_t)BTF_MEMBER_BIT_OFFSET(members[i].offset) / 8 + inner;
    }
    return -1;
}

int32_t btf_offset(const char *structure, const char *member)
{
    int32_t offset = offset_in(types[find(BTF_KIND_STRUCT, structure)], member);

    if (offset < 0)
        fatal(0, "cannot find %s in the kernel's struct %s", member, structure);
    return offset;
}
