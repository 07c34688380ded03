// The kernel interface of Ascend C, as calls that describe what they touch. It is precompiled once.
#pragma once
#include <algorithm>
#include <cfloat>
#include <climits>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <limits>
#include <type_traits>

#include "../common/template_arguments.h"
#include "../common/tiling_definition.h"
#include "macros.h"

#include "acl.h"
#include "copies.h"
#include "elementwise.h"
#include "launch.h"
#include "queues.h"
#include "reductions.h"
#include "allocators.h"
#include "comparisons.h"
#include "constants.h"
#include "debugging.h"
#include "fused.h"
#include "gathers.h"
#include "layout_copies.h"
#include "maths.h"
#include "operators.h"
#include "rearranging.h"
#include "row_reductions.h"
#include "scalars.h"
#include "sorting.h"
#include "system.h"
#include "tensor_lists.h"
#include "traits.h"
