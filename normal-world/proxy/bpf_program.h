/* Assembles a BPF program, an instruction at a time. */
#ifndef PROXY_BPF_PROGRAM_H
#define PROXY_BPF_PROGRAM_H

#include <linux/bpf.h>
#include <stdint.h>

#include "settings.h"

struct bpf_code {
    /* The longest is a filter with the most ports. */
    struct bpf_insn steps[3 * MAX_PORTS + 32];
    int count;
};

/* Returns the instruction's place. */
static inline int emit(struct bpf_code *program, uint8_t code, int to, int from, int offset,
                       int32_t value)
{
    program->steps[program->count] = (struct bpf_insn){code, to, from, (int16_t)offset, value};
    return program->count++;
}

/* Aims the jump in that place at the next instruction. */
static inline void patch_jump(struct bpf_code *program, int jump)
{
    program->steps[jump].off = (int16_t)(program->count - jump - 1);
}

static inline void return_with(struct bpf_code *program, int32_t result)
{
    emit(program, BPF_ALU64 | BPF_MOV, BPF_REG_0, 0, 0, result);
    emit(program, BPF_JMP | BPF_EXIT, 0, 0, 0, 0);
}

#endif
