/* Runs a tape (see ../tape.py) over many samples. Nothing here knows Python. */
#ifndef MOLEN_TAPE_H
#define MOLEN_TAPE_H

#include <stddef.h>
#include <stdint.h>

/* In the order of OPCODES in ../tape.py. */
enum opcode {
    LOAD, STORE, ADD, SUBTRACT, MULTIPLY, DIVIDE, NEGATE, SIN, COS, ATAN2, SQRT, EXP, LOG,
    NEAREST, SELECT, MULTIPLY_ADD, MULTIPLY_SUBTRACT, SUBTRACT_PRODUCT, OPCODE_COUNT
};

typedef struct {
    int32_t op, target, a, b, c;
} Instruction;

typedef struct {
    const Instruction *code;
    ptrdiff_t length;
    const double *constants; /* the first registers hold these */
    ptrdiff_t constant_count;
    ptrdiff_t registers;
} Tape;

/* Rows of samples. Row i starts at data + i * stride. */
typedef struct {
    double *data;
    ptrdiff_t rows, stride;
} Rows;

enum status { TAPE_OK, TAPE_INVALID, TAPE_NO_MEMORY };

/* Sets of vector instructions. Each includes those before it. */
enum level { LEVEL_PORTABLE, LEVEL_AVX2, LEVEL_AVX512 };

enum level best_level(void);

/* Fills `count` samples of the outputs. `level` must not exceed best_level(). */
enum status run_tape(const Tape *tape, Rows inputs, Rows outputs, ptrdiff_t count, enum level level);

#endif
