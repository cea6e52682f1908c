/* The Python binding of the C back end. It keeps to the limited API and the buffer protocol, so
 * one binary serves every Python from 3.11 on, and needs no NumPy headers. */
#ifndef Py_LIMITED_API
#define Py_LIMITED_API 0x030B0000
#endif
#include <Python.h>
#include <string.h>

#include "decimal.h"
#include "tape.h"

#define MOST_VIEWS 8

/* The buffers that one call has borrowed. */
typedef struct {
    Py_buffer views[MOST_VIEWS];
    int count;
} Borrowed;

static void release(Borrowed *borrowed)
{
    while (borrowed->count)
        PyBuffer_Release(&borrowed->views[--borrowed->count]);
}

/* Borrows an aligned array of doubles (of size 8) or int32s (4) whose rows are contiguous. */
static const Py_buffer *borrow(Borrowed *borrowed, PyObject *object, int dimensions,
                               Py_ssize_t size, int flags)
{
    Py_buffer *view = &borrowed->views[borrowed->count];
    if (PyObject_GetBuffer(object, view, flags | PyBUF_FORMAT) < 0)
        return NULL;
    borrowed->count++;
    const int last = dimensions - 1;
    if (view->ndim != dimensions || view->itemsize != size || strlen(view->format) != 1
        || !strchr(size == 8 ? "d" : "il", view->format[0])
        || (view->len && ((uintptr_t)view->buf % (size_t)size || view->strides[0] % size
                          || (view->shape[last] > 1 && view->strides[last] != size)))) {
        PyErr_SetString(PyExc_ValueError, "an array has the wrong type, shape or layout");
        return NULL;
    }
    return view;
}

static int borrow_tape(Borrowed *borrowed, PyObject *code, PyObject *constants, Tape *tape)
{
    const Py_buffer *words = borrow(borrowed, code, 2, 4, PyBUF_C_CONTIGUOUS);
    const Py_buffer *numbers = words ? borrow(borrowed, constants, 1, 8, PyBUF_C_CONTIGUOUS) : NULL;
    if (!numbers)
        return 0;
    if (words->shape[1] * words->itemsize != sizeof(Instruction)) {
        PyErr_SetString(PyExc_ValueError, "an instruction has five words");
        return 0;
    }
    tape->code = words->buf;
    tape->length = words->shape[0];
    tape->constants = numbers->buf;
    tape->constant_count = numbers->shape[0];
    return 1;
}

static Rows rows_of(const Py_buffer *view)
{
    return (Rows){view->buf, view->shape[0], view->strides[0] / view->itemsize};
}

/* Whether `indices` lie outside the output from `first` to `end`. They are validated before the
 * work starts, so the work must not be able to write over them. */
static int apart(const Py_buffer *indices, const char *first, const char *end)
{
    const uintptr_t start = (uintptr_t)indices->buf;
    const size_t length = (size_t)indices->len;
    if (!length || start >= (uintptr_t)end || start + length <= (uintptr_t)first)
        return 1;
    PyErr_SetString(PyExc_ValueError, "the output and its instructions share memory");
    return 0;
}

static int apart_from_rows(const Py_buffer *indices, const Py_buffer *rows)
{
    if (!rows->len)
        return 1;
    const char *top = rows->buf, *bottom = top + (rows->shape[0] - 1) * rows->strides[0];
    const Py_ssize_t width = rows->shape[1] * rows->itemsize;
    return top < bottom ? apart(indices, top, bottom + width) : apart(indices, bottom, top + width);
}

static PyObject *outcome(enum status status)
{
    if (status == TAPE_NO_MEMORY)
        return PyErr_NoMemory();
    if (status == TAPE_INVALID)
        return PyErr_Format(PyExc_ValueError, "the tape does not fit its arrays");
    return Py_BuildValue("");
}

/* best_level(), cached, since asking the processor takes longer than a short tape does. The
 * interpreter's lock guards the cache. */
static int widest(void)
{
    static int level = -1;
    if (level < 0)
        level = (int)best_level();
    return level;
}

