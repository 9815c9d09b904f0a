#pragma once

#include "anygemm/call.hpp"
#include "core/device.hpp"
#include "plan/plan.hpp"

namespace anygemm::engine {

/// Certifies one product that lies on the device and computes it from residues, natively wherever the certificate
/// says so. It waits once for the queue, to read the verdicts. `workspace` is laid out by `plan`.
void run_residue_route(Queue& queue, const Product& product, const plan::Plan& plan, const plan::Rates& rates,
                       char* workspace, Report& report);

}  // namespace anygemm::engine
