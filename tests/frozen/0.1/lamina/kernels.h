/* All of libkernels. */
#ifndef LAMINA_KERNELS_H
#define LAMINA_KERNELS_H

#include "lamina/eval.h"
#include "lamina/expr.h"
#include "lamina/function.h"
#include "lamina/kernel.h"
#include "lamina/select.h"
#include "lamina/value.h"

#endif
