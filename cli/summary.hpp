#pragma once

#include <string>

#include "dropin/ledger_account.hpp"

namespace anygemm::cli {

/// The report of `run` for people, on a program that ran for `seconds`. A rank's is shorter, and labels each line.
std::string summary_of(const dropin::Account& account, double seconds);

}  // namespace anygemm::cli
