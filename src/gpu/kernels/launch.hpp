// The portable kernels. `Queue` and `residue::Kernels` state their contracts.
#pragma once

#include <span>

#include "core/device.hpp"
#include "core/picked.hpp"
#include "core/triangular.hpp"
#include "gpu/vendor.hpp"
#include "residue/kernels.hpp"

namespace anygemm::gpu {

void launch_add(Stream stream, Complex<double> alpha, Complex<double> beta, std::span<const Addition> additions);
void launch_copy_picked(Stream stream, const Picked& from, const Picked& to, bool adds);
void launch_copy_triangle(Stream stream, const AnyTriangle& x, const Matrix& to);
void launch_sum(Stream stream, const Matrix& x, Complex<double>* partial_sums, Index count);

void launch_survey(Stream stream, const residue::Survey& a, const residue::Survey& b, residue::Bytes bytes,
                   residue::Counters* counters);
void launch_split(Stream stream, const residue::Splitting& splitting, const residue::Splitter& splitter);
/// Turns `product.sums` into the bytes of one plane of the product.
void launch_fold(Stream stream, const residue::ByteProduct& product, int plane);
void launch_certify(Stream stream, const residue::Criteria& criteria, const residue::Certificate& certificate);
void launch_join(Stream stream, const residue::Panel& panel, const residue::Joiner& joiner,
                 const residue::Certificate& certificate, const residue::Output& c);
void launch_repair(Stream stream, const residue::Lines& a, const residue::Lines& b, const residue::Entry* entries,
                   Index count, const residue::Output& c);

}  // namespace anygemm::gpu
