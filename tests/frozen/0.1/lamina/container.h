/* All of libcontainer. */
#ifndef LAMINA_CONTAINER_H
#define LAMINA_CONTAINER_H

#include "lamina/array.h"
#include "lamina/arrow.h"
#include "lamina/block.h"
#include "lamina/builder.h"
#include "lamina/device.h"
#include "lamina/dlpack.h"
#include "lamina/file.h"
#include "lamina/interrupt.h"
#include "lamina/parts.h"
#include "lamina/preview.h"
#include "lamina/reader.h"
#include "lamina/runtime.h"
#include "lamina/strided.h"
#include "lamina/types.h"
#include "lamina/view.h"

#endif
