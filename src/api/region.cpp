#include "anygemm/region.hpp"

#include <cstdio>
#include <exception>

#include "api/entry.hpp"
#include "core/checks.hpp"
#include "core/storage.hpp"
#include "engine/engine.hpp"
#include "engine/regions.hpp"
#include "engine/registry.hpp"

namespace anygemm {
namespace {

Matrix checked(Matrix x) {
  check_matrix(x, 'X');
  if (!is_empty(x) && x.data == nullptr) reject("a {} array is a null pointer", describe(x));
  if (x.batch_stride == 0) x.batch = std::min<Index>(x.batch, 1);
  tidy_matrix(x);
  return x;
}

auto naming(const char* operation, const Matrix& x) {
  return [=, &x] { return fmt::format("{} of X {}", operation, describe(x)); };
}

}  // namespace

Region::Region(const Context& context, const std::vector<Clause>& clauses) {
  enter([&] { return "starting a region on " + devices_of(context); },
        [&] {
          std::vector<Clause> valid = clauses;
          for (Clause& clause : valid) clause.matrix = checked(clause.matrix);
          lease_ = std::make_unique<engine::Lease>(context.engine().home(), valid);
        });
}

Region::Region(Region&&) noexcept = default;

Region::~Region() {
  try {
    finish();
  } catch (const std::exception& error) {
    static_cast<void>(std::fprintf(stderr, "anygemm: results are lost: %s\n", error.what()));
  }
}

void Region::finish() {
  if (!lease_) return;
  enter([] { return "ending a region"; }, [&] { lease_->finish(); });
  lease_.reset();
}

void update_device(const Matrix& x) {
  enter(naming("update_device", x), [&] { engine::update(checked(x), true); });
}

void update_host(const Matrix& x) {
  enter(naming("update_host", x), [&] { engine::update(checked(x), false); });
}

Location location_of(const Matrix& x) {
  return enter(naming("location_of", x), [&] {
    Matrix held = checked(x);
    engine::redirect_to_copy(held, 'X');
    return is_empty(held) ? Location{} : engine::locate(held);
  });
}

Matrix device_view(const Matrix& x) {
  return enter(naming("device_view", x), [&] {
    Matrix result = engine::copy_on_device(checked(x));
    result.batch = x.batch;
    return result;
  });
}

}  // namespace anygemm
