// Data regions.
#include "anygemm/region.hpp"

#include <fmt/format.h>

#include <string>
#include <vector>

#include "api/c/arguments.hpp"
#include "api/c/context.hpp"
#include "api/c/status.hpp"

struct anygemm_region {
  anygemm::Region region;
};

namespace anygemm::c_api {
namespace {

static_assert(static_cast<int>(Access::present) == ANYGEMM_PRESENT - ANYGEMM_IN);

std::vector<Clause> clauses_of(const anygemm_clause* given, std::int32_t count) {
  if (count < 0) throw Error(Status::invalid_argument, fmt::format("the count of clauses is negative, {}", count));
  if (count > 0) required(given, "clauses");
  std::vector<Clause> clauses;
  for (std::int32_t i = 0; i < count; ++i) {
    const std::string name = fmt::format("clauses[{}]", i);
    check_enumerator(given[i].access, ANYGEMM_IN, ANYGEMM_PRESENT, "access", name);
    clauses.push_back(
        {static_cast<Access>(given[i].access - ANYGEMM_IN), matrix_of(given[i].matrix, name + ".matrix")});
  }
  return clauses;
}

}  // namespace
}  // namespace anygemm::c_api

using namespace anygemm;
using namespace anygemm::c_api;

anygemm_status anygemm_region_begin(const anygemm_context* context, const anygemm_clause* clauses, int32_t count,
                                    anygemm_region** region) {
  return guarded([&] {
    required(region, "region") = nullptr;
    *region = new anygemm_region{Region(context_of(context), clauses_of(clauses, count))};
  });
}

anygemm_status anygemm_region_end(anygemm_region* region) {
  return guarded([&] {
    if (region != nullptr) region->region.finish();
    delete region;
  });
}

void anygemm_region_destroy(anygemm_region* region) { delete region; }

anygemm_status anygemm_update_device(const anygemm_matrix* x) {
  return guarded([&] { update_device(matrix_of(x, "x")); });
}

anygemm_status anygemm_update_host(const anygemm_matrix* x) {
  return guarded([&] { update_host(matrix_of(x, "x")); });
}

anygemm_status anygemm_locate(const anygemm_matrix* x, anygemm_location* location) {
  return guarded([&] {
    const Location place = location_of(matrix_of(x, "x"));
    required(location, "location") = {static_cast<anygemm_memory>(place.memory) + ANYGEMM_PAGEABLE, place.device};
  });
}

anygemm_status anygemm_device_view(const anygemm_matrix* x, anygemm_matrix* view) {
  return guarded([&] {
    const Matrix held = device_view(matrix_of(x, "x"));
    // With a stride of 0, an empty batch would stand for one matrix.
    const std::int64_t batch_stride = held.batch == 0 ? x->batch_stride : held.batch_stride;
    required(view, "view") = {held.data, x->type, x->layout,  x->op,       x->rows,
                              x->cols,   held.ld, held.batch, batch_stride};
  });
}
