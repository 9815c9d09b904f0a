#include "plan/problem.hpp"

#include <cstdint>

#include "core/amd.hpp"
#include "core/checks.hpp"
#include "core/storage.hpp"

namespace anygemm::plan {
namespace {

bool is_aligned(const Matrix& x, Index bytes) { return reinterpret_cast<std::uintptr_t>(x.data) % bytes == 0; }

Source source_of(const Generator& generator, const Worker& worker) {
  if (!worker.is_cpu && generator.on_device) return Source::device_callback;
  if (!generator.on_host) reject("an operand has only a device callback, and the product runs on the CPU");
  return Source::host_callback;
}

Feed input_feed(const Matrix& x, const Generator* generator, Location place, bool runs_along_k, const Worker& worker) {
  Feed feed{.source = generator == nullptr ? source_of(x, place, worker) : source_of(*generator, worker),
            .shared = x.batch == 1,
            .row_major = x.row_major,
            .serial = generator != nullptr && !generator->concurrent,
            .conjugated = x.conjugated};
  if (worker.is_cpu) return feed;
  feed.packed = x.conjugated && !x.row_major;
  if (x.type == Type::i8) {
    feed.packed = !runs_along_k || run_length(x) % kInt8Alignment != 0 ||
                  (!feed.staged() && (!is_aligned(x, kInt8Alignment) || (x.ld | x.batch_stride) % kInt8Alignment != 0));
  }
  return feed;
}

}  // namespace

Worker worker_of(const DeviceInfo& device, bool uses_own_memory) {
  return {device.is_cpu(), uses_own_memory ? device.index : -1, is_amd(device)};
}

Source source_of(const Matrix& x, Location place, const Worker& worker) {
  if (worker.is_cpu) return place.on_host() ? Source::in_place : Source::pageable;
  if (worker.needs_host(place)) return Source::pageable;
  const bool own = place.memory == Memory::device && place.device == worker.owns;
  return own && is_aligned(x, size_of(x.type)) ? Source::in_place : Source::direct;
}

Problem classify(const Product& product, const Places& places, const Worker& worker) {
  Problem problem{.input = product.a.type,
                  .size = product.size(),
                  .c = {source_of(product.c, places.c, worker)},
                  .reads_c = product.beta != 0.0};
  if (problem.size.k > 0) {
    problem.a = input_feed(product.a, product.a_generator, places.a, product.a.row_major, worker);
    problem.b = input_feed(product.b, product.b_generator, places.b, !product.b.row_major, worker);
  }
  return problem;
}

}  // namespace anygemm::plan
