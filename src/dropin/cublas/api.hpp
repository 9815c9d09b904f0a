// cuBLAS's declarations, against which the compiler checks ours. Nothing here links to cuBLAS.
#pragma once

#include "anygemm/export.h"

#define CUBLASAPI
#include <cublas_api.h>  // IWYU pragma: export
