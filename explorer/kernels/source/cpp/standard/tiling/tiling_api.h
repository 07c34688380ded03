// Only a main() needs this on the kernel side, so it stays out of that side's precompiled header.
#pragma once
#include <iostream>

#include "../../common/matmul_tilers.h"
#include "../../common/row_tilers.h"
#include "../../common/temporary_sizes.h"
