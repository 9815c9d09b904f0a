#pragma once

#include "cards.hpp"
#include "dropin/ledger_account.hpp"

namespace anygemm::cli {

/// Adds to the account of a dry run what the planner expects of the first card. Calls to the BLAS are taken to have
/// pageable operands, and are compared with their measured time; calls to cuBLAS with the model's time for cuBLAS.
void add_estimate(dropin::Account& account, const Cards& cards);

}  // namespace anygemm::cli
