// The host interface of an operator: definition, shape inference and tiling. It is precompiled once.
#pragma once
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <limits>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "../common/template_arguments.h"
#include "../common/tiling_definition.h"
#include "context.h"
#include "logging.h"
#include "platform.h"
#include "registration.h"
