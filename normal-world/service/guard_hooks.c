#include "guard_hooks.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "bpf_program.h"
#include "btf.h"
#include "require.h"

/* Linux 6.9's `may_goto`, which bounds a loop by jumping once it has run for too long. */
#define JUMP_IF_TOO_LONG (BPF_JMP | 0xe0)
/* A jump that refuses has this offset, until the program is whole. */
#define TO_REFUSE INT16_MIN

/* Helpers leave these registers alone. */
enum {
    ARGUMENTS = BPF_REG_6,
    OBJECT = BPF_REG_7,
    OTHER = BPF_REG_8,
    USER = BPF_REG_9,
};

/* These are places on the stack. */
enum {
    FACT = -(int)sizeof(struct fact),
    INODE = FACT + (int)offsetof(struct fact, inode),
    DEVICE = FACT + (int)offsetof(struct fact, device),
    SUBJECT = FACT + (int)offsetof(struct fact, user),
    SCRATCH = FACT - (int)sizeof(uint64_t),
};

enum argument {
    UNCHECKED,
    OPEN_FILE,
    ENTRY,
    ENTRY_THAT_GOES,
    PROCESS,
};

static const struct hook {
    const char *name;
    enum argument arguments[4];
} hooks[] = {
    {"file_open", {OPEN_FILE}},
    {"file_permission", {OPEN_FILE}},
    {"mmap_file", {OPEN_FILE}},
    {"inode_create", {[1] = ENTRY}},
    {"inode_link", {ENTRY, [2] = ENTRY}},
    {"inode_mkdir", {[1] = ENTRY}},
    {"inode_mknod", {[1] = ENTRY}},
    {"inode_rename", {[1] = ENTRY_THAT_GOES, [3] = ENTRY_THAT_GOES}},
    {"inode_rmdir", {[1] = ENTRY_THAT_GOES}},
    {"inode_setattr", {[1] = ENTRY}}, /* the size, mode, owner and times */
    {"inode_symlink", {[1] = ENTRY}},
    {"inode_unlink", {[1] = ENTRY_THAT_GOES}},
    {"ptrace_access_check", {PROCESS}}, /* and /proc/PID/mem, fd and root */
};

static struct {
    int32_t entry_of_file, parent, inode, file_system, inode_number, device, credentials, user;
} offsets;
static struct bpf_code program;
static int facts;

static void find_offsets(void)
{
    offsets.entry_of_file = btf_offset("file", "f_path") + btf_offset("path", "dentry");
    offsets.parent = btf_offset("dentry", "d_parent");
    offsets.inode = btf_offset("dentry", "d_inode");
    offsets.file_system = btf_offset("dentry", "d_sb");
    offsets.inode_number = btf_offset("inode", "i_ino");
    offsets.device = btf_offset("super_block", "s_dev");
    offsets.credentials = btf_offset("task_struct", "cred");
    offsets.user = btf_offset("cred", "euid");
}

static void copy(int to, int from)
{
    emit(&program, BPF_ALU64 | BPF_MOV | BPF_X, to, from, 0, 0);
}

static void point(int to, int base, int32_t offset)
{
    copy(to, base);
    emit(&program, BPF_ALU64 | BPF_ADD, to, 0, 0, offset);
}

static void call(enum bpf_func_id helper)
{
    emit(&program, BPF_JMP | BPF_CALL, 0, 0, 0, helper);
}

/* It gives zeroes for a null pointer, which some hooks get and the verifier doesn't expect. */
static void read_to_stack(int place, int32_t size, int base, int32_t offset)
{
    point(BPF_REG_3, base, offset);
    point(BPF_REG_1, BPF_REG_10, place);
    emit(&program, BPF_ALU64 | BPF_MOV, BPF_REG_2, 0, 0, size);
    call(BPF_FUNC_probe_read_kernel);
}

static void follow(int to, int base, int32_t offset)
{
    read_to_stack(SCRATCH, sizeof(uint64_t), base, offset);
    emit(&program, BPF_LDX | BPF_MEM | BPF_DW, to, BPF_REG_10, SCRATCH, 0);
}

static void store(int size, int place, uint32_t value)
{
    emit(&program, BPF_ST | BPF_MEM | size, BPF_REG_10, 0, place, (int32_t)value);
}

/* Leaves the effective user in SUBJECT, and in the register. */
static void read_user(int to, int process)
{
    follow(to, process, offsets.credentials);
    read_to_stack(SUBJECT, sizeof(uint32_t), to, offsets.user);
    emit(&program, BPF_LDX | BPF_MEM | BPF_W, to, BPF_REG_10, SUBJECT, 0);
}

static void read_own_user(void)
{
    call(BPF_FUNC_get_current_task);
    read_user(USER, BPF_REG_0);
}

/* Looks up the fact on the stack. Returns the jump that is taken if it is as `is_known` says. */
static int jump_if_known(bool is_known, int offset)
{
    emit(&program, BPF_LD | BPF_DW, BPF_REG_1, BPF_PSEUDO_MAP_FD, 0, facts);
    emit(&program, 0, 0, 0, 0, 0);
    point(BPF_REG_2, BPF_REG_10, FACT);
    call(BPF_FUNC_map_lookup_elem);
    return emit(&program, BPF_JMP | (is_known ? BPF_JNE : BPF_JEQ), BPF_REG_0, 0, offset, 0);
}

/* A name that is yet to be made has no inode. It gets a number that none has. */
static void read_inode_number(void)
{
    follow(OTHER, OBJECT, offsets.inode);
    store(BPF_DW, INODE, UINT32_MAX);

    int is_missing = emit(&program, BPF_JMP | BPF_JEQ, OTHER, 0, 0, 0);

    read_to_stack(INODE, sizeof(uint64_t), OTHER, offsets.inode_number);
    patch_jump(&program, is_missing);
}

