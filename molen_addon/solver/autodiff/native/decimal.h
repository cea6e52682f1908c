/* Writes a table of doubles as comma-separated text. Nothing here knows Python or the locale. */
#ifndef MOLEN_DECIMAL_H
#define MOLEN_DECIMAL_H

#include "tape.h"

#define LEAST_DIGITS 12
#define MOST_DIGITS 15
#define CELL_BYTES 23  /* the longest number, -1.23456789012345e-308, and its separator */
#define SPARE_BYTES 32 /* past the end of the text, which may be scribbled on */

/* One line for each of `count` samples; returns its length in bytes. Row i of `columns` is written
 * as by "%.*g" with digits[i], except that zero and NaN have no sign. */
ptrdiff_t write_lines(char *text, Rows columns, ptrdiff_t count, const int32_t *digits);

#endif
