/* The tape interpreter. Each instruction runs over a batch of samples, so that its dispatch is
 * shared among them and its loop compiles to vector instructions. */
#include "tape.h"

#include <stdlib.h>
#include <string.h>

#include "lanes.h"

#define GROUP 32            /* samples in one unrolled pass of an instruction's loop */
#define FEW 4               /* the same, for a run of no more samples than this */
#define MOST_LANES 256      /* samples in a batch, at most */
#define CACHE_BYTES 262144  /* the registers of a batch should fit the second-level cache */
#define ALIGNMENT 64

#if defined(_MSC_VER)
#define restrict __restrict
#endif

static int within(int32_t index, ptrdiff_t low, ptrdiff_t high)
{
    return index >= low && index < high;
}

/* No instruction may reach outside its arrays, overwrite a constant, or write what it reads. */
static int is_valid(const Tape *tape, Rows inputs, Rows outputs)
{
    static const signed char operands[OPCODE_COUNT] = {
        [STORE] = 1, [NEGATE] = 1, [SIN] = 1, [COS] = 1, [SQRT] = 1, [EXP] = 1, [LOG] = 1,
        [NEAREST] = 1, [ADD] = 2, [SUBTRACT] = 2, [MULTIPLY] = 2, [DIVIDE] = 2, [ATAN2] = 2,
        [SELECT] = 3, [MULTIPLY_ADD] = 3, [MULTIPLY_SUBTRACT] = 3, [SUBTRACT_PRODUCT] = 3,
    };
    ptrdiff_t registers = tape->registers;
    if (registers < tape->constant_count || registers > tape->constant_count + tape->length)
        return 0;
    for (ptrdiff_t i = 0; i < tape->length; i++) {
        Instruction in = tape->code[i];
        if (!within(in.op, 0, OPCODE_COUNT)
            || !within(in.a, 0, in.op == LOAD ? inputs.rows : registers)
            || !within(in.b, 0, registers) || !within(in.c, 0, registers))
            return 0;
        if (in.op == STORE) {
            if (!within(in.target, 0, outputs.rows))
                return 0;
            continue;
        }
        int reads = operands[in.op];
        if (!within(in.target, tape->constant_count, registers) || (reads > 0 && in.a == in.target)
            || (reads > 1 && in.b == in.target) || (reads > 2 && in.c == in.target))
            return 0;
    }
    return 1;
}

#define EACH(value)                                      \
    for (ptrdiff_t first = 0; first < lanes; first += group) \
        for (ptrdiff_t j = 0; j < group; j++) {          \
            const ptrdiff_t i = first + j;               \
            out[i] = (value);                            \
        }

INLINE int all_small(const double *a, ptrdiff_t lanes)
{
    int64_t large = 0;
    for (ptrdiff_t i = 0; i < lanes; i++)
        large += fabs(a[i]) > LARGEST_ANGLE;
    return !large;
}

INLINE void compute(int32_t op, double *restrict out, const double *restrict a,
                    const double *restrict b, const double *restrict c, ptrdiff_t lanes,
                    const ptrdiff_t group)
{
    switch (op) {
    case ADD: EACH(a[i] + b[i]) break;
    case SUBTRACT: EACH(a[i] - b[i]) break;
    case MULTIPLY: EACH(a[i] * b[i]) break;
    case DIVIDE: EACH(a[i] / b[i]) break;
    case NEGATE: EACH(-a[i]) break;
    case ATAN2: EACH(lane_atan2(a[i], b[i])) break;
    case SQRT: EACH(sqrt(a[i])) break;
    case EXP: EACH(exp(a[i])) break;
    case LOG: EACH(log(a[i])) break;
    case NEAREST: EACH(lane_nearest(a[i])) break;
    case MULTIPLY_ADD: EACH(a[i] * b[i] + c[i]) break;
    case MULTIPLY_SUBTRACT: EACH(a[i] * b[i] - c[i]) break;
    case SUBTRACT_PRODUCT: EACH(c[i] - a[i] * b[i]) break;
    case SELECT:
        for (ptrdiff_t i = 0; i < lanes; i++) {
            double yes = b[i], no = c[i];
            out[i] = a[i] >= 0 ? yes : no;
        }
        break;
    case SIN:
    case COS:
        if (all_small(a, lanes)) {
            const double quarters = op == COS;
            EACH(lane_sine(a[i], quarters))
        } else {
            EACH(op == COS ? cos(a[i]) : sin(a[i]))
        }
        break;
    default: break;
    }
}

typedef struct {
    const Tape *tape;
    Rows inputs, outputs;
    ptrdiff_t count;
    double *registers; /* each of `lanes` samples */
    ptrdiff_t lanes;
} Job;

/* Copies a register to an output row, and prefetches the next batch's part of that row, because
 * the processor's own prefetching cannot follow so many rows. */
