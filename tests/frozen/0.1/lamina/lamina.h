/* All of Lamina. */
#ifndef LAMINA_LAMINA_H
#define LAMINA_LAMINA_H

#include "lamina/container.h"
#include "lamina/kernels.h"
#include "lamina/types.h"

#endif
