#include "dropin/scalapack/grid.hpp"

#include "dropin/gateway.hpp"
#include "dropin/once.hpp"

namespace anygemm::dropin::scalapack {
namespace {

/// BLACS reuses context numbers, so a grid is an attribute of its communicator, and ends when BLACS frees that.
int make_key() {
  const auto never_copy = [](MPI_Comm, int, void*, void*, void*, int* is_copied) {
    *is_copied = 0;
    return MPI_SUCCESS;
  };
  const auto destroy = [](MPI_Comm, int, void* grid, void*) {
    delete static_cast<Grid*>(grid);
    return MPI_SUCCESS;
  };
  int key = 0;
  blacs().create_keyval(never_copy, destroy, &key, nullptr);
  return key;
}

MPI_Comm communicator_of(int context) {
  constexpr int kSystemHandle = 10;
  int handle = 0;
  blacs().get(context, kSystemHandle, &handle);
  return blacs().communicator_of(handle);
}

}  // namespace

Grid::Grid(const Place& place, MPI_Comm communicator)
    : place_(place),
      communicator_(communicator),
      wish_(static_cast<Wish>(largest(static_cast<int>(process_terms().wish)))) {}

Grid* Grid::of(int context) {
  Place place{.context = context};
  blacs().gridinfo(context, &place.shape.rows, &place.shape.cols, &place.row, &place.col);
  if (place.shape.rows < 1) return nullptr;

  static constinit Once<int> key;
  MPI_Comm communicator = communicator_of(context);
  Grid* grid = nullptr;
  int is_known = 0;
  blacs().get_attr(communicator, key.get(make_key), static_cast<void*>(&grid), &is_known);
  if (is_known == 0) {
    grid = new Grid(place, communicator);
    blacs().set_attr(communicator, key.get(make_key), grid);
  }
  return grid;
}

const anygemm_grid* Grid::for_engine() {
  if (has_tried_engine_) return engines_.get();
  has_tried_engine_ = true;
  if (!engine().error.empty()) complain_once(ANYGEMM_NO_DEVICE, engine().error.c_str());
  if (largest(engine().error.empty() ? 0 : 1) != 0) return nullptr;

  // No BLACS promises an order of the ranks in its communicator.
  MPI_Comm by_rows{};
  if (blacs().split(communicator_, 0, place_.row * place_.shape.cols + place_.col, &by_rows) != MPI_SUCCESS)
    return nullptr;
  anygemm_grid* made = nullptr;
  const anygemm_status status = engine().grid_create(by_rows, place_.shape.rows, place_.shape.cols, ANYGEMM_ROW_MAJOR,
                                                     ANYGEMM_TRANSPORT_UNSET, &made);
  if (status != ANYGEMM_SUCCESS) complain_once(status, engine().error_message());
  blacs().free(&by_rows);
  engines_ = {made, engine().grid_destroy};
  return made;
}

}  // namespace anygemm::dropin::scalapack