/* The nearest labelled folder above it decides. Bind mounts don't change what is above it. */
static void check_entry(bool goes)
{
    follow(OTHER, OBJECT, offsets.file_system);
    read_to_stack(DEVICE, sizeof(uint32_t), OTHER, offsets.device);
    if (goes) {
        read_inode_number();
        store(BPF_W, SUBJECT, IS_FIXED);
        jump_if_known(true, TO_REFUSE);
    }
    store(BPF_DW, INODE, 0);
    store(BPF_W, SUBJECT, IS_LABELLED);

    int is_elsewhere = jump_if_known(false, 0);
    int climb = emit(&program, JUMP_IF_TOO_LONG, 0, 0, TO_REFUSE, 0);

    read_inode_number();

    int is_labelled = jump_if_known(true, 0);

    copy(OTHER, OBJECT);
    follow(OBJECT, OBJECT, offsets.parent);
    emit(&program, BPF_JMP | BPF_JNE | BPF_X, OBJECT, OTHER, climb - program.count - 1, 0);

    int is_at_the_top = emit(&program, BPF_JMP | BPF_JA, 0, 0, 0, 0);

    patch_jump(&program, is_labelled);
    read_own_user();
    jump_if_known(false, TO_REFUSE);
    patch_jump(&program, is_elsewhere);
    patch_jump(&program, is_at_the_top);
}

static void check_process(void)
{
    read_own_user();
    read_user(OTHER, OBJECT);
    store(BPF_DW, INODE, 0);
    store(BPF_W, DEVICE, 0);

    int is_own = emit(&program, BPF_JMP | BPF_JEQ | BPF_X, USER, OTHER, 0, 0);

    jump_if_known(true, TO_REFUSE);
    patch_jump(&program, is_own);
}

static void check_argument(enum argument kind, size_t index)
{
    follow(OBJECT, ARGUMENTS, (int32_t)(index * sizeof(uint64_t)));

    int is_null = emit(&program, BPF_JMP | BPF_JEQ, OBJECT, 0, 0, 0);

    if (kind == OPEN_FILE)
        follow(OBJECT, OBJECT, offsets.entry_of_file);
    if (kind == PROCESS)
        check_process();
    else
        check_entry(kind == ENTRY_THAT_GOES);
    patch_jump(&program, is_null);
}

static void write_program(const struct hook *hook)
{
    program.count = 0;
    copy(ARGUMENTS, BPF_REG_1);
    for (size_t i = 0; i < COUNT(hook->arguments); i++)
        if (hook->arguments[i] != UNCHECKED)
            check_argument(hook->arguments[i], i);
    return_with(&program, 0);
    for (int i = 0; i < program.count; i++)
        if (program.steps[i].off == TO_REFUSE)
            patch_jump(&program, i);
    return_with(&program, -EACCES);
}

/* Linux requires every byte that a command doesn't use to be zero. */
static union bpf_attr request;

static int submit(enum bpf_cmd command, const char *step)
{
    int result = require(syscall(SYS_bpf, command, &request, sizeof request), step);

    memset(&request, 0, sizeof request);
    return result;
}

int guard_set_make(unsigned room)
{
    request.map_type = BPF_MAP_TYPE_HASH;
    request.key_size = sizeof(struct fact);
    request.value_size = 1;
    request.max_entries = room;
    return submit(BPF_MAP_CREATE, "make its table, for which Linux needs CONFIG_BPF_SYSCALL");
}

void guard_set_add(int set, struct fact fact)
{
    request.map_fd = (unsigned)set;
    request.key = (uintptr_t)&fact;
    request.value = (uintptr_t) "";
    submit(BPF_MAP_UPDATE_ELEM, "fill its table");
}

void guard_set_freeze(int set)
{
    request.map_fd = (unsigned)set;
    submit(BPF_MAP_FREEZE, "freeze its table");
}

static void attach(const struct hook *hook, const char *folder)
{
    char function[64], pin[PATH_MAX];

    (void)snprintf(function, sizeof function, "bpf_lsm_%s", hook->name);
    (void)snprintf(pin, sizeof pin, "%s/%s", folder, hook->name);
    write_program(hook);
    request.prog_type = BPF_PROG_TYPE_LSM;
    request.expected_attach_type = BPF_LSM_MAC;
    request.attach_btf_id = btf_function(function);
    request.insns = (uintptr_t)program.steps;
    request.insn_cnt = (unsigned)program.count;
    /* Linux takes a security module under no licence but one that is compatible with the GPL. */
    request.license = (uintptr_t) "Dual MIT/GPL";

    int loaded = submit(BPF_PROG_LOAD, "load its programs, for which Linux needs CONFIG_BPF_LSM");

    request.link_create.prog_fd = (unsigned)loaded;
    request.link_create.attach_type = BPF_LSM_MAC;

    int link = submit(BPF_LINK_CREATE, "attach its programs, for which Linux needs "
                                       "CONFIG_DYNAMIC_FTRACE_WITH_DIRECT_CALLS");

    /* A start that failed may have left one. */
    unlink(pin);
    request.pathname = (uintptr_t)pin;
    request.bpf_fd = (unsigned)link;
    submit(BPF_OBJ_PIN, "pin its programs");
    close(link);
    close(loaded);
}

void guard_hooks_attach(int set, const char *folder)
{
    facts = set;
    btf_read();
    find_offsets();
    for (size_t i = 0; i < COUNT(hooks); i++)
        attach(&hooks[i], folder);
}