INLINE void store(double *restrict row, const double *restrict values, ptrdiff_t used, ptrdiff_t left)
{
    for (ptrdiff_t i = 0; i < used; i++)
        row[i] = values[i];
#if defined(__GNUC__)
    for (ptrdiff_t i = 0; i < (left < used ? left : used); i += 8)
        __builtin_prefetch(row + used + i, 1, 2);
#else
    (void)left;
#endif
}

/* The lanes past the end of the last batch compute on stale numbers, and are never stored. */
INLINE void run_batches(const Job *job, const ptrdiff_t group)
{
    const ptrdiff_t lanes = job->lanes;
    double *const held = job->registers;
    const Instruction *const end = job->tape->code + job->tape->length;
    for (ptrdiff_t start = 0; start < job->count; start += lanes) {
        const ptrdiff_t used = job->count - start < lanes ? job->count - start : lanes;
        const size_t bytes = (size_t)used * sizeof(double);
        for (const Instruction *in = job->tape->code; in < end; in++) {
            if (in->op == LOAD)
                memcpy(held + in->target * lanes,
                       job->inputs.data + in->a * job->inputs.stride + start, bytes);
            else if (in->op == STORE)
                store(job->outputs.data + in->target * job->outputs.stride + start,
                      held + in->a * lanes, used, job->count - start - used);
            else
                compute(in->op, held + in->target * lanes, held + in->a * lanes,
                        held + in->b * lanes, held + in->c * lanes, lanes, group);
        }
    }
}

INLINE void run_job(const Job *job)
{
    if (job->lanes == FEW)
        run_batches(job, FEW);
    else
        run_batches(job, GROUP);
}

/* The same source, compiled once for each set of vector instructions. */
#if defined(__GNUC__) && defined(__x86_64__)
#include <cpuid.h>

__attribute__((target("avx2,fma"))) static void run_avx2(const Job *job) { run_job(job); }
__attribute__((target("avx512f,avx512dq,fma"))) static void run_avx512(const Job *job) { run_job(job); }

/* Finds the widest vector instructions that the processor has and whose registers the system
 * saves. It avoids __builtin_cpu_supports, which finds nothing in a binary that Zig has linked. */
enum level best_level(void)
{
    const unsigned basic = bit_OSXSAVE | bit_AVX | bit_FMA, wide = bit_AVX512F | bit_AVX512DQ;
    const unsigned ymm = 0x06, zmm = 0xE6;
    unsigned a, b, c, d, saved;
    if (!__get_cpuid(1, &a, &b, &c, &d) || (c & basic) != basic)
        return LEVEL_PORTABLE;
    __asm__ volatile("xgetbv" : "=a"(saved), "=d"(d) : "c"(0));
    if ((saved & ymm) != ymm || !__get_cpuid_count(7, 0, &a, &b, &c, &d) || !(b & bit_AVX2))
        return LEVEL_PORTABLE;
    return (saved & zmm) == zmm && (b & wide) == wide ? LEVEL_AVX512 : LEVEL_AVX2;
}
#else
#define run_avx2 run_portable
#define run_avx512 run_portable

enum level best_level(void) { return LEVEL_PORTABLE; }
#endif

static void run_portable(const Job *job) { run_job(job); }

static ptrdiff_t choose_lanes(ptrdiff_t registers, ptrdiff_t count)
{
    if (count <= FEW)
        return FEW;
    ptrdiff_t lanes = MOST_LANES;
    while (lanes > 2 * GROUP && lanes * registers * (ptrdiff_t)sizeof(double) > CACHE_BYTES)
        lanes -= GROUP;
    while (lanes - GROUP >= count)
        lanes -= GROUP;
    return lanes;
}

enum status run_tape(const Tape *tape, Rows inputs, Rows outputs, ptrdiff_t count, enum level level)
{
    if (!is_valid(tape, inputs, outputs))
        return TAPE_INVALID;
    const ptrdiff_t lanes = choose_lanes(tape->registers, count);
    char *memory = calloc((size_t)(tape->registers * lanes) * sizeof(double) + ALIGNMENT, 1);
    if (!memory)
        return TAPE_NO_MEMORY;
    void *aligned = memory + ALIGNMENT - (uintptr_t)memory % ALIGNMENT;
    const Job job = {tape, inputs, outputs, count, aligned, lanes};
    for (ptrdiff_t r = 0; r < tape->constant_count; r++)
        for (ptrdiff_t i = 0; i < lanes; i++)
            job.registers[r * lanes + i] = tape->constants[r];

    if (level == LEVEL_AVX512)
        run_avx512(&job);
    else if (level == LEVEL_AVX2)
        run_avx2(&job);
    else
        run_portable(&job);
    free(memory);
    return TAPE_OK;
}