static PyObject *py_run_tape(PyObject *module, PyObject *args)
{
    (void)module;
    PyObject *code, *constants, *inputs, *outputs, *result = NULL;
    Py_ssize_t registers;
    const int best = widest();
    int level = best;
    if (!PyArg_ParseTuple(args, "OOnOO|i", &code, &constants, &registers, &inputs, &outputs, &level))
        return NULL;

    Borrowed borrowed = {.count = 0};
    Tape tape = {.registers = registers};
    const Py_buffer *in = NULL, *out = NULL;
    if (borrow_tape(&borrowed, code, constants, &tape)
        && (in = borrow(&borrowed, inputs, 2, 8, PyBUF_STRIDES))
        && (out = borrow(&borrowed, outputs, 2, 8, PyBUF_STRIDES | PyBUF_WRITABLE))
        && apart_from_rows(&borrowed.views[0], out)) {
        enum status status = TAPE_INVALID;
        if (in->shape[1] == out->shape[1] && level >= 0 && level <= best) {
            Py_BEGIN_ALLOW_THREADS
            status = run_tape(&tape, rows_of(in), rows_of(out), out->shape[1], (enum level)level);
            Py_END_ALLOW_THREADS
        }
        result = outcome(status);
    }
    release(&borrowed);
    return result;
}

static int lines_fit(const Py_buffer *text, const Py_buffer *columns, const Py_buffer *digits)
{
    const Py_ssize_t cells = columns->len / columns->itemsize;
    int fit = digits->shape[0] == columns->shape[0] && text->len >= SPARE_BYTES
              && (text->len - SPARE_BYTES) / CELL_BYTES >= cells;
    for (Py_ssize_t i = 0; fit && i < digits->shape[0]; i++) {
        const int32_t wanted = ((const int32_t *)digits->buf)[i];
        fit = wanted >= LEAST_DIGITS && wanted <= MOST_DIGITS;
    }
    if (!fit)
        PyErr_SetString(PyExc_ValueError, "the text or the digits do not fit the columns");
    return fit;
}

static PyObject *py_write_lines(PyObject *module, PyObject *args)
{
    (void)module;
    PyObject *columns, *digits, *result = NULL;
    Borrowed borrowed = {.count = 1};
    Py_buffer *text = &borrowed.views[0];
    if (!PyArg_ParseTuple(args, "w*OO", text, &columns, &digits))
        return NULL;

    const Py_buffer *table = NULL, *wanted = NULL;
    if ((table = borrow(&borrowed, columns, 2, 8, PyBUF_STRIDES))
        && (wanted = borrow(&borrowed, digits, 1, 4, PyBUF_C_CONTIGUOUS))
        && lines_fit(text, table, wanted)
        && apart(wanted, text->buf, (const char *)text->buf + text->len)) {
        ptrdiff_t length;
        Py_BEGIN_ALLOW_THREADS
        length = write_lines(text->buf, rows_of(table), table->shape[1], wanted->buf);
        Py_END_ALLOW_THREADS
        result = PyLong_FromSsize_t(length);
    }
    release(&borrowed);
    return result;
}

static PyObject *py_best_level(PyObject *module, PyObject *unused)
{
    (void)module, (void)unused;
    return PyLong_FromLong(widest());
}

static PyMethodDef methods[] = {
    {"run_tape", py_run_tape, METH_VARARGS,
     "run_tape(code, constants, registers, inputs, outputs, level=best): fill the outputs."},
    {"write_lines", py_write_lines, METH_VARARGS,
     "write_lines(text, columns, digits): fill the text with CSV lines, and return its length."},
    {"best_level", py_best_level, METH_NOARGS,
     "The widest vector instructions here: 0 portable, 1 AVX2, 2 AVX-512."},
    {NULL, NULL, 0, NULL},
};

static struct PyModuleDef definition = {
    .m_base = PyModuleDef_HEAD_INIT,
    .m_name = "_native",
    .m_doc = "Molen's C back end.",
    .m_methods = methods,
};

PyMODINIT_FUNC PyInit__native(void) { return PyModuleDef_Init(&definition); }
