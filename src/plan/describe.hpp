// Plans as text.
#pragma once

#include <string>

#include "plan/decision.hpp"
#include "plan/plan.hpp"

namespace anygemm::plan {

/// A clause such as "the residue route is expected to be faster".
const char* describe(Reason reason);
/// Such as "in place" or "pageable".
const char* name_of(Source source);

/// Several lines, for people.
std::string to_string(const Plan& plan);
std::string to_string(const Decision& decision);

}  // namespace anygemm::plan
