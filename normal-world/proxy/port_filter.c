#include "port_filter.h"

#include <errno.h>
#include <netinet/in.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "bpf_program.h"
#include "require.h"

enum {
    CONTEXT = BPF_REG_1, /* and the first argument of a helper */
    VALUE = BPF_REG_2,
};

enum verdict {
    REFUSE,
    ALLOW,
    ALLOW_LOW_PORTS = 3, /* as if with CAP_NET_BIND_SERVICE */
};

/* A jump that is taken if a request is allowed has this offset, until the program is whole. */
#define TO_ALLOW (-1)

static void load(struct bpf_code *program, int size, int from, size_t offset)
{
    emit(program, BPF_LDX | BPF_MEM | size, VALUE, from, (int)offset, 0);
}

static void allow_if(struct bpf_code *program, int comparison, int32_t value)
{
    emit(program, BPF_JMP | comparison, VALUE, 0, TO_ALLOW, value);
}

static void allow_among(struct bpf_code *program, const struct ports *ports)
{
    if (ports->any)
        allow_if(program, BPF_JLE, UINT16_MAX);
    for (size_t i = 0; i < ports->count; i++)
        allow_if(program, BPF_JEQ, ports->numbers[i]);
}

/* These two return a jump for patch_jump. */
static int skip_if(struct bpf_code *program, int comparison, int32_t value)
{
    return emit(program, BPF_JMP | comparison, VALUE, 0, 0, value);
}

static int skip_unless_protocol(struct bpf_code *program, enum protocol protocol)
{
    load(program, BPF_W, CONTEXT, offsetof(struct bpf_sock_addr, protocol));
    return skip_if(program, BPF_JNE, protocol == TCP ? IPPROTO_TCP : IPPROTO_UDP);
}

static void load_requested_port(struct bpf_code *program)
{
    load(program, BPF_W, CONTEXT, offsetof(struct bpf_sock_addr, user_port));
    emit(program, BPF_ALU | BPF_END | BPF_TO_BE, VALUE, 0, 0, 16);
}

static void allow_requested(struct bpf_code *program, const struct ports by_protocol[PROTOCOLS])
{
    for (int protocol = 0; protocol < PROTOCOLS; protocol++) {
        int skip = skip_unless_protocol(program, protocol);

        load_requested_port(program);
        /* Port 0 is one for Linux to choose, or that of a socket which is already connected. */
        allow_if(program, BPF_JEQ, 0);
        allow_among(program, &by_protocol[protocol]);
        patch_jump(program, skip);
    }
}

static void finish(struct bpf_code *program, enum verdict if_allowed)
{
    return_with(program, REFUSE);
    for (int i = 0; i < program->count; i++)
        if (program->steps[i].off == TO_ALLOW)
            patch_jump(program, i);
    return_with(program, if_allowed);
}

/* A refused call fails with EACCES, as it does under Landlock. */
static void finish_with_errno(struct bpf_code *program, enum verdict if_allowed)
{
    emit(program, BPF_ALU64 | BPF_MOV, CONTEXT, 0, 0, -EACCES);
    emit(program, BPF_JMP | BPF_CALL, 0, 0, 0, BPF_FUNC_set_retval);
    finish(program, if_allowed);
}

static void write_binding(struct bpf_code *program, const struct settings *settings)
{
    allow_requested(program, settings->listen);
    finish_with_errno(program, ALLOW_LOW_PORTS);
}

static void write_sending(struct bpf_code *program, const struct settings *settings)
{
    allow_requested(program, settings->connect);

    /* A UDP server must be able to answer a client at any port. */
    int not_udp = skip_unless_protocol(program, UDP);

    load(program, BPF_DW, CONTEXT, offsetof(struct bpf_sock_addr, sk));
    load(program, BPF_W, VALUE, offsetof(struct bpf_sock, src_port));

    int unbound = skip_if(program, BPF_JEQ, 0);

    allow_among(program, &settings->listen[UDP]);
    patch_jump(program, not_udp);
    patch_jump(program, unbound);
    finish_with_errno(program, ALLOW);
}

/* No hook can refuse `listen`, so a socket that has a port of Linux's choice hears nothing. */
static void write_receiving(struct bpf_code *program, const struct settings *settings)
{
    emit(program, BPF_LDX | BPF_MEM | BPF_DW, CONTEXT, CONTEXT, offsetof(struct __sk_buff, sk), 0);
    emit(program, BPF_JMP | BPF_JEQ, CONTEXT, 0, TO_ALLOW, 0);
    load(program, BPF_W, CONTEXT, offsetof(struct bpf_sock, state));
    allow_if(program, BPF_JNE, BPF_TCP_LISTEN);
    load(program, BPF_W, CONTEXT, offsetof(struct bpf_sock, src_port));
    allow_among(program, &settings->listen[TCP]);
    finish(program, ALLOW);
}

static void attach(int cgroup, const struct bpf_code *program, enum bpf_attach_type hook)
{
    static const char step[] = "limit its ports, for which Linux needs CONFIG_CGROUP_BPF";
    /* These are static because Linux requires every other byte to be zero. */
    static union bpf_attr loading, attaching;

    loading.prog_type =
        hook == BPF_CGROUP_INET_INGRESS ? BPF_PROG_TYPE_CGROUP_SKB : BPF_PROG_TYPE_CGROUP_SOCK_ADDR;
    loading.expected_attach_type = hook;
    loading.insns = (uintptr_t)program->steps;
    loading.insn_cnt = (unsigned)program->count;
    loading.license = (uintptr_t) "MIT";

    int loaded = require(syscall(SYS_bpf, BPF_PROG_LOAD, &loading, sizeof loading), step);

    attaching.target_fd = (unsigned)cgroup;
    attaching.attach_bpf_fd = (unsigned)loaded;
    attaching.attach_type = hook;
    require(syscall(SYS_bpf, BPF_PROG_ATTACH, &attaching, sizeof attaching), step);
    close(loaded);
}

void port_filter_attach(int cgroup, const struct settings *settings)
{
    static struct bpf_code binding, sending, receiving;

    write_binding(&binding, settings);
    attach(cgroup, &binding, BPF_CGROUP_INET4_BIND);
    attach(cgroup, &binding, BPF_CGROUP_INET6_BIND);
    write_sending(&sending, settings);
    attach(cgroup, &sending, BPF_CGROUP_INET4_CONNECT);
    attach(cgroup, &sending, BPF_CGROUP_INET6_CONNECT);
    if (may_use(settings, UDP) && !settings->connect[UDP].any) {
        attach(cgroup, &sending, BPF_CGROUP_UDP4_SENDMSG);
        attach(cgroup, &sending, BPF_CGROUP_UDP6_SENDMSG);
    }
    if (settings->listen[TCP].count && !settings->listen[TCP].any) {
        write_receiving(&receiving, settings);
        attach(cgroup, &receiving, BPF_CGROUP_INET_INGRESS);
    }
}
