#include "api/c/arguments.hpp"

#include <fmt/format.h>

namespace anygemm::c_api {

static_assert(static_cast<int>(Type::i32) == ANYGEMM_INT32 - ANYGEMM_FLOAT32);

void check_enumerator(std::int32_t value, std::int32_t first, std::int32_t last, std::string_view field,
                      std::string_view name) {
  if (value >= first && value <= last) return;
  throw Error(Status::invalid_argument,
              fmt::format("the {0} of {1} is {2}, but must be an anygemm_{0}, from {3} to {4}", field, name, value,
                          first, last));
}

Matrix matrix_of(const anygemm_matrix* pointer, std::string_view name) {
  const anygemm_matrix& x = required(pointer, name);
  check_enumerator(x.type, ANYGEMM_FLOAT32, ANYGEMM_INT32, "type", name);
  check_enumerator(x.layout, ANYGEMM_ROW_MAJOR, ANYGEMM_COL_MAJOR, "layout", name);
  check_enumerator(x.op, ANYGEMM_NO_TRANS, ANYGEMM_CONJ_NO_TRANS, "op", name);
  if (x.generator != nullptr) {
    throw Error(Status::invalid_argument,
                fmt::format("{} has a generator, but only A and B of anygemm_gemm can", name));
  }
  const Matrix stored{.data = const_cast<void*>(x.data),
                      .type = static_cast<Type>(x.type - ANYGEMM_FLOAT32),
                      .rows = x.rows,
                      .cols = x.cols,
                      .ld = x.ld,
                      .row_major = x.layout == ANYGEMM_ROW_MAJOR,
                      .conjugated = x.op == ANYGEMM_CONJ_TRANS || x.op == ANYGEMM_CONJ_NO_TRANS,
                      .batch = x.batch == 0 && x.batch_stride == 0 ? 1 : x.batch,
                      .batch_stride = x.batch_stride};
  return transposes(x.op) ? stored.t() : stored;
}

CallOptions call_of(const anygemm_call_options* given) {
  CallOptions call;
  if (given == nullptr) return call;
  if (given->has_stream != 0) call.stream = given->stream;
  if (given->progress != nullptr) call.progress = [given](double done) { given->progress(done, given->user_data); };
  return call;
}

void deliver(const Report& done, anygemm_report* report) {
  if (report == nullptr) return;
  *report = {done.gpus,
             static_cast<anygemm_route>(done.route) + ANYGEMM_ROUTE_AUTO,
             done.moduli,
             done.refused_entries,
             done.workspace_bytes,
             done.staged_bytes,
             done.reason};
}

}  // namespace anygemm::c_api
